# The modules' C library. It is compiled against glibc's headers, without their inline functions,
# and may use SSE and the x87. Many of its functions are declared only in the modules that call them.

LIBC_FLAGS := -D_GNU_SOURCE -D__NO_INLINE__ -D__NO_CTYPE -U_FORTIFY_SOURCE -fno-builtin \
              -Wno-missing-prototypes

$(BUILD)/kernel/kernel/libc/%.o: KERNEL_ISA := $(LIBC_FLAGS)

# To a module's author strlen is one function, so its inlined helpers are hidden. Its lines stay,
# though gdb and addr2line no longer find them.
$(BUILD)/kernel/kernel/libc/%.o $(BUILD)/kernel/kernel/memory/bytes.o: AFTER_COMPILING = \
    $(OBJCOPY) $(patsubst %,-R .debug_%,info abbrev aranges loc loclists ranges rnglists) $@

# Modules get the compiler's helpers, such as 128-bit division, from its own library.
KERNEL_LIBS += "$$($(CC) -print-libgcc-file-name)"

# The modules' C library. It is compiled against glibc's headers, without their inline functions,
# and may use SSE and the x87. Many of its functions are declared only in the modules that call them.

LIBC_FLAGS := -D_GNU_SOURCE -D__NO_INLINE__ -D__NO_CTYPE -U_FORTIFY_SOURCE -fno-builtin \
              -Wno-missing-prototypes

$(BUILD)/kernel/kernel/libc/%.o: KERNEL_ISA = $(LIBC_FLAGS) $(HOST_HEADERS)

# A cross-compiler for bare metal has no such headers of its own.
ifneq ($(KERNEL_CC),$(CC))
HOST_HEADERS := $(shell $(CC) -E -v -xc /dev/null 2>&1 | sed -n 's,^ \(/[^ ]*\)$$,-idirafter \1,p' | \
                        grep -v '/gcc/\|/clang/')
endif

# To a module's author strlen is one function, so its inlined helpers are hidden. Its lines stay,
# though gdb and addr2line no longer find them.
$(BUILD)/kernel/kernel/libc/%.o $(BUILD)/kernel/kernel/memory/bytes.o: AFTER_COMPILING = \
    $(OBJCOPY) $(patsubst %,-R .debug_%,info abbrev aranges loc loclists ranges rnglists) $@

# Modules get the compiler's helpers, such as 128-bit division, from its own library, or else
# from that of the host's.
KERNEL_LIBS += $(firstword $(wildcard $(shell $(KERNEL_CC) -print-libgcc-file-name 2>/dev/null) \
                                      $(shell $(CC) -print-libgcc-file-name 2>/dev/null)))

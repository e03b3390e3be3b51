# The reference kernel, with the library and the shell, as one Multiboot2 ELF file.

KERNEL := $(BUILD)/kernel.elf
NASM ?= nasm

# It may be a cross-compiler, which knows its own binutils. CC builds all that runs on the host.
KERNEL_CC ?= $(CC)
KERNEL_LD ?= $(if $(filter default,$(origin LD)),"$$($(KERNEL_CC) -print-prog-name=ld)",$(LD))
OBJCOPY ?= "$$($(KERNEL_CC) -print-prog-name=objcopy)"

# Interrupts save no SSE registers. A file that only modules call may clear KERNEL_ISA.
KERNEL_ISA := -mgeneral-regs-only
KERNEL_CFLAGS := $(COMMON_CFLAGS) -O2 -ffreestanding -fno-pic -fno-pie -mno-red-zone \
    -fno-stack-protector -fno-stack-clash-protection -fcf-protection=none -U_FORTIFY_SOURCE \
    -fomit-frame-pointer -fasynchronous-unwind-tables -ffile-prefix-map="$$PWD"=.

KERNEL_SOURCES := $(wildcard kernel/*.c kernel/*/*.c kernel/*/*.asm) $(LIBRARY_SOURCES)
KERNEL_OBJECTS := $(patsubst %,$(BUILD)/kernel/%.o,$(basename $(KERNEL_SOURCES)))
KERNEL_LIBS =

include $(wildcard kernel/*/build.mk)

$(BUILD)/kernel/%.o: %.c
	$(call step,CC)
	$(KERNEL_CC) $(KERNEL_CFLAGS) $(KERNEL_ISA) -c $< -o $@
	$(AFTER_COMPILING)

$(BUILD)/kernel/%.o: %.asm $(wildcard kernel/cpu/*.inc)
	$(call step,NASM)
	$(NASM) -f elf64 -I. $(WERROR) $(NASM_FLAGS) $< -o $@

# A PSF2 file of 12 by 24 pixels. The kernel takes a header of zeroes for no font.
ifeq ($(origin FONT),undefined)
FONT := $(shell $(PACKAGES) --find fonts-spleen)
endif

$(BUILD)/kernel/font.psf: $(FONT)
	$(call step,GEN)
ifeq ($(FONT),)
	echo 'Note: no console font was found, so the shell is on COM1 alone. FONT=FILE gives one.' >&2
	head -c 32 /dev/zero > $@
else
	gzip -dcf $< > $@
endif

$(BUILD)/kernel/kernel/console/font_file.o: $(BUILD)/kernel/font.psf
$(BUILD)/kernel/kernel/console/font_file.o: NASM_FLAGS := -DFONT_FILE='"$(BUILD)/kernel/font.psf"'

$(KERNEL): kernel/kernel.ld $(KERNEL_OBJECTS)
	$(call step,LD)
	$(KERNEL_LD) -T $< -z max-page-size=4096 -z noexecstack --discard-locals -o $@ \
	    $(KERNEL_OBJECTS) $(KERNEL_LIBS)

all: $(KERNEL)
TEST_INPUTS += $(KERNEL)

$(BUILD)/unit/test_kernel_pages: $(BUILD)/unit/obj/kernel/memory/pages.o
$(BUILD)/unit/test_kernel_heap: $(BUILD)/unit/obj/kernel/memory/heap.o
$(BUILD)/unit/test_kernel_periodic: $(BUILD)/unit/obj/kernel/task/periodic.o

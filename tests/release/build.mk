# Release 1.0's second kernel, built as it was then but with today's two files.

V1 := tests/release/v1.0
V1_BUILD := $(BUILD)/release
V1_CFLAGS := -std=c11 -O2 -I$(BUILD)/dist -MMD -MP -Werror=implicit-function-declaration \
	-Werror=incompatible-pointer-types -ffreestanding -fno-pic -mcmodel=large -mno-red-zone \
	-mgeneral-regs-only -fno-stack-protector -fcf-protection=none -fno-omit-frame-pointer \
	-fno-optimize-sibling-calls -fno-asynchronous-unwind-tables
V1_OBJECTS := $(V1_BUILD)/entry.o $(patsubst $(V1)/port/%.c,$(V1_BUILD)/%.o,$(wildcard $(V1)/port/*.c))

$(V1_BUILD)/%.o: $(V1)/port/%.c $(BUILD)/dist/tickprof.h
	$(call step,CC)
	$(CC) $(V1_CFLAGS) -c $< -o $@

$(V1_BUILD)/entry.o: $(V1)/port/entry.asm
	$(call step,NASM)
	nasm -f elf64 $< -o $@

$(V1_BUILD)/boot.bin: $(V1)/port/boot.asm
	$(call step,NASM)
	nasm -f bin -DSECTORS=896 $< -o $@

# At -O2, today's library is more than that kernel's boot sector loads.
$(V1_BUILD)/library-full.o: V1_CFLAGS += -Os
$(V1_BUILD)/library-minimal.o: V1_CFLAGS += -Os -DPROF_MINIMAL=1
$(V1_BUILD)/library-full.o $(V1_BUILD)/library-minimal.o: $(TWO_FILES)
	$(call step,CC)
	$(CC) $(V1_CFLAGS) -c $(BUILD)/dist/tickprof.c -o $@

V1_DISKS := $(V1_BUILD)/full.img $(V1_BUILD)/minimal.img

$(V1_DISKS): $(V1_BUILD)/%.img: $(V1_OBJECTS) $(V1_BUILD)/library-%.o $(V1_BUILD)/boot.bin $(LAUNCHER)
	$(call step,LD)
	$(LD) -T $(V1)/port/link.ld $(filter %.o,$^) -o $@.elf
	$(LAUNCHER) embed $@.elf > $@.log 2>&1 || { cat $@.log >&2; exit 1; }
	objcopy -O binary $@.elf $@.flat
	cat $(V1_BUILD)/boot.bin $@.flat > $@ && truncate -s 1M $@

TEST_INPUTS += $(V1_DISKS)

# The second kernel. It is given the library as the two files, and nothing else of this tree.

SECOND := $(BUILD)/port
SECOND_CFLAGS := -std=c11 -O2 -I$(BUILD)/dist -MMD -MP $(WARNINGS) -ffreestanding -fno-pic \
	-mcmodel=large -mno-red-zone -mgeneral-regs-only -fno-stack-protector -fcf-protection=none \
	-fno-omit-frame-pointer -fno-optimize-sibling-calls -fno-asynchronous-unwind-tables
SECOND_OBJECTS := $(SECOND)/entry.o \
	$(patsubst tests/port/%.c,$(SECOND)/%.o,$(wildcard tests/port/*.c))
SECOND_SECTORS := 896

$(SECOND)/%.o: tests/port/%.c $(BUILD)/dist/tickprof.h
	@mkdir -p $(@D)
	$(CC) $(SECOND_CFLAGS) -c $< -o $@

$(SECOND)/entry.o: tests/port/entry.asm
	@mkdir -p $(@D)
	nasm -f elf64 $< -o $@

$(SECOND)/boot.bin: tests/port/boot.asm
	@mkdir -p $(@D)
	nasm -f bin -DSECTORS=$(SECOND_SECTORS) $< -o $@

$(SECOND)/library-minimal.o: SECOND_CFLAGS += -Os -DPROF_MINIMAL=1
$(SECOND)/library-full.o $(SECOND)/library-minimal.o: $(TWO_FILES)
	@mkdir -p $(@D)
	$(CC) $(SECOND_CFLAGS) -c $(BUILD)/dist/tickprof.c -o $@

$(SECOND)/%.linked: $(SECOND_OBJECTS) $(SECOND)/library-%.o tests/port/link.ld
	$(LD) -T tests/port/link.ld $(filter %.o,$^) -o $@

# The guide's code after its first two blocks, under tiers/main.c.
$(SECOND)/guide.c: docs/porting.md
	@mkdir -p $(@D)
	awk '/^```/ { inside = $$0 == "```c" && ++blocks > 2; next } inside' $< > $@

$(SECOND)/tiers/main.o: $(SECOND)/guide.c
$(SECOND)/tiers/main.o: SECOND_CFLAGS += -I$(SECOND) -Wno-missing-prototypes

$(SECOND)/tiers.linked: $(addprefix $(SECOND)/,entry.o tiers/main.o bytes.o gates.o serial.o work.o \
                                               library-full.o) tests/port/link.ld
	$(LD) -T tests/port/link.ld $(filter %.o,$^) -o $@

$(SECOND)/%.elf: $(SECOND)/%.linked $(BUILD)/bin/tickprof
	cp $< $@
	$(BUILD)/bin/tickprof embed $@

second_disk = objcopy -O binary $< $@.flat && cat $(SECOND)/boot.bin $@.flat > $@ && rm $@.flat && \
	truncate -s 1M $@

$(SECOND)/%.img: $(SECOND)/%.elf $(SECOND)/boot.bin
	$(second_disk)

# As if its author had forgotten `tickprof embed`.
$(SECOND)/unnamed.img: $(SECOND)/full.linked $(SECOND)/boot.bin
	$(second_disk)

.SECONDARY: $(SECOND_OBJECTS) $(SECOND)/minimal.linked $(SECOND)/full.elf $(SECOND)/minimal.elf

TEST_INPUTS += $(addprefix $(SECOND)/,full.img full.elf minimal.img tiers.img unnamed.img)

# The second kernel. It is given the library as the two files, and nothing else of this tree.

SECOND := $(BUILD)/port
SECOND_CFLAGS := -std=c11 -O2 -I$(BUILD)/dist -MMD -MP $(WARNINGS) -ffreestanding -fno-pic \
	-mcmodel=large -mno-red-zone -mgeneral-regs-only -fno-stack-protector -fcf-protection=none \
	-fno-omit-frame-pointer -fno-optimize-sibling-calls -fno-asynchronous-unwind-tables
SECOND_OBJECTS := $(SECOND)/entry.o \
	$(patsubst tests/port/%.c,$(SECOND)/%.o,$(wildcard tests/port/*.c))
SECOND_SECTORS := 1088

$(SECOND)/%.o: tests/port/%.c $(BUILD)/dist/tickprof.h
	$(call step,CC)
	$(CC) $(SECOND_CFLAGS) -c $< -o $@

$(SECOND)/entry.o $(SECOND)/user.o: $(SECOND)/%.o: tests/port/%.asm tests/port/user.asm
	$(call step,NASM)
	nasm -f elf64 $< -o $@

$(SECOND)/boot.bin: tests/port/boot.asm
	$(call step,NASM)
	nasm -f bin -DSECTORS=$(SECOND_SECTORS) $< -o $@

$(SECOND)/library-minimal.o: SECOND_CFLAGS += -Os -DPROF_MINIMAL=1
$(SECOND)/library-small.o: SECOND_CFLAGS += -Os
$(SECOND)/library-full.o $(SECOND)/library-small.o $(SECOND)/library-minimal.o: $(TWO_FILES)
	$(call step,CC)
	$(CC) $(SECOND_CFLAGS) -c $(BUILD)/dist/tickprof.c -o $@

$(SECOND)/%.linked: $(SECOND_OBJECTS) $(SECOND)/library-%.o tests/port/link.ld
	$(call step,LD)
	$(LD) -T tests/port/link.ld $(filter %.o,$^) -o $@

# The guide's code after its first two blocks, under tiers/main.c.
$(SECOND)/guide.c: docs/porting.md
	$(call step,GEN)
	awk '/^```/ { inside = $$0 == "```c" && ++blocks > 2; next } inside' $< > $@

$(SECOND)/tiers/main.o: $(SECOND)/guide.c
$(SECOND)/tiers/main.o: SECOND_CFLAGS += -I$(SECOND) -Wno-missing-prototypes

SECOND_BASE := $(addprefix $(SECOND)/,bytes.o gates.o serial.o work.o library-full.o)
$(SECOND)/tiers.linked: $(SECOND)/entry.o $(SECOND)/tiers/main.o $(SECOND_BASE)
$(SECOND)/halting.linked: $(SECOND)/entry.o $(SECOND)/tiers/halting.o $(SECOND_BASE)
$(SECOND)/tiers.linked $(SECOND)/halting.linked: tests/port/link.ld
	$(call step,LD)
	$(LD) -T tests/port/link.ld $(filter %.o,$^) -o $@

# With no Tickprof in it, for `tickprof record`; and its program as a file of its own.
$(SECOND)/plain/main.o: tests/port/main.c
	$(call step,CC)
	$(CC) -Itests/port/plain $(SECOND_CFLAGS) -c $< -o $@

$(SECOND)/plain.elf: $(addprefix $(SECOND)/,entry.o plain/main.o plain/profiler.o bytes.o gates.o \
                         serial.o tasks.o work.o) tests/port/link.ld
	$(call step,LD)
	$(LD) -T tests/port/link.ld $(filter %.o,$^) -o $@

$(SECOND)/looper.elf: $(SECOND)/user.o
	$(call step,LD)
	$(LD) -Ttext=0x200000 -e 0x200000 $< -o $@

# For `make bench`.
$(SECOND)/guide_port.o: tests/bench/guide_port.c $(SECOND)/guide.c $(BUILD)/dist/tickprof.h
	$(call step,CC)
	$(CC) $(SECOND_CFLAGS) -I$(SECOND) -Wno-missing-prototypes -c $< -o $@

$(SECOND)/bench-full.linked $(SECOND)/bench-small.linked: $(SECOND)/bench-%.linked: \
		$(addprefix $(SECOND)/,entry.o guide_port.o bytes.o gates.o serial.o library-%.o) \
		tests/port/link.ld
	$(call step,LD)
	$(LD) -T tests/port/link.ld $(filter %.o,$^) -o $@

$(SECOND)/%.elf: $(SECOND)/%.linked $(BUILD)/bin/tickprof
	$(call step,GEN)
	cp $< $@
	$(BUILD)/bin/tickprof embed $@ > $@.log 2>&1 || { cat $@.log >&2; exit 1; }

second_disk = objcopy -O binary $< $@.flat && cat $(SECOND)/boot.bin $@.flat > $@ && rm $@.flat && \
	truncate -s 1M $@

$(SECOND)/%.img: $(SECOND)/%.elf $(SECOND)/boot.bin
	$(call step,GEN)
	$(second_disk)

# As if its author had forgotten `tickprof embed`.
$(SECOND)/unnamed.img: $(SECOND)/full.linked $(SECOND)/boot.bin
	$(call step,GEN)
	$(second_disk)

.SECONDARY: $(SECOND_OBJECTS) $(SECOND)/minimal.linked $(SECOND)/full.elf $(SECOND)/minimal.elf

TEST_INPUTS += $(addprefix $(SECOND)/,full.img full.elf minimal.img tiers.img halting.img unnamed.img \
                   plain.img looper.elf)

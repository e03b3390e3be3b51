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

$(SECOND)/entry.o $(SECOND)/user.o $(SECOND)/tiers/swapgs_entry.o: $(SECOND)/%.o: tests/port/%.asm tests/port/user.asm
	$(call step,NASM)
	nasm -f elf64 $< -o $@

$(SECOND)/boot.bin: tests/port/boot.asm
	$(call step,NASM)
	nasm -f bin -DSECTORS=$(SECOND_SECTORS) $< -o $@

$(SECOND)/library-minimal.o: SECOND_CFLAGS += -Os -DPROF_MINIMAL=1
$(SECOND)/library-small.o: SECOND_CFLAGS += -Os
$(SECOND)/library-no-waits.o: SECOND_CFLAGS += -DPROF_WITH_WEIGHTS=0
# The kernel never turns SSE on, so one such instruction is a fault.
$(SECOND)/library-lax-%.o: SECOND_CFLAGS := $(filter-out -mgeneral-regs-only,$(SECOND_CFLAGS)) \
                                            -Os -masm=intel -Werror
$(SECOND)/library-lax-clang.o: override CC := clang
$(addprefix $(SECOND)/library-,full.o small.o minimal.o no-waits.o lax-cc.o lax-clang.o): $(TWO_FILES)
	$(call step,CC)
	$(CC) $(SECOND_CFLAGS) -c $(BUILD)/dist/tickprof.c -o $@

$(SECOND)/%.linked: $(SECOND_OBJECTS) $(SECOND)/library-%.o tests/port/link.ld
	$(call step,LD)
	$(LD) -T tests/port/link.ld $(filter %.o,$^) -o $@

# The guide's code after its first two blocks, under tiers/main.c.
$(SECOND)/guide.c: docs/porting.md
	$(call step,GEN)
	awk '/^```/ { inside = $$0 == "```c" && ++blocks > 2; next } inside' $< > $@

$(SECOND)/tiers/main.o $(SECOND)/tiers/swapgs.o: $(SECOND)/guide.c
$(SECOND)/tiers/main.o $(SECOND)/tiers/swapgs.o: SECOND_CFLAGS += -I$(SECOND) -Wno-missing-prototypes

SECOND_BASE := $(addprefix $(SECOND)/,bytes.o gates.o serial.o work.o library-full.o)
$(SECOND)/tiers.linked: $(SECOND)/entry.o $(SECOND)/tiers/main.o $(SECOND_BASE)
$(SECOND)/halting.linked: $(SECOND)/entry.o $(SECOND)/tiers/halting.o $(SECOND_BASE)
$(SECOND)/swapgs.linked: $(addprefix $(SECOND)/,entry.o tiers/swapgs.o tiers/swapgs_entry.o) $(SECOND_BASE)
$(SECOND)/tiers.linked $(SECOND)/halting.linked $(SECOND)/swapgs.linked: tests/port/link.ld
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

# With waits, a spin lock and system calls, and three programs at one address.
WAITING_PROGRAMS := $(addprefix $(SECOND)/waiting/,reader writer wild)

$(WAITING_PROGRAMS:=.elf): $(SECOND)/waiting/%.elf: tests/port/waiting/program.c
	$(call step,CC)
	$(CC) $(filter-out -MMD -MP -mcmodel=%,$(SECOND_CFLAGS)) -g -DPROGRAM_$* -nostdlib -static -no-pie \
	    -fno-toplevel-reorder -fno-reorder-functions \
	    -Wl,-N,-Ttext=0x200000,--build-id=none,--no-warn-rwx-segments $< -o $@

$(WAITING_PROGRAMS:=.bin): %.bin: %.elf
	$(call step,GEN)
	objcopy -O binary -j .text $< $@

$(SECOND)/waiting/calls.o: tests/port/waiting/calls.asm $(WAITING_PROGRAMS:=.bin)
	$(call step,NASM)
	nasm -f elf64 -I$(SECOND)/waiting/ $< -o $@

$(SECOND)/waiting/main.o: $(SECOND)/guide.c
$(SECOND)/waiting/main.o: SECOND_CFLAGS += -I$(SECOND) -Wno-missing-prototypes

$(SECOND)/waiting.linked: $(addprefix $(SECOND)/,entry.o waiting/main.o waiting/calls.o bytes.o gates.o \
                              serial.o library-small.o) tests/port/link.ld
	$(call step,LD)
	$(LD) -T tests/port/link.ld $(filter %.o,$^) -o $@

# For `make bench`.
$(SECOND)/no_waits_port.o: SECOND_CFLAGS += -DWITHOUT_WAITS
$(SECOND)/guide_port.o $(SECOND)/no_waits_port.o: tests/bench/guide_port.c $(SECOND)/guide.c \
                                                   $(BUILD)/dist/tickprof.h
	$(call step,CC)
	$(CC) $(SECOND_CFLAGS) -I$(SECOND) -Wno-missing-prototypes -c $< -o $@

$(SECOND)/bench-full.linked $(SECOND)/bench-small.linked: $(SECOND)/bench-%.linked: \
		$(addprefix $(SECOND)/,entry.o guide_port.o bytes.o gates.o serial.o library-%.o) \
		tests/port/link.ld
	$(call step,LD)
	$(LD) -T tests/port/link.ld $(filter %.o,$^) -o $@

$(SECOND)/bench-no-waits.linked: tests/port/link.ld \
		$(addprefix $(SECOND)/,entry.o no_waits_port.o bytes.o gates.o serial.o library-no-waits.o)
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
                   swapgs.img lax-cc.img lax-clang.img plain.img looper.elf waiting.img waiting.elf)

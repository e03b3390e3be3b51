# The seeds are builds of the program that tries every kind of section and relocation.

$(FUZZ)/module: $(patsubst %.c,$(FUZZ)/obj/%.o,$(LINKER_SOURCES) tests/unit/support/linker.c)

MODULE_SEED_FLAGS_plain := -O2 -g1 -fno-pic -fcommon
MODULE_SEED_FLAGS_pic := -Os -fPIC -ffunction-sections
MODULE_SEED_FLAGS_large := -Os -fPIC -mcmodel=large

$(FUZZ)/seeds/module/%.o: tests/boot/modules/features.c
	$(call step,CC)
	$(CC) $(MODULE_SEED_FLAGS_$*) -c $< -o $@

FUZZ_SEEDS += $(patsubst %,$(FUZZ)/seeds/module/%.o,plain pic large)

# Seeds for the targets that read images: one small program, whole and in parts.

SPECIMEN_SOURCES := tests/image/known_stacks.c tests/image/rare_rules.s
SPECIMEN_FLAGS := -O2 -fstack-clash-protection -nostdlib -no-pie -fno-pie \
                  -Wl,-e0,-z,noseparate-code,--unresolved-symbols=ignore-all
SPECIMEN := $(FUZZ)/seeds/elf/gcc-5

$(FUZZ)/obj/tests/fuzz/specimen.o: FUZZ_CFLAGS += -DSPECIMEN_PATH='"$(SPECIMEN)"'

# As in gcc-5: the compiler, and the version of DWARF.
$(FUZZ)/seeds/elf/%: $(SPECIMEN_SOURCES)
	$(call step,CC)
	$(firstword $(subst -, ,$*)) -gdwarf-$(lastword $(subst -, ,$*)) $(SPECIMEN_FLAGS) $^ -o $@
	objcopy -R .debug_info -R .debug_abbrev -R '.debug_loc*' -R '.debug_*r*ng*s' -R .debug_str $@

define section_seed
$$(FUZZ)/seeds/$(1)/%: $$(FUZZ)/seeds/elf/%
	$$(call step,GEN)
	objcopy --dump-section .$(1)=$$@ $$< $$@.copy && rm $$@.copy
endef
$(foreach section,eh_frame debug_line text,$(eval $(call section_seed,$(section))))

$(FUZZ)/seeds/tables/%: $(FUZZ)/seeds/elf/% $(BUILD)/image-tests/tables
	$(call step,GEN)
	$(BUILD)/image-tests/tables blob $< > $@ 2> /dev/null

FUZZ_SEEDS += $(foreach target,elf eh_frame debug_line text tables, \
                $(addprefix $(FUZZ)/seeds/$(target)/,gcc-5 gcc-4 clang-5))

# With .debug_frame, and retpolines.
$(FUZZ)/seeds/elf/gcc-thunks-5: SPECIMEN_FLAGS += -fno-asynchronous-unwind-tables \
                                                  -mindirect-branch=thunk-inline
FUZZ_SEEDS += $(FUZZ)/seeds/elf/gcc-thunks-5

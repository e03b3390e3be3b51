# Each tests/fuzz/fuzz_NAME.c is a libFuzzer target, under ASan and UBSan.
#
# Its seeds are the files in tests/fuzz/seeds/NAME/, where findings belong too, and any that a rule
# makes in $(FUZZ)/seeds/NAME/ and adds to FUZZ_SEEDS. A target for code outside the library names
# it as a further prerequisite, in a tests/fuzz/NAME.mk: $(FUZZ)/NAME: $(FUZZ)/obj/<source>.o.

FUZZ := $(BUILD)/fuzz
FUZZ_SECONDS ?= 600
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_TARGETS ?= $(FUZZ_NAMES)
FUZZ_SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_CFLAGS = $(COMMON_CFLAGS) -O1 $(FUZZ_SANITIZERS) -fsanitize=fuzzer-no-link \
              -DPROF_TEST_MACHINE -DPROF_WITH_RECORDINGS=1 -D_GNU_SOURCE -Iprofiler/include
FUZZ_LIBRARY := $(FUZZ)/library.a
FUZZ_LIBS := -lcmocka -lz

include $(filter-out %/build.mk,$(wildcard tests/fuzz/*.mk))

$(FUZZ)/obj/%.o: %.c
	$(call step,CC)
	clang $(FUZZ_CFLAGS) -c $< -o $@

$(FUZZ_LIBRARY): $(patsubst %.c,$(FUZZ)/obj/%.o,$(LIBRARY_SOURCES) tests/unit/support/host.c \
                                                tests/image/files.c tests/fuzz/specimen.c)
	$(call step,AR)
	rm -f $@
	$(AR) rcsT $@ $^

$(addprefix $(FUZZ)/,$(FUZZ_NAMES)): $(FUZZ)/%: $(FUZZ)/obj/tests/fuzz/fuzz_%.o $(FUZZ_LIBRARY)
	$(call step,LD)
	clang $(FUZZ_SANITIZERS) -fsanitize=fuzzer $(filter %.o,$^) $(FUZZ_LIBRARY) $(FUZZ_LIBS) -o $@

TEST_INPUTS += $(addprefix $(FUZZ)/,$(FUZZ_NAMES)) $(FUZZ_SEEDS)

.PHONY: fuzz $(addprefix fuzz-,$(FUZZ_NAMES))

fuzz: $(addprefix fuzz-,$(FUZZ_TARGETS)) ## Fuzz each parser (FUZZ_SECONDS=600 each, FUZZ_TARGETS)

$(addprefix fuzz-,$(FUZZ_NAMES)): fuzz-%: $(FUZZ)/% $(FUZZ_SEEDS)
	@mkdir -p $(FUZZ)/corpus/$* $(FUZZ)/seeds/$*
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 -print_final_stats=1 \
	    -artifact_prefix=$(FUZZ)/$*- $(FUZZ)/corpus/$* $(FUZZ)/seeds/$* $(wildcard tests/fuzz/seeds/$*)

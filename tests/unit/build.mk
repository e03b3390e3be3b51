# Each tests/unit/test_*.c is a cmocka program. It runs the library's own sources on the host,
# under the sanitizers, on the machine of tests/unit/support/.

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
UNIT_CFLAGS := $(COMMON_CFLAGS) -O1 $(SANITIZERS) -DPROF_TEST_MACHINE -DPROF_WITH_RECORDINGS=1 \
    -Iprofiler/include
UNIT_PROGRAMS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
UNIT_LIBRARY := $(BUILD)/unit/library.a
# support/samples.c steps in for the unwinder while it feeds the tick a made-up stack.
UNIT_LIBS := -Wl,--wrap=prof_unwind -lcmocka -lm -lpthread

$(BUILD)/unit/obj/%.o: %.c
	$(call step,CC)
	$(CC) $(UNIT_CFLAGS) -c $< -o $@

$(UNIT_LIBRARY): $(patsubst %.c,$(BUILD)/unit/obj/%.o,$(LIBRARY_SOURCES) \
                                                      $(wildcard tests/unit/support/*.c))
	$(call step,AR)
	rm -f $@
	$(AR) rcsT $@ $^

# A test of other code names it as a further prerequisite: $(BUILD)/unit/obj/<source>.o.
$(UNIT_PROGRAMS): $(BUILD)/unit/%: $(BUILD)/unit/obj/tests/unit/%.o $(UNIT_LIBRARY)
	$(call step,LD)
	$(CC) $(SANITIZERS) $(filter %.o,$^) $(UNIT_LIBRARY) $(UNIT_LIBS) -o $@

TEST_INPUTS += $(UNIT_PROGRAMS)

$(BUILD)/unit/test_counter_hardware: UNIT_LIBS += -lpfm
$(BUILD)/unit/test_counter_models: $(addprefix $(BUILD)/unit/obj/profiler/host/plugin/, \
                                               cache.o core.o instruction.o predictor.o)

# `make bench` prints every figure of docs/accuracy-and-cost.md, and fails if a cost misses its target.

BENCH_SCALING := $(BUILD)/bench/scaling

$(BUILD)/bench/obj/%.o: %.c
	$(call step,CC)
	$(CC) $(COMMON_CFLAGS) -O2 -DPROF_TEST_MACHINE -Iprofiler/include -c $< -o $@

$(BENCH_SCALING): $(patsubst %.c,$(BUILD)/bench/obj/%.o,tests/bench/scaling.c $(LIBRARY_SOURCES) \
                                             tests/unit/support/host.c tests/unit/support/samples.c)
	$(call step,LD)
	$(CC) $^ $(UNIT_LIBS) -o $@

$(BUILD)/bench/full_capture: $(patsubst %.c,$(BUILD)/bench/obj/%.o,tests/bench/full_capture.c \
                                               $(LIBRARY_SOURCES) tests/unit/support/host.c)
	$(call step,LD)
	$(CC) $^ -o $@

# CI checks only the targets. tests/port/build.mk makes the disks.
bench: $(BUILD)/port/bench-full.img $(BUILD)/port/bench-no-waits.img
ifneq ($(PARTS),targets)
bench: $(BENCH_SCALING) $(BUILD)/bench/full_capture $(BUILD)/port/bench-small.img
endif

.PHONY: bench
bench: all ## Measure cost and accuracy; PEER=1 adds Linux perf, PARTS=targets picks
	@PYTHONPATH=tests:tests/boot $(PYTHON) tests/bench/bench.py \
	    $(if $(filter-out 0,$(PEER)),--peer) $(if $(ZLIB),--zlib '$(ZLIB)') $(PARTS)

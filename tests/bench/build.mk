# `make bench` prints every figure of docs/accuracy-and-cost.md.

BENCH_SCALING := $(BUILD)/bench/scaling

$(BUILD)/bench/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMMON_CFLAGS) -O2 -DPROF_TEST_MACHINE -Iprofiler/include -c $< -o $@

$(BENCH_SCALING): $(patsubst %.c,$(BUILD)/bench/obj/%.o,tests/bench/scaling.c $(LIBRARY_SOURCES) \
                                             tests/unit/support/host.c tests/unit/support/samples.c)
	$(CC) $^ $(UNIT_LIBS) -o $@

.PHONY: bench
bench: all $(BENCH_SCALING) ## Measure cost and accuracy; PEER=1 adds Linux perf, PARTS=cost picks
	@PYTHONPATH=tests:tests/boot $(PYTHON) tests/bench/bench.py \
	    $(if $(filter-out 0,$(PEER)),--peer) $(PARTS)

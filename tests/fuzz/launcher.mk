# The launcher's parsers.

launcher_fuzz_objects = $(patsubst %,$(FUZZ)/obj/profiler/host/%.o,buffer encoding message $(1))

$(FUZZ)/log: $(call launcher_fuzz_objects,log block)
$(FUZZ)/result: $(call launcher_fuzz_objects,function_times pprof_comments compare)

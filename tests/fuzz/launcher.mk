# The launcher's parsers.

launcher_fuzz_objects = $(patsubst %,$(FUZZ)/obj/profiler/host/%.o,system/message system/text $(1))

FUZZ_CFLAGS += $(PACKAGE_FLAGS)
$(FUZZ)/log $(FUZZ)/result $(FUZZ)/host_tables: FUZZ_LIBS += $(GLIB_LIBS)

$(FUZZ)/log: $(call launcher_fuzz_objects,system/escape result/block result/block_data)
$(FUZZ)/result: $(call launcher_fuzz_objects,$(addprefix result/,function_times pprof_comments))
$(FUZZ)/host_tables: $(call launcher_fuzz_objects,$(patsubst profiler/host/%.c,%,$(wildcard profiler/host/symbols/*.c)))
$(FUZZ)/host_tables: FUZZ_LIBS += $(SYMBOL_LIBS)

MODULE_SEED_FLAGS_inlined := -O2 -g
MODULE_SEED_FLAGS_compressed := -O2 -gdwarf-4 -gz

$(FUZZ)/seeds/host_tables/%.o: $(FUZZ)/seeds/module/%.o
	$(call step,GEN)
	cp $< $@

FUZZ_SEEDS += $(patsubst %,$(FUZZ)/seeds/host_tables/%.o,plain pic inlined compressed)

# The programs that the launcher's tests run on the host. Each opens with what it does.

SYMBOL_SOURCES := $(wildcard profiler/host/symbols/*.c) profiler/host/system/message.c

$(BUILD)/host/same_tables: $(patsubst %.c,$(BUILD)/unit/obj/%.o,tests/host/programs/same_tables.c \
                               $(SYMBOL_SOURCES) $(LINKER_SOURCES)) $(BUILD)/unit/library.a
	$(call step,LD)
	$(CC) $(SANITIZERS) $^ $(UNIT_LIBS) $(GLIB_LIBS) $(SYMBOL_LIBS) -o $@

$(BUILD)/host/chains: $(patsubst %.c,$(BUILD)/unit/obj/%.o,tests/host/programs/chains.c $(SYMBOL_SOURCES)) \
                      $(BUILD)/unit/library.a
	$(call step,LD)
	$(CC) $(SANITIZERS) $^ $(GLIB_LIBS) $(SYMBOL_LIBS) -o $@

$(BUILD)/unit/obj/tests/host/%.o $(BUILD)/unit/obj/profiler/host/%.o: UNIT_CFLAGS += -D_GNU_SOURCE $(PACKAGE_FLAGS)

$(BUILD)/host/drop_code_sums: $(BUILD)/unit/obj/tests/host/programs/drop_code_sums.o $(BUILD)/unit/library.a
	$(call step,LD)
	$(CC) $(SANITIZERS) $^ $(UNIT_LIBS) -o $@

TEST_INPUTS += $(BUILD)/host/chains $(BUILD)/host/same_tables $(BUILD)/host/drop_code_sums

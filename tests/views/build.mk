# The program through which the tests of views and exports feed the library made-up samples.

$(BUILD)/unit/replay: $(BUILD)/unit/obj/tests/views/replay.o $(UNIT_LIBRARY)
	$(call step,LD)
	$(CC) $(SANITIZERS) $^ $(UNIT_LIBS) -o $@

TEST_INPUTS += $(BUILD)/unit/replay

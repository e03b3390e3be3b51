# The linker works on bytes alone, so the host tests and fuzzes it too.

LINKER_SOURCES := $(addprefix kernel/module/,object.c layout.c relocate.c linked_view.c)
LINKER_TEST_OBJECT := $(BUILD)/modules/split.o

$(BUILD)/unit/test_linker: $(LINKER_SOURCES:%.c=$(BUILD)/unit/obj/%.o) | $(LINKER_TEST_OBJECT)
$(BUILD)/unit/obj/tests/unit/test_linker.o: \
    UNIT_CFLAGS += -DLINKER_TEST_OBJECT='"$(abspath $(LINKER_TEST_OBJECT))"'

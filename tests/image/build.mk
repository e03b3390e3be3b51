# The program that shows an ELF file's tables, and the large images that it is checked on.

IMAGE_TESTS := $(BUILD)/image-tests
TABLES_TOOL := $(IMAGE_TESTS)/tables

$(TABLES_TOOL): $(addprefix $(BUILD)/host/tests/image/,tool.o libdw.o files.o) $(HOST_LIBRARY)
	@mkdir -p $(@D)
	$(CC) $^ -ldw -lelf -o $@

$(BUILD)/unit/obj/tests/image/stepper.o: UNIT_CFLAGS += -D_GNU_SOURCE
$(IMAGE_TESTS)/stepper: $(addprefix $(BUILD)/unit/,obj/tests/image/stepper.o obj/tests/image/files.o library.a)
	@mkdir -p $(@D)
	$(CC) $(SANITIZERS) $^ $(UNIT_LIBS) -o $@

# Debian's own object code, linked whole. It is never run, so what it calls may be missing.
$(IMAGE_TESTS)/lib%.elf:
	@mkdir -p $(@D)
	$(CC) -nostdlib -no-pie -Wl,-e0,--unresolved-symbols=ignore-all,--whole-archive \
	    $$($(CC) -print-file-name=lib$*.a) -o $@

# As in stb-gcc-dwarf-4.elf. One section a function gives many sequences, out of order.
$(IMAGE_TESTS)/stb-%.elf: tests/image/large_source.c
	@mkdir -p $(@D)
	$(firstword $(subst -, ,$*)) -gdwarf-$(lastword $(subst -, ,$*)) $(STB_FLAGS) -w -fPIC -shared $< -o $@
$(IMAGE_TESTS)/stb-%-4.elf: STB_FLAGS := -O1 -fno-omit-frame-pointer
$(IMAGE_TESTS)/stb-%-5.elf: STB_FLAGS := -Os -ffunction-sections -Wl,--sort-section=name

TEST_INPUTS += $(TABLES_TOOL) $(IMAGE_TESTS)/stepper \
               $(IMAGE_TESTS)/libsqlite3.elf $(IMAGE_TESTS)/liblua5.4.elf \
               $(foreach compiler,gcc clang,$(foreach version,4 5,$(IMAGE_TESTS)/stb-$(compiler)-dwarf-$(version).elf))

# The program that shows an ELF file's tables, and the large images that it is checked on.

IMAGE_TESTS := $(BUILD)/image-tests
TABLES_TOOL := $(IMAGE_TESTS)/tables

$(TABLES_TOOL): $(addprefix $(BUILD)/host/tests/image/,tool.o libdw.o files.o) $(HOST_LIBRARY)
	$(call step,LD)
	$(CC) $^ -ldw -lelf -o $@

# Without the sanitizers, whose code would come between the test's and the C library's.
$(IMAGE_TESTS)/stepper: $(addprefix $(BUILD)/host/tests/image/,stepper.o files.o) \
                        $(IMAGE_TESTS)/minimal.o \
                        $(filter-out %/tables.o %/parts.o %/text.o %/format.o %/numbers.o,$(HOST_LIBRARY))
	$(call step,LD)
	$(CC) $^ -o $@

$(BUILD)/unit/test_load $(BUILD)/unit/test_unwind: $(BUILD)/unit/obj/tests/image/files.o
$(BUILD)/unit/test_unwind: $(IMAGE_TESTS)/rare_rules.elf
$(IMAGE_TESTS)/rare_rules.elf: tests/image/rare_rules.s
	$(call step,LD)
	$(CC) -nostdlib -no-pie -Wl,-e0 $< -o $@

# The minimal library, for the host programs here.
$(IMAGE_TESTS)/minimal.o: $(BUILD)/dist/tickprof.c $(BUILD)/dist/tickprof.h
	$(call step,CC)
	$(CC) -g -DPROF_MINIMAL=1 -DPROF_PRIVATE= -c $< -o $@

# Debian's own object code, linked whole. It is never run, so what it calls may be missing.
$(IMAGE_TESTS)/lib%.elf:
	$(call step,LD)
	$(CC) -nostdlib -no-pie -Wl,-e0,--unresolved-symbols=ignore-all,--whole-archive \
	    $$($(CC) -print-file-name=lib$*.a) -o $@

# As in stb-gcc-dwarf-4.elf. One section a function gives many sequences, out of order.
$(IMAGE_TESTS)/stb-%.elf: tests/image/large_source.c
	$(call step,CC)
	$(firstword $(subst -, ,$*)) -gdwarf-$(lastword $(subst -, ,$*)) $(STB_FLAGS) -w -fPIC -shared $< -o $@
$(IMAGE_TESTS)/stb-%-4.elf: STB_FLAGS := -O1 -fno-omit-frame-pointer
$(IMAGE_TESTS)/stb-%-5.elf: STB_FLAGS := -Os -ffunction-sections -Wl,--sort-section=name

TEST_INPUTS += $(TABLES_TOOL) $(IMAGE_TESTS)/stepper $(IMAGE_TESTS)/minimal.o \
               $(IMAGE_TESTS)/libsqlite3.elf $(IMAGE_TESTS)/liblua5.4.elf \
               $(foreach compiler,gcc clang,$(foreach version,4 5,$(IMAGE_TESTS)/stb-$(compiler)-dwarf-$(version).elf))

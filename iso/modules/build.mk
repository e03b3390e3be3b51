# Each C file here is a demo module on the ISO, built as a user would build one: gcc -c, then ld -r
# with the static library that DEMO_LIBRARY_<name> names. A system that lacks it goes without.

DEMO_LIBRARY_zlib := libz.a
DEMO_LIBRARY_stb := libstb.a

DEMOS := $(basename $(notdir $(wildcard iso/modules/*.c)))
MISSING_DEMOS := $(foreach name,$(DEMOS),$(if $(DEMO_LIBRARY_$(name)),$(if \
    $(wildcard $(shell $(CC) -print-file-name=$(DEMO_LIBRARY_$(name)) 2>/dev/null)),,$(name))))
DEMO_MODULES := $(patsubst %,$(BUILD)/modules/%.o,$(filter-out $(MISSING_DEMOS),$(DEMOS)))

$(BUILD)/modules/source/%.o: iso/modules/%.c
	$(call step,CC)
	$(CC) $(COMMON_CFLAGS) -O2 -ffile-prefix-map="$$PWD"=. -Iprofiler/include -c $< -o $@

$(DEMO_MODULES): $(BUILD)/modules/%.o: $(BUILD)/modules/source/%.o
	$(call step,LD)
	$(CC) -r -nostdlib -static $< $(DEMO_LIBRARY_$*:%=-l:%) -o $@

ISO_FILES += $(DEMO_MODULES)

# Each C file here is a demo module on the ISO, built as a user would build one: gcc -c, then ld -r
# with its libraries, which DEMO_LIBRARIES_<name> lists.

DEMO_MODULES := $(patsubst iso/modules/%.c,$(BUILD)/modules/%.o,$(wildcard iso/modules/*.c))
DEMO_LIBRARIES_zlib := -lz
DEMO_LIBRARIES_stb := -lstb

$(BUILD)/modules/source/%.o: iso/modules/%.c
	$(call step,CC)
	$(CC) $(COMMON_CFLAGS) -O2 -ffile-prefix-map="$$PWD"=. -Iprofiler/include -c $< -o $@

$(DEMO_MODULES): $(BUILD)/modules/%.o: $(BUILD)/modules/source/%.o
	$(call step,LD)
	$(CC) -r -nostdlib -static $< $(DEMO_LIBRARIES_$*) -o $@

ISO_FILES += $(DEMO_MODULES)

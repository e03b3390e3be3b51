# The QEMU plugin, which simulates event counters and records the guest.

PLUGIN := $(BUILD)/tickprof-counters.so
PLUGIN_SOURCES := $(wildcard profiler/host/plugin/*.c) \
    $(addprefix profiler/image/,tables.c parts.c build/decode.c build/encoding.c build/reader.c)

# It runs for every block of the guest, so it is inlined across files.
$(PLUGIN): $(PLUGIN_SOURCES) $(LIBRARY_HEADERS) $(wildcard profiler/host/plugin/*.h)
	$(call step,CC)
	$(CC) $(filter-out -MMD -MP,$(LAUNCHER_CFLAGS)) $(CPPFLAGS) $(PLUGIN_LTO) -fPIC \
	    -fvisibility=hidden -shared $(LDFLAGS) $(PLUGIN_SOURCES) $(GLIB_LIBS) -ldl -lm -o $@

PLUGIN_LTO = $(if $(findstring clang,$(shell $(CC) --version)),,-flto)

all: $(PLUGIN)
TEST_INPUTS += $(PLUGIN)
SHARED_FILES += $(PLUGIN)

# The launcher checks the caches' shapes before it starts QEMU.
$(LAUNCHER): $(BUILD)/host/profiler/host/plugin/cache.o

# The QEMU plugin that simulates event counters.

PLUGIN := $(BUILD)/tickprof-counters.so
PLUGIN_SOURCES := $(wildcard profiler/host/plugin/*.c)

# QEMU's own header, if there is one that compiles: since QEMU 9.0 it needs glib's.
GLIB_FLAGS = $(shell pkg-config --cflags glib-2.0 2>/dev/null | sed 's/\(^\| \)-I/ -isystem /g')
PLUGIN_API_FLAGS = $(shell $(CC) $(CPPFLAGS) $(GLIB_FLAGS) -fsyntax-only -include qemu-plugin.h \
                       -xc /dev/null 2>/dev/null && echo -DHAVE_QEMU_PLUGIN_H $(GLIB_FLAGS))

# It runs for every instruction of the guest, so the models are inlined across files.
$(PLUGIN): $(PLUGIN_SOURCES) $(wildcard profiler/host/plugin/*.h profiler/include/*.h) \
           profiler/counter/shared_counts.h
	@mkdir -p $(@D)
	$(CC) $(filter-out -MMD -MP,$(LAUNCHER_CFLAGS)) $(CPPFLAGS) $(PLUGIN_API_FLAGS) $(PLUGIN_LTO) \
	    -fPIC -fvisibility=hidden -shared $(LDFLAGS) $(PLUGIN_SOURCES) -ldl -o $@

PLUGIN_LTO = $(if $(findstring clang,$(shell $(CC) --version)),,-flto)

all: $(PLUGIN)
TEST_INPUTS += $(PLUGIN)
SHARED_FILES += $(PLUGIN)

# The launcher checks the caches' shapes and the preset before it starts QEMU.
$(LAUNCHER): $(BUILD)/host/profiler/host/plugin/cache.o $(BUILD)/host/profiler/counter/presets.o

# The QEMU plugin that simulates event counters.

PLUGIN := $(BUILD)/tickprof-counters.so
PLUGIN_SOURCES := $(wildcard profiler/host/plugin/*.c)

# QEMU's own header, if there is one that compiles: since QEMU 9.0 it needs glib's.
PLUGIN_API_FLAGS = $(shell $(CC) $(CPPFLAGS) $(GLIB_FLAGS) -fsyntax-only -include qemu-plugin.h \
                       -xc /dev/null 2>/dev/null && echo -DHAVE_QEMU_PLUGIN_H)

# It runs for every instruction of the guest, so the models are inlined across files.
$(PLUGIN): $(PLUGIN_SOURCES) $(wildcard profiler/host/plugin/*.h profiler/include/*.h) \
           profiler/x86/pmu/shared_counts.h
	$(call step,CC)
	$(CC) $(filter-out -MMD -MP,$(LAUNCHER_CFLAGS)) $(CPPFLAGS) $(PLUGIN_API_FLAGS) $(PLUGIN_LTO) \
	    -fPIC -fvisibility=hidden -shared $(LDFLAGS) $(PLUGIN_SOURCES) -ldl -o $@

PLUGIN_LTO = $(if $(findstring clang,$(shell $(CC) --version)),,-flto)

all: $(PLUGIN)
TEST_INPUTS += $(PLUGIN)
SHARED_FILES += $(PLUGIN)

# The launcher checks the caches' shapes before it starts QEMU.
$(LAUNCHER): $(BUILD)/host/profiler/host/plugin/cache.o

/* The plugin's two jobs. Each starts by returning NULL, or else what is wrong. */
#ifndef PLUGIN_PLUGIN_H
#define PLUGIN_PLUGIN_H

#include "profiler/host/plugin/cache.h"

struct plugin_settings {
    const char *path;
    uint32_t cpu_count, api_version;
    struct prof_cache_shape icache, dcache;
};

const char *counters_start(const struct plugin_settings *settings);
const char *recorder_start(const struct plugin_settings *settings);

#endif

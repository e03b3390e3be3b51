/* The QEMU plugin. It gives the guest simulated counters, or it records the guest for the launcher:
 *
 *     -plugin tickprof-counters.so,counts=FILE[,icache=32K:8:64][,dcache=32K:8:64]
 *     -plugin tickprof-counters.so,record=FILE[,icache=32K:8:64][,dcache=32K:8:64] */
#include "profiler/host/plugin/plugin.h"

#include <stdio.h>
#include <string.h>

#include "profiler/host/plugin/qemu.h"

struct request {
    struct plugin_settings settings;
    const char *(*start)(const struct plugin_settings *settings);
};

/* Returns what makes QEMU stop. */
static int refuse(const char *what, const char *why)
{
    fprintf(stderr, "tickprof-counters: %s: %s\n", what, why);
    return -1;
}

static const char *value_of(const char *argument, const char *key)
{
    return strncmp(argument, key, strlen(key)) ? NULL : argument + strlen(key);
}

/* Returns NULL, or what is wrong. */
static const char *take_argument(const char *argument, struct request *request)
{
    struct plugin_settings *settings = &request->settings;
    if (value_of(argument, "icache="))
        return cache_parse_shape(value_of(argument, "icache="), &settings->icache);
    if (value_of(argument, "dcache="))
        return cache_parse_shape(value_of(argument, "dcache="), &settings->dcache);
    bool records = value_of(argument, "record=");
    request->start = records ? recorder_start : counters_start;
    settings->path = value_of(argument, records ? "record=" : "counts=");
    return settings->path ? NULL : "the arguments are counts= or record=, icache= and dcache=";
}

QEMU_PLUGIN_EXPORT int qemu_plugin_install(qemu_plugin_id_t id, const qemu_info_t *info, int argc,
                                           char **argv)
{
    if (!info->system_emulation || strcmp(info->target_name, "x86_64") != 0 ||
        info->system.max_vcpus > PROF_SHARED_MAX_CPUS)
        return refuse(info->target_name, "it needs qemu-system-x86_64, with at most 255 CPUs");
    struct request request = {.settings = {.cpu_count = (uint32_t)info->system.max_vcpus,
                                           .api_version = (uint32_t)info->version.cur,
                                           .icache = CACHE_DEFAULT_SHAPE,
                                           .dcache = CACHE_DEFAULT_SHAPE}};
    for (int i = 0; i < argc; i++) {
        const char *problem = take_argument(argv[i], &request);
        if (problem)
            return refuse(argv[i], problem);
    }
    if (!request.settings.path)
        return refuse("counts=FILE", "it is missing");
    qemu_attach(id, info);
    const char *problem = request.start(&request.settings);
    return problem ? refuse(request.settings.path, problem) : 0;
}

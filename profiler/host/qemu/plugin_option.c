#include "profiler/host/qemu/plugin_option.h"

#include "profiler/host/system/installed.h"
#include "profiler/host/system/process.h"

#define PLUGIN_NAME "tickprof-counters.so"
#define PLUGIN_REFUSAL "tickprof-counters: "
#define OTHER_ACCELERATORS "(kvm|xen|hvf|whpx|nvmm|mshv)\\b"

char *escape_commas(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    return g_strjoinv(",,", parts);
}

static char *plugin_file(void)
{
    g_autofree char *path = installed_file(PLUGIN_NAME), *escaped = escape_commas(path);
    return g_strconcat("file=", escaped, NULL);
}

char *plugin_option(const struct machine *machine, const char *job, const char *path)
{
    const struct prof_cache_shape *code = &machine->icache, *data = &machine->dcache;
    g_autofree char *file = plugin_file();
    return g_strdup_printf("%s,%s=%s,icache=%u:%u:%u,dcache=%u:%u:%u", file, job, path, code->size,
                           code->ways, code->line_size, data->size, data->ways, data->line_size);
}

/* A trial run, since in the real one this failure would look like any other. With no arguments the
 * plugin refuses to start, which shows that it was loaded, and ends QEMU. */
void plugin_require(const char *program, const char *purpose)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_autoptr(GString) printed = g_string_new("");
    g_autofree char *file = plugin_file();
    command_add(command, program, "-nodefaults", "-display", "none", "-S", "-plugin", file);
    command_add(command, "-device", "no-such-device"); /* in case it goes on */
    if (process_run(command, printed, NULL) >= 0 && !strstr(printed->str, PLUGIN_REFUSAL))
        fail(STATUS_FAILURE,
             "this QEMU cannot load the plugin that %s needs. It says:\n%s"
             "It must be 6.0 to 11.1 and built with --enable-plugins, as Debian's is",
             purpose, printed->str);
}

static bool matches(const char *pattern, const char *word)
{
    return g_regex_match_simple(pattern, word, G_REGEX_RAW, 0);
}

static void check_words(struct recorder *recorder, const GPtrArray *words)
{
    for (guint i = 0; i < words->len; i++) {
        const char *word = words->pdata[i], *before = i ? words->pdata[i - 1] : "";
        if (matches("^--?enable-kvm$", word) || (i == 0 && matches("(^|/)(qemu-)?kvm$", word)) ||
            (matches("^--?accel$", before) && matches("(^|accel=)" OTHER_ACCELERATORS, word)) ||
            (matches("^--?(M|machine)$", before) &&
             matches("(^|,)accel=" OTHER_ACCELERATORS, word)))
            fail(STATUS_USAGE,
                 "a recording needs QEMU's emulation, and \"%s\" asks for KVM or the like.\n"
                 "Leave that out, and give -cpu max for any -cpu host",
                 word);
        if (matches("^--?daemonize$", word))
            fail(STATUS_USAGE, "a recording waits for QEMU to end; leave out %s", word);
        recorder->uses_icount |= matches("^--?icount$", word);
    }
}

void plugin_add_recorder(const struct machine *machine, GStrvBuilder *command)
{
    check_words(machine->recorder, machine->qemu_arguments);
    g_autofree char *path = recorder_path(machine->recorder);
    g_autofree char *option = plugin_option(machine, "record", path);
    command_add(command, "-plugin", option);
}

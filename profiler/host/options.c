/* Parses the command line. An option is a row of the table, a case below, and a line of help.c. */
#include "profiler/host/options.h"

#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "profiler/counter/presets.h"
#include "profiler/host/plugin/cache.h"
#include "profiler/host/status.h"
#include "profiler/include/tickprof.h"

#define SEE_HELP "; see tickprof --help"
#define MACHINE_COMMANDS (COMMAND_BOOT | COMMAND_RUN)

/* "-" keeps the files in order among the options, and ":" tells a missing value. */
#define COMMON_LETTERS "-:h"
#define COMPILER_LETTERS "l:L:I:D:U:O::g::f:m:W:s:w"

enum {
    MAX_CPUS = 16,
    MIN_RATE = 50,
    MAX_RATE = 20000,
    DEFAULT_RATE = 10000,
    DEFAULT_DEPTH = 63,
    MAX_DECIMAL = 1000000
};

enum option_key {
    OPTION_FILE = 1, /* getopt's */
    OPTION_OUT = UCHAR_MAX + 1,
    OPTION_CPUS,
    OPTION_MODE,
    OPTION_UEFI,
    OPTION_COUNTERS,
    OPTION_ICACHE,
    OPTION_DCACHE,
    OPTION_EVENTS,
    OPTION_WINDOW,
    OPTION_TIMEOUT,
    OPTION_QEMU,
    OPTION_ISO,
    OPTION_DISK,
    OPTION_SCRIPT,
    OPTION_PROMPT,
    OPTION_RATE,
    OPTION_DEPTH,
    OPTION_REPEAT,
    OPTION_FAIL_OVER,
    OPTION_FORCE,
    OPTION_NO_LINES
};

static const struct {
    const char *name;
    int has_value, key;
    unsigned commands;
} table[] = {
    {"help", no_argument, 'h', UINT_MAX},
    {"out", required_argument, OPTION_OUT, MACHINE_COMMANDS | COMMAND_EXTRACT},
    {"cpus", required_argument, OPTION_CPUS, MACHINE_COMMANDS},
    {"mode", required_argument, OPTION_MODE, MACHINE_COMMANDS},
    {"uefi", no_argument, OPTION_UEFI, MACHINE_COMMANDS},
    {"counters", no_argument, OPTION_COUNTERS, MACHINE_COMMANDS},
    {"icache", required_argument, OPTION_ICACHE, MACHINE_COMMANDS},
    {"dcache", required_argument, OPTION_DCACHE, MACHINE_COMMANDS},
    {"events", required_argument, OPTION_EVENTS, COMMAND_RUN},
    {"timeout", required_argument, OPTION_TIMEOUT, MACHINE_COMMANDS},
    {"qemu-arg", required_argument, OPTION_QEMU, MACHINE_COMMANDS},
    {"window", no_argument, OPTION_WINDOW, COMMAND_BOOT},
    {"iso", required_argument, OPTION_ISO, COMMAND_BOOT},
    {"disk", required_argument, OPTION_DISK, COMMAND_BOOT},
    {"script", required_argument, OPTION_SCRIPT, COMMAND_BOOT},
    {"prompt", required_argument, OPTION_PROMPT, COMMAND_BOOT},
    {"rate", required_argument, OPTION_RATE, COMMAND_RUN},
    {"depth", required_argument, OPTION_DEPTH, COMMAND_RUN},
    {"repeat", required_argument, OPTION_REPEAT, COMMAND_RUN},
    {"fail-over", required_argument, OPTION_FAIL_OVER, COMMAND_DIFF},
    {"force", no_argument, OPTION_FORCE, COMMAND_DIFF},
    {"no-lines", no_argument, OPTION_NO_LINES, COMMAND_EMBED},
};

enum {
    OPTION_COUNT = sizeof table / sizeof *table
};

static const char *const mode_names[] = {"exact", "fast", "kvm"};

const char *mode_name(enum mode mode)
{
    return mode_names[mode];
}

static enum mode parse_mode(const char *text)
{
    for (enum mode mode = MODE_EXACT; mode <= MODE_KVM; mode++)
        if (strcasecmp(text, mode_names[mode]) == 0)
            return mode;
    fail(STATUS_USAGE, "--mode is \"%s\", but must be exact, fast or kvm", text);
}

static uint32_t parse_whole(const char *name, const char *text, uint32_t min, uint32_t max)
{
    char *end;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end || value < min || value > max)
        fail(STATUS_USAGE, "--%s is \"%s\", but must be a whole number from %u to %u", name, text,
             min, max);
    return (uint32_t)value;
}

/* The unit, such as "%", may follow the number. */
static double parse_decimal(const char *name, const char *text, const char *unit)
{
    char *end;
    double value = strtod(text, &end);
    if (end == text || (*end && strcmp(end, unit) != 0) || !(value >= 0 && value <= MAX_DECIMAL))
        fail(STATUS_USAGE, "--%s is \"%s\", but must be a number from 0 to %d, such as 2.5%s", name,
             text, MAX_DECIMAL, unit);
    return value;
}

static const char *parse_preset(const char *text)
{
    for (enum prof_preset preset = 0; preset < PROF_PRESET_OFF; preset++)
        if (strcasecmp(text, prof_preset_names[preset]) == 0)
            return prof_preset_names[preset];
    fail(STATUS_USAGE, "--events is \"%s\", but must be icache, dcache, cache, branch or stalls",
         text);
}

static void take_cache(struct options *options, struct prof_cache_shape *shape, const char *name,
                       const char *text)
{
    const char *problem = cache_parse_shape(text, shape);
    if (problem)
        fail(STATUS_USAGE, "--%s is \"%s\", but %s", name, text, problem);
    options->counters = true;
}

/* Under KVM no plugin runs, and the CPU's own counters need no option. */
static void settle_counters(struct options *options)
{
    if (options->counters && options->mode == MODE_KVM)
        fail(STATUS_USAGE, "simulated counters need --mode exact or fast. With kvm, leave out\n"
                           "--counters, --icache and --dcache: the CPU's own counters are used");
    if (options->counters && !options->events)
        options->events = prof_preset_names[PROF_PRESET_CACHE];
    options->counters = options->events && options->mode != MODE_KVM;
}

/* The kernel supplies these, and glibc's own archives would not load. */
static bool is_part_of_libc(const char *library)
{
    static const char *const parts[] = {"c", "m", "pthread", "rt", "dl"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (strcmp(library, parts[i]) == 0)
            return true;
    return false;
}

static void take_letter(struct options *options, int letter, const char *value)
{
    if (letter == 'h')
        print_help();
    if (letter == 's' && !starts_with(value, "td="))
        fail(STATUS_USAGE, "there is no option -s%s" SEE_HELP, value);
    if (strchr("lLIDU", letter) && !*value)
        fail(STATUS_USAGE, "-%c needs a value" SEE_HELP, letter);
    if (letter == 'l' && is_part_of_libc(value))
        return;
    bool is_library = letter == 'l' || letter == 'L';
    words_format(is_library ? &options->library_flags : &options->compiler_flags, "-%c%s", letter,
                 value);
}

static void take_option(struct options *options, int key, const char *name, const char *value)
{
    /* clang-format off */
    switch (key) {
    case OPTION_FILE: words_add(&options->files, value); break;
    case OPTION_OUT: options->out = value; break;
    case OPTION_CPUS: options->cpus = parse_whole(name, value, 1, MAX_CPUS); break;
    case OPTION_MODE: options->mode = parse_mode(value); break;
    case OPTION_UEFI: options->uefi = true; break;
    case OPTION_COUNTERS: options->counters = true; break;
    case OPTION_ICACHE: take_cache(options, &options->icache, name, value); break;
    case OPTION_DCACHE: take_cache(options, &options->dcache, name, value); break;
    case OPTION_EVENTS: options->events = parse_preset(value); break;
    case OPTION_WINDOW: options->window = true; break;
    case OPTION_TIMEOUT: options->timeout_seconds = parse_decimal(name, value, "s"); break;
    case OPTION_QEMU: words_add(&options->qemu_arguments, value); break;
    case OPTION_ISO: options->iso = value; break;
    case OPTION_DISK: options->disk = value; break;
    case OPTION_SCRIPT: options->script = value; break;
    case OPTION_PROMPT: options->prompt = value; break;
    case OPTION_RATE: options->rate = parse_whole(name, value, MIN_RATE, MAX_RATE); break;
    case OPTION_DEPTH: options->depth = parse_whole(name, value, 0, PROF_MAX_DEPTH); break;
    case OPTION_REPEAT: options->repeat = parse_whole(name, value, 1, MAX_REPEAT); break;
    case OPTION_FAIL_OVER: options->fail_over_percent = parse_decimal(name, value, "%"); break;
    case OPTION_FORCE: options->force = true; break;
    case OPTION_NO_LINES: options->without_lines = true; break;
    default: take_letter(options, key, value);
    }
    /* clang-format on */
}

static void list_long_options(struct option *list, enum command command)
{
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if (table[i].commands & command)
            *list++ = (struct option){table[i].name, table[i].has_value, NULL, table[i].key};
}

static struct words *words_after_dashes(struct options *options, enum command command)
{
    if (command == COMMAND_BOOT)
        return &options->qemu_arguments;
    return command == COMMAND_RUN ? &options->module_arguments : &options->files;
}

void options_parse(struct options *options, enum command command, int argc, char **argv)
{
    *options = (struct options){.cpus = 1,
                                .icache = CACHE_DEFAULT_SHAPE,
                                .dcache = CACHE_DEFAULT_SHAPE,
                                .rate = DEFAULT_RATE,
                                .depth = DEFAULT_DEPTH,
                                .repeat = 1,
                                .fail_over_percent = -1};
    struct option list[OPTION_COUNT + 1] = {0};
    list_long_options(list, command);
    const char *letters =
        command & MACHINE_COMMANDS ? COMMON_LETTERS COMPILER_LETTERS : COMMON_LETTERS;
    bool has_mode = false;
    for (;;) {
        int index = -1;
        const char *word = argv[optind];
        int key = getopt_long(argc, argv, letters, list, &index);
        if (key == -1)
            break;
        if (key == '?')
            fail(STATUS_USAGE, "%s has no option %s" SEE_HELP, argv[0], word);
        if (key == ':' || (index >= 0 && optarg && !*optarg))
            fail(STATUS_USAGE, "%s needs a value" SEE_HELP, word);
        take_option(options, key, index < 0 ? "" : list[index].name, optarg ? optarg : "");
        has_mode |= key == OPTION_MODE;
    }
    while (optind < argc)
        words_add(words_after_dashes(options, command), argv[optind++]);
    if (!has_mode && options->cpus > 1)
        options->mode = MODE_FAST;
    settle_counters(options);
}

/* Parses the command line. An option is a row of the table and a line of help.c.
 * It uses getopt_long, since GLib's parser cannot take a compiler's flags, such as -O2. */
#include "profiler/host/cli/options.h"

#include <getopt.h>

#include "profiler/host/plugin/cache.h"
#include "profiler/include/tickprof.h"
#include "profiler/profile/counters.h"

#define SEE_HELP "; see tickprof --help"
#define MACHINE_COMMANDS (COMMAND_BOOT | COMMAND_RUN)
#define READING_COMMANDS (COMMAND_REPORT | COMMAND_ANNOTATE)

/* "-" keeps the files in order among the options, and ":" tells a missing value. */
#define COMMON_LETTERS "-:h"
#define COMPILER_LETTERS "l:L:I:D:U:O::g::f:m:W:s:p:w"

enum {
    MAX_DECIMAL = 1000000,
    KEY_FILE = 1,       /* from getopt */
    KEY_FIRST_ROW = 256 /* above every letter */
};

static struct options parsed = {.machine = {.cpus = 1,
                                            .mode = MODE_BEST,
                                            .icache = CACHE_DEFAULT_SHAPE,
                                            .dcache = CACHE_DEFAULT_SHAPE},
                                .rate = 10000,
                                .depth = 63,
                                .repeat = 1,
                                .fail_over_percent = -1};

struct option_row {
    const char *name;
    unsigned commands;
    void (*take)(const struct option_row *row, const char *text); /* NULL sets a bool */
    void *value;
    uint32_t min, max; /* of a whole number */
    const char *unit;  /* which may follow a decimal number */
};

static void take_text(const struct option_row *row, const char *text)
{
    *(const char **)row->value = text;
}

static void take_list_item(const struct option_row *row, const char *text)
{
    g_ptr_array_add(*(GPtrArray **)row->value, (char *)text);
}

static void take_whole(const struct option_row *row, const char *text)
{
    char *end;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end || value < row->min || value > row->max)
        fail(STATUS_USAGE, "--%s is \"%s\", but must be a whole number from %u to %u", row->name,
             text, row->min, row->max);
    *(uint32_t *)row->value = (uint32_t)value;
}

static void take_decimal(const struct option_row *row, const char *text)
{
    char *end;
    double value = strtod(text, &end);
    if (end == text || (*end && strcmp(end, row->unit) != 0) ||
        !(value >= 0 && value <= MAX_DECIMAL))
        fail(STATUS_USAGE, "--%s is \"%s\", but must be a number from 0 to %d, such as 2.5%s",
             row->name, text, MAX_DECIMAL, row->unit);
    *(double *)row->value = value;
}

static size_t find_choice(const struct option_row *row, const char *text, const char *const *names,
                          size_t count)
{
    g_autoptr(GString) listed = g_string_new("");
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(text, names[i]) == 0)
            return i;
        g_string_append_printf(listed, "%s%s", i + 1 < count ? ", " : " or ", names[i]);
    }
    fail(STATUS_USAGE, "--%s is \"%s\", but must be %s", row->name, text,
         listed->str + strlen(", "));
}

static void take_mode(const struct option_row *row, const char *text)
{
    *(enum mode *)row->value = find_choice(row, text, mode_names, G_N_ELEMENTS(mode_names));
}

static void take_time_kind(const struct option_row *row, const char *text)
{
    *(enum prof_time_kind *)row->value = find_choice(row, text, prof_time_kind_names, 2);
}

static void take_preset(const struct option_row *row, const char *text)
{
    take_text(row, prof_preset_names[find_choice(row, text, prof_preset_names, PROF_PRESET_OFF)]);
}

static void take_cache(const struct option_row *row, const char *text)
{
    const char *problem = cache_parse_shape(text, row->value);
    if (problem)
        fail(STATUS_USAGE, "--%s is \"%s\", but %s", row->name, text, problem);
    parsed.machine.counters = true;
}

static const struct option_row table[] = {
    {"out", MACHINE_COMMANDS | COMMAND_EXTRACT | COMMAND_REPORT, take_text, .value = &parsed.out},
    {"cpus", MACHINE_COMMANDS, take_whole, &parsed.machine.cpus, .min = 1, .max = 16},
    {"mode", MACHINE_COMMANDS, take_mode, .value = &parsed.machine.mode},
    {"uefi", MACHINE_COMMANDS, .value = &parsed.machine.uefi},
    {"counters", MACHINE_COMMANDS, .value = &parsed.machine.counters},
    {"icache", MACHINE_COMMANDS, take_cache, .value = &parsed.machine.icache},
    {"dcache", MACHINE_COMMANDS, take_cache, .value = &parsed.machine.dcache},
    {"events", COMMAND_RUN, take_preset, .value = &parsed.events},
    {"timeout", MACHINE_COMMANDS, take_decimal, &parsed.machine.timeout_seconds, .unit = "s"},
    {"qemu-arg", MACHINE_COMMANDS, take_list_item, .value = &parsed.machine.qemu_arguments},
    {"window", COMMAND_BOOT, .value = &parsed.machine.has_window},
    {"iso", COMMAND_BOOT, take_text, .value = &parsed.machine.iso},
    {"disk", COMMAND_BOOT, take_text, .value = &parsed.machine.disk},
    {"script", COMMAND_BOOT, take_text, .value = &parsed.script},
    {"prompt", COMMAND_BOOT, take_text, .value = &parsed.machine.prompt},
    {"rate", COMMAND_RUN, take_whole, &parsed.rate, .min = 50, .max = 20000},
    {"depth", COMMAND_RUN, take_whole, &parsed.depth, .max = PROF_MAX_DEPTH},
    {"repeat", COMMAND_RUN, take_whole, &parsed.repeat, .min = 1, .max = MAX_REPEAT},
    {"symbols", READING_COMMANDS, take_list_item, .value = &parsed.symbols},
    {"debug", READING_COMMANDS | COMMAND_EMBED, take_list_item, .value = &parsed.debug_paths},
    {"sources", COMMAND_ANNOTATE, take_list_item, .value = &parsed.source_folders},
    {"all", COMMAND_ANNOTATE, .value = &parsed.shows_all},
    {"shell", COMMAND_REPORT, .value = &parsed.has_shell},
    {"fail-over", COMMAND_DIFF, take_decimal, &parsed.fail_over_percent, .unit = "%"},
    {"time", COMMAND_DIFF, take_time_kind, .value = &parsed.time},
    {"force", COMMAND_DIFF, .value = &parsed.force},
    {"no-lines", COMMAND_EMBED, .value = &parsed.without_lines},
};

/* Under KVM no plugin runs, and the CPU's own counters need no option. */
static void resolve_counters(struct machine *machine)
{
    if (machine->counters && machine->mode == MODE_KVM)
        fail(STATUS_USAGE, "simulated counters need --mode exact or fast. With kvm, leave out\n"
                           "--counters, --icache and --dcache: the CPU's own counters are used");
    if (machine->counters && !parsed.events)
        parsed.events = prof_preset_names[PROF_PRESET_CACHE];
    machine->counters = parsed.events && machine->mode != MODE_KVM;
}

static void take_letter(int letter, const char *value)
{
    /* The kernel supplies these, and glibc's own archives would not load. */
    static const char *const parts_of_libc[] = {"c", "m", "pthread", "rt", "dl", NULL};
    static const char *const after_p[] = {"thread", "ipe", "edantic", "edantic-errors", NULL};
    if (letter == 'h')
        print_help();
    if ((letter == 's' && !g_str_has_prefix(value, "td=")) ||
        (letter == 'p' && !g_strv_contains(after_p, value)))
        fail(STATUS_USAGE, "there is no option -%c%s" SEE_HELP, letter, value);
    if (strchr("lLIDU", letter) && !*value)
        fail(STATUS_USAGE, "-%c needs a value" SEE_HELP, letter);
    parsed.machine.needs_newest_cpu |= letter == 'm';
    if (letter != 'l' || !g_strv_contains(parts_of_libc, value))
        g_ptr_array_add(strchr("lL", letter) ? parsed.library_flags : parsed.compiler_flags,
                        g_strdup_printf("-%c%s", letter, value));
}

static void take_options(enum command command, int argc, char **argv)
{
    struct option list[G_N_ELEMENTS(table) + 2] = {{"help", no_argument, NULL, 'h'}};
    for (int i = 0, count = 1; i < (int)G_N_ELEMENTS(table); i++)
        if (table[i].commands & command)
            list[count++] =
                (struct option){table[i].name, table[i].take != NULL, NULL, KEY_FIRST_ROW + i};
    const char *letters = command & MACHINE_COMMANDS  ? COMMON_LETTERS COMPILER_LETTERS
                          : command == COMMAND_REPORT ? COMMON_LETTERS "c:"
                                                      : COMMON_LETTERS;
    const char *word = argv[optind];
    for (int key; (key = getopt_long(argc, argv, letters, list, NULL)) != -1; word = argv[optind]) {
        const struct option_row *row = key >= KEY_FIRST_ROW ? &table[key - KEY_FIRST_ROW] : NULL;
        if (key == '?')
            fail(STATUS_USAGE, "%s has no option %s" SEE_HELP, argv[0], word);
        if (key == ':' || (row && optarg && !*optarg))
            fail(STATUS_USAGE, "%s needs a value" SEE_HELP, word);
        if (key == KEY_FILE)
            g_ptr_array_add(parsed.files, optarg);
        else if (key == 'c')
            g_ptr_array_add(parsed.commands, optarg);
        else if (!row)
            take_letter(key, optarg ? optarg : "");
        else if (row->take)
            row->take(row, optarg);
        else
            *(bool *)row->value = true;
    }
}

const struct options *options_parse(enum command command, int argc, char **argv)
{
    parsed.files = g_ptr_array_new();
    parsed.symbols = g_ptr_array_new();
    parsed.debug_paths = g_ptr_array_new();
    parsed.source_folders = g_ptr_array_new();
    parsed.commands = g_ptr_array_new();
    parsed.compiler_flags = g_ptr_array_new();
    parsed.library_flags = g_ptr_array_new();
    parsed.module_arguments = g_ptr_array_new();
    parsed.machine.qemu_arguments = g_ptr_array_new();
    take_options(command, argc, argv);
    GPtrArray *after_dashes = command == COMMAND_BOOT  ? parsed.machine.qemu_arguments
                              : command == COMMAND_RUN ? parsed.module_arguments
                                                       : parsed.files;
    while (optind < argc)
        g_ptr_array_add(after_dashes, argv[optind++]);
    resolve_counters(&parsed.machine);
    return &parsed;
}

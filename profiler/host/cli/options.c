/* Parses the command line. An option is a row of the table and a line of help.c.
 * It uses getopt_long, since GLib's parser cannot take a compiler's flags, such as -O2. */
#include "profiler/host/cli/options.h"

#include <getopt.h>

#include "profiler/host/plugin/cache.h"
#include "profiler/include/tickprof.h"
#include "profiler/profile/counters.h"

#define SEE_HELP "; see tickprof --help"

/* "-" keeps the files in order among the options, and ":" tells a missing value. */
#define COMMON_LETTERS "-:h"
#define COMPILER_LETTERS "l:L:I:D:U:O::g::f:m:W:s:p:w"

enum {
    MAX_DECIMAL = 1000000,
    MAX_PERIOD = 1000000000,
    DEFAULT_RATE = 10000,
    KEY_FILE = 1,       /* from getopt */
    KEY_FIRST_ROW = 256 /* above every letter */
};

static struct options parsed = {.machine = {.cpus = 1,
                                            .mode = MODE_BEST,
                                            .icache = CACHE_DEFAULT_SHAPE,
                                            .dcache = CACHE_DEFAULT_SHAPE},
                                .recording.event = PROF_EVENT_INSTRUCTIONS,
                                .depth = 63,
                                .repeat = 1,
                                .fail_over_percent = -1};

static bool has_cache_shape;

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
    has_cache_shape = true;
}

static void take_event(const struct option_row *row, const char *text)
{
    static const enum prof_event events[] = {PROF_EVENT_INSTRUCTIONS,  PROF_EVENT_CYCLES,
                                             PROF_EVENT_DCACHE_MISSES, PROF_EVENT_ICACHE_MISSES,
                                             PROF_EVENT_DTLB_MISSES,   PROF_EVENT_BRANCH_MISSES};
    const char *names[G_N_ELEMENTS(events)];
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        names[i] = prof_event_names[events[i]];
    *(enum prof_event *)row->value = events[find_choice(row, text, names, G_N_ELEMENTS(events))];
    parsed.records = true;
}

/* It may be given several times, and takes commas too. */
static void take_kinds(const struct option_row *row, const char *text)
{
    const char *earlier = *(const char **)row->value;
    take_text(row, g_strdelimit(g_strjoin("+", text, earlier, NULL), ",", '+'));
}

static const struct option_row table[] = {
    {"out", QEMU_COMMANDS | COMMAND_EXTRACT | COMMAND_REPORT, take_text, .value = &parsed.out},
    {"cpus", MACHINE_COMMANDS, take_whole, &parsed.machine.cpus, .min = 1, .max = 16},
    {"cpus", COMMAND_RECORD, take_whole, &parsed.machine.cpus, .min = 1,
     .max = PROF_SHARED_MAX_CPUS},
    {"mode", QEMU_COMMANDS, take_mode, .value = &parsed.machine.mode},
    {"uefi", QEMU_COMMANDS, .value = &parsed.machine.uefi},
    {"counters", MACHINE_COMMANDS, .value = &parsed.machine.counters},
    {"icache", QEMU_COMMANDS, take_cache, .value = &parsed.machine.icache},
    {"dcache", QEMU_COMMANDS, take_cache, .value = &parsed.machine.dcache},
    {"events", COMMAND_RUN, take_preset, .value = &parsed.events},
    {"timeout", QEMU_COMMANDS, take_decimal, &parsed.machine.timeout_seconds, .unit = "s"},
    {"qemu-arg", QEMU_COMMANDS, take_list_item, .value = &parsed.machine.qemu_arguments},
    {"input", MACHINE_COMMANDS, take_list_item, .value = &parsed.inputs},
    {"window", OTHER_KERNEL_COMMANDS, .value = &parsed.machine.has_window},
    {"iso", OTHER_KERNEL_COMMANDS, take_text, .value = &parsed.machine.iso},
    {"disk", OTHER_KERNEL_COMMANDS, take_text, .value = &parsed.machine.disk},
    {"script", OTHER_KERNEL_COMMANDS, take_text, .value = &parsed.script},
    {"prompt", OTHER_KERNEL_COMMANDS, take_text, .value = &parsed.machine.prompt},
    {"by", RECORDING_COMMANDS, take_event, .value = &parsed.recording.event},
    {"period", RECORDING_COMMANDS, take_whole, &parsed.recording.period, .min = 1,
     .max = MAX_PERIOD},
    {"from", RECORDING_COMMANDS, take_text, .value = &parsed.recording.from},
    {"until", RECORDING_COMMANDS, take_text, .value = &parsed.recording.until},
    {"rate", COMMAND_RUN, take_whole, &parsed.rate, .min = 50, .max = 20000},
    {"depth", RECORDING_COMMANDS, take_whole, &parsed.depth, .max = PROF_MAX_DEPTH},
    {"with", COMMAND_RUN, take_kinds, .value = &parsed.with},
    {"of", COMMAND_ANNOTATE | COMMAND_DIFF, take_text, .value = &parsed.of},
    {"repeat", COMMAND_RUN, take_whole, &parsed.repeat, .min = 1, .max = MAX_REPEAT},
    {"symbols", READING_COMMANDS | COMMAND_RECORD, take_list_item, .value = &parsed.symbols},
    {"debug", READING_COMMANDS | COMMAND_RECORD | COMMAND_EMBED, take_list_item,
     .value = &parsed.debug_paths},
    {"sources", COMMAND_ANNOTATE, take_list_item, .value = &parsed.source_folders},
    {"all", COMMAND_ANNOTATE, .value = &parsed.shows_all},
    {"shell", COMMAND_REPORT, .value = &parsed.has_shell},
    {"fail-over", COMMAND_DIFF, take_decimal, &parsed.fail_over_percent, .unit = "%"},
    {"time", COMMAND_DIFF, take_time_kind, .value = &parsed.time},
    {"force", COMMAND_DIFF, .value = &parsed.force},
    {"no-lines", COMMAND_EMBED, .value = &parsed.without_lines},
};

/* Those that need the launcher to make QEMU's command. */
static const char *const machine_options[] = {"cpus",   "mode",   "uefi",   "qemu-arg",
                                              "window", "script", "prompt", NULL};

/* Under KVM no plugin runs, and the CPU's own counters need no option. */
static void resolve_counters(struct machine *machine)
{
    machine->counters |= has_cache_shape;
    if (machine->counters && machine->mode == MODE_KVM)
        fail(STATUS_USAGE, "simulated counters need --mode exact or fast. With kvm, leave out\n"
                           "--counters, --icache and --dcache: the CPU's own counters are used");
    if (machine->counters && !parsed.events)
        parsed.events = prof_preset_names[PROF_PRESET_CACHE];
    machine->counters = parsed.events && machine->mode != MODE_KVM;
}

static void resolve_recording(void)
{
    struct recorder_request *request = &parsed.recording;
    request->depth = parsed.depth;
    if (!parsed.records && (request->period || request->from || request->until))
        fail(STATUS_USAGE, "--period, --from and --until need --by, as in --by instructions");
    if (!parsed.records)
        return;
    if (parsed.machine.mode == MODE_KVM)
        fail(STATUS_USAGE, "a recording needs QEMU's emulation: give --mode exact or fast");
    if (parsed.with)
        fail(STATUS_USAGE, "--by and --with each need a run of their own");
    if (parsed.rate)
        fail(STATUS_USAGE, "--by samples without the tick, so give --period in place of --rate");
    if (parsed.machine.counters || parsed.events)
        fail(STATUS_USAGE, "--by and --counters or --events each need a run of their own");
    if (has_cache_shape && request->event == PROF_EVENT_INSTRUCTIONS)
        fail(STATUS_USAGE, "--icache and --dcache need a simulated event, as in --by cycles");
}

static void take_letter(int letter, const char *value)
{
    /* The kernel supplies these, and glibc's own archives would not load. */
    static const char *const parts_of_libc[] = {"c", "m", "pthread", "rt", "dl", NULL};
    static const char *const after_p[] = {"thread", "ipe", "edantic", "edantic-errors", NULL};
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
        if (key == 'h')
            print_help(command);
        if (key == '?')
            fail(STATUS_USAGE, "%s has no option %s" SEE_HELP, argv[0], word);
        if (key == ':' || (row && optarg && !*optarg))
            fail(STATUS_USAGE, "%s needs a value" SEE_HELP, word);
        if (row && g_strv_contains(machine_options, row->name))
            parsed.machine_option = row->name;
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
    parsed.inputs = g_ptr_array_new();
    parsed.symbols = g_ptr_array_new();
    parsed.debug_paths = g_ptr_array_new();
    parsed.source_folders = g_ptr_array_new();
    parsed.commands = g_ptr_array_new();
    parsed.compiler_flags = g_ptr_array_new();
    parsed.library_flags = g_ptr_array_new();
    parsed.module_arguments = g_ptr_array_new();
    parsed.machine.qemu_arguments = g_ptr_array_new();
    take_options(command, argc, argv);
    GPtrArray *after_dashes = command & OTHER_KERNEL_COMMANDS ? parsed.machine.qemu_arguments
                              : command == COMMAND_RUN        ? parsed.module_arguments
                                                              : parsed.files;
    while (optind < argc)
        g_ptr_array_add(after_dashes, argv[optind++]);
    parsed.records |= command == COMMAND_RECORD;
    resolve_recording();
    if (!parsed.records)
        resolve_counters(&parsed.machine);
    parsed.rate = parsed.rate ? parsed.rate : DEFAULT_RATE;
    return &parsed;
}

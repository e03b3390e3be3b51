/* tickprof run: from source files to a report and a folder of exports. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profiler/host/compile.h"
#include "profiler/host/dialogue.h"
#include "profiler/host/result.h"
#include "profiler/host/status.h"
#include "profiler/include/tickprof.h"

#define REPEAT_SCRIPT "--repeat"

enum {
    MAX_RUN_LINE = 4000, /* the shell's limit, less the words of Profile */
    MAX_SCRIPT_SIZE = 32 << 20,
    MODULE_FAULTED = 134,
    SOUND_SAMPLES = 1000 /* with fewer, a share is uncertain by more than 3 points */
};

struct run {
    const struct options *options;
    char *name; /* the module's */
    struct machine machine;
    struct dialogue dialogue;
    struct file_set exports;
    struct run_facts facts;
    bool has_lost_export;
};

static bool has_rows(const struct buffer *csv)
{
    const char *header_end = strchr(csv->bytes, '\n');
    return header_end && header_end[1];
}

static void keep_block(void *context, const struct block *block)
{
    struct run *run = context;
    if (block->damage)
        block_print_damage(block);
    else if (strcmp(block->name, SECTIONS_CSV) != 0 || has_rows(&block->content))
        file_set_put(&run->exports, block->name, &block->content);
    run->has_lost_export |= block->damage != NULL;
}

/* Quoted so that the shell gives the module exactly these bytes. */
static void add_word(struct buffer *line, const char *word)
{
    buffer_format(line, " \"");
    for (; *word; word++) {
        if (*word < ' ' || *word > '~' || strchr("\"'\\", *word))
            buffer_format(line, "\\x%02X", (unsigned char)*word);
        else
            buffer_add(line, word, 1);
    }
    buffer_format(line, "\"");
}

/* Repeats come from a script, so that the guest does not idle between them. */
static void add_repeat_script(struct run *run, const struct buffer *run_line)
{
    uint32_t repeat = run->options->repeat;
    if ((run_line->length + 1) * repeat > MAX_SCRIPT_SIZE)
        fail(STATUS_USAGE, "--repeat is %u, but with these arguments may be at most %zu", repeat,
             MAX_SCRIPT_SIZE / (run_line->length + 1));
    struct buffer script = {0};
    for (uint32_t i = 0; i < repeat; i++)
        buffer_format(&script, "%s\n", run_line->bytes);
    file_set_put(&run->machine.files, REPEAT_SCRIPT, &script);
    buffer_free(&script);
}

/* Builds the guest's files, and returns the line that profiles them. */
static char *prepare(struct run *run)
{
    const struct options *options = run->options;
    run->name = guest_name(options->files.items[0]);
    struct buffer run_line = {0}, module = {0};
    buffer_format(&run_line, "Run");
    add_word(&run_line, run->name);
    for (size_t i = 0; i < options->module_arguments.count; i++)
        add_word(&run_line, options->module_arguments.items[i]);
    if (run_line.length > MAX_RUN_LINE)
        fail(STATUS_USAGE, "the module's arguments take %zu bytes when quoted; the limit is %d",
             run_line.length, MAX_RUN_LINE);
    if (options->repeat > 1)
        add_repeat_script(run, &run_line);
    compile_module(options, &options->files, &module);
    file_set_put(&run->machine.files, run->name, &module);
    char *line =
        format_text("Profile rate=%u depth=%u %s%s %s", options->rate, options->depth,
                    options->events ? "Counters " : "", options->events ? options->events : "",
                    options->repeat > 1 ? "Source \"" REPEAT_SCRIPT "\"" : run_line.bytes);
    buffer_free(&run_line);
    buffer_free(&module);
    return line;
}

/* Its tables are built before sampling starts: that work is neither the module's nor repeated. */
static bool boot_and_load(struct run *run)
{
    struct dialogue *dialogue = &run->dialogue;
    struct relay *relay = &dialogue->guest.relay;
    relay->is_muted = relay->hides_prompt = true;
    dialogue_start(dialogue, &run->machine);
    if (!dialogue_await_prompt(dialogue))
        return false;
    struct buffer line = {0};
    buffer_format(&line, "Modules");
    add_word(&line, run->name);
    if (run->options->events)
        buffer_format(&line, "; Counters %s", run->options->events);
    bool is_loaded = dialogue_type_quietly(dialogue, line.bytes, "loading");
    buffer_free(&line);
    if (relay->hidden.bytes && !starts_with(relay->hidden.bytes, run->name))
        relay_reveal(relay); /* more than "NAME is ready": an error, or notes on its tables */
    return is_loaded && !dialogue->stop_status;
}

/* Returns false if the module never ran. */
static bool profile(struct run *run, const char *line)
{
    struct dialogue *dialogue = &run->dialogue;
    struct guest *guest = &dialogue->guest;
    dialogue->runs_planned = run->options->repeat;
    if (!dialogue_type(dialogue, line, "profiling"))
        return false;
    run->facts.status = status_for_module(guest->module_status);
    run->facts.repeats = (uint32_t)guest->modules_ended;
    run->facts.is_complete = guest->modules_ended == run->options->repeat &&
                             guest->module_status != MODULE_FAULTED && !dialogue->stop_status;
    if (!guest->modules_ended && dialogue->stop_status)
        run->facts.repeats = 1;
    return run->facts.repeats > 0;
}

static void fetch_exports(struct run *run)
{
    static const char *const lines[] = {"ProfExport folded", "ProfExport pprof",
                                        "ProfExport svg",    "ProfExport csv",
                                        "ProfExport trace",  "ProfExport sections"};
    struct dialogue *dialogue = &run->dialogue;
    dialogue->guest.relay.blocks = (struct block_reader){.found = keep_block, .context = run};
    for (size_t i = 0; i < sizeof lines / sizeof *lines && !run->has_lost_export; i++) {
        if (dialogue_type_quietly(dialogue, lines[i], "exporting"))
            continue;
        if (!dialogue_is_over(dialogue) && strstr(dialogue->guest.relay.hidden.bytes, "no samples"))
            return;
        run->has_lost_export = true;
        if (!dialogue_is_over(dialogue))
            relay_reveal(&dialogue->guest.relay);
    }
    if (!run->has_lost_export && file_set_find(&run->exports, SECTIONS_CSV) &&
        dialogue_type_quietly(dialogue, "Sections", "reporting")) {
        putchar('\n');
        fflush(stdout);
        relay_reveal(&dialogue->guest.relay);
    }
}

/* Samples by task. Starting the module, for each repeat, is the shell's work. */
struct task_samples {
    double module, shell;
};

static struct task_samples count_samples(const struct run *run)
{
    const struct buffer *folded = file_set_find(&run->exports, "profile.folded");
    struct task_samples samples = {0};
    const char *line = folded ? folded->bytes : "";
    for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
        const char *count = memrchr(line, ' ', (size_t)(end - line));
        bool is_shell = starts_with(line, "shell;") && strcmp(run->name, "shell") != 0;
        if (count && !starts_with(line, "idle "))
            *(is_shell ? &samples.shell : &samples.module) += strtod(count, NULL);
    }
    return samples;
}

static void warn_if_short(const struct run *run)
{
    struct task_samples counts = count_samples(run);
    double samples = counts.module;
    if (run->facts.repeats > 1 && counts.shell > samples) {
        print_note("Each repeat is too short: most samples show the kernel starting the module.\n"
                   "Loop inside main, rather than with --repeat.");
        return;
    }
    if (samples >= SOUND_SAMPLES)
        return;
    /* So few samples are a rough measure of the run, so aim high. */
    double repeat = run->facts.repeats * 2 * SOUND_SAMPLES / fmax(samples, 1);
    double step = pow(10, floor(log10(repeat)));
    print_note("This run is too short for a sound profile: the module got %.0f of %d samples.\n"
               "Give it more work, or add --repeat %.0f.",
               samples, SOUND_SAMPLES, fmin(ceil(repeat / step) * step, MAX_REPEAT));
    if (counts.shell > samples)
        print_note("It ends sooner than the kernel starts it, so a loop inside main is best.");
}

/* An x87 instruction such as fsin costs what any other does, so these shares say little. */
static void warn_of_math(const struct run *run)
{
    static const char *const names[] = {"sin",  "cos",  "sincos", "tan", "asin",
                                        "acos", "atan", "atan2",  "exp", "exp2",
                                        "log",  "log2", "log10",  "pow", "tanh"};
    const struct buffer *csv = file_set_find(&run->exports, RESULT_CSV);
    struct buffer used = {0};
    for (size_t i = 0; csv && i < sizeof names / sizeof *names; i++) {
        char *row = format_text("\n%s,kernel,", names[i]);
        char *float_row = format_text("\n%sf,kernel,", names[i]);
        if (strstr(csv->bytes, row) || strstr(csv->bytes, float_row))
            buffer_format(&used, "%s%s", used.length ? ", " : "", names[i]);
        free(row);
        free(float_row);
    }
    if (used.length)
        print_note("The kernel's libm (%s) is x87 code, so its shares differ from glibc's.",
                   used.bytes);
    buffer_free(&used);
}

static bool save(struct run *run, const char *folder)
{
    char *written = result_save(folder, &run->exports, run->facts);
    if (!written)
        return false;
    if (strcmp(written, folder) != 0)
        printf("The run failed, so the earlier result in %s is kept.\n", folder);
    printf("Flame graph: %s/" RESULT_SVG "\nBeside it:  ", written);
    for (size_t i = 0; i < run->exports.count; i++)
        if (strcmp(run->exports.files[i].name, RESULT_SVG) != 0)
            printf(" %s", run->exports.files[i].name);
    putchar('\n');
    free(written);
    return true;
}

int run_command(const struct options *options)
{
    if (!options->files.count)
        fail(STATUS_USAGE, "run needs a file: tickprof run FILE... [-- ARGS...]");
    static struct run run;
    run.options = run.machine.options = options;
    run.machine.lacks_screen = true;
    snprintf(run.facts.mode, sizeof run.facts.mode, "%s", mode_name(options->mode));
    const char *folder = options->out ? options->out : DEFAULT_FOLDER;
    folder_require_writable(folder);
    char *line = prepare(&run);
    bool has_run = boot_and_load(&run) && profile(&run, line);
    free(line);
    if (has_run)
        fetch_exports(&run);

    int early_status = dialogue_finish(&run.dialogue);
    if (early_status)
        run.facts.status = early_status;
    if (!has_run || run.has_lost_export) {
        if (!early_status)
            print_error("%s", has_run ? "the exports failed" : "the module could not be run");
        print_note("Nothing was written to %s.", folder);
        return early_status ? early_status : STATUS_FAILURE;
    }
    if (!run.exports.count)
        print_note("There are no samples, so nothing was written to %s.", folder);
    else if (!save(&run, folder))
        return STATUS_FAILURE;
    warn_of_math(&run);
    if (run.facts.is_complete && run.facts.status == STATUS_OK) /* repeats stop at a failure */
        warn_if_short(&run);
    return run.facts.status;
}

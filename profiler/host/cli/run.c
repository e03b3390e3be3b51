/* tickprof run: from source files to a report and a folder of exports. */
#include "profiler/base/port.h"
#include "profiler/host/cli/advice.h"
#include "profiler/host/cli/compile.h"
#include "profiler/host/qemu/dialogue.h"
#include "profiler/host/report/exports.h"
#include "profiler/host/report/images.h"
#include "profiler/host/report/report.h"
#include "profiler/host/report/sources.h"
#include "profiler/host/result/function_times.h"
#include "profiler/host/system/process.h"

enum {
    MAX_RUN_LINE = 4000, /* the shell's limit, less the words of Profile */
    MODULE_FAULTED = 134
};

struct run {
    const struct options *options;
    char *name; /* the module's */
    struct machine machine;
    struct dialogue dialogue;
    struct capture *capture;
    struct file_set exports;
    struct run_facts facts;
};

/* Quoted so that the shell gives the module exactly these bytes. */
static void add_word(GString *line, const char *word)
{
    g_string_append(line, " \"");
    for (; *word; word++) {
        if (*word < ' ' || *word > '~' || strchr("\"'\\", *word))
            g_string_append_printf(line, "\\x%02X", (unsigned char)*word);
        else
            g_string_append_c(line, *word);
    }
    g_string_append_c(line, '"');
}

/* Builds the guest's files, and returns the line that profiles them. */
static char *prepare(struct run *run)
{
    const struct options *options = run->options;
    run->name = guest_name(options->files->pdata[0]);
    g_autoptr(GString) run_line = g_string_new("");
    add_word(run_line, run->name);
    size_t name_length = run_line->len;
    for (size_t i = 0; i < options->module_arguments->len; i++)
        add_word(run_line, options->module_arguments->pdata[i]);
    if (run_line->len > MAX_RUN_LINE)
        fail(STATUS_USAGE, "the module's arguments take %zu bytes when quoted; the limit is %d",
             run_line->len, MAX_RUN_LINE);
    g_autofree char *runs = g_strdup_printf(" %u", options->repeat);
    g_string_insert(run_line, (gssize)name_length, runs);
    g_autoptr(GString) module =
        compile_module(options, (char **)options->files->pdata, options->files->len);
    file_set_put(&run->machine.files, run->name, module);
    return g_strdup_printf("Profile report=OFF rate=%u depth=%u %s%s Bench%s", options->rate,
                           options->depth, options->events ? "Counters " : "",
                           options->events ? options->events : "", run_line->str);
}

/* Its tables are built before sampling starts: that work is neither the module's nor repeated. */
static bool boot_and_load(struct run *run)
{
    struct dialogue *dialogue = &run->dialogue;
    struct relay *relay = &dialogue->guest.relay;
    relay->is_muted = relay->hides_prompt = relay->outlives_reader = true;
    dialogue_start(dialogue, &run->machine);
    if (!dialogue_await_prompt(dialogue))
        return false;
    g_autoptr(GString) line = g_string_new("Modules");
    add_word(line, run->name);
    if (run->options->events)
        g_string_append_printf(line, "; Counters %s", run->options->events);
    bool is_loaded = dialogue_type_quietly(dialogue, line->str, "loading");
    if (!is_loaded || dialogue->guest.has_notes)
        relay_show_hidden(relay);
    return is_loaded && !dialogue->stop_status;
}

/* A CPU's own counters are left out: there, the time shows what its caches cost. */
static void keep_cycles(struct run *run)
{
    const struct prof_cache_shape *code = &run->machine.icache, *data = &run->machine.dcache;
    run->facts.cycles = run->machine.counters ? run->dialogue.guest.cycles : 0;
    snprintf(run->facts.caches, sizeof run->facts.caches, "%u:%u:%u/%u:%u:%u", code->size,
             code->ways, code->line_size, data->size, data->ways, data->line_size);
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
    keep_cycles(run);
    return run->facts.repeats > 0;
}

static void keep_capture(void *context, const struct block *block)
{
    struct run *run = context;
    const char *problem = NULL;
    if (block->damage)
        block_print_damage(block);
    else if (!run->capture && !(run->capture = capture_new(block->content, &problem)))
        print_error("the guest's capture %s", problem);
}

static void fetch_capture(struct run *run)
{
    struct dialogue *dialogue = &run->dialogue;
    dialogue->guest.relay.blocks = block_reader_new(keep_capture, run);
    dialogue->guest.exports = block_reader_new(keep_capture, run);
    if (!dialogue_type_quietly(dialogue, "ProfExport raw", "exporting") &&
        !dialogue_is_over(dialogue))
        relay_show_hidden(&dialogue->guest.relay);
}

static bool has_rows(const GString *csv)
{
    const char *header_end = strchr(csv->str, '\n');
    return header_end && header_end[1];
}

static bool has_samples(const struct prof_profile *profile)
{
    uint64_t seen = 0;
    for (uint32_t cpu = 0; cpu < profile->cpu_count; cpu++)
        seen += profile->kinds[PROF_KIND_TIME].arrays[cpu].seen;
    return seen > 0;
}

/* A program that ends before its first tick still has sections, and replaces an earlier result. */
static bool make_exports(struct run *run)
{
    g_autoptr(GString) printed = g_string_new(""), no_rows = g_string_new(FUNCTION_TIMES_HEADER);
    report_divert(printed);
    exports_to_memory(&run->exports);
    exports_note_repeats(run->facts.repeats);
    bool is_good = true;
    if (has_samples(&run->capture->profile))
        is_good = prof_command("ProfExport folded; ProfExport pprof; ProfExport svg; "
                               "ProfExport csv; ProfExport trace") == PROF_OK;
    else
        file_set_put(&run->exports, RESULT_CSV, no_rows);
    is_good = is_good && prof_command("ProfExport sections") == PROF_OK;
    report_divert(NULL);
    if (!is_good)
        print_error("the exports failed:\n%s", printed->str);
    else if (!has_rows(file_set_find(&run->exports, SECTIONS_CSV)))
        file_set_truncate(&run->exports, run->exports.count - 1);
    file_set_put(&run->exports, PROF_CAPTURE_NAME, run->capture->bytes);
    return is_good;
}

static bool save(struct run *run, const char *folder)
{
    const struct prof_profile *profile = &run->capture->profile;
    g_strlcpy(run->facts.mode, prof_clock_name(&profile->clock), sizeof run->facts.mode);
    run->facts.rate = profile->rate_hz;
    run->facts.depth = profile->depth;
    static struct file_set copies;
    images_add_copies(run->capture, &copies);
    sources_add_copies(run->capture, &run->machine.files, &copies);
    return make_exports(run) && result_save(folder, &run->exports, &copies, &run->facts);
}

static void print_report(const struct run *run)
{
    static const struct prof_function_options summary = PROF_SUMMARY_OPTIONS;
    enum prof_status status =
        prof_show(&(struct prof_filter){.cpu = PROF_ALL_CPUS}, prof_view_functions, &summary);
    if (status == PROF_ERROR_NO_SAMPLES && run->facts.status == STATUS_OK)
        prof_note(PROF_TOO_SHORT_NOTE);
    if (file_set_find(&run->exports, SECTIONS_CSV)) {
        putchar('\n');
        prof_command("Sections");
    }
}

static void print_files(const struct file_set *exports, const char *folder)
{
    if (file_set_find(exports, RESULT_SVG))
        printf("Flame graph: %s/" RESULT_SVG "\nBeside it:  ", folder);
    else
        printf("There are no samples, so %s has only:", folder);
    for (size_t i = 0; i < exports->count; i++)
        if (strcmp(exports->files[i].name, RESULT_SVG) != 0)
            printf(" %s", exports->files[i].name);
    putchar('\n');
}

/* It saves first, since whoever reads the output may not read all of it. */
static int save_and_report(struct run *run, const char *folder)
{
    images_name(run->capture, &(struct image_search){.guest_files = &run->machine.files});
    report_open(run->capture);
    folder_lock lock = folder_lock_to_write(folder);
    bool keeps_earlier = run->facts.status != STATUS_OK && result_is_good(folder);
    g_autofree char *written = g_strconcat(folder, keeps_earlier ? "/" PARTIAL_FOLDER : "", NULL);
    bool is_saved = save(run, written);
    close(lock);

    signals_release();
    print_report(run);
    if (!is_saved)
        return STATUS_FAILURE;
    if (keeps_earlier)
        printf("The run failed, so the earlier result in %s is kept.\n", folder);
    print_files(&run->exports, written);
    print_advice(&run->facts);
    return run->facts.status;
}

int run_command(const struct options *options)
{
    if (!options->files->len)
        fail(STATUS_USAGE, "run needs a file: tickprof run FILE... [-- ARGS...]");
    static struct run run;
    run.options = options;
    run.machine = options->machine;
    run.machine.lacks_screen = run.machine.has_export_ring = true;
    const char *folder = options->out ? options->out : DEFAULT_FOLDER;
    folder_require_writable(folder);
    g_autofree char *line = prepare(&run);
    bool has_run = boot_and_load(&run) && profile(&run, line);
    if (has_run)
        fetch_capture(&run);

    int early_status = dialogue_finish(&run.dialogue);
    if (early_status)
        run.facts.status = early_status;
    if (run.capture)
        return save_and_report(&run, folder);
    if (!early_status)
        print_error("%s",
                    has_run ? "the profile could not be fetched" : "the module could not be run");
    print_note("Nothing was written to %s.", folder);
    return early_status ? early_status : STATUS_FAILURE;
}

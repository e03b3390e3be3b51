#include "profiler/host/cli/save.h"

#include "profiler/base/port.h"
#include "profiler/export/export.h"
#include "profiler/host/cli/advice.h"
#include "profiler/host/report/exports.h"
#include "profiler/host/report/images.h"
#include "profiler/host/report/report.h"
#include "profiler/host/report/sources.h"
#include "profiler/host/result/function_times.h"
#include "profiler/host/system/process.h"
#include "profiler/library/block.h"
#include "profiler/profile/weights.h"

enum {
    KIND_ROWS = 10
};

static bool has_rows(const GString *csv)
{
    const char *header_end = strchr(csv->str, '\n');
    return header_end && header_end[1];
}

static bool has_samples(const struct prof_profile *profile, const struct prof_kind *kind)
{
    for (uint32_t cpu = 0; cpu < profile->cpu_count; cpu++)
        for (uint64_t i = 0; i < prof_samples_kept(kind, cpu); i++)
            if (!kind->is_weighted ||
                prof_sample_weight(prof_sample_at(profile, kind, cpu, i), profile->depth)->amount)
                return true;
    return false;
}

static enum prof_status write_flame_graph(struct prof_tally *tally, struct prof_sink *out,
                                          const void *options)
{
    (void)out;
    (void)options;
    g_autofree char *name =
        g_strdup_printf("profile-%s.svg", prof_kind_in_file_name(tally->kind->name).text);
    struct prof_sink *file = prof_block_open(name);
    enum prof_status status = prof_export_svg(tally, file, NULL);
    return status == PROF_OK ? prof_block_close(file) : status;
}

/* Any other export of it is one `tickprof report` away. */
static bool export_kind(const struct prof_kind *kind)
{
    struct prof_filter filter = {.cpu = PROF_ALL_CPUS, .of = prof_text_of(kind->name)};
    return prof_show(&filter, write_flame_graph, NULL) == PROF_OK;
}

/* A program that ends before its first sample still has sections or exact counts, and replaces an
 * earlier result. */
static bool make_exports(const struct outcome *outcome, struct file_set *exports)
{
    const struct prof_profile *profile = &outcome->capture->profile;
    g_autoptr(GString) printed = g_string_new(""), no_rows = g_string_new(FUNCTION_TIMES_HEADER);
    report_divert(printed);
    exports_to_memory(exports);
    exports_note_repeats(outcome->facts.repeats);
    bool is_good = true;
    if (has_samples(profile, &profile->kinds[PROF_KIND_TIME]))
        is_good = prof_command("ProfExport folded; ProfExport pprof; ProfExport svg; "
                               "ProfExport csv; ProfExport trace") == PROF_OK;
    else if (profile->recording)
        is_good = prof_command("ProfExport csv") == PROF_OK;
    else
        file_set_put(exports, RESULT_CSV, no_rows);
    for (uint32_t i = PROF_KIND_TIME + 1; is_good && i < profile->kind_count; i++)
        is_good = !has_samples(profile, &profile->kinds[i]) || export_kind(&profile->kinds[i]);
    if (!profile->recording)
        is_good = is_good && prof_command("ProfExport sections") == PROF_OK;
    report_divert(NULL);
    if (!is_good)
        print_error("the exports failed:\n%s", printed->str);
    else if (!profile->recording && !has_rows(file_set_find(exports, SECTIONS_CSV)))
        file_set_truncate(exports, exports->count - 1);
    file_set_put(exports, PROF_CAPTURE_NAME, outcome->capture->bytes);
    return is_good;
}

static void add_settings(struct run_facts *facts, const struct prof_profile *profile,
                         const struct machine *machine)
{
    const struct prof_cache_shape *code = &machine->icache, *data = &machine->dcache;
    g_strlcpy(facts->mode, prof_clock_name(&profile->clock), sizeof facts->mode);
    facts->rate = profile->rate_hz;
    facts->depth = profile->depth;
    for (uint32_t i = PROF_KIND_TIME + 1; i < profile->kind_count; i++) {
        g_autofree char *earlier = facts->kinds;
        facts->kinds = g_strconcat(earlier ? earlier : "", " ",
                                   prof_kind_in_file_name(profile->kinds[i].name).text, NULL);
    }
    if (profile->recording) {
        facts->period = profile->recording->period;
        facts->plugin_api = machine->recorder->tape->api_version;
    }
    if (facts->cycles || (profile->recording && prof_is_simulated(profile->recording)))
        snprintf(facts->caches, sizeof facts->caches, "%u:%u:%u/%u:%u:%u", code->size, code->ways,
                 code->line_size, data->size, data->ways, data->line_size);
}

static bool save(struct outcome *outcome, struct file_set *exports, const char *folder)
{
    add_settings(&outcome->facts, &outcome->capture->profile, outcome->machine);
    static struct file_set copies;
    images_add_copies(outcome->capture, &copies);
    sources_add_copies(outcome->capture, &outcome->machine->files, &copies);
    return make_exports(outcome, exports) && result_save(folder, exports, &copies, &outcome->facts);
}

static void print_kinds(const struct prof_profile *profile)
{
    bool has_shown_waits = false;
    for (uint32_t i = PROF_KIND_TIME + 1; i < profile->kind_count; i++) {
        struct prof_text name = prof_text_of(profile->kinds[i].name);
        bool is_wait = prof_known_kind(name) <= PROF_LOCKS;
        if (is_wait && has_shown_waits)
            continue;
        putchar('\n');
        if (is_wait)
            prof_command("ProfWaits");
        else
            prof_show(&(struct prof_filter){.cpu = PROF_ALL_CPUS, .of = name}, prof_view_functions,
                      &(struct prof_function_options){.top = KIND_ROWS, .brief = true});
        has_shown_waits |= is_wait;
    }
}

static void print_report(const struct outcome *outcome, const struct file_set *exports)
{
    bool is_recording = outcome->capture->profile.recording;
    struct prof_function_options summary = PROF_SUMMARY_OPTIONS;
    summary.with_cpu_lines = !is_recording; /* the exact counts end with them */
    const struct prof_weights_profile *weights = outcome->capture->profile.weights;
    summary.points_to_waits = weights && weights->tasks ? NULL : "--with waits";
    enum prof_status status =
        prof_show(&(struct prof_filter){.cpu = PROF_ALL_CPUS}, prof_view_functions, &summary);
    if (status == PROF_ERROR_NO_SAMPLES && outcome->facts.status == STATUS_OK)
        prof_note("%s", is_recording ? "it ended before the first sample; lower --period"
                                     : PROF_TOO_SHORT_NOTE);
    if (is_recording || file_set_find(exports, SECTIONS_CSV)) {
        putchar('\n');
        prof_command(is_recording ? "ProfCounts top=10" : "Sections");
    }
    print_kinds(&outcome->capture->profile);
}

static void print_files(const struct file_set *exports, const char *folder)
{
    for (size_t i = 0; i < exports->count; i++)
        if (g_str_has_suffix(exports->files[i].name, ".svg"))
            printf("Flame graph: %s/%s\n", folder, exports->files[i].name);
    if (file_set_find(exports, RESULT_SVG))
        fputs("Beside it:  ", stdout);
    else
        printf("There are no samples, so %s has only:", folder);
    for (size_t i = 0; i < exports->count; i++)
        if (!g_str_has_suffix(exports->files[i].name, ".svg"))
            printf(" %s", exports->files[i].name);
    putchar('\n');
}

/* It saves first, since whoever reads the output may not read all of it. */
int save_and_report(struct outcome *outcome, const char *folder)
{
    static struct file_set exports;
    report_open(outcome->capture);
    folder_lock lock = folder_lock_to_write(folder);
    bool keeps_earlier = outcome->has_failed && result_is_good(folder);
    g_autofree char *written = g_strconcat(folder, keeps_earlier ? "/" PARTIAL_FOLDER : "", NULL);
    bool is_saved = save(outcome, &exports, written);
    close(lock);

    signals_release();
    print_report(outcome, &exports);
    if (!is_saved)
        return STATUS_FAILURE;
    if (keeps_earlier)
        printf("The run failed, so the earlier result in %s is kept.\n", folder);
    print_files(&exports, written);
    if (!outcome->capture->profile.recording)
        print_advice(&outcome->facts);
    return outcome->facts.status;
}

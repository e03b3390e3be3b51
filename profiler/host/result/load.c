#include "profiler/host/result/load.h"

#include "profiler/base/numbers.h"
#include "profiler/host/result/pprof_comments.h"
#include "profiler/host/symbols/demangle.h"
#include "profiler/host/system/text.h"
#include "profiler/image/name.h"

#define LOADER_STACK "shell;" /* the task that loads a module */

static struct prof_function_time *find_kernel_function(const struct result *result,
                                                       const char *name)
{
    struct prof_function_time *rows = (void *)result->times.functions->data;
    for (guint i = 0; i < result->times.functions->len; i++)
        if (strcmp(rows[i].name, name) == 0 && strcmp(rows[i].module, "kernel") == 0)
            return &rows[i];
    return NULL;
}

static void read_sentences(struct result *result, const GString *lines)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    facts_collect(lines, FACT_PROFILER_TIME, found);
    result->omits_profiler_time |= found->len > 0;
    if (found->len)
        result->profiler_percent = g_ascii_strtod(found->pdata[0], NULL);
    facts_collect(lines, FACT_WARNING, result->warnings);
}

/* result.txt may be that of an earlier profile.csv, which this one was saved over. */
static void load_facts(struct result *result, const GString *csv)
{
    const char *folder = result->folder;
    g_autoptr(GString) lines = folder_read_text(folder, RESULT_FACTS);
    struct run_facts facts;
    if (!facts_parse(lines, &facts))
        fail(STATUS_FAILURE, "%s/" RESULT_FACTS " is empty, damaged, or from a newer tickprof",
             folder);
    int64_t sum = facts_number(lines, "csv-checksum");
    result->has_facts =
        sum == facts_checksum(csv) || sum == facts_checksum(result->times.as_exported);
    if (result->has_facts) {
        result->facts = facts;
        read_sentences(result, lines);
    } else if (facts.repeats > 1 || !facts.is_complete) {
        fail(STATUS_FAILURE,
             "%s/" RESULT_CSV " has changed since " RESULT_FACTS " was written, so its repeats\n"
             "are unknown. Restore it; or, if it is a new profile, delete " RESULT_FACTS,
             folder);
    } else {
        print_note("%s/" RESULT_CSV " has changed since " RESULT_FACTS " was written.", folder);
    }
}

/* Exports are saved one at a time, so a profile.pb beside the CSV may be of another profile. */
static void load_pprof(struct result *result)
{
    g_autofree char *path = g_build_filename(result->folder, RESULT_PPROF, NULL);
    g_autoptr(GString) file = file_read_gzip(path), lines = g_string_new("");
    bool is_whole = pprof_read_comments(file, lines);
    int64_t samples = (int64_t)(result->times.busy_samples + result->times.idle_samples);
    bool is_same = samples == facts_number(lines, "kept") || samples == facts_number(lines, "seen");
    if (is_same || result->has_facts)
        read_sentences(result, lines);
    if (result->has_facts)
        return;
    result->shows_repeats |= facts_number(lines, "repeats") > 1;
    if (is_whole && is_same)
        facts_parse_clock(lines, &result->facts);
    else
        g_ptr_array_add(result->warnings,
                        g_strdup(is_whole ? RESULT_PPROF " and " RESULT_CSV
                                                         " hold different samples, or one is cut"
                                          : RESULT_PPROF " is damaged"));
}

/* A row's name as the host would give it, to be freed; or NULL if it is so already. */
static char *readable_row_name(const char *name, enum name_detail detail)
{
    size_t length = prof_name_without_origin(prof_text_of(name)).length;
    g_autofree char *linked = g_strndup(name, length);
    g_autofree char *readable = demangle(linked, detail);
    return readable ? g_strconcat(readable, is_cplusplus_name(linked) ? name + length : "", NULL)
                    : NULL;
}

/* Release 1.0, and tables made in the guest, give names as they were linked. Those that would
 * become alike keep what tells them apart. */
static void demangle_rows(GArray *functions)
{
    struct prof_function_time *rows = (void *)functions->data;
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < functions->len; i++) {
        char *name = readable_row_name(rows[i].name, NAME_ALONE);
        if (name)
            g_hash_table_insert(counts, name,
                                GINT_TO_POINTER(1 + g_hash_table_contains(counts, name)));
    }
    for (guint i = 0; i < functions->len; i++) {
        g_autofree char *name = readable_row_name(rows[i].name, NAME_ALONE);
        if (!name)
            continue;
        g_autofree char *linked = (char *)rows[i].name;
        bool is_alone = GPOINTER_TO_INT(g_hash_table_lookup(counts, name)) == 1;
        char *longer = is_alone ? NULL : readable_row_name(linked, NAME_WITH_HASH);
        rows[i].name = longer ? longer : g_steal_pointer(&name);
    }
}

void result_load(const char *folder, struct result *result)
{
    *result = (struct result){.folder = folder,
                              .facts = {.repeats = 1, .is_complete = true},
                              .warnings = g_ptr_array_new_with_free_func(g_free)};
    if (g_file_test(folder, G_FILE_TEST_IS_REGULAR))
        fail(STATUS_FAILURE,
             "%s is a file, and diff takes folders. To make one of a capture:\n"
             "tickprof report %s --out DIR -c 'ProfExport csv; ProfExport pprof'",
             folder, folder);
    G_GNUC_UNUSED g_auto(folder_lock) lock = folder_lock_to_read(folder);
    if (!folder_has(folder, RESULT_CSV))
        fail(STATUS_FAILURE,
             "cannot read %s/" RESULT_CSV ": %s.\n"
             "Give a folder made by tickprof run --out, or one with a saved ProfExport csv",
             folder, strerror(errno));
    g_autoptr(GString) csv = folder_read_text(folder, RESULT_CSV);
    char *problem = function_times_parse(csv->str, &result->times);
    if (problem)
        fail(STATUS_FAILURE, "%s/" RESULT_CSV " is not a profile: %s", folder, problem);
    demangle_rows(result->times.functions);
    if (folder_has(folder, RESULT_FACTS))
        load_facts(result, csv);
    /* Release 1.0 repeated a module by a script. */
    result->shows_repeats =
        find_kernel_function(result, "run_profile") && find_kernel_function(result, "run_source");
    if (folder_has(folder, RESULT_PPROF))
        load_pprof(result);
    if (folder_has(folder, RESULT_FOLDED))
        result->stacks = folder_read(folder, RESULT_FOLDED);
}

static void drop_samples(struct prof_function_time *function, enum prof_time_kind time,
                         uint32_t samples)
{
    uint32_t left = function->samples[time] - MIN(function->samples[time], samples);
    function->ns[time] = prof_scale(function->ns[time], left, function->samples[time]);
    function->samples[time] = left;
}

/* A stack is "task;outer;...;inner", and counts once for the total of each function in it. */
static void drop_stack(struct result *result, const char *stack, uint32_t samples)
{
    g_auto(GStrv) frames = g_strsplit(stack, ";", -1);
    for (char **frame = frames + 1; *frame; frame++) {
        struct prof_function_time *function = find_kernel_function(result, *frame);
        if (!function)
            continue;
        if (!g_strv_contains((const char **)frame + 1, *frame))
            drop_samples(function, PROF_TIME_TOTAL, samples);
        if (!frame[1])
            drop_samples(function, PROF_TIME_SELF, samples);
    }
}

void result_drop_loader(struct result *result)
{
    struct function_times *times = &result->times;
    struct prof_function_time *rows = (void *)times->functions->data;
    g_autoptr(GString) text = result->stacks ? text_from_bytes(result->stacks) : NULL;
    g_auto(GStrv) lines = g_strsplit(text ? text->str : "", "\n", -1);
    uint64_t busy = 0, loader = 0;
    for (char **line = lines; *line; line++) {
        const char *count = strrchr(g_strchomp(*line), ' ');
        uint64_t samples = count ? g_ascii_strtoull(count, NULL, 10) : 0;
        busy += g_str_has_prefix(*line, "idle ") ? 0 : samples;
        loader += g_str_has_prefix(*line, LOADER_STACK) ? samples : 0;
    }
    /* All stacks begin so if the module itself is named shell. */
    if (busy != times->busy_samples || loader == busy) {
        g_ptr_array_add(result->warnings,
                        g_strdup("its times include loading the module, and " RESULT_FOLDED
                                 " does not tell how much"));
        return;
    }
    for (char **line = lines; *line; line++) {
        char *count = strrchr(*line, ' ');
        if (count && g_str_has_prefix(*line, LOADER_STACK)) {
            *count = '\0';
            drop_stack(result, *line, (uint32_t)g_ascii_strtoull(count + 1, NULL, 10));
        }
    }
    uint64_t left = 0;
    for (guint i = 0; i < times->functions->len; i++)
        left += rows[i].samples[PROF_TIME_SELF];
    times->busy_ns = prof_scale(times->busy_ns, left, busy);
    times->idle_samples += busy - left;
    times->busy_samples = left;
}

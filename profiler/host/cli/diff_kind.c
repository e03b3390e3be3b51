#include "profiler/host/cli/diff_kind.h"

#include "profiler/export/export.h"
#include "profiler/host/report/images.h"
#include "profiler/host/report/string_sink.h"

static enum prof_status take_tally(struct prof_tally *tally, struct prof_sink *out,
                                   const void *options)
{
    (void)out;
    struct result *result = (struct result *)options;
    struct prof_function_times found;
    struct string_sink stacks = string_sink_new();
    result->stacks = stacks.text;
    if (!prof_gather_times(tally, &found) ||
        prof_export_folded(tally, &stacks.sink, NULL) != PROF_OK)
        return PROF_ERROR_MEMORY;

    struct function_times *times = &result->times;
    *times = (struct function_times){
        .functions = g_array_new(false, false, sizeof *found.functions),
        .busy_samples = tally->weight,
        .idle_samples = prof_sub_saturating(found.extent.samples, tally->weight),
        .kind = g_strdup(prof_kind_name(tally)),
        .all_ns = found.extent.ns,
        .error = found.error,
        .has_totals = tally->profile->depth > 0};
    if (found.is_weighted)
        times->unit = g_strdup_printf("%s of %s", *tally->kind->unit ? tally->kind->unit : "units",
                                      tally->kind->name);
    for (size_t i = 0; i < found.count; i++) {
        found.functions[i].name = g_strdup(found.functions[i].name);
        found.functions[i].module = g_strdup(found.functions[i].module);
        g_array_append_val(times->functions, found.functions[i]);
    }
    g_ptr_array_set_size(result->warnings, 0);
    for (enum prof_warning warning = 0; warning < PROF_WARNINGS; warning++)
        if (tally->warnings.texts[warning][0])
            g_ptr_array_add(result->warnings, g_strdup(tally->warnings.texts[warning]));
    return PROF_OK;
}

void result_take_kind(struct result *result, const char *kind)
{
    G_GNUC_UNUSED g_auto(folder_lock) lock = folder_lock_to_read(result->folder);
    g_autofree char *folder = NULL;
    struct capture *capture = capture_load(result->folder, &folder);
    images_name(capture, &(struct image_search){.folder = folder});
    struct string_sink printed = string_sink_new();
    g_autoptr(GString) error = printed.text;
    struct prof_filter filter = {.cpu = PROF_ALL_CPUS,
                                 .of = prof_text_of(kind),
                                 .by_symbol = true,
                                 .may_choose_no_sample = true};
    if (prof_run_view(&(struct prof_report){&capture->profile, &capture->arena, &printed.sink},
                      &filter, take_tally, result) != PROF_OK) {
        const char *why = g_str_has_prefix(error->str, "ERROR: ")
                              ? g_strchomp(error->str) + strlen("ERROR: ")
                              : "it has no samples";
        fail(STATUS_FAILURE, "%s: %s", result->folder, why);
    }
    result->facts.cycles = 0;
    capture_free(capture);
}

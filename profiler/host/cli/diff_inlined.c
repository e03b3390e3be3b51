/* profile.csv is by symbol, so an inlined function's time is in its caller's row. The capture can
 * tell the two apart. That is done only for functions that are symbols somewhere: a compiler moves
 * instructions among the others from build to build, which would fail gates for nothing. */
#include "profiler/host/cli/diff_inlined.h"

#include "profiler/base/port.h"
#include "profiler/host/report/images.h"
#include "profiler/image/name.h"

struct inlined_filter {
    struct prof_filter filter;
    GHashTable *wanted; /* hashes of plain names */
    struct result *result;
    bool has_moved;
};

static void *name_key(const char *name)
{
    return GSIZE_TO_POINTER(prof_plain_name_hash(prof_text_of(name)));
}

static bool is_wanted(const struct prof_filter *filter, const char *name)
{
    return g_hash_table_contains(((const struct inlined_filter *)filter)->wanted, name_key(name));
}

/* NULL unless the folder has a capture, and the images to name all of it. */
static struct capture *read_capture(const char *folder)
{
    G_GNUC_UNUSED g_auto(folder_lock) lock = folder_lock_to_read(folder);
    g_autoptr(GString) bytes =
        folder_has(folder, PROF_CAPTURE_NAME) ? folder_read(folder, PROF_CAPTURE_NAME) : NULL;
    const char *problem;
    struct capture *capture = bytes ? capture_new(bytes, &problem) : NULL;
    if (!capture)
        return NULL;
    images_name(capture, &(struct image_search){.folder = folder, .is_quiet = true});
    bool is_named = capture->profile.map.images != NULL;
    for (const struct prof_image *image = capture->profile.map.images; image; image = image->next)
        is_named &= image->tables != &prof_no_tables;
    if (!is_named)
        g_clear_pointer(&capture, capture_free);
    return capture;
}

/* The CSV may be of another profile, or of a part of this one. It then stays. */
static enum prof_status replace_rows(struct prof_tally *tally, struct prof_sink *out,
                                     const void *options)
{
    (void)out;
    struct inlined_filter *filter = (struct inlined_filter *)options;
    struct function_times *times = &filter->result->times;
    struct prof_function_times found;
    if (!prof_gather_times(tally, &found))
        return PROF_ERROR_MEMORY;
    if (!tally->most_inlined || tally->busy != times->busy_samples ||
        tally->idle != times->idle_samples)
        return PROF_OK;
    for (size_t i = 0; i < found.count; i++) {
        found.functions[i].name = g_strdup(found.functions[i].name);
        found.functions[i].module = g_strdup(found.functions[i].module);
    }
    g_array_append_vals(g_array_set_size(times->functions, 0), found.functions, (guint)found.count);
    filter->has_moved = true;
    return PROF_OK;
}

/* A side with no capture cannot split its own inlined copies off. So then only the functions whose
 * symbols have clearly lost time on this side are wanted. */
static GHashTable *wanted_functions(const struct prof_diff *diff, enum prof_side side,
                                    bool have_captures)
{
    GHashTable *wanted = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < diff->count; i++) {
        const struct prof_change *change = diff->changes[i].item;
        if (have_captures || (change->is_marked && change->ns[side] < change->ns[!side]))
            g_hash_table_add(wanted, name_key(change->name));
    }
    return wanted;
}

bool split_inlined_functions(struct result *results[2], const struct prof_diff *by_symbol)
{
    if (!by_symbol->marked)
        return false;
    struct capture *captures[] = {read_capture(results[PROF_BEFORE]->folder),
                                  read_capture(results[PROF_AFTER]->folder)};
    bool have_captures = captures[PROF_BEFORE] && captures[PROF_AFTER], has_moved = false;
    for (enum prof_side side = PROF_BEFORE; side <= PROF_AFTER; side++) {
        struct capture *capture = captures[side];
        if (!capture)
            continue;
        g_autoptr(GHashTable) wanted = wanted_functions(by_symbol, side, have_captures);
        struct inlined_filter filter = {
            {.cpu = PROF_ALL_CPUS, .shows_inlined = is_wanted}, wanted, results[side], false};
        prof_run_view(&(struct prof_report){&capture->profile, &capture->arena, &prof_console},
                      &filter.filter, replace_rows, &filter);
        has_moved |= filter.has_moved;
        capture_free(capture);
    }
    return has_moved;
}

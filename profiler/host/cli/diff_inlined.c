/* profile.csv is by symbol, so an inlined function's time is in its caller's row. The capture can
 * tell the two apart. That is done only where it explains a change in a symbol's time: a compiler
 * moves instructions among other inlined functions from build to build, and one of the results may
 * have no record of its inlined calls. */
#include "profiler/host/cli/diff_inlined.h"

#include <math.h>

#include "profiler/base/port.h"
#include "profiler/host/report/images.h"
#include "profiler/image/name.h"

struct inlined_filter {
    struct prof_filter filter;
    GHashTable *wanted; /* by name_key */
    const struct result *result;
    GArray *rows; /* what the view found; or NULL */
};

/* Of one function, and any that have its plain name. */
struct growth {
    double of_symbol_ns, with_copies_ns; /* in one run */
    bool has_vanished; /* its symbol has clearly lost all its time, on either side */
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

/* The CSV may be of another profile, or of a part of this one. There are no rows then. */
static enum prof_status copy_rows(struct prof_tally *tally, struct prof_sink *out,
                                  const void *options)
{
    (void)out;
    struct inlined_filter *filter = (struct inlined_filter *)options;
    const struct function_times *times = &filter->result->times;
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
    filter->rows = g_array_new(false, false, sizeof *found.functions);
    g_array_append_vals(filter->rows, found.functions, (guint)found.count);
    return PROF_OK;
}

/* The result's rows with the inlined copies of the wanted functions, or as they are. */
static GArray *rows_with(const struct result *result, struct capture *capture, GHashTable *wanted)
{
    struct inlined_filter filter = {
        {.cpu = PROF_ALL_CPUS, .shows_inlined = is_wanted}, wanted, result, NULL};
    if (capture)
        prof_run_view(&(struct prof_report){&capture->profile, &capture->arena, &prof_console},
                      &filter.filter, copy_rows, &filter);
    return filter.rows ? filter.rows : result->times.functions;
}

static struct growth *growth_of(GHashTable *growths, const char *name)
{
    if (!g_hash_table_contains(growths, name_key(name)))
        g_hash_table_insert(growths, name_key(name), g_new0(struct growth, 1));
    return g_hash_table_lookup(growths, name_key(name));
}

static void add_growth(GHashTable *growths, const GArray *rows, double factor, bool has_copies)
{
    for (guint i = 0; i < rows->len; i++) {
        const struct prof_function_time *row = &g_array_index(rows, struct prof_function_time, i);
        struct growth *growth = growth_of(growths, row->name);
        *(has_copies ? &growth->with_copies_ns : &growth->of_symbol_ns) +=
            factor * (double)row->ns[PROF_TIME_SELF];
    }
}

static gboolean is_unexplained(void *key, void *value, void *unused)
{
    (void)key;
    (void)unused;
    const struct growth *growth = value;
    return !growth->has_vanished && fabs(growth->with_copies_ns) >= fabs(growth->of_symbol_ns);
}

bool split_inlined_functions(struct result *results[2], const struct prof_diff *by_symbol)
{
    if (!by_symbol->marked)
        return false;
    g_autoptr(GHashTable) growths = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t i = 0; i < by_symbol->marked; i++) {
        const struct prof_change *change = by_symbol->changes[i].item;
        growth_of(growths, change->name)->has_vanished |=
            !change->is_present[PROF_BEFORE] || !change->is_present[PROF_AFTER];
    }
    struct capture *captures[2];
    double factors[] = {-1.0 / results[PROF_BEFORE]->facts.repeats,
                        1.0 / results[PROF_AFTER]->facts.repeats};
    for (enum prof_side side = PROF_BEFORE; side <= PROF_AFTER; side++) {
        captures[side] = read_capture(results[side]->folder);
        add_growth(growths, results[side]->times.functions, factors[side], false);
    }
    for (enum prof_side side = PROF_BEFORE; side <= PROF_AFTER; side++)
        add_growth(growths, rows_with(results[side], captures[side], growths), factors[side], true);
    g_hash_table_foreach_remove(growths, is_unexplained, NULL);

    bool has_moved = false;
    for (enum prof_side side = PROF_BEFORE; side <= PROF_AFTER; side++) {
        GArray *rows = rows_with(results[side], captures[side], growths);
        has_moved |= rows != results[side]->times.functions;
        results[side]->times.functions = rows;
        g_clear_pointer(&captures[side], capture_free);
    }
    return has_moved;
}

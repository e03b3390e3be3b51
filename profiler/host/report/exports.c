/* The calls of profiler/library/block.h, which write files here. */
#include "profiler/host/report/exports.h"

#include "profiler/base/port.h"
#include "profiler/export/export.h"
#include "profiler/host/report/string_sink.h"
#include "profiler/host/result/pprof_comments.h"
#include "profiler/host/result/result.h"
#include "profiler/library/block.h"

static const char *out_folder;
static struct capture *exported;
static struct file_set *out_files;
static uint32_t repeats;
static bool has_failed;

/* It gathers bytes in `held`, and passes them on to `output` if it has one. */
struct file_sink {
    struct prof_sink sink;
    const char *name;
    GString *held;
    int output, error;
    size_t length;
    bool gets_comment; /* which needs all of it in `held` */
};

static struct file_sink export = {.output = -1};

enum {
    BUFFER_SIZE = 1 << 16
};

void exports_to_folder(const char *folder, struct capture *capture)
{
    out_folder = folder;
    exported = capture;
}

void exports_to_memory(struct file_set *files)
{
    out_files = files;
}

void exports_note_repeats(uint32_t count)
{
    repeats = count;
}

bool exports_have_failed(void)
{
    return has_failed;
}

static void flush_file(struct file_sink *file)
{
    if (!file->error && !write_all(file->output, file->held->str, file->held->len))
        file->error = errno;
    g_string_truncate(file->held, 0);
}

static void write_file(struct prof_sink *sink, const char *bytes, size_t count)
{
    struct file_sink *file = (struct file_sink *)sink;
    if (file->error)
        return;
    g_string_append_len(file->held, bytes, (gssize)count);
    file->length += count;
    if (file->output >= 0 && !file->gets_comment && file->held->len >= BUFFER_SIZE)
        flush_file(file);
}

static bool file_is_cancelled(const struct prof_sink *sink)
{
    return ((const struct file_sink *)sink)->error || prof_cancelled(&prof_console);
}

/* An export that fails part way is never closed, so this also runs before the next, and at exit. */
static void discard_export(void)
{
    if (export.output >= 0)
        close(export.output);
    if (export.name && !out_files)
        folder_discard_hidden(out_folder, export.name);
    if (export.held)
        g_string_free(export.held, true);
    export = (struct file_sink){.output = -1};
}

struct prof_sink *prof_block_open(const char *name)
{
    static bool cleans_up_at_exit;
    if (!cleans_up_at_exit)
        cleans_up_at_exit = atexit(discard_export) == 0;
    discard_export();
    export.sink = (struct prof_sink){.write = write_file, .cancelled = file_is_cancelled};
    export.name = name;
    export.gets_comment = repeats > 1 && strcmp(name, RESULT_PPROF) == 0;
    export.held = g_string_new("");
    if (!out_files && (export.output = folder_open_hidden(out_folder, name)) < 0)
        export.error = errno;
    return &export.sink;
}

static bool folder_has_another_profile(void)
{
    if (!folder_has(out_folder, PROF_CAPTURE_NAME))
        return folder_has(out_folder, RESULT_FACTS);
    g_autoptr(GString) bytes = folder_read(out_folder, PROF_CAPTURE_NAME);
    return !g_string_equal(bytes, exported->bytes);
}

/* `diff` takes a result's profile.csv for the whole profile, as result.txt describes it. */
static bool csv_would_mislead_diff(void)
{
    if (strcmp(export.name, RESULT_CSV) != 0 || !folder_has(out_folder, PROF_CAPTURE_NAME))
        return false;
    g_autoptr(GString) csv = folder_read_hidden(out_folder, RESULT_CSV);
    if (folder_has(out_folder, RESULT_FACTS))
        return !result_describes(out_folder, csv);
    struct string_sink sink = string_sink_new();
    g_autoptr(GString) whole = sink.text;
    prof_run_view(&(struct prof_report){&exported->profile, &exported->arena, &sink.sink},
                  &(struct prof_filter){.cpu = PROF_ALL_CPUS, .by_symbol = true}, prof_export_csv,
                  NULL);
    return !g_string_equal(csv, whole);
}

static bool would_lose_names(void)
{
    bool lacks_image = false;
    for (const struct prof_image *image = exported->profile.map.images; image; image = image->next)
        lacks_image |= image->tables == &prof_no_tables;
    return lacks_image && folder_has(out_folder, RESULT_FACTS) &&
           folder_has(out_folder, export.name);
}

static enum prof_status finish_file(void)
{
    flush_file(&export);
    if (export.output >= 0 && close(export.output) != 0 && !export.error)
        export.error = errno;
    export.output = -1;
    G_GNUC_UNUSED g_auto(folder_lock) lock = folder_lock_to_write(out_folder);
    if (!export.error && folder_has_another_profile())
        return prof_fail(PROF_ERROR_FAILED,
                         "%s holds the result of another profile, so %s was not saved there.\n"
                         "Give another folder with --out",
                         out_folder, export.name);
    if (!export.error && would_lose_names())
        return prof_fail(PROF_ERROR_FAILED,
                         "an image was not found, so %s/%s keeps its names and was not replaced.\n"
                         "Give the image with --symbols, or another folder with --out",
                         out_folder, export.name);
    if (!export.error && csv_would_mislead_diff())
        return prof_fail(PROF_ERROR_FAILED,
                         "tickprof diff takes %s/%s for the whole result, and this export\n"
                         "differs, so it was not saved there. Give another folder with --out",
                         out_folder, export.name);
    if (!export.error && !folder_rename_hidden(out_folder, export.name))
        export.error = errno;
    if (export.error) {
        has_failed = true;
        return prof_fail(PROF_ERROR_FAILED,
                         "cannot write %s/%s: %s.\nGive another folder with --out", out_folder,
                         export.name, strerror(export.error));
    }
    prof_print("Saved %s/%s (%zu bytes)\n", out_folder, export.name, export.length);
    return PROF_OK;
}

enum prof_status prof_block_close(struct prof_sink *file)
{
    (void)file;
    enum prof_status status = PROF_OK;
    if (export.gets_comment) {
        g_autofree char *comment = g_strdup_printf("repeats=%u", repeats);
        pprof_add_comment(export.held, comment);
        export.length = export.held->len;
    }
    if (prof_cancelled(&prof_console))
        status = prof_fail(PROF_ERROR_CANCELLED, "%s was cancelled, and not saved", export.name);
    else if (out_files)
        file_set_take(out_files, export.name, g_steal_pointer(&export.held));
    else
        status = finish_file();
    discard_export();
    return status;
}

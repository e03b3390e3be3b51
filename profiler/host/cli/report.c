/* tickprof report and annotate: the shell's views and exports, and one more, on a saved profile. */
#include "profiler/host/report/report.h"

#include "profiler/host/annotate/annotate.h"
#include "profiler/host/cli/options.h"
#include "profiler/host/report/exports.h"
#include "profiler/host/report/images.h"
#include "profiler/host/report/shell.h"
#include "profiler/host/result/result.h"

#define COMMANDS_ADVICE "Commands go after -c and in quotes, as in: -c 'ProfTree min=2'"

/* Sets `folder` as capture_load does. */
static struct capture *open_source(const struct options *options, const char *source, char **folder)
{
    if (strcmp(source, "-") == 0 && options->has_shell)
        fail(STATUS_USAGE, "--shell reads standard input, so the log cannot come from there");
    bool looks_like_command =
        !strpbrk(source, "./") &&
        (options->commands->len || g_ascii_strncasecmp(source, "prof", 4) == 0);
    if (strcmp(source, "-") != 0 && access(source, F_OK) != 0)
        fail(STATUS_FAILURE,
             "cannot read %s: %s.\n"
             "Give a folder made by tickprof run, a .tick file or a serial log%s",
             source, strerror(errno), looks_like_command ? ".\n" COMMANDS_ADVICE : "");

    folder_lock lock = folder_lock_to_read(source);
    struct capture *capture = capture_load(source, folder);
    g_autoptr(GArray) given = given_files_read(options->symbols, options->debug_paths);
    images_name(capture, &(struct image_search){.given = given, .folder = *folder});
    if (*folder)
        exports_note_repeats(result_print_notes(*folder));
    close(lock);
    report_open(capture);
    return capture;
}

int report_command(const struct options *options)
{
    const GPtrArray *words = options->files;
    if (options->commands->len && options->has_shell)
        fail(STATUS_USAGE, "give -c or --shell, not both");
    if (words->len > 1)
        fail(STATUS_USAGE,
             "report takes one folder, capture or log, and \"%s\" is a second.\n" COMMANDS_ADVICE,
             (char *)words->pdata[1]);
    static char *folder; /* exports use it until the program ends */
    struct capture *capture =
        open_source(options, words->len ? words->pdata[0] : DEFAULT_FOLDER, &folder);
    report_catch_signals();
    exports_to_folder(options->out ? options->out : folder ? folder : DEFAULT_FOLDER, capture);

    if (!options->commands->len)
        g_ptr_array_add(options->commands, "ProfFuncs");
    int status = options->has_shell ? shell_read_lines() : shell_run_lines(options->commands);
    return status == STATUS_SCRIPT_ERROR && exports_have_failed() ? STATUS_FAILURE : status;
}

static bool is_saved_profile(const char *path)
{
    return g_str_has_suffix(path, ".tick") || folder_has(path, PROF_CAPTURE_NAME);
}

int annotate_command(const struct options *options)
{
    const GPtrArray *words = options->files;
    const char *function = words->len ? words->pdata[words->len - 1] : "";
    if (!*function || words->len > 2 || is_saved_profile(function))
        fail(STATUS_USAGE,
             "annotate takes one function, last: tickprof annotate [SOURCE] FUNCTION.\n"
             "tickprof report lists them. Quote a name that has spaces or brackets");
    for (guint i = 0; i < options->source_folders->len; i++) {
        if (!g_file_test(options->source_folders->pdata[i], G_FILE_TEST_IS_DIR))
            fail(STATUS_USAGE, "--sources is \"%s\", which is no folder",
                 (char *)options->source_folders->pdata[i]);
    }
    static char *folder;
    struct annotate_options view = {.function = function,
                                    .source_folders = options->source_folders,
                                    .shows_all = options->shows_all};
    view.capture = open_source(options, words->len > 1 ? words->pdata[0] : DEFAULT_FOLDER, &folder);
    view.result_folder = folder;
    struct prof_filter filter = {.cpu = PROF_ALL_CPUS,
                                 .of = prof_text_of(options->of ? options->of : "")};
    enum prof_status status = prof_show(&filter, annotate_view, &view);
    return status == PROF_OK ? STATUS_OK : STATUS_SCRIPT_ERROR;
}

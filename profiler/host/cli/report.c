/* tickprof report: the shell's views and exports, on a saved profile. */
#include "profiler/host/report/report.h"

#include "profiler/host/cli/options.h"
#include "profiler/host/report/exports.h"
#include "profiler/host/report/images.h"
#include "profiler/host/report/shell.h"
#include "profiler/host/result/result.h"

#define COMMANDS_ADVICE "Commands go after -c and in quotes, as in: -c 'ProfTree min=2'"

static const char *choose_source(const struct options *options)
{
    if (options->files->len > 1)
        fail(STATUS_USAGE,
             "report takes one folder, capture or log, and \"%s\" is a second.\n" COMMANDS_ADVICE,
             (char *)options->files->pdata[1]);
    const char *source = options->files->len ? options->files->pdata[0] : DEFAULT_FOLDER;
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
    return source;
}

int report_command(const struct options *options)
{
    if (options->commands->len && options->has_shell)
        fail(STATUS_USAGE, "give -c or --shell, not both");
    static char *folder; /* exports use it until the program ends */
    const char *source = choose_source(options);
    folder_lock lock = folder_lock_to_read(source);
    struct capture *capture = capture_load(source, &folder);
    images_name(capture, &(struct image_search){.symbols = options->symbols, .folder = folder});
    if (folder)
        exports_note_repeats(result_print_notes(folder));
    close(lock);
    report_open(capture);
    report_catch_signals();
    exports_to_folder(options->out ? options->out : folder ? folder : DEFAULT_FOLDER, capture);

    if (!options->commands->len)
        g_ptr_array_add(options->commands, "ProfFuncs");
    int status = options->has_shell ? shell_read_lines() : shell_run_lines(options->commands);
    return status == STATUS_SCRIPT_ERROR && exports_have_failed() ? STATUS_FAILURE : status;
}

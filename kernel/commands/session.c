/* Source, Clear and Exit. */
#include "kernel/commands/commands.h"
#include "kernel/console/console.h"
#include "kernel/module/object.h"
#include "profiler/base/port.h"

static void script_names(prof_name_visitor *visit, void *context)
{
    for (const struct file *file = files(); file; file = file->next)
        if (!object_is_binary(file->bytes, file->size))
            visit(context, file->name);
}

static enum prof_status find_script(const struct prof_arguments *arguments,
                                    const struct file **found)
{
    const struct file *file = file_of_argument(arguments, "script", "");

    if (!file) {
        prof_print("To add one, boot with: tickprof boot FILE\n");
        return PROF_ERROR_NOT_FOUND;
    }
    if (!file->bytes)
        return prof_fail(PROF_ERROR_MEMORY, "Source: %s did not fit in memory; raise QEMU's -m",
                         file->name);
    if (object_is_binary(file->bytes, file->size))
        return prof_fail(PROF_ERROR_FORMAT, "Source: %s is a module, not a script; use Run",
                         file->name);
    *found = file;
    return PROF_OK;
}

static bool can_run_source(const struct prof_arguments *arguments)
{
    const struct file *file;

    return find_script(arguments, &file) == PROF_OK;
}

static enum prof_status run_source(const struct prof_arguments *arguments)
{
    const struct file *file = NULL;
    enum prof_status status = find_script(arguments, &file);

    if (!file)
        return status;
    return prof_run_script(arguments, file->name,
                           (struct prof_text){(const char *)file->bytes, file->size});
}

static const struct prof_parameter source_parameters[] = {
    PROF_PARAMETER(TEXT, "file", "A file from the ISO or the host; one named startup runs at boot",
                   .required = true, .names = script_names),
};

const struct prof_command source_command =
    PROF_COMMAND("Source", "Runs a script, up to its first error", "Source startup", run_source,
                 .can_run = can_run_source, PROF_PARAMETERS(source_parameters));

static enum prof_status run_clear(const struct prof_arguments *arguments)
{
    static const char home_and_erase[] = "\033[H\033[2J\r";

    (void)arguments;
    console_write(home_and_erase, sizeof(home_and_erase) - 1);
    return PROF_OK;
}

const struct prof_command clear_command =
    PROF_COMMAND("Clear", "Clears the console", "Clear", run_clear);

static enum prof_status run_exit(const struct prof_arguments *arguments)
{
    shell_exit((int)prof_argument_number(arguments, 0));
}

static const struct prof_parameter exit_parameters[] = {
    PROF_PARAMETER(NUMBER, "status", "What the launcher returns", .max = 255),
};

const struct prof_command exit_command =
    PROF_COMMAND("Exit", "Powers off", "Exit 0", run_exit, PROF_PARAMETERS(exit_parameters));

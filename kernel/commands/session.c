/* Source, Clear and Exit. */
#include "kernel/console/session.h"
#include "kernel/boot/files.h"
#include "kernel/commands/commands.h"
#include "kernel/console/console.h"
#include "kernel/memory/bytes.h"
#include "profiler/core/print.h"

static bool is_elf(const struct file *file)
{
    return file->bytes && file->size >= 4 && memcmp(file->bytes, "\177ELF", 4) == 0;
}

static void script_names(prof_name_visitor *visit, void *context)
{
    for (const struct file *file = files(); file; file = file->next)
        if (!is_elf(file))
            visit(context, file->name);
}

static void offer_name(void *nearest, const char *name)
{
    prof_nearest_offer(nearest, name);
}

static enum prof_status fail_to_find(struct prof_text name)
{
    struct prof_nearest nearest = {.wanted = name};

    script_names(offer_name, &nearest);
    prof_print_error_prefix();
    prof_print("file: there is no script \"%.*s\".", PROF_TEXT_ARGS(name));
    prof_nearest_print(&nearest);
    prof_print("\nTo add one, boot with: tickprof boot FILE\n");
    return PROF_ERROR_NOT_FOUND;
}

static enum prof_status find_script(const struct prof_arguments *arguments,
                                    const struct file **found)
{
    char name[FILE_NAME_SIZE];
    bool fits = prof_argument_copy(arguments, 0, name, sizeof(name)) < sizeof(name);
    const struct file *file = fits ? file_named(prof_text_of(name)) : NULL;

    if (!file)
        return fail_to_find(prof_argument_text(arguments, 0));
    if (!file->bytes)
        return prof_fail(PROF_ERROR_MEMORY, "file: %s did not fit in memory; raise QEMU's -m",
                         name);
    if (is_elf(file))
        return prof_fail(PROF_ERROR_FORMAT, "file: %s is a module, not a script; use Run", name);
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
    {.name = "file",
     .kind = PROF_PARAMETER_TEXT,
     .required = true,
     .names = script_names,
     .help = "A file from the ISO or the host; one named startup runs at boot"},
};

const struct prof_command source_command = {.name = "Source",
                                            .summary = "Runs a script, up to its first error",
                                            .example = "Source startup",
                                            .run = run_source,
                                            .can_run = can_run_source,
                                            PROF_PARAMETERS(source_parameters)};

static enum prof_status run_clear(const struct prof_arguments *arguments)
{
    static const char home_and_erase[] = "\033[H\033[2J\r";

    (void)arguments;
    console_write(home_and_erase, sizeof(home_and_erase) - 1);
    return PROF_OK;
}

const struct prof_command clear_command = {
    .name = "Clear", .summary = "Clears the console", .example = "Clear", .run = run_clear};

static enum prof_status run_exit(const struct prof_arguments *arguments)
{
    session_exit((int)prof_argument_number(arguments, 0));
}

static const struct prof_parameter exit_parameters[] = {
    {.name = "status",
     .kind = PROF_PARAMETER_NUMBER,
     .max = 255,
     .help = "What the launcher returns"},
};

const struct prof_command exit_command = {.name = "Exit",
                                          .summary = "Powers off",
                                          .example = "Exit 0",
                                          .run = run_exit,
                                          PROF_PARAMETERS(exit_parameters)};

/* tickprof record: a profile of any kernel, taken by the emulator. */
#include <elf.h>

#include "profiler/host/cli/save.h"
#include "profiler/host/qemu/keys.h"
#include "profiler/host/qemu/script.h"
#include "profiler/host/qemu/wrapped.h"
#include "profiler/host/system/terminal.h"

#define USAGE                                                                                      \
    "tickprof record --symbols kernel.elf --iso my.iso\n"                                          \
    "tickprof record --symbols kernel.elf -- qemu-system-x86_64 ARGS..."

static void check_usage(const struct options *options)
{
    const struct machine *machine = &options->machine;
    const GPtrArray *words = machine->qemu_arguments;
    if (options->files->len &&
        (!options->symbols->len || g_str_has_prefix(basename(options->files->pdata[0]), "qemu-")))
        fail(STATUS_USAGE, "\"%s\" needs --symbols, --iso or -- before it, as in:\n" USAGE,
             (char *)options->files->pdata[0]);
    if (!options->symbols->len)
        fail(STATUS_USAGE, "record needs --symbols with the kernel's ELF file, as in:\n" USAGE);
    if (is_other_kernel(machine))
        return;
    if (!words->len || *(char *)words->pdata[0] == '-')
        fail(STATUS_USAGE, "record needs --iso, --disk or a whole QEMU command, as in:\n" USAGE);
    if (options->machine_option)
        fail(STATUS_USAGE,
             "--%s needs --iso or --disk. Your own QEMU command is run as it is, and keeps\n"
             "the terminal: give it QEMU's own options, and type or pipe to it",
             options->machine_option);
}

static bool is_other_than_elf(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autoptr(GString) content = file_read(path);
    return !g_str_has_prefix(content->str, ELFMAG);
}

/* A shell's pattern can follow --symbols, and takes in scripts and folders too. */
static void add_programs(GPtrArray *symbols, const GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++)
        if (is_other_than_elf(paths->pdata[i]))
            print_note("%s is no ELF file, and is left out.", (char *)paths->pdata[i]);
        else
            g_ptr_array_add(symbols, paths->pdata[i]);
}

/* Returns the exit status, and tells whether the guest's work came to an end of its own. */
static int boot_and_type(const struct options *options, struct machine *machine, bool *is_complete)
{
    static struct dialogue dialogue;
    int input = file_open_input(options->script ? options->script : "-");
    machine->mode = machine->mode == MODE_BEST ? MODE_FAST : machine->mode;
    machine_check_display(machine);
    machine->is_interactive = !options->script && isatty(input);
    dialogue.guest.relay.outlives_reader = true;
    dialogue.has_own_end = options->recording.until || machine->timeout_seconds > 0;
    if (machine->is_interactive) {
        print_note("Recording. Ctrl-C ends it, and gives the report.");
        terminal_enter_raw_mode();
    }
    dialogue_start(&dialogue, machine);
    bool has_left = machine->is_interactive && keys_type(&dialogue);
    int script_status =
        machine->is_interactive
            ? STATUS_OK
            : script_type(&dialogue, input, input == STDIN_FILENO ? "the input" : options->script);
    int status = dialogue_finish(&dialogue);
    terminal_restore();
    if (machine->recorder->tape->state == TAPE_UNUSED)
        exit(status ? status : STATUS_FAILURE);
    *is_complete = !status && !script_status && !has_left && !dialogue.guest.was_closed;
    return status ? status : script_status ? script_status : dialogue_exit_status(&dialogue);
}

int record_command(const struct options *options)
{
    check_usage(options);
    const char *folder = options->out ? options->out : DEFAULT_FOLDER;
    folder_require_writable(folder);
    add_programs(options->symbols, options->files);
    static struct machine machine;
    machine = options->machine;
    machine.recorder =
        recorder_new(options->recording, given_files_read(options->symbols, options->debug_paths));

    struct outcome outcome = {.machine = &machine, .facts.repeats = 1};
    struct run_facts *facts = &outcome.facts;
    if (is_other_kernel(&machine)) {
        facts->status = boot_and_type(options, &machine, &facts->is_complete);
    } else {
        facts->status = wrapped_run(&machine);
        facts->is_complete = facts->status < STATUS_CRASH;
    }
    enum tape_state state = machine.recorder->tape->state;
    if (state == TAPE_WAS_RESET) {
        print_error(
            "the machine was reset, most likely by a triple fault. The recording ends there");
        facts->status = STATUS_CRASH;
        facts->is_complete = false;
    }
    outcome.capture = recorder_finish(machine.recorder);
    if (!outcome.capture) {
        print_note("Nothing was written to %s.", folder);
        return STATUS_FAILURE;
    }
    if (options->recording.until && state != TAPE_REACHED_UNTIL) {
        print_note("%s was never called (--until), so the recording goes on to QEMU's end.",
                   options->recording.until);
        facts->is_complete = false;
    }
    return save_and_report(&outcome, folder);
}

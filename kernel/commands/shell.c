/* The shell's thread: the banner, the startup script, then one edited line after another. */
#include "kernel/commands/commands.h"
#include "kernel/console/console.h"
#include "kernel/console/input.h"
#include "kernel/cpu/clock.h"
#include "kernel/cpu/panic.h"
#include "kernel/drivers/acpi.h"
#include "kernel/drivers/launcher.h"
#include "kernel/drivers/serial.h"
#include "kernel/memory/pages.h"
#include "kernel/probe/probe.h"
#include "kernel/task/thread.h"
#include "profiler/base/numbers.h"
#include "profiler/base/port.h"

#define PROMPT "tickprof> "
#define PASTE_TIMEOUT_NS ((uint64_t)50 * NS_PER_MS)
#define POWER_OFF_TIMEOUT_NS ((uint64_t)5000 * NS_PER_MS)

static struct prof_editor editor;

static const struct prof_command *const machine_commands[] = {
    &sleep_command, &busy_command,  &run_command,  &bench_command, &modules_command,
    &spawn_command, &tasks_command, &wait_command, &kill_command,  &source_command,
    &clear_command, &exit_command,  NULL,
};
static const struct prof_command_group machine_group = {"The machine", machine_commands};

static void print_suggestion(const char *line, const char *purpose)
{
    prof_print("  " PROF_CYAN "%-37s" PROF_PLAIN "%s\n", line, purpose);
}

static void print_banner(size_t advised_memory)
{
    prof_print("\n" PROF_BOLD "Tickprof " PROF_VERSION PROF_PLAIN PROF_DIM
               "   %u CPU%s, %zu MiB, %s clock at %lu MHz" PROF_PLAIN "\n",
               cpu_count, cpu_count == 1 ? "" : "s",
               (pages_total_count() * PAGE_SIZE + MIB - 1) / MIB, prof_machine_clock(),
               prof_scale(clock_hz(), 1, 1000000));
    if (launcher_settings.interactive) {
        prof_print("\nThree things to type first:\n");
        print_suggestion("Prof; Run zlib; Sleep 1000; ProfRep", "hot spots, beside the idle share");
        print_suggestion("Profile Run zlib", "the same work, function by function");
        print_suggestion("Help", "every command; Tab completes them");
        prof_print("\n" PROF_CYAN "Exit" PROF_PLAIN " or Ctrl-D leaves. Ctrl-C ends a command.\n");
    }
    if (advised_memory)
        prof_note("Memory is too small for every CPU's full array; QEMU's -m %zu would do",
                  advised_memory / MIB);
    if (acpi.cpu_count > cpu_count)
        prof_note("Only %u of the %u CPUs are in use; the limit is %u", cpu_count, acpi.cpu_count,
                  MAX_CPUS);
    prof_print("\n");
}

static enum prof_status run_line(const char *line)
{
    input_begin_command();
    enum prof_status status = prof_command(line);
    bool cancelled = input_end_command();

    console_start_line();
    if (cancelled)
        prof_print("^C\n");
    return status;
}

/* How long a script's next line takes to come is the host's affair, and no idle time of ours. */
static bool pause_for_script(void)
{
    return !launcher_settings.interactive && prof_is_sampling() && !task_any_in_background() &&
           prof_pause_sampling() == PROF_OK;
}

static enum prof_editor_event read_line(enum prof_status last_status)
{
    enum prof_editor_event event = PROF_EDITOR_MORE;
    bool ahead = input_has_typed_ahead();

    prof_editor_prompt(&editor, PROMPT);
    launcher_report("sampling", prof_is_sampling());
    launcher_report("prompt", last_status);
    bool paused = pause_for_script();
    while (event == PROF_EDITOR_MORE) {
        uint64_t paste_ends = ahead ? clock_deadline(PASTE_TIMEOUT_NS) : 0;
        uint8_t byte;
        while (!input_read(&byte))
            input_wait();
        ahead = read_tsc() < paste_ends;
        event = prof_editor_feed(&editor, byte, ahead || !launcher_settings.interactive);
    }
    if (paused)
        prof_resume_sampling();
    return event;
}

static void shell_main(void *advised_memory)
{
    enum prof_status status = PROF_OK;

    input_claim();
    print_banner((size_t)advised_memory);
    if (file_named(prof_text_of("startup")))
        status = run_line("Source startup");
    for (;;) {
        enum prof_editor_event event = read_line(status);
        if (event == PROF_EDITOR_END)
            shell_exit(0);
        if (event == PROF_EDITOR_LINE)
            status = run_line(editor.line);
        else
            status = event == PROF_EDITOR_REFUSED ? PROF_ERROR_ARGUMENT : PROF_ERROR_CANCELLED;
    }
}

void shell_start(size_t advised_memory)
{
    prof_add_commands(&probe_commands);
    prof_add_commands(&machine_group);
    if (!thread_start((struct thread_options){.name = "shell"}, shell_main, (void *)advised_memory))
        panic("there is no memory for the shell; give QEMU -m 128");
}

void shell_exit(int status)
{
    console_start_line();
    serial_drain();
    launcher_report("exit", status);
    acpi_power_off();
    clock_spin_ns(POWER_OFF_TIMEOUT_NS);
    prof_print("This machine cannot power itself off. It is safe to turn it off now.\n");
    console_flush();
    halt_for_ever();
}

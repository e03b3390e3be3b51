/* Feeds the console's input to the library's line editor, and its lines to the command line. */
#include "kernel/console/session.h"

#include "kernel/boot/files.h"
#include "kernel/commands/commands.h"
#include "kernel/console/console.h"
#include "kernel/console/input.h"
#include "kernel/cpu/clock.h"
#include "kernel/cpu/cpu.h"
#include "kernel/cpu/panic.h"
#include "kernel/drivers/acpi.h"
#include "kernel/drivers/launcher.h"
#include "kernel/drivers/serial.h"
#include "kernel/memory/pages.h"
#include "kernel/port.h"
#include "profiler/core/clock.h"
#include "profiler/core/numbers.h"
#include "profiler/core/print.h"

#define PROMPT "tickprof> "
#define PAUSE_THAT_ENDS_A_PASTE_NS ((uint64_t)50 * NS_PER_MS)
#define POWER_OFF_PATIENCE_NS ((uint64_t)5000 * NS_PER_MS)

static struct prof_editor editor;

static void print_suggestion(const char *line, const char *purpose)
{
    prof_print("  " PROF_CYAN "%-37s" PROF_PLAIN "%s\n", line, purpose);
}

static void print_banner(void)
{
    prof_print("\n" PROF_BOLD "Tickprof " PROF_VERSION PROF_PLAIN PROF_DIM
               "   %u CPU%s, %zu MiB, %s clock at %lu MHz" PROF_PLAIN "\n",
               cpu_count, cpu_count == 1 ? "" : "s",
               (pages_total_count() * PAGE_SIZE + MIB - 1) / MIB, prof_clock_name(),
               prof_scale(clock_hz(), 1, 1000000));
    if (launcher_settings.interactive) {
        prof_print("\nThree things to type first:\n");
        print_suggestion("Prof; Run zlib; Sleep 1000; ProfRep", "hot spots, beside the idle share");
        print_suggestion("Profile Run zlib", "the same work, function by function");
        print_suggestion("Help", "every command; Tab completes them");
        prof_print("\n" PROF_CYAN "Exit" PROF_PLAIN " or Ctrl-D leaves. Ctrl-C ends a command.\n");
    }
    port_print_memory_note();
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

static enum prof_editor_event read_line(enum prof_status last_status)
{
    enum prof_editor_event event = PROF_EDITOR_MORE;
    bool ahead = input_has_typed_ahead();

    prof_editor_prompt(&editor, PROMPT);
    launcher_report("prompt", last_status);
    while (event == PROF_EDITOR_MORE) {
        uint64_t paste_ends = ahead ? clock_deadline(PAUSE_THAT_ENDS_A_PASTE_NS) : 0;
        uint8_t byte;
        while (!input_read(&byte))
            thread_block_until(NEVER);
        ahead = prof_cycles() < paste_ends;
        event = prof_editor_feed(&editor, byte, ahead || !launcher_settings.interactive);
    }
    return event;
}

static void shell_main(void *unused)
{
    enum prof_status status = PROF_OK;

    (void)unused;
    input_claim();
    print_banner();
    if (file_named(prof_text_of("startup")))
        status = run_line("Source startup");
    for (;;) {
        enum prof_editor_event event = read_line(status);
        if (event == PROF_EDITOR_END)
            session_exit(0);
        if (event == PROF_EDITOR_LINE)
            status = run_line(editor.line);
        else
            status = event == PROF_EDITOR_REFUSED ? PROF_ERROR_ARGUMENT : PROF_ERROR_CANCELLED;
    }
}

void session_start(void)
{
    commands_init();
    if (!thread_start((struct thread_options){.name = "shell"}, shell_main, NULL))
        panic("there is no memory for the shell; give QEMU -m 128");
}

void session_exit(int status)
{
    console_start_line();
    serial_drain();
    launcher_report("exit", status);
    acpi_power_off();
    clock_spin_ns(POWER_OFF_PATIENCE_NS);
    prof_print("This machine cannot power itself off. It is safe to turn it off now.\n");
    console_flush();
    halt_for_ever();
}

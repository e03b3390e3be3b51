/* Stops every CPU and says why. */
#include "kernel/cpu/panic.h"

#include "kernel/console/console.h"
#include "kernel/drivers/apic.h"
#include "kernel/drivers/launcher.h"
#include "kernel/task/thread.h"
#include "profiler/base/sink.h"

#include <stdatomic.h>

#define STATUS_FAILURE 125 /* the launcher's */

_Atomic bool panicking;
static struct cpu *_Atomic first; /* the CPU that prints the message */

static void write_string(const char *string)
{
    console_write(string, prof_text_of(string).length);
}

static void print_panic(const char *message, const struct prof_context *context)
{
    struct cpu *cpu = this_cpu();
    char line[224];

    for (uint32_t index = 0; index < cpu_count; index++)
        if (index != cpu->index)
            apic_send(cpus[index].apic_id, APIC_NMI);

    /* The library may not be attached yet, so this line does not go through it. */
    console_start_line();
    write_string(prof_format_string(line, sizeof(line), "KERNEL PANIC on CPU %u in task %s: %s\n",
                                    cpu->index, cpu->current->task.name, message));
    console_flush();
    prof_print_backtrace(context);
    write_string("The machine has stopped.\n");
    console_flush();
}

void panic_at(const char *message, const struct prof_context *context)
{
    struct cpu *other = NULL;

    interrupts_off();
    if (atomic_compare_exchange_strong(&first, &other, this_cpu())) {
        panicking = true;
        print_panic(message, context);
    }
    /* A fault while printing comes here too. */
    if (first == this_cpu())
        launcher_report_panic();
    halt_for_ever();
}

void panic(const char *message)
{
    struct prof_context context = this_cpu()->context;

    CAPTURE_REGISTERS(context);
    panic_at(message, &context);
}

void refuse_machine(const char *need)
{
    char line[96];

    write_string(prof_format_string(line, sizeof(line), "ERROR: Tickprof needs %s.\n", need));
    console_flush();
    launcher_report("exit", STATUS_FAILURE);
    halt_for_ever(); /* powering off would take the message off the screen */
}

void panic_halt_others(void)
{
    if (first != this_cpu())
        halt_for_ever();
}

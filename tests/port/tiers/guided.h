/* A port of the porting guide's own text for tiers 3 and 4, with one CPU and one task. */
#ifndef SECOND_GUIDED_H
#define SECOND_GUIDED_H

#include "../kernel.h"
#include "ioapic.h"
#include "tickprof.h"

#include "guide.c" /* made from docs/porting.md */

#define NMI_VECTOR 2

PROF_RESERVE_TABLES(128 * 1024);
_Alignas(16) char shell_stack[STACK_SIZE];
volatile uint64_t ticks;

struct trap_frame *on_timer(struct trap_frame *frame)
{
    on_nmi(&(struct prof_context){.rip = frame->rip,
                                  .rsp = frame->rsp,
                                  .rbp = frame->rbp,
                                  .stack_low = (uint64_t)shell_stack,
                                  .stack_high = (uint64_t)shell_stack + STACK_SIZE});
    ticks++;
    return frame;
}

static uint32_t only_cpu(void)
{
    return 0;
}

/* serial.c's line reader waits with it. */
void sleep_until(uint64_t end)
{
    (void)end;
}

static void attach_profiler(void *block, size_t size, uint32_t cpus)
{
    static struct prof_task task = {.id = 1, .name = "boot"};
    struct prof_port port = {.memory = block, .memory_size = size, .write = serial_write};

    load_gates(NMI_VECTOR);
    out8(0x21, 0xFF); /* the 8259 */
    add_cpus_and_clock(&port, cpus, only_cpu);
    add_waits(&port, NULL);
    prof_init(&port);
    prof_load_embedded(prof_embedded_tables);
    map_ioapic();
    start_nmi_tick((void *)IOAPIC);
    on_switch(0, &task);
}

#endif

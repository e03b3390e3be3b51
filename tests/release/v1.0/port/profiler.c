#include "kernel.h"
#include "tickprof.h"

PROF_RESERVE_TABLES(128 * 1024); /* `tickprof embed` fills this in after each link */
static char block[64 * 1024];

void profiler_setup(void)
{
    struct prof_port port = {
        .memory = block, .memory_size = sizeof block, .write = serial_write, .tick_hz = TIMER_HZ};
    prof_init(&port);
    prof_load_embedded(prof_embedded_tables);
}

void profiler_tick(const struct trap_frame *frame)
{
    struct prof_context context = {
        .rip = frame->rip, .cs = frame->cs, .rsp = frame->rsp, .rbp = frame->rbp};
    context.stack_low = (uint64_t)current->stack;
    context.stack_high = context.stack_low + STACK_SIZE;
    context.task_id = current->id;
    context.task_name = current->name;
    context.idle = current->halted;
    prof_tick(&context);
}

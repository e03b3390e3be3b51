/* A kernel with the usual idle loop: halt, then run whatever is ready. Only the profiler's NMI ever
 * wakes it, so all its work starts just after a tick. Each command makes one profile:
 *
 *   wake ROUNDS HALTS MICROSECONDS DEPTH    halts so often, then works so long, in each round
 *   fork TASKS MICROSECONDS                 as long in `worker` as in each three new tasks
 *   loop ROUNDS MICROSECONDS                each round is split 50/30/15/5, at 10000 Hz */
#include "../kernel.h"
#include "ioapic.h"
#include "tickprof.h"

enum {
    NMI_VECTOR = 2,
    PIT_PIN = 2,
    MOST_CHILDREN = 300
};

PROF_RESERVE_TABLES(128 * 1024);
static char block[512 * 1024];
_Alignas(16) char shell_stack[STACK_SIZE];
volatile uint64_t ticks;
static struct prof_task worker = {.id = 1, .name = "worker"}, idle = {.idle = true};

struct trap_frame *on_timer(struct trap_frame *frame)
{
    if (prof_pit_claim(0))
        prof_tick(&(struct prof_context){.rip = frame->rip,
                                         .rsp = frame->rsp,
                                         .rbp = frame->rbp,
                                         .stack_low = (uint64_t)shell_stack,
                                         .stack_high = (uint64_t)shell_stack + STACK_SIZE});
    return frame;
}

void sleep_until(uint64_t end)
{
    (void)end;
}

/* Two instructions a turn, of 8 ns each. */
#define BURNER(name, percent)                                                                      \
    static __attribute__((noipa)) void name(uint64_t microseconds)                                 \
    {                                                                                              \
        uint64_t turns = microseconds * 10 * (percent) / 16;                                       \
        __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));                                       \
    }

BURNER(burn, 100)
BURNER(part_50, 50)
BURNER(part_30, 30)
BURNER(part_15, 15)
BURNER(part_5, 5)

static void wake(const uint32_t *arguments)
{
    prof_start(arguments[3], 0, 0);
    for (uint32_t round = 0; round < arguments[0]; round++) {
        if (arguments[1]) {
            prof_task_switch(0, &idle);
            for (uint32_t halt = 0; halt < arguments[1]; halt++)
                __asm__ volatile("hlt");
            prof_task_switch(0, &worker);
        }
        burn(arguments[2]);
    }
    prof_stop();
}

static void fork_children(const uint32_t *arguments)
{
    static struct prof_task children[MOST_CHILDREN];
    prof_start(0, 0, 0);
    for (uint32_t i = 0; i < arguments[0] && i < MOST_CHILDREN; i++) {
        children[i] = (struct prof_task){.id = 2 + i, .name = "child"};
        prof_task_switch(0, &children[i]);
        burn(arguments[1]);
    }
    prof_task_switch(0, &worker);
    burn(arguments[0] * arguments[1] / 3);
    prof_stop();
}

static void loop(const uint32_t *arguments)
{
    prof_start(0, 0, 10000);
    for (uint32_t round = 0; round < arguments[0]; round++) {
        part_50(arguments[1]);
        part_30(arguments[1]);
        part_15(arguments[1]);
        part_5(arguments[1]);
    }
    prof_stop();
}

static void run_line(const char *line)
{
    uint32_t arguments[4] = {0};
    int count = -1;
    for (const char *at = line; *at && count < 4; at++) {
        if (*at == ' ')
            count++;
        else if (count >= 0)
            arguments[count] = 10 * arguments[count] + (uint32_t)(*at - '0');
    }
    if (!memcmp(line, "wake ", 5))
        wake(arguments);
    else if (!memcmp(line, "fork ", 5))
        fork_children(arguments);
    else if (!memcmp(line, "loop ", 5))
        loop(arguments);
    else
        prof_command(line);
}

void kernel_main(void)
{
    load_gates(NMI_VECTOR);
    out8(0x21, 0xFF); /* the 8259 */
    map_ioapic();
    prof_init(&(struct prof_port){.memory = block,
                                  .memory_size = sizeof block,
                                  .write = serial_write,
                                  .tsc_hz = prof_pit_measure_tsc(),
                                  .timer = prof_pit_timer((void *)IOAPIC, PIT_PIN)});
    prof_load_embedded(prof_embedded_tables);
    prof_task_switch(0, &worker);
    for (;;) {
        char line[80];
        serial_print("second> ");
        serial_read_line(line, sizeof line);
        run_line(line);
    }
}

/* The second kernel's boot code, under the porting guide's own text for waits and user code.
 *
 * Its tasks take turns at each tick, also inside a system call, so a spin lock that a preempted
 * task holds is contended. It times those waits itself, as the answer to compare with. */
#include "../kernel.h"
#include "tickprof.h"

#include "guide.c" /* made from docs/porting.md */

#define AS_WRITTEN __attribute__((noipa))
#define PUBLISH(field, value) __atomic_store_n(&(field), (value), __ATOMIC_SEQ_CST)

enum {
    KERNEL_CODE = 0x08,
    USER_CODE = 0x18 | 3,
    USER_DATA = 0x20 | 3,
    TSS_SELECTOR = 0x28,
    TIMER_VECTOR = 32,
    INTERRUPTS_ON = 0x202,
    USER_PAGE = 0x200000, /* and as large */
    USER_PAGE_ENTRY = 0x3008,
    USER_PAGE_FLAGS = 0x87,
    CALL_APPEND = 1,
    DISK_TICKS = 3,
    PROGRAMS = 3,
    TASKS = 2 + PROGRAMS
};

struct process {
    struct prof_task task;
    struct trap_frame *frame;
    struct prof_user_registers entered_at;
    const char *reason; /* why it is blocked, or NULL */
    uint64_t wake_at;
    uint64_t lock_cycles[2], waiting_since;
    const struct spin_lock *awaited;
    bool is_started;
};

struct spin_lock {
    bool taken;
    const char *name, *holder;
};

extern const struct {
    const char *bytes;
    size_t size;
} programs[PROGRAMS];
void system_call_entry(void);

PROF_RESERVE_TABLES(128 * 1024);
_Alignas(16) char shell_stack[STACK_SIZE];
volatile uint64_t ticks;
uint64_t kernel_stack_top;

static _Alignas(16) char stacks[TASKS][STACK_SIZE];
static struct process processes[TASKS] = {{.task = {.name = "idle", .idle = true}},
                                          {.task = {.id = 1, .name = "shell"}, .is_started = true},
                                          {.task = {.id = 2, .name = "reader"}},
                                          {.task = {.id = 3, .name = "/bin/writer"}},
                                          {.task = {.id = 4, .name = "wild"}}};
static struct process *const idle = &processes[0], *const users = &processes[2];
static struct process *running = &processes[1];
static struct spin_lock locks[2] = {{.name = "log"}, {.name = "cache"}};
static bool is_yielding;
static struct __attribute__((packed)) {
    uint32_t reserved;
    uint64_t ring0_stack;
    uint8_t unused[92];
} tss;

/* ---- Tasks ---- */

static void map_user_page(const struct process *process)
{
    *(volatile uint64_t *)USER_PAGE_ENTRY =
        (uint64_t)(1 + process - users) * USER_PAGE | USER_PAGE_FLAGS;
    __asm__ volatile("invlpg (%0)" : : "r"((uint64_t)USER_PAGE) : "memory");
}

static bool read_user(uint64_t address, uint64_t *word)
{
    if (address - USER_PAGE >= USER_PAGE)
        return false;
    *word = *(const uint64_t *)address;
    return true;
}

static void wake(struct process *process)
{
    process->reason = NULL;
    on_wake(&process->task);
}

static void wake_all(void)
{
    __asm__ volatile("cli" ::: "memory");
    for (struct process *process = processes; process < processes + TASKS; process++)
        if (process->reason)
            wake(process);
    __asm__ volatile("sti" ::: "memory");
}

static struct process *next_ready(void)
{
    for (size_t step = 1; step <= TASKS; step++) {
        struct process *process = &processes[(running - processes + step) % TASKS];
        if (process->is_started && !process->reason)
            return process;
    }
    return idle;
}

struct trap_frame *on_timer(struct trap_frame *frame)
{
    struct prof_context context = {.rip = frame->rip,
                                   .cs = frame->cs,
                                   .rsp = frame->rsp,
                                   .rbp = frame->rbp,
                                   .stack_low = running->task.stack_low,
                                   .stack_high = running->task.stack_high,
                                   .flags = (uint32_t)frame->rflags};
    if (!is_yielding) {
        prof_tick(&context);
        ticks++;
        out8(0x20, 0x20);
        for (struct process *process = processes; process < processes + TASKS; process++)
            if (process->reason && ticks >= process->wake_at)
                wake(process);
    }
    is_yielding = false;
    struct process *next = next_ready();
    if (next == running)
        return frame;

    running->frame = frame;
    running->entered_at = entered_at;
    prof_task_switch_for(0, &next->task, running->reason, &context);
    running = next;
    entered_at = next->entered_at;
    kernel_stack_top = tss.ring0_stack = next->task.stack_high;
    if (next >= users)
        map_user_page(next);
    return next->frame;
}

static AS_WRITTEN void block_until(uint64_t end, const char *reason)
{
    __asm__ volatile("cli" ::: "memory");
    while (ticks < end) {
        running->wake_at = end;
        running->reason = reason;
        is_yielding = true;
        __asm__ volatile("int %0" : : "i"(TIMER_VECTOR) : "memory");
    }
    __asm__ volatile("sti" ::: "memory");
}

/* serial.c's line reader waits with it. */
void sleep_until(uint64_t end)
{
    block_until(end, "keys");
}

static void idle_loop(void)
{
    for (;;)
        __asm__ volatile("hlt");
}

/* ---- System calls ---- */

static AS_WRITTEN void work_under(struct spin_lock *lock, uint32_t steps)
{
    running->waiting_since = __builtin_ia32_rdtsc();
    PUBLISH(running->awaited, lock);
    acquire(&lock->taken, lock->name, &lock->holder);
    PUBLISH(running->awaited, NULL);
    running->lock_cycles[lock - locks] += __builtin_ia32_rdtsc() - running->waiting_since;
    lock->holder = running->task.name;
    while (steps--)
        __asm__ volatile("" ::: "memory");
    lock->holder = NULL;
    __atomic_store_n(&lock->taken, false, __ATOMIC_RELEASE);
}

static AS_WRITTEN void sys_append(void)
{
    work_under(&locks[0], 25013);
    work_under(&locks[1], 15003);
}

static AS_WRITTEN void sys_read(void)
{
    block_until(ticks + DISK_TICKS, "disk");
    PROF_SAMPLE("read", "bytes", 512);
}

/* `frame` is rbp, rip, cs, rflags and rsp. */
void on_system_call(uint64_t number, const uint64_t *frame)
{
    entered_at = (struct prof_user_registers){.rip = frame[1], .rsp = frame[4], .rbp = frame[0]};
    __asm__ volatile("sti" ::: "memory");
    if (number == CALL_APPEND)
        sys_append();
    else
        sys_read();
    __asm__ volatile("cli" ::: "memory");
}

/* ---- Starting ---- */

static void write_msr(uint32_t msr, uint64_t value)
{
    __asm__ volatile("wrmsr" : : "c"(msr), "a"((uint32_t)value), "d"((uint32_t)(value >> 32)));
}

static void start_cpu(void)
{
    static uint64_t gdt[7] = {0, 0x00209A0000000000, 0x0000920000000000, 0x0020FA0000000000,
                              0x0000F20000000000};
    uint64_t base = (uint64_t)&tss;
    gdt[5] = (sizeof tss - 1) | (base & 0xFFFFFF) << 16 | 0x89ULL << 40 | (base >> 24) << 56;
    gdt[6] = base >> 32;
    struct table_pointer pointer = {sizeof gdt - 1, gdt};
    __asm__ volatile("lgdt %0; ltr %w1" : : "m"(pointer), "r"(TSS_SELECTOR) : "memory");
    load_gates(TIMER_VECTOR);

    write_msr(0xC0000080, 0x501); /* EFER: long mode, and `syscall` */
    write_msr(0xC0000081, (uint64_t)KERNEL_CODE << 32);
    write_msr(0xC0000082, (uint64_t)system_call_entry);
    write_msr(0xC0000084, INTERRUPTS_ON & ~2);

    /* The 8259 and the PIT, as in tasks.c. */
    static const uint8_t writes[][2] = {{0x20, 0x11}, {0x21, TIMER_VECTOR}, {0x21, 4},
                                        {0x21, 1},    {0x43, 0x34},         {0x40, 0x9B},
                                        {0x40, 0x2E}, {0x21, 0xFE}};
    for (size_t i = 0; i < sizeof writes / sizeof *writes; i++)
        out8(writes[i][0], writes[i][1]);
}

static void create_tasks(void)
{
    for (struct process *process = processes; process < processes + TASKS; process++) {
        char *stack = process == running ? shell_stack : stacks[process - processes];
        process->task.stack_low = (uint64_t)stack;
        process->task.stack_high = (uint64_t)stack + STACK_SIZE;
        if (process == running)
            continue;
        process->frame = (struct trap_frame *)(stack + STACK_SIZE) - 1;
        *process->frame = (struct trap_frame){.rip = (uint64_t)idle_loop,
                                              .cs = KERNEL_CODE,
                                              .rflags = INTERRUPTS_ON,
                                              .rsp = process->task.stack_high - 8};
        if (process == idle)
            continue;
        map_user_page(process);
        memcpy((void *)USER_PAGE, programs[process - users].bytes,
               (unsigned)programs[process - users].size);
        *process->frame = (struct trap_frame){.rip = USER_PAGE,
                                              .cs = USER_CODE,
                                              .rflags = INTERRUPTS_ON,
                                              .rsp = 2 * USER_PAGE - 16,
                                              .ss = USER_DATA};
    }
}

/* ---- Commands ---- */

static enum prof_status run_start(const struct prof_arguments *arguments)
{
    struct process *process = &users[prof_argument_number(arguments, 0)];
    on_wake(&process->task);
    process->is_started = true;
    return PROF_OK;
}

static enum prof_status run_pass(const struct prof_arguments *arguments)
{
    block_until(ticks + prof_argument_number(arguments, 0), "pass");
    return PROF_OK;
}

/* The thousands of cycles for which each lock has been waited for, up to now. */
static enum prof_status run_waited(const struct prof_arguments *arguments)
{
    (void)arguments;
    for (size_t lock = 0; lock < 2; lock++) {
        char digits[] = " 0000000000";
        uint64_t cycles = 0;
        for (struct process *process = users; process < users + PROGRAMS; process++) {
            cycles += process->lock_cycles[lock];
            if (process->awaited == &locks[lock])
                cycles += __builtin_ia32_rdtsc() - process->waiting_since;
        }
        for (char *at = digits + 10; (cycles /= at == digits + 10 ? 1000 : 10); at--)
            *at = (char)('0' + cycles % 10);
        serial_print(locks[lock].name);
        serial_print(digits);
        serial_print("\n");
    }
    return PROF_OK;
}

static void add_own_commands(void)
{
    static const struct prof_parameter program[] = {{.name = "program", .max = PROGRAMS - 1}};
    static const struct prof_parameter length[] = {{.name = "ticks", .max = UINT32_MAX}};
    static const struct prof_command start = {
        .name = "Start", .run = run_start, PROF_PARAMETERS(program)};
    static const struct prof_command pass = {
        .name = "Pass", .run = run_pass, PROF_PARAMETERS(length)};
    static const struct prof_command waited = {.name = "Waited", .run = run_waited};
    static const struct prof_command *const commands[] = {&start, &pass, &waited, NULL};
    static const struct prof_command_group group = {"Work", commands};
    prof_add_commands(&group);
}

void kernel_main(void)
{
    static char block[768 * 1024];
    struct prof_port port = {
        .memory = block, .memory_size = sizeof block, .write = serial_write, .tick_hz = TIMER_HZ};
    add_cpus_and_clock(&port, 1, NULL);
    add_waits(&port, wake_all);
    add_user_code(&port, read_user);
    prof_init(&port);
    prof_load_embedded(prof_embedded_tables);
    add_own_commands();
    create_tasks();
    start_cpu();
    on_switch(0, &running->task);
    __asm__ volatile("sti");
    for (;;) {
        static char line[256];
        serial_print("second> ");
        serial_read_line(line, sizeof line);
        prof_command(line);
    }
}

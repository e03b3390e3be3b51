/* Two tasks, a shell in ring 0 and a loop in ring 3, which take turns at each tick of the PIT.
 * The tick is an ordinary interrupt through the 8259, on the task's own 4 KiB stack. */
#include "kernel.h"

enum {
    USER_CODE = 0x10 | 3,
    USER_DATA = 0x18 | 3,
    TSS_SELECTOR = 0x20,
    TIMER_VECTOR = 32,
    INTERRUPTS_ON = 0x202,
    PIC_COMMAND = 0x20,
    PIC_DATA = 0x21,
    END_OF_INTERRUPT = 0x20,
    PIT_DATA = 0x40,
    PIT_COMMAND = 0x43,
    PIT_RATE_MODE = 0x34,
    PIT_DIVISOR = 1193182 / TIMER_HZ,
    USER_PAGE = 0x200000,
    UNMAPPED = 0x40000000
};

extern const char user_program[], user_program_end[];

_Alignas(16) char shell_stack[STACK_SIZE];
static _Alignas(16) char user_task_stack[STACK_SIZE];

struct task shell_task = {.id = 1, .name = "shell", .stack = shell_stack, .runnable = true};
struct task user_task = {.id = 2, .name = "looper", .stack = user_task_stack};
struct task *current = &shell_task;
volatile uint64_t ticks;

static void load_segments(void)
{
    static struct __attribute__((packed)) {
        uint32_t reserved;
        const char *ring0_stack;
        uint8_t unused[92];
    } tss = {.ring0_stack = user_task_stack + STACK_SIZE};
    static uint64_t gdt[6] = {0, 0x00209A0000000000, 0x0020FA0000000000, 0x0000F20000000000};

    uint64_t base = (uint64_t)&tss;
    gdt[4] = (sizeof tss - 1) | (base & 0xFFFFFF) << 16 | 0x89ULL << 40 | (base >> 24) << 56;
    gdt[5] = base >> 32;
    struct table_pointer pointer = {sizeof gdt - 1, gdt};
    __asm__ volatile("lgdt %0; ltr %w1" : : "m"(pointer), "r"(TSS_SELECTOR) : "memory");
}

/* Its stack and frame pointers lead nowhere, so a profiler that followed them would fault. */
static void create_user_task(void)
{
    memcpy((void *)USER_PAGE, user_program, (unsigned)(user_program_end - user_program));
    user_task.frame = (struct trap_frame *)(user_task_stack + STACK_SIZE) - 1;
    *user_task.frame = (struct trap_frame){.rip = USER_PAGE,
                                           .cs = USER_CODE,
                                           .rflags = INTERRUPTS_ON,
                                           .rsp = UNMAPPED,
                                           .rbp = UNMAPPED,
                                           .ss = USER_DATA};
}

void tasks_start(void)
{
    load_segments();
    load_gates(TIMER_VECTOR);
    create_user_task();

    /* The 8259's four words of set-up: cascaded, our vectors, the second chip's pin, 8086 mode. */
    out8(PIC_COMMAND, 0x11);
    out8(PIC_DATA, TIMER_VECTOR);
    out8(PIC_DATA, 1 << 2);
    out8(PIC_DATA, 1);
    out8(PIT_COMMAND, PIT_RATE_MODE);
    out8(PIT_DATA, PIT_DIVISOR & 0xFF);
    out8(PIT_DATA, PIT_DIVISOR >> 8);
    out8(PIC_DATA, 0xFE); /* the timer alone */
    __asm__ volatile("sti");
}

void sleep_until(uint64_t end)
{
    current->halted = true;
    while (ticks < end)
        __asm__ volatile("hlt");
    current->halted = false;
}

struct trap_frame *on_timer(struct trap_frame *frame)
{
    profiler_tick(frame);
    ticks++;
    out8(PIC_COMMAND, END_OF_INTERRUPT);
    current->frame = frame;
    current = current == &shell_task && user_task.runnable ? &user_task : &shell_task;
    return current->frame;
}

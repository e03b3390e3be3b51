/* The porting guide's own NMI entry, in a kernel whose system calls use `swapgs`. A program makes
 * nothing but such calls, so many ticks fall where ring 0 has its GS base or its stack. Both of
 * those are unmapped, so using either ends in FAULT. */
#include "../kernel.h"
#include "ioapic.h"
#include "tickprof.h"

#include "guide.c" /* made from docs/porting.md */

enum {
    KERNEL_CODE = 0x08,
    TSS_SELECTOR = 0x28,
    USER_PAGE = 0x200000,
    CALLS = 1000000
};

PROF_RESERVE_TABLES(128 * 1024);
_Alignas(16) char shell_stack[STACK_SIZE];
volatile uint64_t ticks;
static uint8_t tss[104];

/* In swapgs_entry.asm. */
void system_call_entry(void);
void run_program(uint64_t calls);

struct trap_frame *on_timer(struct trap_frame *frame)
{
    return frame;
}

void sleep_until(uint64_t end)
{
    (void)end;
}

static void write_msr(uint32_t msr, uint64_t value)
{
    __asm__ volatile("wrmsr" : : "c"(msr), "a"((uint32_t)value), "d"((uint32_t)(value >> 32)));
}

static void load_tables(void)
{
    static char nmi_stack[STACK_SIZE];
    static uint64_t gdt[7] = {0, 0x00209A0000000000, 0x0000920000000000, 0x0000F20000000000,
                              0x0020FA0000000000};
    uint64_t base = (uint64_t)tss;
    gdt[5] = (sizeof tss - 1) | (base & 0xFFFFFF) << 16 | 0x89ULL << 40 | (base >> 24) << 56;
    gdt[6] = base >> 32;
    struct table_pointer pointer = {sizeof gdt - 1, gdt};
    __asm__ volatile("lgdt %0; ltr %w1" : : "m"(pointer), "r"(TSS_SELECTOR) : "memory");

    load_gates(-1);
    __asm__ volatile("sidt %0" : "=m"(pointer));
    add_nmi_gate((void *)pointer.base, KERNEL_CODE);
    add_nmi_stack(tss, nmi_stack + sizeof nmi_stack);
}

/* It stands for the kernel's own shell. */
static int run_own_command(char *line)
{
    if (memcmp(line, "calls", sizeof "calls") != 0) {
        serial_print("no such program: ");
        serial_print(line);
        serial_print("\n");
        return 127;
    }
    run_program(CALLS);
    return 0;
}

void kernel_main(void)
{
    static char block[768 * 1024];
    static struct prof_task task = {.id = 1, .name = "program"};
    static struct cpu cpu = {.self = &cpu, .task = &task};
    task.stack_low = (uint64_t)shell_stack;
    task.stack_high = task.stack_low + STACK_SIZE;

    load_tables();
    out8(0x21, 0xFF);             /* the 8259 */
    write_msr(0xC0000080, 0x501); /* EFER: long mode, and `syscall` */
    write_msr(0xC0000081, (uint64_t)0x10 << 48 | (uint64_t)KERNEL_CODE << 32);
    write_msr(0xC0000082, (uint64_t)system_call_entry);
    write_msr(0xC0000101, (uint64_t)&cpu);
    write_msr(0xC0000102, 0x40000000);                /* the program's GS base */
    memcpy((void *)USER_PAGE, "\x0F\x05\xEB\xFC", 4); /* syscall, in a loop */

    struct prof_port port = {.memory = block, .memory_size = sizeof block, .write = serial_write};
    add_cpus_and_clock(&port, 1, NULL);
    add_own_shell(&port, run_own_command);
    prof_init(&port);
    prof_load_embedded(prof_embedded_tables);
    map_ioapic();
    start_nmi_tick((void *)IOAPIC);
    on_switch(0, &task);
    for (;;) {
        char line[400];
        serial_print("second> ");
        serial_read_line(line, sizeof line);
        serial_print(prof_command(line) == PROF_OK ? "" : "failed\n");
    }
}

/* Reads the first letter of a scene's name from the serial port, plays it, and powers off.
 * It has no address in its data, so it runs wherever it was linked for. */
#include "../../port/kernel.h"

#pragma GCC visibility push(hidden)
#define AS_WRITTEN __attribute__((noipa))
#define UPPER_HALF 0xFFFF800000000000
#define ON_DEMAND 0x400000 /* 512 pages that are mapped as they fault */
#define HPET_COUNTER 0xFED000F0
#define APIC_VERSION 0xFEE00030

enum {
    THREADS = 4, /* the first waits for the others */
    USER_START = 0x200000,
    USER_STACK = 0x208000,
    PAGE_FAULT = 14,
    TIMER = 32,
    FLAGS = 7, /* present, writable, user */
    HUGE = 0x80
};

void timer_entry(void), page_fault_entry(void), syscall_entry(void), straddle(void);
void switch_stacks(uint64_t *saved, uint64_t rsp), enter_user(uint64_t rip, uint64_t rsp);
void spin(uint64_t rounds), touch(uint64_t address);
void touch_if(uint64_t address, int is_wanted), touch_pages(uint64_t address, uint64_t pages);
void recurse(uint64_t depth), fill(uint64_t address, uint64_t size), patched(void);
void spin_on_stack(uint64_t rounds, uint64_t rsp, uint64_t rbp);
extern const char alpha_image[], beta_image[];
void first_module(void), second_module(void);

static struct thread {
    _Alignas(4096) uint64_t pml4[512], pdpt[512], directory[512], stack[512];
    uint64_t rsp;
    volatile bool is_running;
} threads[THREADS];
static unsigned running;
static _Alignas(4096) uint64_t on_demand[512];
volatile uint64_t ticks;

uint64_t kernel_rsp;
static struct __attribute__((packed)) {
    uint32_t reserved;
    uint64_t ring0_stack;
    uint8_t unused[92];
} tss;

static uint64_t physical(const void *address)
{
    return (uint64_t)address - UPPER_HALF;
}

static void write_msr(uint32_t number, uint64_t value)
{
    __asm__ volatile("wrmsr" : : "c"(number), "a"((uint32_t)value), "d"(value >> 32));
}

static void load_space(const struct thread *thread)
{
    __asm__ volatile("mov %0, %%cr3" : : "r"(physical(thread->pml4)) : "memory");
}

static void set_gate(uint64_t *gate, void (*entry)(void))
{
    uint64_t address = (uint64_t)entry;
    gate[0] = (address & 0xFFFF) | 8 << 16 | 0x8E00ULL << 32 | (address >> 16) << 48;
    gate[1] = address >> 32;
}

static AS_WRITTEN void set_up(void)
{
    static uint64_t idt[TIMER + 1][2];
    static uint64_t gdt[7] = {0, 0x00209A0000000000, 0x0000920000000000, 0x0000F20000000000,
                              0x0020FA0000000000};
    static _Alignas(4096) uint64_t devices[512];
    uint64_t base = (uint64_t)&tss;
    gdt[5] = (sizeof tss - 1) | (base & 0xFFFFFF) << 16 | 0x89ULL << 40 | (base >> 24) << 56;
    gdt[6] = base >> 32;
    set_gate(idt[PAGE_FAULT], page_fault_entry);
    set_gate(idt[TIMER], timer_entry);
    struct table_pointer segments = {sizeof gdt - 1, gdt}, gates = {sizeof idt - 1, idt};
    __asm__ volatile("lgdt %0; lidt %1; ltr %w2; mov %3, %%ss"
                     :
                     : "m"(segments), "m"(gates), "r"(0x28), "r"(0x10)
                     : "memory");
    write_msr(0xC0000080, 0x501); /* EFER: system calls too */
    write_msr(0xC0000081, 0x10ULL << 48 | 8ULL << 32);
    write_msr(0xC0000082, (uint64_t)syscall_entry);
    write_msr(0xC0000084, 0x200);

    for (uint64_t i = 0; i < 512; i++)
        devices[i] = (0xC0000000 + (i << 21)) | HUGE | FLAGS;
    for (uint64_t i = 0; i < THREADS; i++) {
        struct thread *thread = &threads[i];
        thread->pml4[0] = thread->pml4[256] = physical(thread->pdpt) | FLAGS;
        thread->pdpt[0] = physical(thread->directory) | FLAGS;
        thread->pdpt[3] = physical(devices) | FLAGS;
        thread->directory[0] = HUGE | 3;
        thread->directory[1] = (i + 1) << 21 | HUGE | FLAGS;
        thread->directory[2] = physical(on_demand) | FLAGS;
    }
    load_space(threads);
}

static AS_WRITTEN void start_timer(uint16_t divisor)
{
    out8(0x20, 0x11);
    out8(0x21, TIMER);
    out8(0x21, 1 << 2);
    out8(0x21, 1);
    out8(0x43, 0x34);
    out8(0x40, (uint8_t)divisor);
    out8(0x40, divisor >> 8);
    out8(0x21, 0xFE);
}

/* ---- Threads. Interrupts are off in schedule. ---- */

static AS_WRITTEN void schedule(void)
{
    struct thread *from = &threads[running];
    for (unsigned step = 1; step <= THREADS; step++) {
        unsigned next = (running + step) % THREADS;
        if (threads[next].is_running || (step == THREADS && (next = 0, true))) {
            running = next;
            break;
        }
    }
    if (from == &threads[running])
        return;
    tss.ring0_stack = kernel_rsp = (uint64_t)&threads[running].stack[512];
    load_space(&threads[running]);
    switch_stacks(&from->rsp, threads[running].rsp);
}

static AS_WRITTEN void timer_work(void)
{
    spin(300);
}

AS_WRITTEN void on_interrupt(uint64_t vector)
{
    if (vector == PAGE_FAULT) {
        uint64_t address;
        __asm__ volatile("mov %%cr2, %0" : "=r"(address));
        on_demand[(address - ON_DEMAND) >> 12] = 0x1000000 | FLAGS;
        return;
    }
    out8(0x20, 0x20);
    ticks++;
    timer_work();
    schedule();
}

static AS_WRITTEN void exit_thread(void)
{
    threads[running].is_running = false;
    schedule();
}

static AS_WRITTEN void syscall_work(void)
{
    spin(1000);
}

AS_WRITTEN void on_syscall(uint64_t number)
{
    if (!number)
        exit_thread();
    __asm__ volatile("sti");
    syscall_work();
    __asm__ volatile("cli");
}

static AS_WRITTEN void thread_work(void)
{
    spin(2000);
}

static AS_WRITTEN void thread_main(void)
{
    __asm__ volatile("sti");
    for (int round = 0; round < 200; round++)
        thread_work();
    __asm__ volatile("cli");
    exit_thread();
}

static inline void load_program(const char *image)
{
    char *to = (char *)USER_START;
    uint64_t size = 1024;
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(image), "+c"(size) : : "memory");
}

static AS_WRITTEN void program_main(void)
{
    load_program(running == 2 ? alpha_image : beta_image);
    enter_user(USER_START, USER_STACK);
}

/* ---- The scenes ---- */

static AS_WRITTEN void tasks(void)
{
    for (int i = 1; i < THREADS; i++) {
        threads[i].stack[510] = (uint64_t)(i == 1 ? thread_main : program_main);
        threads[i].rsp = (uint64_t)&threads[i].stack[504];
        threads[i].is_running = true;
    }
    start_timer(200);
    schedule();
}

static AS_WRITTEN void counted(void)
{
    touch_if(APIC_VERSION, false);
    for (uint64_t round = 0; round < 100; round++) {
        touch(ON_DEMAND + round * 4096);
        touch(APIC_VERSION);
        touch_if(APIC_VERSION, true);
        straddle();
    }
    touch_pages(ON_DEMAND + 100 * 4096, 400);
}

static AS_WRITTEN void deep(void)
{
    start_timer(50);
    __asm__ volatile("sti");
    for (int round = 0; round < 1000; round++)
        recurse(100);
    __asm__ volatile("cli");
}

/* As a kernel of the upper half does before it jumps there. */
static AS_WRITTEN void alias(void)
{
    ((void (*)(uint64_t))physical(spin))(10);
    for (int round = 0; round < 1000; round++)
        spin(10);
}

static AS_WRITTEN void bystander(uint64_t round)
{
    touch(0x300000 + round * 64);
}

static AS_WRITTEN void misses(void)
{
    for (uint64_t round = 0; round < 1000; round++) {
        fill(USER_START + round % 100 * 4096, 4096);
        bystander(round);
    }
}

static AS_WRITTEN void edit(void)
{
    patched();
    ((volatile char *)patched)[1] = 2;
    patched();
}

/* In ring 0, one after the other. */
static AS_WRITTEN void programs(void)
{
    for (int round = 0; round < 3; round++) {
        load_program(round == 1 ? beta_image : alpha_image);
        ((void (*)(void))USER_START)();
    }
}

/* They share a page, as in a heap. */
static AS_WRITTEN void loaded(void)
{
    first_module();
    second_module();
}

/* By the clock, it halts for one tick of every two. */
static AS_WRITTEN void half(void)
{
    start_timer(11932);
    __asm__ volatile("sti");
    while (ticks < 200)
        if (ticks % 2)
            __asm__ volatile("hlt");
}

static AS_WRITTEN void garbage(void)
{
    static uint64_t junk[4096];
    uint64_t random = 1;
    for (int i = 0; i < 4096; i++) {
        random = random * 6364136223846793005 + 1;
        uint64_t kinds[] = {random, (uint64_t)&junk[random >> 52], HPET_COUNTER,
                            (uint64_t)set_up + (random >> 53)};
        junk[i] = kinds[random >> 40 & 3];
    }
    uint64_t odd[] = {0, 1, HPET_COUNTER, APIC_VERSION, 0xB8000, 1ULL << 47, -8ULL, ON_DEMAND - 4};
    for (int i = 0; i < 2000; i++)
        spin_on_stack(100, i % 2 ? (uint64_t)&junk[i] + i % 3 : odd[i / 2 % 8], junk[i]);
}

static AS_WRITTEN void idle(void)
{
    start_timer(10000);
    for (;;)
        __asm__ volatile("sti; hlt");
}

static AS_WRITTEN void reset(void)
{
    spin(100000);
    __asm__ volatile("ud2"); /* it has no gate */
}

AS_WRITTEN void power_off(void)
{
    for (;;)
        __asm__ volatile("outw %w0, %w1; hlt" : : "a"(0x2000), "d"(0x604));
}

void kernel_main(void)
{
    set_up();
    for (const char *text = "scene> "; *text; text++)
        out8(0x3F8, (uint8_t)*text);
    while (!(in8(0x3FD) & 1))
        continue;
    char scene = (char)in8(0x3F8);
    if (scene == 't')
        tasks();
    if (scene == 'c')
        counted();
    if (scene == 'd')
        deep();
    if (scene == 'a')
        alias();
    if (scene == 'm')
        misses();
    if (scene == 'e')
        edit();
    if (scene == 'p')
        programs();
    if (scene == 'l')
        loaded();
    if (scene == 'h')
        half();
    if (scene == 'g')
        garbage();
    if (scene == 'i')
        idle();
    if (scene == 'r')
        reset();
    spin(LAST_WORK);
    power_off();
}

/* Code that is awkward for a kernel to preempt or to end. argv[1] picks the case. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char block[1 << 16];

static void spin_in_the_library(void)
{
    for (;;) {
        memset(block, 1, sizeof(block));
        __asm__ volatile("cli" ::: "memory");
    }
}

static void print_with_interrupts_off(void)
{
    for (;;) {
        __asm__ volatile("cli");
        printf("\r");
        fflush(stdout);
    }
}

static int print_ever_deeper(int depth)
{
    volatile char frame[200] = {0};
    printf("\r");
    fflush(stdout);
    return depth < 0 ? 0 : print_ever_deeper(depth + 1) + frame[0];
}

/* Nearly all of its time is under the console's lock, where timer interrupts find it. */
static int print_below(size_t bytes_of_stack)
{
    volatile char *used = __builtin_alloca(bytes_of_stack);

    used[0] = 0;
    memset(block, '\r', 500);
    for (int line = 0; line < 30; line++)
        write(STDOUT_FILENO, block, 500);
    return used[0];
}

/* A flag that compiled code takes to be clear stays set over calls of the kernel, and the end. */
static int leave_flag_set(uint64_t flag)
{
    __asm__ volatile("lea -128(%%rsp), %%rsp; pushf; or %0, (%%rsp); popf; lea 128(%%rsp), %%rsp"
                     :
                     : "r"(flag)
                     : "cc", "memory");
    puts("a line that is copied by words");
    return usleep(3000);
}

/* Holds a value of its own in the red zone and in one register of each kind. */
static int keep_registers(uint64_t value, int with_avx)
{
    uint64_t found[5] = {0, 0, 0, 0, value};

    if (with_avx)
        __asm__ volatile("vmovq %0, %%xmm7; vinsertf128 $1, %%xmm7, %%ymm7, %%ymm7" : : "r"(value));
    __asm__ volatile(
        "mov %4, -128(%%rsp); movq %4, %%xmm15; fildq -128(%%rsp); mov %4, %%r11; std\n"
        "mov $10000000, %%ecx; 1: loop 1b\n"
        "cld; mov -128(%%rsp), %%rcx; mov %%rcx, %0; movq %%xmm15, %1; fistpq %2\n"
        "mov %%r11, %3"
        : "=m"(found[0]), "=m"(found[1]), "=m"(found[2]), "=m"(found[3])
        : "r"(value)
        : "rcx", "r11", "xmm15", "st");
    if (with_avx)
        __asm__ volatile("vextractf128 $1, %%ymm7, %%xmm7; vmovq %%xmm7, %0" : "=r"(found[4]));
    for (int index = 0; index < 5; index++)
        if (found[index] != value)
            return 1 + index;
    puts("kept");
    return 0;
}

static void fault_under_a_lock(const char *address_of_thread_hold)
{
    ((void (*)(void))strtoul(address_of_thread_hold, NULL, 16))();
    __asm__ volatile("ud2");
}

int main(int argc, char **argv)
{
    const char *which = argv[1];

    if (!strcmp(which, "registers"))
        return keep_registers(strtoul(argv[2], NULL, 0), argc > 3);
    if (!strcmp(which, "say"))
        return fputs(argv[2], stdout) < 0;
    if (!strcmp(which, "lines")) {
        for (int line = 0; line < 100; line++)
            printf("%s\n", argv[2]);
        return 0;
    }
    if (!strcmp(which, "below"))
        return print_below(strtoul(argv[2], NULL, 0));
    if (!strcmp(which, "flag"))
        return leave_flag_set(strtoul(argv[2], NULL, 0));
    while (!strcmp(which, "hog-console"))
        print_below(1);
    if (!strcmp(which, "halt-in-silence"))
        __asm__ volatile("1: cli; hlt; jmp 1b");
    puts("begun");
    if (!strcmp(which, "library"))
        spin_in_the_library();
    if (!strcmp(which, "print"))
        print_with_interrupts_off();
    if (!strcmp(which, "halt"))
        __asm__ volatile("1: cli; hlt; jmp 1b");
    if (!strcmp(which, "deep-print"))
        return print_ever_deeper(0);
    if (!strcmp(which, "no-room"))
        __asm__ volatile("sub $280000, %rsp; 1: jmp 1b");
    if (!strcmp(which, "no-stack"))
        __asm__ volatile("xor %esp, %esp; 1: jmp 1b");
    if (!strcmp(which, "vector"))
        __asm__ volatile("int $0x55");
    if (!strcmp(which, "kernel-write"))
        *(volatile char *)(uintptr_t)&puts = 0;
    if (!strcmp(which, "panic"))
        fault_under_a_lock(argv[2]);
    return 0;
}

/* Swaps GS, as a system call's first instructions do. argv[1] picks the case. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define MSR_KERNEL_GS_BASE 0xC0000102
#define MARK 0x600D

static const uint64_t own_data = MARK;

/* Returns what GS points to afterwards. */
static __attribute__((noipa)) uint64_t swapped(uint64_t turns)
{
    uint64_t found;
    __asm__ volatile("cli; swapgs; 1: dec %1; jnz 1b; mov %%gs:0, %0; swapgs; sti"
                     : "=r"(found), "+r"(turns));
    return found;
}

static __attribute__((noipa)) void plain(uint64_t turns)
{
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
}

static void set_other_base(const void *base)
{
    __asm__ volatile("wrmsr" : : "c"(MSR_KERNEL_GS_BASE), "a"(base), "d"((uintptr_t)base >> 32));
}

static int alternate(void)
{
    set_other_base(&own_data);
    for (int round = 0; round < 1500; round++) {
        if (swapped(5000) != MARK)
            return 1;
        plain(5000);
    }
    return 0;
}

int main(int argc, char **argv)
{
    const char *which = argv[1];

    if (!strcmp(which, "alternate"))
        return alternate();
    set_other_base(NULL);
    puts("begun");
    if (!strcmp(which, "halt"))
        __asm__ volatile("cli; swapgs; 1: hlt; jmp 1b");
    if (!strcmp(which, "fault"))
        __asm__ volatile("cli; swapgs; ud2");
    if (!strcmp(which, "interrupt"))
        __asm__ volatile("swapgs; 1: jmp 1b");
    __asm__ volatile("cli; swapgs");
    return 0;
}

/* Sections whose events can be counted by reading them. Interrupts are off in those that must be
 * exact. The argument is the address of a device's register. */
#include <stdint.h>
#include <stdlib.h>
#include <tickprof.h>

static _Alignas(64) uint64_t cells[8];

/* Each round has 6 instructions, 3 accesses and 2 branches, of which one is taken. */
#define ROUNDS(count, address, third)                                                              \
    __asm__ volatile("mov $" #count ", %%ecx\n"                                                    \
                     "1: movups (%0), %%xmm0\n"                                                    \
                     "addq $1, 16(%0)\n"                                                           \
                     "jz 1b\n" third "\n"                                                          \
                     "dec %%ecx\n"                                                                 \
                     "jnz 1b"                                                                      \
                     :                                                                             \
                     : "b"(cells), "r"(address)                                                    \
                     : "rax", "rcx", "xmm0", "memory")

__attribute__((noinline)) void probed(void);
void probed(void)
{
    ROUNDS(100, cells, "mov (%1), %%eax");
}

int main(int argc, char **argv)
{
    uint64_t device = argc > 1 ? strtoull(argv[1], NULL, 0) : (uint64_t)cells;
    __asm__ volatile("cli");
    PROF_BEGIN("around");
    for (int i = 0; i < 1000; i++) {
        PROF_BEGIN("empty");
        PROF_END("empty");
        PROF_WORK("empty", "things", 1);
    }
    PROF_END("around");
    PROF_BEGIN("loop");
    ROUNDS(10000, cells, "mov (%1), %%eax");
    PROF_END("loop");
    PROF_BEGIN("device");
    ROUNDS(10000, device, "mov (%1), %%eax");
    PROF_END("device");
    PROF_BEGIN("around_traps");
    for (int i = 0; i < 100; i++) {
        probed();
        __asm__ volatile("int $0x7C; nop; nop; nop; int $0x7D" : : "D"("trapped"));
    }
    PROF_END("around_traps");
    __asm__ volatile("sti");
    for (int i = 0; i < 5000; i++) {
        PROF_BEGIN("short");
        __asm__ volatile(".rept 20; nop; .endr");
        PROF_END("short");
    }
    PROF_BEGIN("long");
    ROUNDS(2000000, cells, "mov (%1), %%eax");
    PROF_END("long");
    return 0;
}

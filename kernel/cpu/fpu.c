/* Turns on SSE, and AVX where the CPU has it, and saves their registers. */
#include "kernel/cpu/fpu.h"

#include <cpuid.h>
#include <stdbool.h>

#define CPUID_XSAVE_AND_AVX (1U << 26 | 1U << 28)
#define CR4_SSE (1U << 9 | 1U << 10)
#define CR4_XSAVE (1U << 18)
#define X87_SSE_AND_AVX 7

/* The x87 control word is 0x037F and MXCSR is 0x1F80: every exception is masked. */
const struct fpu_state fpu_initial_state = {{[0] = 0x7F, [1] = 0x03, [24] = 0x80, [25] = 0x1F}};

static bool has_avx;

void fpu_enable(void)
{
    uint64_t cr4;
    uint32_t eax, ebx, ecx, edx;

    __cpuid(1, eax, ebx, ecx, edx);
    has_avx = (ecx & CPUID_XSAVE_AND_AVX) == CPUID_XSAVE_AND_AVX;
    __asm__ volatile("mov %%cr4, %0" : "=r"(cr4));
    __asm__ volatile("mov %0, %%cr4" : : "r"(cr4 | CR4_SSE | (has_avx ? CR4_XSAVE : 0)));
    if (has_avx)
        __asm__ volatile("xsetbv" : : "c"(0), "a"(X87_SSE_AND_AVX), "d"(0));
}

void fpu_save(struct fpu_state *state)
{
    if (has_avx)
        __asm__ volatile("xsave64 %0" : "+m"(*state) : "a"(X87_SSE_AND_AVX), "d"(0));
    else
        __asm__ volatile("fxsave64 %0" : "+m"(*state));
}

void fpu_restore(const struct fpu_state *state)
{
    if (has_avx)
        __asm__ volatile("xrstor64 %0" : : "m"(*state), "a"(X87_SSE_AND_AVX), "d"(0));
    else
        __asm__ volatile("fxrstor64 %0" : : "m"(*state));
}

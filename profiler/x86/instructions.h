/* Every x86-64 instruction that the library needs and C cannot spell.
 * "{A|B}" gives both syntaxes, for a kernel that is built with -masm=intel.
 * With PROF_TEST_MACHINE these are ordinary functions, which the host's tests supply. */
#ifndef PROF_X86_INSTRUCTIONS_H
#define PROF_X86_INSTRUCTIONS_H

#include "profiler/base/compiler.h"

#include <stdint.h>

struct prof_cpuid {
    uint32_t eax, ebx, ecx, edx;
};

PROF_INLINE void prof_spin_hint(void)
{
    __asm__ volatile("pause");
}

#ifdef PROF_TEST_MACHINE

uint64_t prof_cycles(void);
uint64_t prof_interrupts_off(void);
void prof_interrupts_restore(uint64_t flags);
#define prof_flags_restore prof_interrupts_restore
struct prof_cpuid prof_read_cpuid(uint32_t leaf, uint32_t subleaf);
uint8_t prof_in8(uint16_t port);
void prof_out8(uint16_t port, uint8_t value);
uint64_t prof_read_msr(uint32_t msr);
void prof_write_msr(uint32_t msr, uint64_t value);
uint64_t prof_read_pmc(uint32_t counter);
#define prof_add_unlocked(word, value) ((void)__atomic_fetch_add(word, value, __ATOMIC_RELAXED))

#else

/* An atomic add for a word that only this CPU writes. It needs no `lock`, which C cannot say. */
PROF_INLINE void prof_add_unlocked(uint64_t *word, uint64_t value)
{
#ifdef __clang__ /* in Intel's syntax it gives memory no size, so a constant would be ambiguous */
    __asm__ volatile("{addq %1, %0|add %0, %1}" : "+m"(*word) : "r"(value) : "cc");
#else
    __asm__ volatile("{addq %1, %0|add %0, %1}" : "+m"(*word) : "er"(value) : "cc");
#endif
}

PROF_INLINE uint64_t prof_cycles(void)
{
    return __builtin_ia32_rdtsc();
}

/* Returns the flags to give prof_interrupts_restore. */
PROF_INLINE uint64_t prof_interrupts_off(void)
{
    /* gcc writes no unwind row for this push; profiler/image/build/correct.c adds it. */
    uint64_t flags;
    /* By way of a register: gcc 12 pops them straight to the wrong stack slot if it spills them. */
    __asm__ volatile("cli" : "=r"(flags) : "0"(__builtin_ia32_readeflags_u64()) : "memory");
    return flags;
}

PROF_INLINE void prof_interrupts_restore(uint64_t flags)
{
    if (flags & 0x200)
        __asm__ volatile("sti" ::: "memory");
}

/* The same, in as many instructions whether interrupts were on or off. */
PROF_INLINE void prof_flags_restore(uint64_t flags)
{
    __asm__ volatile("" ::: "memory");
    __builtin_ia32_writeeflags_u64(flags);
}

PROF_INLINE struct prof_cpuid prof_read_cpuid(uint32_t leaf, uint32_t subleaf)
{
    struct prof_cpuid result;
    __asm__ volatile("cpuid"
                     : "=a"(result.eax), "=b"(result.ebx), "=c"(result.ecx), "=d"(result.edx)
                     : "a"(leaf), "c"(subleaf));
    return result;
}

PROF_INLINE uint8_t prof_in8(uint16_t port)
{
    uint8_t value;
    __asm__ volatile("{inb %1, %0|in %0, %1}" : "=a"(value) : "Nd"(port));
    return value;
}

PROF_INLINE void prof_out8(uint16_t port, uint8_t value)
{
    __asm__ volatile("{outb %0, %1|out %1, %0}" : : "a"(value), "Nd"(port));
}

PROF_INLINE uint64_t prof_read_msr(uint32_t msr)
{
    uint32_t low, high;
    __asm__ volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(msr));
    return (uint64_t)high << 32 | low;
}

PROF_INLINE void prof_write_msr(uint32_t msr, uint64_t value)
{
    __asm__ volatile("wrmsr" : : "c"(msr), "a"((uint32_t)value), "d"((uint32_t)(value >> 32)));
}

/* The fence waits for earlier instructions, so that their events are in the count. */
PROF_INLINE uint64_t prof_read_pmc(uint32_t counter)
{
    uint32_t low, high;
    __asm__ volatile("lfence; rdpmc" : "=a"(low), "=d"(high) : "c"(counter));
    return (uint64_t)high << 32 | low;
}

#endif
#endif

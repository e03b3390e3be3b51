/* The x86-64 instructions that C cannot spell. */
#ifndef KERNEL_CPU_X86_H
#define KERNEL_CPU_X86_H

#include "profiler/base/compiler.h"

#include <stdint.h>

#define FLAG_ALWAYS_SET 0x2U
#define FLAG_INTERRUPTS 0x200U

#define MSR_FS_BASE 0xC0000100U
#define MSR_GS_BASE 0xC0000101U

#define KERNEL_CODE_SELECTOR 8
#define KERNEL_DATA_SELECTOR 16

#define read_tsc __builtin_ia32_rdtsc
#define spin_hint __builtin_ia32_pause

/* Returns the flags to give interrupts_restore. */
PROF_INLINE uint64_t interrupts_off(void)
{
    /* Through a register: gcc 12 pops spilled flags to the wrong stack slot. */
    uint64_t flags;
    __asm__ volatile("cli" : "=r"(flags) : "0"(__builtin_ia32_readeflags_u64()) : "memory");
    return flags;
}

PROF_INLINE void interrupts_on(void)
{
    __asm__ volatile("sti" ::: "memory");
}

PROF_INLINE void interrupts_restore(uint64_t flags)
{
    if (flags & FLAG_INTERRUPTS)
        interrupts_on();
}

PROF_INLINE _Noreturn void halt_for_ever(void)
{
    for (;;)
        __asm__ volatile("cli; hlt");
}

PROF_INLINE void out8(uint16_t port, uint8_t value)
{
    __asm__ volatile("outb %0, %1" : : "a"(value), "Nd"(port));
}

PROF_INLINE void out16(uint16_t port, uint16_t value)
{
    __asm__ volatile("outw %0, %1" : : "a"(value), "Nd"(port));
}

PROF_INLINE void out32(uint16_t port, uint32_t value)
{
    __asm__ volatile("outl %0, %1" : : "a"(value), "Nd"(port) : "memory");
}

PROF_INLINE uint8_t in8(uint16_t port)
{
    uint8_t value;
    __asm__ volatile("inb %1, %0" : "=a"(value) : "Nd"(port));
    return value;
}

PROF_INLINE uint32_t in32(uint16_t port)
{
    uint32_t value;
    __asm__ volatile("inl %1, %0" : "=a"(value) : "Nd"(port));
    return value;
}

PROF_INLINE uint64_t read_msr(uint32_t msr)
{
    uint32_t low, high;
    __asm__ volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(msr));
    return (uint64_t)high << 32 | low;
}

PROF_INLINE void write_msr(uint32_t msr, uint64_t value)
{
    __asm__ volatile("wrmsr" : : "c"(msr), "a"((uint32_t)value), "d"((uint32_t)(value >> 32)));
}

/* Stores the current rip, rsp and rbp, for a backtrace. */
#define CAPTURE_REGISTERS(context)                                                                 \
    __asm__ volatile("lea 0(%%rip), %%rax; mov %%rax, %0; mov %%rsp, %1; mov %%rbp, %2"            \
                     : "=m"((context).rip), "=m"((context).rsp), "=m"((context).rbp)               \
                     :                                                                             \
                     : "rax")

#endif

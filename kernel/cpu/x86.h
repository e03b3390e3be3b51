/* Instructions that the kernel needs beyond those of profiler/core/machine.h. */
#ifndef KERNEL_CPU_X86_H
#define KERNEL_CPU_X86_H

#include "profiler/core/machine.h"

#define FLAG_ALWAYS_SET 0x2U
#define FLAG_INTERRUPTS 0x200U

#define MSR_FS_BASE 0xC0000100U
#define MSR_GS_BASE 0xC0000101U

#define KERNEL_CODE_SELECTOR 8
#define KERNEL_DATA_SELECTOR 16

PROF_INLINE void interrupts_on(void)
{
    __asm__ volatile("sti" ::: "memory");
}

PROF_INLINE _Noreturn void halt_for_ever(void)
{
    for (;;)
        __asm__ volatile("cli; hlt");
}

PROF_INLINE void out16(uint16_t port, uint16_t value)
{
    __asm__ volatile("outw %0, %1" : : "a"(value), "Nd"(port));
}

PROF_INLINE void out32(uint16_t port, uint32_t value)
{
    __asm__ volatile("outl %0, %1" : : "a"(value), "Nd"(port) : "memory");
}

PROF_INLINE uint32_t in32(uint16_t port)
{
    uint32_t value;
    __asm__ volatile("inl %1, %0" : "=a"(value) : "Nd"(port));
    return value;
}

/* Describes the place of its own use, for a backtrace. */
#define CAPTURE_REGISTERS(context)                                                                 \
    __asm__ volatile("lea 0(%%rip), %%rax; mov %%rax, %0; mov %%rsp, %1; mov %%rbp, %2"            \
                     : "=m"((context).rip), "=m"((context).rsp), "=m"((context).rbp)               \
                     :                                                                             \
                     : "rax")

#endif

/* Fixed work, for a module and for a kernel. chains[N - 1](count) runs `count` chunks of 1000
 * instructions, N calls below its caller. */
#ifndef BENCH_WORK_H
#define BENCH_WORK_H

#include <tickprof.h>

#define SEPARATE __attribute__((noipa))
#define KEEP() __asm__ volatile("" ::: "memory")

#ifndef INSTEAD_OF_CHUNKS
#define INSTEAD_OF_CHUNKS(count) 0
#endif

SEPARATE static void chunks(long count)
{
    if (INSTEAD_OF_CHUNKS(count))
        return;
    count *= 20;
    __asm__ volatile("1: .rept 48; nop; .endr; dec %0; jnz 1b" : "+r"(count)::"cc");
}

/* With BUSY_FRAMES each frame saves rbp as an ordinary register, as most large functions do. */
#ifdef BUSY_FRAMES
#define AFTER_CALL() __asm__ volatile("" ::: "memory", "rbx", "rbp")
#else
#define AFTER_CALL() KEEP()
#endif

#define LINK(name, next)                                                                           \
    SEPARATE static void name(long count)                                                          \
    {                                                                                              \
        next(count);                                                                               \
        AFTER_CALL();                                                                              \
    }
LINK(f2, chunks)
LINK(f3, f2)
LINK(f4, f3)
LINK(f5, f4)
LINK(f6, f5)
LINK(f7, f6)
LINK(f8, f7)
LINK(f9, f8)
LINK(f10, f9)
LINK(f11, f10)
LINK(f12, f11)
LINK(f13, f12)
LINK(f14, f13)
static void (*const chains[])(long) = {chunks, f2, f3,  f4,  f5,  f6,  f7,
                                       f8,     f9, f10, f11, f12, f13, f14};

/* The same loop, without and with a section. An empty one could read as shorter than nothing. */
#define BODY() __asm__ volatile(".rept 16; nop; .endr" ::: "memory")

SEPARATE static void plain(long count)
{
    while (count--)
        BODY();
}

SEPARATE static void marked(long count)
{
    while (count--) {
        PROF_BEGIN("marked");
        BODY();
        PROF_END("marked");
    }
}

#endif

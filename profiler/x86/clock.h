/* What the time-stamp counter means on a machine. */
#ifndef PROF_X86_CLOCK_H
#define PROF_X86_CLOCK_H

#include "profiler/base/sink.h"

enum prof_clock_kind {
    PROF_CLOCK_EXACT,    /* QEMU with -icount: time counts instructions */
    PROF_CLOCK_FAST,     /* QEMU's plain emulation */
    PROF_CLOCK_KVM,      /* a real CPU under a hypervisor */
    PROF_CLOCK_HARDWARE, /* a real CPU */
    PROF_CLOCK_EMULATED, /* another emulator, such as Bochs */
    PROF_CLOCK_KINDS
};

struct prof_clock {
    enum prof_clock_kind kind;
    uint64_t hz; /* 0 if the port gave none */
};

/* This machine's, which prof_init sets. */
extern struct prof_clock prof_live_clock;

enum prof_clock_kind prof_clock_detect(void);

/* "exact", "fast", "kvm", "hardware" or "emulated". */
const char *prof_clock_name(const struct prof_clock *clock);

/* Writes the line under a report that says what this kind of clock means for it. */
void prof_put_clock_line(struct prof_sink *out, const struct prof_clock *clock, uint32_t cpu_count);

/* 0 if the clock's rate is unknown. */
uint64_t prof_cycles_to_ns(const struct prof_clock *clock, uint64_t cycles);

#endif

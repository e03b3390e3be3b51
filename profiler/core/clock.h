/* What the time-stamp counter means on this machine. */
#ifndef PROF_CORE_CLOCK_H
#define PROF_CORE_CLOCK_H

#include <stdint.h>

enum prof_clock_kind {
    PROF_CLOCK_EXACT,   /* QEMU with -icount: time counts instructions */
    PROF_CLOCK_FAST,    /* QEMU's plain emulation */
    PROF_CLOCK_KVM,     /* a real CPU under a hypervisor */
    PROF_CLOCK_HARDWARE /* a real CPU */
};

/* Finds out the kind of clock. prof_init calls it. */
void prof_clock_detect(void);

enum prof_clock_kind prof_clock(void);

/* "exact", "fast", "kvm" or "hardware". */
const char *prof_clock_name(void);

/* Prints the line under a report that says what this kind of clock means for it. */
void prof_print_clock_line(void);

/* 0 if the port gave no `tsc_hz`. */
uint64_t prof_cycles_to_ns(uint64_t cycles);

#endif

/* What a profile has in addition if the emulator recorded it, and no tick did.
 *
 * Its samples stand for events and not for time, so it has no clock and no idle task. A sample's
 * time is about its CPU's count of instructions. Its task is an address space, whose id is the
 * number of the page that CR3 points to. */
#ifndef PROF_PROFILE_RECORDING_H
#define PROF_PROFILE_RECORDING_H

#include "profiler/base/config.h"
#include "profiler/profile/coder.h"
#include "profiler/profile/tally.h"

/* NULL for a profile of ticks. In a kernel that is a constant, so no code is left for the rest. */
#define prof_recording_of(profile)                                                                 \
    (PROF_WITH_RECORDINGS ? (profile)->recording : (const struct prof_recording *)NULL)

struct prof_exact_counts {
    uint64_t calls, instructions;
    uint64_t events; /* those that were sampled, which may be the instructions again */
};

/* A symbol, by the pc of its start; or all of one kind of code that has none. */
struct prof_counted_code {
    uint64_t pc;
    struct prof_exact_counts counts;
};

struct prof_recorded_cpu {
    uint64_t halted_ns;
    uint32_t code_count;
    struct prof_counted_code *code;
};

struct prof_recording {
    enum prof_event event;
    uint32_t period;      /* events a sample, on average */
    uint64_t host_ns;     /* for which it was on; 0 under -icount, where that means nothing */
    bool lacks_registers; /* QEMU gave none, so there are no callers, tasks or rings */
    struct prof_recorded_cpu *cpus;
};

PROF_INLINE bool prof_is_simulated(const struct prof_recording *recording)
{
    return recording->event != PROF_EVENT_INSTRUCTIONS;
}

/* As in "instructions" and "simulated cycles". */
struct prof_unit {
    char text[32];
};

#if PROF_WITH_RECORDINGS
struct prof_unit prof_unit_of(const struct prof_recording *recording);

struct prof_exact_counts prof_cpu_counts(const struct prof_recorded_cpu *cpu);

/* The sampled events of the tally's CPUs. */
uint64_t prof_all_events(const struct prof_tally *tally);

/* The exact counts of the tally's CPUs, by each function's index. It adds the functions that no
 * sample met, and needs a tally `by_symbol`. NULL if scratch memory has run out. */
const struct prof_exact_counts *prof_count_exactly(struct prof_tally *tally);

/* Its part of a capture. */
void prof_code_recording(struct prof_coder *coder, struct prof_profile *profile);
#else
/* A build at -O0 keeps the calls that it never makes. */
#define prof_unit_of(recording) ((void)(recording), (struct prof_unit){""})
#define prof_cpu_counts(cpu) ((void)(cpu), (struct prof_exact_counts){0})
#define prof_all_events(tally) ((void)(tally), (uint64_t)0)
#define prof_count_exactly(tally) ((void)(tally), NULL)
#define prof_code_recording(coder, profile) ((void)(coder), (void)(profile))
#endif

#endif

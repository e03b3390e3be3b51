/* Made-up images and stacks, fed through the real tick. */
#ifndef TESTS_SAMPLES_H
#define TESTS_SAMPLES_H

#include "profiler/profile/sections.h"
#include "tests/unit/support/host.h"

#define FAKE_FUNCTION_SIZE 0x100

/* Tables in which names[i] starts at base + i * FAKE_FUNCTION_SIZE. A NULL ends the names.
 * They stay valid for the rest of the test program. */
const void *fake_tables(uint64_t base, const char *const *names);

/* Makes such tables and attaches them. */
void fake_image(const char *name, uint64_t base, const char *const *names);

struct fake_sample {
    uint32_t cpu;
    uint32_t task_id;
    const char *task_name;
    bool idle, in_interrupt, user;
    bool lost;           /* the stack cannot be followed past its last frame */
    uint64_t frames[24]; /* the interrupted address, then return addresses, then zeroes */
};

/* Ticks `times` times. On CPU 0, each tick first moves the clock on by a millisecond. */
void fake_ticks(uint32_t times, const struct fake_sample *sample);

#define FAKE_TICKS(times, ...) fake_ticks((times), &(struct fake_sample){__VA_ARGS__})

/* Until the next call or tick, every walk on this thread finds these callers. NULL ends that. */
void fake_callers(const struct fake_sample *sample);

#define FAKE_CALLERS(...) fake_callers(&(struct fake_sample){.frames = {0, __VA_ARGS__}})

/* A function's Total% in "ProfFuncs top=1000 `options`"; 0 if it has no row. */
double total_share_of(const char *function, const char *options);

/* The weight of a kind in the live profile, which must be stopped. */
uint64_t weight_of_kind(const char *name);

/* What a line that must fail printed. */
const char *error_of(const char *line);

/* Runs a command line that must succeed, and returns what it printed. */
const char *output_of(const char *line);

/* What has been measured of the section of that name, and with which counters, if asked. */
struct prof_section_totals totals_of(const char *name, struct prof_counter_setup *setup);

#endif

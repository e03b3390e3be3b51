/* What sections and their counters have measured, as plain data. Times are cycles.
 *
 * Views and exports rely only on this: each array is as long as its count, each index is below
 * the count of its array, each enum is in range and each string ends in a zero. */
#ifndef PROF_PROFILE_SECTIONS_H
#define PROF_PROFILE_SECTIONS_H

#include "profiler/base/arena.h"
#include "profiler/base/numbers.h"
#include "profiler/include/tickprof_probe.h"
#include "profiler/profile/counters.h"
#include "profiler/x86/clock.h"

#define PROF_UNIT_NAME_SIZE 24
#define PROF_MAX_SECTIONS 512
#define PROF_MAX_EXCLUSIONS 32
#define PROF_NO_SECTION 0xFFFFU

/* A section's time in the display frames that PROF_FRAME marks, or the frames' own length. */
struct prof_frame_times {
    uint64_t total, last, worst;
};

enum {
    PROF_SECTION_KNOWN = 1, /* it has been used or has a setting, so commands accept its name */
    PROF_SECTION_OPEN = 2,  /* a task is in it now */
    PROF_SECTION_BREAKS = 4,
    PROF_SECTION_PROBED = 8,
    PROF_SECTION_MAY_LOSE_HITS = 16
};

/* One section, summed over all CPUs. */
struct prof_section_totals {
    char name[PROF_SECTION_NAME_SIZE];
    char units[PROF_MAX_UNITS][PROF_UNIT_NAME_SIZE]; /* "" from the first unused one on */
    uint32_t parent; /* the section in which its first call ran, or PROF_NO_SECTION */
    uint32_t flags;
    uint64_t calls, recursive_calls, overruns;
    uint64_t total, self, elapsed, in_parent, shortest, longest;
    uint64_t expected; /* or 0 */
    uint64_t work[PROF_MAX_UNITS];
    struct prof_frame_times frames;
    struct prof_event_counts counts;
};

enum prof_problem_kind {
    PROF_PROBLEM_NO_BEGIN,
    PROF_PROBLEM_CROSSED,
    PROF_PROBLEM_LEFT_OPEN,
    PROF_PROBLEM_JUMPED_OUT,
    PROF_PROBLEM_BEGAN_AGAIN,
    PROF_PROBLEM_TOO_DEEP,
    PROF_PROBLEM_TOO_MANY,
    PROF_PROBLEM_TOO_MANY_TASKS,
    PROF_PROBLEM_TOO_MANY_UNITS,
    PROF_PROBLEM_NOT_TIMED,
    PROF_PROBLEM_NOT_PAUSED,
    PROF_PROBLEM_KINDS
};

struct prof_problem {
    uint64_t count;
    enum prof_problem_kind kind;
    char name[PROF_SECTION_NAME_SIZE], other[PROF_SECTION_NAME_SIZE];
};

/* Time in the section `inner` does not count in `outer`. */
struct prof_exclusion {
    uint16_t inner, outer;
};

/* One finished call. Task 0 is each CPU's idle task, or all code if the port names no tasks. */
struct prof_section_span {
    uint64_t began_at, ended_at;
    uint32_t task_id;
    uint16_t section, cpu;
};

struct prof_task_label {
    uint32_t id;
    char name[PROF_SECTION_NAME_SIZE];
};

struct prof_section_limits {
    uint32_t sections, depth, stacks, spans, problems;
};

struct prof_section_profile {
    struct prof_clock clock;
    uint32_t cpu_count;
    struct prof_section_limits limits; /* those of the recording, which messages quote */
    struct prof_counter_setup counters;
    uint64_t reset_at; /* the cycle count at which the figures start */
    uint64_t total;    /* the time on the CPU of the tasks that use sections */
    uint64_t unlisted_problems;
    uint64_t spans_lost_before; /* calls that ended earlier may have been overwritten; or 0 */

    uint64_t frame_count;
    struct prof_frame_times frames;
    uint32_t several_tasks_mark_frames;

    uint32_t section_count, problem_count, exclusion_count, span_count, label_count;
    const struct prof_section_totals *sections; /* at most PROF_MAX_SECTIONS */
    const struct prof_problem *problems;
    const struct prof_exclusion *exclusions; /* at most PROF_MAX_EXCLUSIONS */
    const struct prof_section_span *spans;   /* by CPU, and there the newest first */
    const struct prof_task_label *labels;    /* a task's, if it has one, is at id % label_count */
};

/* ---- In the order of reports: each after its parent, the costlier of two siblings first ---- */

struct prof_section_node {
    const struct prof_section_totals *totals;
    struct prof_section_node *parent, *next;
    uint32_t depth;
    bool is_placed;
    bool exceeds_parent; /* it has time that is excluded from its parent, so is no share of it */
    bool shown;          /* at first, if it has been used; a command may choose others */
};

struct prof_section_tree {
    const struct prof_section_profile *profile;
    struct prof_section_node *first;
    struct prof_section_node nodes[]; /* by the sections' index */
};

/* NULL if the arena has run out. */
struct prof_section_tree *prof_section_tree(const struct prof_section_profile *profile,
                                            struct prof_arena *arena);

/* The shown node after `node`, or the first if that is NULL. */
const struct prof_section_node *prof_next_shown(const struct prof_section_tree *tree,
                                                const struct prof_section_node *node);

#endif

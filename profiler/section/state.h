/* The live state of sections. Markers touch it with interrupts off, inside their gate (gate.h).
 *
 * Each CPU has a section clock: the TSC less all that the profiler has cost there. Calls are timed
 * on it, so markers, probes and ticks are in no section.
 *
 * A CPU writes only its own statistics, with no lock. So a command cannot clear them or stop a
 * marker. It advances a number, and each CPU acts when it finds its copy out of date:
 *
 *   epoch          Any change of a setting. A marker caches epoch + section index as its key, and
 *                  the fast path takes only keys of the CPU's `fast_epoch`.
 *   version        One section was cleared. Statistics of an older version count as 0.
 *   reset_number   All were cleared. Three copies say what is from before that: the CPU's for its
 *                  `other`, and a stack's for its time outside sections and for its open calls.
 *
 * Say that "draw" has index 3, in epoch E, and CPU 1 is in it when CPU 0 runs SectionReset:
 *
 *   CPU 0   advances each version, the reset number and the epoch, and sets every CPU's
 *           `fast_epoch` to PROF_NO_EPOCH. A report now shows no call of draw.
 *   CPU 1   reaches PROF_END("draw"), whose key E + 3 misses. The slow path copies the new epoch,
 *           finds draw by name and caches its new key. It zeroes its statistics of draw, whose
 *           version is old, and counts the call whole. The reset has dropped that call's earlier
 *           children, so their time goes to `other`. Its next markers are fast again. */
#ifndef PROF_SECTION_STATE_H
#define PROF_SECTION_STATE_H

#include "profiler/base/port.h"
#include "profiler/profile/sections.h"
#include "profiler/x86/instructions.h"

#define PROF_PARENT_UNKNOWN 0xFFFEU

/* Added to the key of a section whose markers must always take the slow path. */
#define PROF_KEY_SLOW 0x10000U
#define PROF_EPOCH_STEP 0x20000U
#define PROF_NO_EPOCH (1ULL << 63)

/* Written under the sections' lock. Markers read the atomic fields without it. */
struct prof_section {
    uint64_t hash; /* of the whole name, which `name` may hold only the start of */
    char name[PROF_SECTION_NAME_SIZE];
    char units[PROF_MAX_UNITS][PROF_UNIT_NAME_SIZE];
    _Atomic uint64_t expected; /* cycles, or 0 */
    uint32_t expected_by;
    _Atomic uint32_t version;
    _Atomic uint64_t cleared_at;
    uint64_t total_at_frame;
    struct prof_frame_times frames;
    uint16_t parent; /* where its first call ran */
    bool used;       /* since it was cleared; else its entry may go to another name */
    _Atomic bool closes_frames, breaks, probed, may_lose_hits;
    bool expecting_task_ended;
};

/* One section on one CPU, which alone writes it. Times are cycles. */
struct prof_section_stats {
    /* A time from `fast_min` up to `fast_min + fast_range` is no new extreme and no overrun,
     * so the fast path can end that call with the next three fields alone. */
    uint64_t fast_min, fast_range;
    uint64_t calls;
    uint64_t total[2]; /* directly inside `parent`; elsewhere */
    uint64_t self;     /* signed: a tick can make it negative */
    uint64_t off_cpu;  /* elapsed time less time on the CPU */
    uint64_t recursive_calls, overruns;
    uint64_t shortest, longest;
    uint64_t work[PROF_MAX_UNITS];
    uint16_t parent;
    _Atomic uint32_t version; /* last, since clearing stops short of it */
};

enum {
    PROF_CALL_SLOW = 1, /* it must end by the slow path, and the last fields are valid */
    PROF_CALL_RECURSIVE = 2
};

struct prof_call {
    union {
        struct {
            uint16_t section, zero[2], flags;
        };
        uint64_t tag; /* equals `section` only while there is no flag */
    };
    uint64_t start;    /* on the section clock, advanced by the time off the CPU */
    uint64_t began_at; /* on the TSC */
    uint64_t children; /* the time of its finished calls */
    uint64_t off_cpu, excluded, excluded_off_cpu;
    uint64_t before_reset; /* the part of `children` that a reset took out of the statistics */
};

/* A task's open calls. Only the CPU that runs the task touches them. */
struct prof_call_stack {
    struct prof_call *top, *last;
    struct prof_call *root;          /* a dummy call, for the time outside all sections */
    uint32_t *refused;               /* for each section, the begins that found the stack full */
    struct prof_call_counts *counts; /* beside each call, once counters have been used */
    uint32_t refused_count;
    uint32_t floor; /* no marker ends a call at or below this depth */
    uint32_t root_reset_number, calls_reset_number; /* copies of `reset_number` */
    bool counts_other, suspended;
    uint64_t left_at, left_at_clock;

    /* Guarded by the sections' lock. */
    bool taken, running;
    const struct prof_task *owner;

    bool is_open[]; /* for each section */
};

/* A finished call, in a ring of the latest. */
struct prof_span {
    struct prof_span *next;
    uint64_t began_at, ended_at;
    uint64_t task_and_section; /* the id in the high half, the index in the low */
};

/* What the profiler costs beyond what it can time itself. */
enum prof_cost {
    PROF_COST_BEGIN,
    PROF_COST_END,
    PROF_COST_SLOW_BEGIN,
    PROF_COST_SLOW_END,
    PROF_COST_NOTE,      /* PROF_WORK, PROF_EXPECT and PROF_FRAME */
    PROF_COST_INTERRUPT, /* always 0: a handler's entry and exit are part of the interrupt */
    /* For a kernel's traps, which it measures itself. */
    PROF_COST_SOFTWARE_INTERRUPT,
    PROF_COST_BREAKPOINT,
    PROF_COST_STEP,
    PROF_COST_COUNT
};

struct prof_section_cpu {
    int32_t gate; /* see gate.h; prof_init clears the rest */
    uint32_t task_id;
    uint64_t clock_offset; /* from the TSC to the section clock; an NMI may subtract from it */
    uint64_t epoch;
    _Atomic uint64_t fast_epoch;        /* `epoch`, or PROF_NO_EPOCH, which any CPU may store */
    struct prof_call_stack *fast_stack; /* `stack`, or a dummy that makes the fast path miss */
    struct prof_section_stats *stats;
    struct prof_span *next_span;
    uint64_t span_task; /* `task_id` in the high half */

    uint64_t other; /* time outside sections, of tasks that use them */
    struct prof_call_stack *stack;
    struct prof_task *task;
    uint64_t switched_at;
    struct prof_span *spans;
    uint32_t saved_flags;       /* by prof_sections_enter */
    uint32_t reset_number;      /* of `other` */
    bool calibrating;           /* markers are being measured, and record nothing */
    uint16_t interrupt_section; /* the one that the handler under way has begun */
    uint32_t interrupt_depth;
} __attribute__((aligned(128)));

struct prof_display_frames {
    uint64_t count;
    struct prof_frame_times times;
    uint64_t began_at, cost_at_start;
    const struct prof_section_cpu *cpu; /* NULL while no frame is open */
    uint32_t task_id, floor;            /* of the task that opened it */
    bool several_tasks;
    bool opened_by_mark; /* by PROF_FRAME, and no section named `frame` has begun since */
};

/* Reasons for every marker to take the slow path. */
enum {
    PROF_SLOW_FOR_EXPORT = 1, /* the spans are being read, so none is added */
    PROF_SLOW_FOR_COUNTERS = 2,
    PROF_SLOW_FOR_CALIBRATION = 4,
    PROF_SLOW_FOR_PORT = 8 /* it has several CPUs and no `cpu_number_at_gs` */
};

struct prof_section_state {
    /* Fixed from prof_init to prof_exit. */
    uint64_t costs[PROF_COST_COUNT];
    struct prof_section_limits limits;
    struct prof_call_stack **stacks;

    /* Written under the lock. Markers read the atomic fields without it. */
    bool lock;
    bool in_use;
    _Atomic uint16_t interrupt_section;
    _Atomic uint32_t slow_reasons;
    _Atomic uint64_t epoch;
    _Atomic uint32_t count, reset_number;
    _Atomic uint64_t reset_at;
    uint64_t removed_time; /* the self time of sections removed since */
    struct prof_section *sections;
    struct prof_task_label *labels; /* as many as stacks, by id */
    struct prof_problem *problems;
    uint32_t problem_count;
    uint64_t unlisted_problems;
    _Atomic uint32_t exclusion_count;
    _Atomic struct prof_exclusion exclusions[PROF_MAX_EXCLUSIONS];
    struct prof_display_frames frames;
};

extern struct prof_section_state prof_sections;
extern struct prof_section_cpu prof_section_cpus[PROF_MAX_CPUS];
extern struct prof_call_stack prof_no_call_stack;

/* For any CPU to read, under the lock. NULL if they are out of date. */
PROF_INLINE const struct prof_section_stats *prof_current_stats(uint32_t cpu, uint32_t section)
{
    const struct prof_section_stats *stats = &prof_section_cpus[cpu].stats[section];
    return stats->version == prof_sections.sections[section].version ? stats : NULL;
}

PROF_INLINE uint64_t prof_self_time(const struct prof_section_stats *stats)
{
    int64_t time = (int64_t)PROF_LOAD(stats->self);
    return time > 0 ? (uint64_t)time : 0;
}

/* A spin lock, held with interrupts off and never across a user's pointer or output. */
uint64_t prof_sections_lock(void);
void prof_sections_unlock(uint64_t flags);

#endif

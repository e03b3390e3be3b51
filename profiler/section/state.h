/* All that sections keep. Markers touch it with interrupts off and take no sleeping lock.
 *
 * Each CPU has an own clock: the cycle counter less all that the profiler has cost there. Calls are
 * timed on it, so the cost of markers, probes and ticks is in no section. */
#ifndef PROF_SECTION_STATE_H
#define PROF_SECTION_STATE_H

#include "profiler/core/library.h"

#define PROF_SECTION_NAME_SIZE 64
#define PROF_UNIT_NAME_SIZE 24
#define PROF_MAX_UNITS 4
#define PROF_MAX_EXCLUSIONS 32
#define PROF_NO_SECTION 0xFFFFU
#define PROF_PARENT_UNKNOWN 0xFFFEU

/* A site's key is the epoch plus the section's index, plus PROF_KEY_GENERAL if the section's
 * markers must take the general path. A new epoch makes every older key miss. */
#define PROF_KEY_GENERAL 0x10000U
#define PROF_EPOCH_STEP 0x20000U

/* Guarded by the sections' lock. */
struct prof_section {
    uint64_t hash; /* of the whole name, which `name` may hold only the start of */
    char name[PROF_SECTION_NAME_SIZE];
    char units[PROF_MAX_UNITS][PROF_UNIT_NAME_SIZE];
    uint64_t expected; /* cycles, or 0 */
    uint32_t expected_by;
    uint32_t incarnation; /* figures of another one count as zero */
    uint64_t cleared_at;
    uint64_t total_at_frame, last_frame, worst_frame, in_frames;
    uint16_t parent; /* where its first call ran */
    bool used;       /* since it was cleared; else its entry may go to another name */
    bool closes_frames, breaks, probed, may_lose_hits;
    bool expecter_ended;
};

/* One section on one CPU, which alone writes it, though any may zero `usual_range`.
 * Times are cycles. */
struct prof_figures {
    /* A call that takes from `usual_least` up to `usual_least + usual_range` needs no more than
     * the next three fields: it is no new extreme and no overrun. */
    uint64_t usual_least, usual_range;
    uint64_t calls;
    uint64_t total[2]; /* directly inside `parent`; elsewhere */
    int64_t self;
    uint64_t away; /* elapsed time less time on the CPU */
    uint64_t recursive_calls, overruns;
    uint64_t shortest, longest;
    uint64_t work[PROF_MAX_UNITS];
    uint32_t incarnation;
    uint16_t parent;
};

enum {
    PROF_CALL_GENERAL = 1, /* it must end by the general path, and the last fields are valid */
    PROF_CALL_RECURSIVE = 2
};

struct prof_call {
    union {
        struct {
            uint16_t section, zero[2], flags;
        };
        uint64_t tag; /* equals `section` only while there is no flag */
    };
    uint64_t start; /* on the own clock, moved on by the time off the CPU */
    uint64_t began_at;
    uint64_t children;
    uint64_t away, excluded, excluded_away;
    uint64_t forgotten; /* the part of `children` that a reset took out of the figures */
};

/* A task's open calls. Only the CPU that runs the task touches them. */
struct prof_call_stack {
    struct prof_call *top, *last;
    struct prof_call *root;          /* stands for the time outside all sections */
    uint32_t *refused;               /* for each section, the begins that found the stack full */
    struct prof_call_counts *counts; /* beside each call, once counters have been used */
    uint32_t refused_count;
    uint32_t floor; /* no marker ends a call at or below this depth */
    uint32_t root_reset_number, calls_reset_number; /* the latest that each has heard of */
    bool counts_other, suspended;
    uint64_t left_at, left_at_own;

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
    PROF_COST_GENERAL_BEGIN,
    PROF_COST_GENERAL_END,
    PROF_COST_NOTE,      /* PROF_WORK, PROF_EXPECT and PROF_FRAME */
    PROF_COST_INTERRUPT, /* always 0: the way in and out of a handler is part of the interrupt */
    /* For a kernel's traps, which it measures itself. */
    PROF_COST_SOFTWARE_INTERRUPT,
    PROF_COST_BREAKPOINT,
    PROF_COST_STEP,
    PROF_COST_COUNT
};

struct prof_section_cpu {
    uint64_t own_offset; /* from the cycle counter to the own clock; an NMI may subtract from it */
    uint64_t epoch;
    uint64_t fast_keys; /* how many keys may begin by the fast path; any CPU may zero it */
    struct prof_call_stack *fast_stack; /* `stack`, or else one that has no room and no call */
    struct prof_figures *figures;
    struct prof_span *next_span;
    uint64_t span_task; /* `task_id` in the high half */

    uint32_t task_id;
    uint32_t reset_number; /* of `other` */
    uint64_t other;        /* time outside sections, of tasks that use them */
    struct prof_call_stack *stack;
    struct prof_task *task;
    uint64_t switched_at;
    struct prof_span *spans;
    bool rehearses; /* markers are being measured, and record nothing */
    uint32_t interrupt_depth;
    uint16_t interrupt_section; /* the one that the handler under way has begun */
} __attribute__((aligned(128)));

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

struct prof_task_label {
    uint32_t id;
    char name[PROF_SECTION_NAME_SIZE];
};

struct prof_frames {
    uint64_t count, total, last, worst;
    uint64_t began_at, own_cost_then;
    const struct prof_section_cpu *cpu; /* NULL while no frame is open */
    uint32_t task_id, floor;            /* of the task that opened it */
    bool several_tasks;
    bool opened_by_mark; /* by PROF_FRAME, and no section named `frame` has begun since */
};

struct prof_exclusion {
    uint16_t inner, outer;
};

struct prof_section_limits {
    uint32_t sections, depth, stacks, spans, problems;
};

/* Reasons for every marker to take the general path. */
enum {
    PROF_GENERAL_FOR_PORT = 1,   /* the CPU's number takes a call */
    PROF_GENERAL_FOR_EXPORT = 2, /* the spans are being read, so none is added */
    PROF_GENERAL_FOR_COUNTERS = 4,
    PROF_GENERAL_FOR_CALIBRATION = 8
};

struct prof_section_state {
    /* Fixed from prof_init to prof_exit. `limits.sections` is 0 where there are no sections. */
    struct prof_section_cpu *cpus;
    uint64_t cpu_number_at_gs;
    uint64_t costs[PROF_COST_COUNT];
    struct prof_section_limits limits;
    struct prof_call_stack **stacks;

    /* Written under the lock. */
    bool lock;
    bool in_use;
    uint16_t interrupt_section;
    uint32_t general_reasons;
    uint64_t epoch;
    uint32_t count, reset_number;
    uint64_t reset_at;
    uint64_t removed_time; /* the self time of sections removed since */
    struct prof_section *sections;
    struct prof_task_label *labels; /* as many as stacks, by id */
    struct prof_problem *problems;
    uint32_t problem_count, exclusion_count;
    uint64_t unlisted_problems;
    struct prof_exclusion exclusions[PROF_MAX_EXCLUSIONS];
    struct prof_frames frames;
};

extern struct prof_section_state prof_sections;
extern struct prof_call_stack prof_no_call_stack;

PROF_INLINE bool prof_sections_exist(void)
{
    return prof_sections.limits.sections != 0;
}

/* A CPU's figures of a section, for any CPU to read. NULL if it has none since they were cleared.
 */
PROF_INLINE const struct prof_figures *prof_current_figures(uint32_t cpu, uint32_t section)
{
    const struct prof_figures *figures = &prof_sections.cpus[cpu].figures[section];
    uint32_t incarnation = __atomic_load_n(&figures->incarnation, __ATOMIC_ACQUIRE);
    return incarnation == prof_sections.sections[section].incarnation ? figures : NULL;
}

/* Interrupts must be off, and sections exist. */
struct prof_section_cpu *prof_section_cpu(void);

/* A spin lock, held with interrupts off and never across a user's pointer or output. */
uint64_t prof_sections_lock(void);
void prof_sections_unlock(uint64_t flags);

#endif

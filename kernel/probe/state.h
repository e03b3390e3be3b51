/* How probes work. A probe replaces the first byte of an instruction with int3. For a function:
 *
 *   1. The int3 at its entry traps. The handler begins the section, notes the call with its rsp,
 *      and sets a second breakpoint at the return address. The stack itself is never changed, so
 *      samples and backtraces stay right.
 *   2. To go on, the handler puts the byte back and sets the trap flag. The CPU runs that one
 *      instruction and traps again, and the int3 is written back (traps.c and step.asm).
 *   3. The int3 at the return address traps. If rsp matches the noted call, the section ends.
 *
 * A range has a breakpoint at each end instead. Each run of a module has its own copy of the code,
 * so only in the kernel's code can another thread miss a breakpoint during step 2.
 * One spin lock guards all of this state; the library may be called under it. */
#ifndef KERNEL_PROBE_STATE_H
#define KERNEL_PROBE_STATE_H

#include "kernel/memory/image.h"
#include "kernel/module/module.h"
#include "kernel/probe/condition.h"
#include "kernel/task/thread.h"
#include "profiler/include/tickprof_probe.h"

#define MAX_PROBES 64 /* a set of probes is one 64-bit word */
#define MAX_PROBED_CALLS 128
#define MAX_OPEN_RANGES 32
#define BREAKPOINT_BUCKETS 256
#define INT3 0xCC

/* Offsets in each run of a module, or, with no module, addresses in the kernel. */
struct probe_place {
    const struct module *module;
    uint64_t begin, end;
    bool is_range; /* else a whole function */
};

struct probe {
    struct prof_marker marker;
    struct condition condition;
    struct probe_place place;
    uint32_t users; /* open calls, and one more until it is removed; 0 in a free entry */
    bool is_removed;
    char name[PROF_SECTION_NAME_SIZE];
};

struct breakpoint {
    struct breakpoint *next;
    uint64_t address;
    volatile uint8_t *byte; /* a writable alias */
    uint64_t begins, ends;  /* sets of probes */
    uint32_t waits;         /* calls that will return here, and tasks that will pause here */
    uint32_t steppers;      /* threads that are stepping over it */
    uint8_t original;
    bool is_shared;           /* in the kernel's code, which other threads may run */
    bool uses_interrupt_flag; /* so interrupts cannot be kept off during its step */
    bool pushes_flags, may_repeat;
    bool steps_quickly; /* none of the above, so step.asm can finish the step */
};

struct probed_call {
    struct probe *probe;
    struct breakpoint *return_breakpoint;
    uint64_t rsp; /* where its return address is */
};

struct open_range {
    struct probe *probe;
    uint64_t rsp;
    bool is_timed; /* its condition held */
};

struct probe_thread {
    struct prof_trap trap; /* the one under way */
    struct interrupt_frame *frame;
    struct breakpoint *stepping;     /* unless that is the CPU's `quick_step` */
    uint64_t flag_to_restore;        /* FLAG_INTERRUPTS, if the step turned it off */
    struct probed_call *top, *floor; /* calls above `floor` are on the stack that is in use */
    const struct module_run *run;
    struct breakpoint *pause_breakpoint;
    bool will_pause;
    _Atomic bool is_paused;
    uint32_t pause_section;
    uint32_t range_count, range_floor;
    struct open_range ranges[MAX_OPEN_RANGES];
    struct probed_call calls[1 + MAX_PROBED_CALLS];
};

extern bool probe_lock_taken;
extern struct probe probes[MAX_PROBES];
extern struct breakpoint *breakpoint_buckets[BREAKPOINT_BUCKETS];
extern struct probe_thread probe_threads[MAX_THREADS];

/* Interrupts must be off, as they are in a trap handler. */
PROF_INLINE void probe_lock(void)
{
    while (PROF_UNLIKELY(__atomic_exchange_n(&probe_lock_taken, true, __ATOMIC_ACQUIRE)))
        spin_hint();
}

PROF_INLINE void probe_unlock(void)
{
    __atomic_store_n(&probe_lock_taken, false, __ATOMIC_RELEASE);
}

PROF_INLINE struct probe_thread *probe_thread(void)
{
    return &probe_threads[this_cpu()->current->slot];
}

/* ---- breakpoints.c. All need the lock. ---- */

PROF_INLINE struct breakpoint *breakpoint_at(uint64_t address)
{
    struct breakpoint *breakpoint = breakpoint_buckets[address % BREAKPOINT_BUCKETS];
    while (breakpoint && breakpoint->address != address)
        breakpoint = breakpoint->next;
    return breakpoint;
}

/* Finds or makes it. NULL if the table is full, or no code that can be patched lies there. */
struct breakpoint *breakpoint_make(const struct module_run *run, uint64_t address);

/* Forgets the breakpoints in a run's code. The kernel's stay, since a trap may be on its way. */
void breakpoints_forget(const struct module_run *run);

PROF_INLINE bool breakpoint_is_wanted(const struct breakpoint *breakpoint)
{
    return breakpoint->begins | breakpoint->ends | breakpoint->waits;
}

/* During a step the byte is left alone: step.asm takes no lock, and its int3 must not be undone. */
PROF_INLINE void breakpoint_refresh(struct breakpoint *breakpoint)
{
    if (!breakpoint->steppers)
        *breakpoint->byte = breakpoint_is_wanted(breakpoint) ? INT3 : breakpoint->original;
}

/* ---- calls.c: a thread's calls and ranges. All need the lock, and most a trap under way. ---- */

/* Ends the calls that return here, and the ranges that end here. */
void calls_end_at(struct probe_thread *thread, struct breakpoint *breakpoint);

/* Begins the probe's call or range. */
void calls_begin(struct probe_thread *thread, struct probe *probe);

/* Forgets those of a run that has ended, whose sections the library has ended already. */
void calls_abandon(struct probe_thread *thread);

/* Reports it if another thread could pass this breakpoint unseen during a step. */
void probe_warn_if_shared(struct probe *probe, const struct breakpoint *breakpoint);

/* The same for other threads' calls that will return to a breakpoint during this step. */
void calls_warn_of_step(const struct breakpoint *breakpoint);

/* ---- pause.c ---- */

extern const struct prof_command section_go_command;

/* The library's hook: the task pauses in the trap under way, or in one at `return_address`. */
void pause_request(uint32_t section, uint64_t return_address);

/* Takes that trap out again. It needs the lock. */
void pause_abandon(struct probe_thread *thread);

/* Shows where the task is and waits for the user, who may end it. No time passes for its sections.
 * Interrupts are off before and after, and no lock is held. */
void pause_task(struct probe_thread *thread, const struct interrupt_frame *frame);

/* Lets the tasks go on that are paused at this section. */
void pause_release_at(const char *name);

/* ---- table.c ---- */

/* Adds all the places, or none. Prints why if it returns false. It takes the lock. */
bool probes_add(uint32_t section, const struct probe_place *places, uint32_t count,
                struct condition condition);

/* It takes the lock. */
void probes_remove(const char *name);

/* Takes the probe's range end out, once it has lost its last user. */
void probe_free(struct probe *probe);

PROF_INLINE void probe_release(struct probe *probe)
{
    if (PROF_UNLIKELY(!--probe->users))
        probe_free(probe);
}

/* ---- traps.c and overhead.c ---- */

void traps_init(void);

/* The first measures time, once, at boot. The second measures events for the counters. */
void overhead_calibrate(void);
void overhead_calibrate_traps(void);

/* From now on, ticks and the interrupts that the profiler delays are left out of sections. */
void overhead_exclude_interrupts(void);

/* Writes the int3 of an unfinished step back. It needs the lock. */
void step_abandon(struct probe_thread *thread);

#endif

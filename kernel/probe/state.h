/* Probes, the breakpoints that serve them, and each thread's probed calls.
 *
 * A site is one instruction whose first byte may be int3. To pass it, a thread puts the byte back,
 * takes one step and patches it again. A function's return is a site too, matched by rsp, so the
 * stack is never changed. One spin lock guards it all; the sections' lock may be taken inside. */
#ifndef KERNEL_PROBE_STATE_H
#define KERNEL_PROBE_STATE_H

#include "kernel/boot/image.h"
#include "kernel/cpu/cpu.h"
#include "kernel/module/module.h"
#include "kernel/probe/condition.h"
#include "profiler/section/state.h"

#define MAX_PROBES 64 /* a set of probes is one 64-bit word */
#define MAX_PROBED_CALLS 128
#define MAX_OPEN_RANGES 32
#define SITE_BUCKETS 256
#define INT3 0xCC

/* Where a probe sits: at offsets in a module's runs, or with no module at the kernel's addresses.
 */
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

struct site {
    struct site *next;
    uint64_t address;
    volatile uint8_t *byte; /* a writable alias */
    uint64_t begins, ends;  /* sets of probes */
    uint32_t waits;         /* calls that will return here, and tasks that will pause here */
    uint32_t steppers;
    uint8_t original;
    bool is_shared;   /* the kernel's code, which other threads may run */
    bool minds_flags; /* so interrupts cannot be kept off during its step */
    bool pushes_flags, may_repeat;
    bool steps_quickly; /* none of those, so step.asm can finish the step */
};

struct probed_call {
    struct probe *probe;
    struct site *return_site;
    uint64_t rsp; /* where its return address is */
};

struct open_range {
    struct probe *probe;
    uint64_t rsp;
    bool is_timed; /* its condition held */
};

struct probe_thread {
    struct site *stepping;           /* unless that is the CPU's `quick_step` */
    uint64_t flag_to_restore;        /* FLAG_INTERRUPTS, if the step turned it off */
    struct probed_call *top, *floor; /* calls above `floor` are on the stack that is in use */
    const struct module_run *run;
    struct site *pause_site;
    bool will_pause;
    _Atomic bool is_paused;
    uint32_t pause_section;
    uint32_t range_count, range_floor;
    struct open_range ranges[MAX_OPEN_RANGES];
    struct probed_call calls[1 + MAX_PROBED_CALLS];
};

extern bool probe_lock_taken;
extern struct probe probes[MAX_PROBES];
extern struct site *site_buckets[SITE_BUCKETS];
extern struct probe_thread probe_threads[MAX_THREADS];

/* Interrupts must be off. */
PROF_INLINE void probe_lock(void)
{
    while (PROF_UNLIKELY(__atomic_exchange_n(&probe_lock_taken, true, __ATOMIC_ACQUIRE)))
        prof_spin_hint();
}

PROF_INLINE void probe_unlock(void)
{
    __atomic_store_n(&probe_lock_taken, false, __ATOMIC_RELEASE);
}

PROF_INLINE struct probe_thread *probe_thread(void)
{
    return &probe_threads[this_cpu()->current->slot];
}

PROF_INLINE bool is_kernel_code(uint64_t address)
{
    return address >= (uint64_t)kernel_start && address < (uint64_t)kernel_text_end;
}

/* ---- sites.c. All need the lock. ---- */

PROF_INLINE struct site *site_at(uint64_t address)
{
    struct site *site = site_buckets[address % SITE_BUCKETS];
    while (site && site->address != address)
        site = site->next;
    return site;
}

/* Finds or makes it. NULL if the table is full, or no code that can be patched lies there. */
struct site *site_make(const struct module_run *run, uint64_t address);

/* Forgets the sites in a run's code. The kernel's stay, since a trap may be on its way. */
void sites_forget(const struct module_run *run);

PROF_INLINE bool site_is_wanted(const struct site *site)
{
    return site->begins | site->ends | site->waits;
}

/* During a step the byte is left alone: step.asm takes no lock, and its int3 must not be undone. */
PROF_INLINE void site_refresh(struct site *site)
{
    if (!site->steppers)
        *site->byte = site_is_wanted(site) ? INT3 : site->original;
}

/* ---- table.c ---- */

/* Adds all the places, or none. Prints why if it returns false. It takes the lock. */
bool probes_add(uint32_t section, const struct probe_place *places, uint32_t count,
                struct condition condition);

/* It takes the lock. */
void probes_remove(const char *name);

/* Frees a probe that has lost its last user. */
void probe_free(struct probe *probe);

PROF_INLINE void probe_release(struct probe *probe)
{
    if (PROF_UNLIKELY(!--probe->users))
        probe_free(probe);
}

/* ---- traps.c and cost.c ---- */

void traps_init(void);
void traps_measure_costs(void);
void traps_measure_events(void);

/* From now on, ticks and the interrupts that the profiler holds back are taken out of sections. */
void ticks_start_discounting(void);

/* Patches the site of an unfinished step again. It needs the lock. */
void step_abandon(struct probe_thread *thread);

/* In rehearsal.asm. Each is `ret`, with at most one instruction before it. */
void rehearse_nothing(void), rehearse_nop(void), rehearse_site(void), rehearse_marker(void),
    rehearse_tick(void);

#endif

/* What the recorder keeps for one CPU. Only that CPU's thread touches it, but for `quick_slots`. */
#ifndef PLUGIN_CPU_H
#define PLUGIN_CPU_H

#include <glib.h>

#include "profiler/host/plugin/core.h"
#include "profiler/host/plugin/walk.h"

struct cpu {
    /* All that most blocks need. */
    _Alignas(512) char *_Atomic quick_slots; /* the tape's; or zeros, for a closer look */
    const struct block *block;               /* the last that started */

    unsigned index;
    struct tape_cpu *taped;
    uint64_t random;
    struct pending_entry pending;
    struct snapshot snapshot;

    /* For a simulated event. */
    struct core *core;
    const struct block_instruction *instruction; /* the last that started, or NULL */
    int64_t countdown;                           /* events before the next that is sampled */
    uint64_t events[PROF_EVENT_KINDS], events_charged;
};

extern struct cpu cpus[PROF_SHARED_MAX_CPUS];

/* Makes its next block take the slow way. Any thread may call it. */
void cpu_look_closer(struct cpu *cpu);

/* For all that CPUs share. Take it only for what is rare beside a block. */
extern GMutex recorder_lock;

/* ---- samples.c ---- */

/* How many events pass before the next sample. */
int64_t sample_draw_gap(struct cpu *cpu);

/* As the CPU's block starts. */
void sample_take_snapshot(struct cpu *cpu);

/* Of an instruction of the snapshot's block. */
void sample_add(struct cpu *cpu, uint64_t address, uint64_t time);

/* ---- events.c ---- */

/* Makes the block's instructions and accesses reach the models. */
void events_watch(struct qemu_plugin_tb *translated, struct block *block);

/* As the next block starts: the first ends the one before, and the second prepares its own. */
void events_end_block(struct cpu *cpu, uint64_t next);
void events_begin_block(struct cpu *cpu);

#endif

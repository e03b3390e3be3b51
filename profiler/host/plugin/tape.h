/* The tape: the memory that the launcher and the plugin share during a recording.
 *
 *     [ header | images | each image's tables, code and marks | CPU 0 | CPU 1 | ... ]
 *     a CPU:  [ struct tape_cpu | slots | samples ]
 *
 * The launcher writes what comes before the CPUs. The plugin adds those, and keeps all that it
 * learns here and sound at every moment. So it has nothing to save, however QEMU ends. */
#ifndef PLUGIN_TAPE_H
#define PLUGIN_TAPE_H

#include "profiler/profile/recording.h"

/* "TickTap" and a version, which changes with this layout. It is never stored. */
#define TAPE_MAGIC 0x317061546B636954U

enum tape_state {
    TAPE_UNUSED,  /* the plugin has not been loaded */
    TAPE_WAITING, /* for the first instruction, or for `from` */
    TAPE_RUNNING,
    /* The recording has ended, and the launcher should end QEMU. */
    TAPE_REACHED_UNTIL,
    TAPE_WAS_RESET,
    TAPE_HAS_STALE_IMAGE
};

/* A slot is a row of counts: these, and then every symbol of every image. */
enum {
    SLOT_NONE, /* it stays zero */
    SLOT_FIRMWARE,
    SLOT_BOOT,
    SLOT_USER,
    SLOT_UNNAMED,
    GROUP_SLOTS
};

/* What is known of one byte of an image's code. Each is more certain than the one before. */
enum code_mark {
    MARK_ANY,     /* a gap, or a field that is relocated */
    MARK_SECTION, /* it may be data among assembly code, and so may change */
    MARK_FUNCTION
};

struct tape_image {
    uint64_t tables, code, marks; /* offsets in the tape; the last two have `size` bytes */
    uint64_t start;               /* where offset 0 runs */
    bool floats;                  /* it may run at any whole number of pages from there */
    bool is_object;               /* or at any word, as when a module is loaded into the heap */
    uint32_t size;
    char name[sizeof((struct prof_task_entry *)0)->name]; /* for the tasks that run it */
    uint32_t first_slot;

    /* Results. */
    bool has_run;
    bool met_other_kernel_code, met_other_user_code; /* at its addresses */
    uint64_t patched_address; /* the first that ran with other bytes than the file's */
    uint64_t stale_address;   /* where it ended the recording */
};

struct tape_function {
    bool is_set;
    uint32_t image, function;
};

struct tape {
    uint64_t magic;
    enum prof_event event;
    uint32_t period, depth;
    struct tape_function from, until;
    bool repeats;   /* `until` only pauses, and the next call of `from` resumes */
    uint64_t entry; /* of the first image: the firmware has ended by then */
    uint32_t slot_count, image_count;
    uint64_t cpus_offset;

    /* The plugin's. Times are the host's monotonic clock, in microseconds. */
    _Atomic enum tape_state state;
    int qemu; /* its process */
    uint32_t api_version;
    uint32_t cpu_count, capacity;
    bool has_executed, has_started, lacks_registers;
    uint64_t running_us, running_since;

    struct tape_image images[];
};

struct tape_slot {
    struct prof_exact_counts counts;
    uint64_t next_sample; /* which of its instructions, from 1; 0 until that has been drawn */
};

struct tape_cpu {
    uint64_t seen;
    uint64_t halted_us, halted_since; /* the second is 0 while the CPU runs */
    uint32_t task_count;
    struct prof_task_entry tasks[PROF_MAX_TASKS];
    _Alignas(32) struct tape_slot slots[];
};

PROF_INLINE size_t tape_counts_size(const struct tape *tape)
{
    return sizeof(struct tape_cpu) + tape->slot_count * sizeof(struct tape_slot);
}

/* In whole pages, so that no two CPUs write to one cache line. */
PROF_INLINE size_t tape_cpu_size(const struct tape *tape)
{
    size_t size = tape_counts_size(tape) + tape->capacity * prof_sample_size(tape->depth, false);
    return (size + PROF_CODE_PAGE_SIZE - 1) / PROF_CODE_PAGE_SIZE * PROF_CODE_PAGE_SIZE;
}

PROF_INLINE size_t tape_size(const struct tape *tape)
{
    return tape->cpus_offset + tape->cpu_count * tape_cpu_size(tape);
}

PROF_INLINE void *tape_at(const struct tape *tape, uint64_t offset)
{
    return (char *)tape + offset;
}

PROF_INLINE struct tape_cpu *tape_cpu_at(const struct tape *tape, uint32_t cpu)
{
    return tape_at(tape, tape->cpus_offset + cpu * tape_cpu_size(tape));
}

PROF_INLINE struct prof_sample *tape_samples_of(const struct tape *tape, uint32_t cpu)
{
    return (struct prof_sample *)((char *)tape_cpu_at(tape, cpu) + tape_counts_size(tape));
}

PROF_INLINE uint64_t tape_group_address(uint32_t slot)
{
    static const uint64_t addresses[GROUP_SLOTS] = {[SLOT_FIRMWARE] = PROF_ADDRESS_FIRMWARE,
                                                    [SLOT_BOOT] = PROF_ADDRESS_BOOT,
                                                    [SLOT_USER] = PROF_ADDRESS_USER,
                                                    [SLOT_UNNAMED] = PROF_ADDRESS_UNNAMED};
    return addresses[slot];
}

PROF_INLINE bool tape_has_named_code(const struct tape *tape)
{
    bool has = false;
    for (uint32_t i = 0; i < tape->image_count; i++)
        has |= tape->images[i].has_run;
    return has;
}

/* Adds the time that has passed to the recording's, and to that of each halted CPU. The plugin
 * calls it at each change of state, and the launcher once QEMU has ended. */
PROF_INLINE void tape_advance_clock(struct tape *tape, uint64_t now)
{
    bool is_running = tape->state == TAPE_RUNNING;
    tape->running_us += is_running ? now - tape->running_since : 0;
    tape->running_since = now;
    for (uint32_t index = 0; index < tape->cpu_count; index++) {
        struct tape_cpu *cpu = tape_cpu_at(tape, index);
        if (!cpu->halted_since)
            continue;
        cpu->halted_us += is_running ? now - cpu->halted_since : 0;
        cpu->halted_since = now;
    }
}

#endif

/* A profile: samples, the tasks and images that they name, and a clock.
 *
 * It is a plain value. The recorder fills one in a kernel, a capture is read into one on the host,
 * and views and exports cannot tell which they have. */
#ifndef PROF_PROFILE_PROFILE_H
#define PROF_PROFILE_PROFILE_H

#include "profiler/base/hash.h"
#include "profiler/base/numbers.h"
#include "profiler/profile/sample.h"
#include "profiler/x86/clock.h"

/* The first entries of every CPU's table of tasks. */
enum {
    PROF_TASK_IDLE,
    PROF_TASK_INTERRUPTS, /* handlers that ran while the CPU was idle */
    PROF_TASK_OTHER,      /* tasks that came after the table was full */
    PROF_FIXED_TASKS
};

/* The id of the entries above, and of an entry that holds all further tasks of one name. */
#define PROF_NO_TASK_ID 0xFFFFFFFFU

struct prof_task_entry {
    uint64_t cycles; /* on the CPU while sampling, where the port reports switches */
    uint32_t id;
    char name[52]; /* empty in an unused entry */
};

/* Idle ticks that came one after another. The times are as a sample's. */
struct prof_idle_span {
    uint64_t first, last;
    uint64_t ticks;
};

#define PROF_MAX_IDLE_SPANS 16384

/* A ring, which holds the latest of the `count` spans so far. */
struct prof_idle_spans {
    struct prof_idle_span *spans;
    uint64_t count;
    uint32_t capacity;
};

PROF_INLINE uint64_t prof_oldest_idle_span(const struct prof_idle_spans *idle)
{
    return prof_sub_saturating(idle->count, idle->capacity);
}

PROF_INLINE struct prof_idle_span *prof_idle_span_at(const struct prof_idle_spans *idle,
                                                     uint64_t number)
{
    return &idle->spans[number % idle->capacity];
}

/* The time from which no span has been forgotten. */
PROF_INLINE uint64_t prof_idle_known_from(const struct prof_idle_spans *idle)
{
    uint64_t oldest = prof_oldest_idle_span(idle);
    return oldest ? prof_idle_span_at(idle, oldest)->first : 0;
}

struct prof_cpu_profile {
    struct prof_idle_spans idle;
    uint64_t own_cycles; /* the profiler's, in the tick; the tasks' `cycles` leave them out */
    uint64_t own_ticks;  /* those that fell due in that time, and so are not missed */
    struct prof_task_entry *tasks; /* of a CPU that is sampled */
    uint32_t task_capacity;
    bool knows_tasks;      /* the port tells idle from tasks */
    bool reports_switches; /* so the tasks' `cycles` are known */
    bool knows_flags;      /* so its ticks tell whether interrupts were off */
    bool lacked_stack_bounds;
    bool has_ticked; /* ever, sampling or not */
};

/* Once it is full of ticks, it is a uniform random part of all that were seen. */
struct prof_sample_array {
    struct prof_sample *samples;
    uint64_t seen;
    uint64_t idle; /* further ticks, which are only counted */
};

#define PROF_KIND_TIME 0 /* the ticks, which every profile has */

/* What the samples of one kind stand for. */
struct prof_kind {
    char name[PROF_KIND_NAME_SIZE];
    char unit[PROF_KIND_NAME_SIZE]; /* empty until a PROF_SAMPLE has given it */
    bool is_weighted;
    uint64_t error;    /* a bound on the standard deviation of any sum of weights; 0 if exact */
    uint64_t capacity; /* of each array, in samples */
    struct prof_sample_array *arrays; /* by CPU */
};

#define PROF_CODE_PAGE_SIZE 4096
#define PROF_CODE_BLOCK_SIZE 32
#define PROF_CODE_BLOCKS (PROF_CODE_PAGE_SIZE / PROF_CODE_BLOCK_SIZE)

/* Checksums of the running code, which tell whether an ELF file is the same build. Each block has
 * its own, since a page may hold data too. */
struct prof_code_page {
    uint64_t address;
    uint16_t sums[PROF_CODE_BLOCKS];
};

PROF_INLINE uint16_t prof_code_sum(const uint8_t *block)
{
    return (uint16_t)prof_crc32(0, block, PROF_CODE_BLOCK_SIZE);
}

struct prof_section_profile;
struct prof_recording;
struct prof_weights_profile;

struct prof_profile {
    uint64_t number; /* counts the starts: 0 before the first */
    bool is_running;

    uint32_t depth;
    uint32_t sampled_cpu;   /* or PROF_ALL_CPUS */
    uint32_t rate_hz;       /* 0 if the port's is unknown */
    uint32_t advised_depth; /* the deepest that leaves the arrays a useful number of samples */
    bool has_own_timer, ticks_by_nmi;
    bool timer_was_rerouted;    /* by the kernel, while it ran */
    bool never_waited_for_host; /* for input or a disk, as far as the port tells */

    struct prof_clock clock;
    uint64_t started_at;     /* the cycle count at time 0 */
    uint64_t cycles;         /* for which sampling was on */
    uint64_t ticks_expected; /* on each CPU; 0 if unknown */

    uint32_t cpu_count, kind_count, code_page_count;
    struct prof_cpu_profile *cpus;
    struct prof_kind *kinds;
    struct prof_code_page *code_pages; /* only for and from a capture */
    struct prof_image_map map;
    const struct prof_section_profile *sections; /* or NULL */
    const struct prof_recording *recording;      /* likewise; see recording.h */
    const struct prof_weights_profile *weights;  /* likewise; see weights.h */
};

PROF_INLINE bool prof_cpu_is_sampled(const struct prof_profile *profile, uint32_t cpu)
{
    return profile->number &&
           (profile->sampled_cpu == PROF_ALL_CPUS || profile->sampled_cpu == cpu);
}

PROF_INLINE uint64_t prof_samples_seen(const struct prof_kind *kind, uint32_t cpu)
{
    return kind->arrays[cpu].seen + kind->arrays[cpu].idle;
}

PROF_INLINE uint64_t prof_samples_kept(const struct prof_kind *kind, uint32_t cpu)
{
    return prof_min(kind->arrays[cpu].seen, kind->capacity);
}

PROF_INLINE struct prof_sample *prof_sample_at(const struct prof_profile *profile,
                                               const struct prof_kind *kind, uint32_t cpu,
                                               uint64_t index)
{
    return prof_sample_after(kind->arrays[cpu].samples,
                             index * prof_sample_size(profile->depth, kind->is_weighted));
}

PROF_INLINE uint64_t prof_ticks_missed(const struct prof_profile *profile, uint32_t cpu)
{
    return prof_sub_saturating(profile->ticks_expected,
                               prof_samples_seen(&profile->kinds[PROF_KIND_TIME], cpu) +
                                   profile->cpus[cpu].own_ticks);
}

/* In hundredths of a percent of the CPU's ticks. */
PROF_INLINE uint64_t prof_missed_share(const struct prof_profile *profile, uint32_t cpu)
{
    return prof_scale(prof_ticks_missed(profile, cpu), 10000, profile->ticks_expected);
}

#define PROF_MANY_MISSED 500

#endif

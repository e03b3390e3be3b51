/* The tally: a profile's samples added up once, by address, function and task, for a view or an
 * export to read. It lives in scratch memory, and ends when the view returns.
 *
 * Its sums are of weights. A tick weighs 1, so for time they are numbers of samples. Where the
 * arrays filled at different rates, each CPU gives a random part of what it kept, in proportion to
 * what it saw, and as large a part of its idle ticks. So every tick stands for the same time.
 * Samples of a weighted kind are never left out. */
#ifndef PROF_PROFILE_TALLY_H
#define PROF_PROFILE_TALLY_H

#include "profiler/base/config.h"
#include "profiler/base/hash.h"
#include "profiler/base/sort.h"
#include "profiler/profile/profile.h"

/* A sum to which a sample adds at most once, however often its stack holds the thing. */
struct prof_total {
    uint64_t weight;
    const struct prof_sample *last_sample;
};

PROF_INLINE void prof_add_once(struct prof_total *total, const struct prof_sample *sample,
                               uint64_t weight)
{
    total->weight += total->last_sample != sample ? weight : 0;
    total->last_sample = sample;
}

/* Sets a function's key apart from every offset of its image. */
#define PROF_FUNCTION_KEY ((uint64_t)1 << 32)

/* The names of code that has none. */
#define PROF_FIRMWARE "[firmware]"
#define PROF_BOOT_CODE "[boot code]"
#define PROF_NO_SYMBOL "[no symbol]"

/* A function; or idle, [user], or an address with no symbol. */
struct prof_function {
    struct prof_hash_entry entry;
    struct prof_function *next;
    const struct prof_image *image; /* or NULL */
    const char *name;
    uint64_t self;
    struct prof_total total;
    uint32_t index;      /* from 0, below the tally's `function_hash.count` */
    uint32_t number;     /* among those whose names end alike; see label.h */
    bool name_is_shared; /* another image has a function of this name in the tally */
    bool is_inlined;     /* in some of the samples */
};

/* The name of its image, or "" if it has none. */
PROF_INLINE const char *prof_function_module(const struct prof_function *function)
{
    return function->image ? function->image->name : "";
}

/* Its number in its image's tables. False if it has none. */
PROF_INLINE bool prof_function_in_tables(const struct prof_function *function, uint32_t *number)
{
    *number = (uint32_t)function->entry.key;
    return function->image &&
           function->entry.key ==
               prof_image_address(function->image->index, PROF_FUNCTION_KEY + *number);
}

/* Its name if the tables give no other. */
PROF_INLINE const char *prof_linkage_name(const struct prof_function *function)
{
    uint32_t number;
    return prof_function_in_tables(function, &number)
               ? prof_tables_function(function->image->tables, number).linkage_name
               : function->name;
}

/* One level of a stack: a function, at one pc. A pc in inlined code has several. */
struct prof_frame {
    struct prof_function *function;
    struct prof_frame *outer; /* the frame that this one was inlined into, or NULL */
    uint32_t index;           /* from 0, below the tally's `frame_count` */
    uint32_t inlined_call;    /* the one that this frame is making; 0 in a pc's innermost frame */
};

/* One distinct pc, which is its `entry.key`. */
struct prof_location {
    struct prof_hash_entry entry;
    struct prof_location *next;
    struct prof_frame frame; /* the innermost */
    uint64_t self;
    /* Of the locations that print as the same function and offset, the one that counts for all. */
    struct prof_location *row;
    struct prof_total row_total;
};

/* A fraction: so many samples stand for so much CPU time. */
struct prof_ns_per_sample {
    uint64_t samples, ns;
};

struct prof_task_tally {
    uint64_t weight;
    uint32_t stored; /* its samples in the array, whatever the filter; see warnings.c */
    bool chosen;     /* by the filter */
};

struct prof_cpu_tally {
    const struct prof_cpu_profile *cpu; /* NULL if this CPU is not in the tally */
    uint32_t quota;                     /* how many of its kept samples are looked at */
    uint32_t idle_quota;                /* and of its idle ticks */
    uint32_t idle_in_window;            /* those of them that are not before the filter's time */
    uint64_t idle_sample[2];            /* a struct prof_sample, which stands for them */
    uint32_t chosen_count;              /* of its tasks */
    uint64_t weight;
    struct prof_task_tally *tasks;         /* beside the CPU's table of tasks */
    struct prof_ns_per_sample brief_tasks; /* see times.c */
};

struct prof_filter {
    uint32_t cpu;              /* or PROF_ALL_CPUS */
    bool by_symbol;            /* inlined functions get no frames of their own */
    bool task_may_be_absent;   /* an unknown task then has no samples, and is no error */
    bool may_choose_no_sample; /* the view runs even then */
    struct prof_text of;       /* the name of a kind; empty for time */
    struct prof_text task;     /* a name or an id; empty for all */
    uint64_t since;            /* leaves out samples whose time is earlier */
    /* Optional: an inlined function that this refuses is part of its caller. */
    bool (*shows_inlined)(const struct prof_filter *filter, const char *name);
    const char *command; /* optional: the name that its errors begin with */
};

/* For "%s%s" at the start of an error. */
#define PROF_COMMAND_ARGS(filter)                                                                  \
    PROF_MORE_COMMANDS && (filter)->command ? (filter)->command : "",                              \
        PROF_MORE_COMMANDS && (filter)->command ? ": " : ""

/* Reasons to doubt the shares. */
enum prof_warning {
    PROF_WARNING_MISSED, /* many ticks were missed */
    PROF_WARNING_CLOCK,  /* the samples and the tasks' times disagree */
    PROF_WARNINGS,
    /* A weighted kind has these instead. */
    PROF_WARNING_DROPPED = PROF_WARNING_MISSED,
    PROF_WARNING_MERGED = PROF_WARNING_CLOCK
};

struct prof_warnings {
    char texts[PROF_WARNINGS][128]; /* empty where there is none */
};

/* The marks that a view has printed beside names, which its footer explains. */
struct prof_legend {
    bool has_inlined, has_twins;
};

struct prof_tally {
    const struct prof_profile *profile;
    const struct prof_kind *kind;
    const struct prof_filter *filter;
    struct prof_arena *arena;    /* for the view's scratch memory too */
    uint32_t cpu_count;          /* in the tally */
    struct prof_cpu_tally *cpus; /* by CPU, for all of the profile's */

    /* Of those CPUs, whatever the filter on tasks and time. */
    uint64_t seen, missed;
    uint64_t kept; /* as `looked_at` would be with memory to spare */
    uint64_t own_cycles;
    uint64_t worst_missed; /* one CPU's share of its ticks, in hundredths of a percent */
    bool is_of_irqoff;     /* only the ticks that found interrupts off count */
    bool knows_tasks;      /* on some, the port tells idle from tasks */
    bool lacks_task_times; /* on some, it reports no task switches; or `of` is given */
    uint32_t looked_at;
    uint64_t duration_ns; /* how long sampling was on, ticks and all; 0 if the port cannot tell */
    bool short_of_memory; /* fewer samples were looked at, to make the report fit */

    /* Of the samples that pass the filter: their number, and then their weights. */
    uint32_t samples;
    uint64_t weight, idle, busy;
    uint64_t too_deep, lost; /* the two causes of [truncated] */
    struct prof_warnings warnings;
    bool uses_task_times; /* see times.c */

    struct prof_hash location_hash, function_hash;
    uint32_t frame_count;
    uint32_t most_inlined; /* the most frames of one pc, less one */
    struct prof_location *locations;
    struct prof_function *functions;
    struct prof_function *idle_function; /* NULL if no sample was idle */
    struct prof_location *user_row;      /* that of [user]; NULL if no stack has it */
    struct prof_legend *legend;
    uint64_t events; /* of a weighted kind, in the samples that pass the filter */
};

/* Constants in a build without that part, which then has no code for the rest. */
#define prof_is_weighted(tally) (PROF_WITH_WEIGHTS && (tally)->kind->is_weighted)
#define prof_is_of_irqoff(tally) (PROF_WITH_WEIGHTS && (tally)->is_of_irqoff)
#define prof_is_of_all_time(tally) (!prof_is_weighted(tally) && !prof_is_of_irqoff(tally))

/* Whether one of a CPU's samples passes the filter. */
PROF_INLINE bool prof_is_chosen(const struct prof_tally *tally, uint32_t cpu,
                                const struct prof_sample *sample)
{
    if (!tally->cpus[cpu].tasks[prof_sample_task(sample)].chosen)
        return false;
    if (prof_is_weighted(tally))
        return prof_sample_weight(sample, tally->profile->depth)->amount > 0;
    return prof_sample_time(sample) >= tally->filter->since &&
           (!prof_is_of_irqoff(tally) || prof_sample_is_irqoff(sample));
}

/* A view or an export. It takes all its scratch memory before it writes. If there is too little,
 * it returns PROF_ERROR_MEMORY, and is called again on a tally of fewer samples. */
typedef enum prof_status prof_view(struct prof_tally *tally, struct prof_sink *out,
                                   const void *options);

/* What a view is run on. Errors go to `out` as well. */
struct prof_report {
    const struct prof_profile *profile;
    struct prof_arena *arena;
    struct prof_sink *out;
};

/* Tallies, and runs the view. With no samples it writes nothing: PROF_ERROR_NO_SAMPLES. */
enum prof_status prof_run_view(const struct prof_report *report, const struct prof_filter *filter,
                               prof_view *view, const void *options);

/* The functions but idle, hottest first. NULL if scratch memory has run out. */
struct prof_ranked *prof_rank_functions(const struct prof_tally *tally, bool by_total,
                                        size_t *count);

PROF_INLINE struct prof_location *prof_location_of(const struct prof_tally *tally, uint64_t pc)
{
    return prof_hash_find(&tally->location_hash, pc);
}

/* The profiler's own share of the CPUs' time. */
PROF_INLINE struct prof_number prof_own_percent(const struct prof_tally *tally)
{
    return prof_percent(tally->own_cycles, tally->profile->cycles * tally->cpu_count);
}

/* With many locations, a lookup is mostly two waits for memory: for the bucket, then the location.
 * So readers of stacks prefetch for the samples this far and twice as far ahead. */
#define PROF_LOOK_AHEAD 8

PROF_INLINE void prof_prefetch_locations(const struct prof_tally *tally,
                                         const struct prof_sample *near,
                                         const struct prof_sample *far)
{
    __builtin_prefetch(prof_hash_bucket(&tally->location_hash, far->pcs[0]));
    __builtin_prefetch(*prof_hash_bucket(&tally->location_hash, near->pcs[0]));
}

PROF_INLINE struct prof_place prof_place_of(const struct prof_tally *tally,
                                            const struct prof_location *location)
{
    struct prof_place place;
    prof_locate(&tally->profile->map, location->entry.key, &place);
    return place;
}

/* prof_run_view's pass over the samples that it has chosen. False if scratch memory has run out. */
bool prof_count_samples(struct prof_tally *tally);

/* For code that no sample may have met: these two add it to a tally, and then tell the tally's
 * functions of one name apart again. NULL or false if scratch memory has run out. */
const struct prof_location *prof_add_location(struct prof_tally *tally, uint64_t pc);
bool prof_name_functions(struct prof_tally *tally);

/* Sets the warnings of a tally that has been counted. */
void prof_find_warnings(struct prof_tally *tally);

#endif

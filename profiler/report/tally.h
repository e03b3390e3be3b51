/* The tally: the samples counted once, by address, function and task, for every view and export.
 *
 * All its counts are plain numbers of samples of equal weight. Where the arrays filled at
 * different paces, each CPU gives a random part of what it kept, in proportion to what it saw.
 * Everything here lives in scratch memory, and ends when the view returns. */
#ifndef PROF_REPORT_TALLY_H
#define PROF_REPORT_TALLY_H

#include "profiler/core/text.h"
#include "profiler/image/map.h"
#include "profiler/report/index.h"
#include "profiler/sample/session.h"

/* A count to which a sample adds at most once, however often its stack holds the thing. */
struct prof_once {
    uint32_t samples;
    uint32_t last_sample;
};

/* `sample` numbers the samples from 1. */
PROF_INLINE void prof_count_once(struct prof_once *count, uint32_t sample)
{
    count->samples += count->last_sample != sample;
    count->last_sample = sample;
}

/* A function; or idle, [user], or an address with no symbol, which have no image. */
struct prof_function {
    struct prof_entry entry;
    struct prof_function *next;
    const struct prof_image *image;
    const char *name;
    uint32_t index; /* from 0, below the tally's `function_index.count` */
    uint32_t self;
    struct prof_once total;
    bool name_is_shared; /* another image has a function of this name in the tally */
};

/* One distinct frame word, which is its `entry.key`. prof_locate tells where it is. */
struct prof_site {
    struct prof_entry entry;
    struct prof_site *next;
    struct prof_function *function;
    /* Of the sites that print as the same function and offset, the one that counts for all. */
    struct prof_site *row;
    struct prof_once row_total;
    uint32_t self;
    uint32_t index; /* from 0, below the tally's `site_index.count` */
};

struct prof_task_count {
    uint32_t samples;
    bool chosen; /* by the filter */
};

struct prof_cpu_tally {
    const struct prof_recorder *recorder; /* NULL if this CPU is not in the tally */
    uint32_t quota;                       /* how many of its kept samples are looked at */
    uint32_t samples;
    struct prof_task_count *tasks; /* one for each of the recorder's rows */
};

struct prof_filter {
    uint32_t cpu;              /* or PROF_ALL_CPUS */
    struct prof_text task;     /* a name or an id; empty for all */
    uint64_t since;            /* leaves out samples whose `time` is earlier */
    bool task_may_be_absent;   /* an unknown task then has no samples, and is no error */
    bool may_choose_no_sample; /* the view runs even then */
};

/* So many samples stand for so much CPU time. */
struct prof_worth {
    uint64_t samples, ns;
};

struct prof_tally {
    const struct prof_filter *filter;
    uint32_t cpu_count;          /* in the tally */
    struct prof_cpu_tally *cpus; /* indexed by CPU, up to prof_recorder_count */

    /* Of those CPUs, whatever the filter on tasks and time. */
    uint64_t seen, kept, missed;
    uint32_t looked_at;
    uint64_t duration_ns; /* how long sampling was on; 0 if the port cannot tell */
    bool short_of_memory; /* fewer samples were looked at, to make the report fit */

    /* Of the samples that pass the filter. */
    uint32_t samples, idle;
    uint32_t too_deep, lost;                  /* the two kinds of [truncated] */
    struct prof_worth busy_worth, idle_worth; /* see times.h */

    struct prof_index site_index, function_index;
    struct prof_site *sites;
    struct prof_function *functions;
    struct prof_function *idle_function; /* NULL if no sample was idle */
};

#define PROF_NO_SAMPLES_MESSAGE "No Profiler Statistic\n"

/* A view takes all its scratch memory before it prints. If there is too little, it returns
 * PROF_ERROR_MEMORY, and is called again on a tally of fewer samples. */
typedef enum prof_status prof_view(struct prof_tally *tally, const void *options);

/* Takes the lock, pauses the profile, tallies, runs the view and resumes. A NULL filter passes all.
 * With no samples it prints "No Profiler Statistic" and returns PROF_ERROR_NO_SAMPLES. */
enum prof_status prof_show(const struct prof_filter *filter, prof_view *view, const void *options);

/* The same for a caller that holds the lock and has paused. With no samples it prints nothing. */
enum prof_status prof_show_paused(const struct prof_filter *filter, prof_view *view,
                                  const void *options);

/* The share of its ticks that the worst CPU missed, in hundredths of a percent. */
uint64_t prof_worst_missed(const struct prof_tally *tally);

/* The site of one of the frames of a sample of this tally. */
PROF_INLINE struct prof_site *prof_site_of(const struct prof_tally *tally, uint64_t frame)
{
    return prof_index_find(&tally->site_index, frame);
}

#endif

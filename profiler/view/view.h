/* The views behind the commands of the same names, each with its options. */
#ifndef PROF_VIEW_VIEW_H
#define PROF_VIEW_VIEW_H

#include "profiler/profile/diff.h"
#include "profiler/view/panel.h"

#define PROF_NO_SAMPLES_MESSAGE "No Profiler Statistic\n"
#define PROF_ALL_IDLE_MESSAGE "Every sample was idle.\n"
#define PROF_TOO_SHORT_NOTE "it ended before the first tick; give it more work or raise rate"
#define PROF_NOT_LIVE_NOTE                                                                         \
    "not live, since that would replace these samples; Prof cpu=all starts anew"

/* The range of code that the slots cover. */
struct prof_zoom {
    uint64_t profile_number;        /* it holds only for that profile */
    const struct prof_image *image; /* NULL for code outside all images */
    uint64_t origin;                /* the whole range's link address */
    uint64_t size;                  /* and its bytes */
    uint64_t offset;                /* of the first slot, from `origin` */
    uint32_t level;                 /* how often it is zoomed in */
    uint32_t shift;                 /* a slot has 1 << shift bytes */
    uint32_t slots;                 /* 128, or fewer inside a slot of under 128 bytes */
    uint32_t threshold;
};

/* What ProfKeep keeps, in one piece of persistent memory with its functions and their names. */
struct prof_baseline {
    struct prof_function_times times;
    char kind[PROF_KIND_NAME_SIZE], unit[PROF_KIND_NAME_SIZE];
    uint32_t depth, rate_hz;
    bool has_cut_stacks, by_symbol;
    struct prof_warnings warnings;
    uint64_t profile_number;
    uint64_t scope; /* equal for two tallies of the same CPUs and tasks */
};

/* All zero at first. */
struct prof_view_state {
    struct prof_zoom zoom;
    struct prof_baseline *baseline;
    struct prof_pinned pinned;
    bool has_advised_embedding;
    uint64_t watched_profile; /* the last that ProfTop ran only to watch, so not worth keeping */
};

/* ProfStatus, which needs no tally. */
void prof_view_status(const struct prof_profile *profile, struct prof_sink *out);

/* ProfRep. It needs a tally `by_symbol`. */
struct prof_address_options {
    uint32_t least_hits;
    bool group;
};
prof_view prof_view_addresses;

struct prof_function_options {
    uint32_t top;
    bool by_total;
    bool brief; /* leaves out the kernel's callers of modules that have no time of their own */
    bool with_cpu_lines;
    const char *points_to_waits; /* the option that records them, to advise if it was mostly idle */
};
prof_view prof_view_functions;

/* The summary that Profile and `tickprof run` end with. */
#define PROF_DEFAULT_ROWS 20
#define PROF_SUMMARY_OPTIONS                                                                       \
    {                                                                                              \
        .top = PROF_DEFAULT_ROWS, .brief = true, .with_cpu_lines = true,                           \
        .points_to_waits = "with=waits"                                                            \
    }

/* ProfCounts. It needs a tally `by_symbol`, whose filter has no task and may choose no sample. */
struct prof_counts_options {
    uint32_t top;
    bool by_calls;
};
prof_view prof_view_counts;

/* No options. Let its filter choose no sample: a task that no tick met has time by the clock. */
prof_view prof_view_tasks;

/* ProfWaits, whose options are the rows of each table. The first needs a tally of waits, the second
 * one of locks; let their filters choose no sample. */
prof_view prof_view_waits, prof_view_locks;

struct prof_tree_view_options {
    uint32_t least; /* in hundredths of a percent */
    bool inverted;
};
prof_view prof_view_tree;

struct prof_function_view_options {
    struct prof_text function; /* as the user gave it; empty for none */
    uint32_t top;
};
prof_view prof_view_callers, prof_view_lines, prof_view_flame;

enum prof_slots_action {
    PROF_SLOTS_SHOW,
    PROF_SLOTS_ZOOM_IN,
    PROF_SLOTS_ZOOM_OUT,
    PROF_SLOTS_WHO
};

#define PROF_SLOT_COUNT 128
#define PROF_DEFAULT_SLOT_THRESHOLD 5

/* They need a tally `by_symbol`. */
struct prof_slots_options {
    struct prof_zoom *zoom; /* the present one, which the view replaces */
    enum prof_slots_action action;
    uint32_t slot;           /* to zoom in on, or to list */
    uint32_t threshold;      /* to show; the others keep the last one */
    struct prof_text module; /* to show; empty for the hottest */
};
prof_view prof_view_slots, prof_view_who;

struct prof_diff_options {
    struct prof_baseline **baseline;
    enum prof_time_kind time;
    uint32_t top; /* how many unmarked rows to show */
};
prof_view prof_view_keep, prof_view_diff;

/* One picture of ProfTop: CPU loads and the hottest functions. In line, the footer follows. */
struct prof_top_options {
    struct prof_pinned *pinned;
    enum prof_panel_user place;
    uint64_t window_ms; /* how far back the samples go; 0 for the whole profile */
};
prof_view prof_view_top;

#endif

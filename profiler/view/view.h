/* The views behind the commands of the same names. Those of type prof_view are for prof_show. */
#ifndef PROF_VIEW_VIEW_H
#define PROF_VIEW_VIEW_H

#include "profiler/report/tally.h"

struct prof_tree_view_options {
    uint32_t least; /* in hundredths of a percent */
    bool inverted;
};

struct prof_function_view_options {
    struct prof_text function; /* as the user gave it; empty for none */
    uint32_t top;
};

enum prof_slots_action {
    PROF_SLOTS_SHOW,
    PROF_SLOTS_ZOOM_IN,
    PROF_SLOTS_ZOOM_OUT,
    PROF_SLOTS_WHO
};

#define PROF_SLOT_COUNT 128
#define PROF_DEFAULT_SLOT_THRESHOLD 5

struct prof_slots_options {
    enum prof_slots_action action;
    uint32_t slot;           /* to zoom in on, or to list */
    uint32_t threshold;      /* to show; the others keep the last one */
    struct prof_text module; /* to show; empty for the hottest */
};

prof_view prof_view_tree;                                      /* prof_tree_view_options */
prof_view prof_view_callers, prof_view_lines, prof_view_flame; /* prof_function_view_options */
prof_view prof_view_slots, prof_view_who;                      /* prof_slots_options */
prof_view prof_view_keep;                                      /* no options */
prof_view prof_view_diff; /* a uint32_t: how many unmarked rows to show */

struct prof_top_command {
    enum prof_status (*run)(const struct prof_top_command *command);
    const void *argument;
};

/* ProfTop. It runs `command`, if there is one, without the lock. */
enum prof_status prof_show_top(const struct prof_filter *filter,
                               const struct prof_top_command *command);

#endif

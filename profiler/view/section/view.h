/* The console's reports on sections and counters. */
#ifndef PROF_VIEW_SECTION_VIEW_H
#define PROF_VIEW_SECTION_VIEW_H

#include "profiler/profile/sections.h"
#include "profiler/view/panel.h"

enum prof_time_unit {
    PROF_UNIT_MS,
    PROF_UNIT_US,
    PROF_UNIT_NS,
    PROF_UNIT_CYCLES,
    PROF_UNIT_PERCENT
};

/* By enum prof_time_unit, and ended by NULL. */
extern const char *const prof_time_unit_names[];

struct prof_time_scale {
    const struct prof_clock *clock;
    enum prof_time_unit unit;
    uint64_t whole; /* what 100 percent is */
    bool fine;      /* milliseconds and percent get more decimals */
};

struct prof_number prof_time_text(const struct prof_time_scale *scale, uint64_t cycles);

/* The Sections report, in which the time of nodes that are not `shown` is `Other`, and the bars of
 * SectionOsd. Each returns false, and prints nothing, if the arena has run out. */
bool prof_view_sections(const struct prof_section_tree *tree, enum prof_time_unit unit,
                        struct prof_arena *arena, struct prof_sink *out);
/* If rows are too few, the sections that `live` marks come first; it clears `shown` in the rest. */
bool prof_view_section_bars(struct prof_section_tree *tree, const uint8_t *live,
                            enum prof_time_unit unit, struct prof_pinned *pinned,
                            enum prof_panel_user user, struct prof_arena *arena,
                            struct prof_sink *out);

/* What is set, what went wrong and what would mislead. */
void prof_put_section_notes(struct prof_sink *out, const struct prof_section_tree *tree);

/* The preset and its source, or how to choose one. */
void prof_put_counter_setup(struct prof_sink *out, const struct prof_counter_setup *setup);

/* These two need a preset that is not PROF_PRESET_OFF. */
void prof_put_section_events(struct prof_sink *out, const struct prof_section_tree *tree);
void prof_put_command_events(struct prof_sink *out, const struct prof_counter_setup *setup,
                             struct prof_text command, const struct prof_event_counts *counts);

/* ---- A table with a row for each section, whose columns are as wide as their figures ---- */

#define PROF_GRID_COLUMNS 6

struct prof_grid {
    struct prof_sink *out;
    const char *const *headings; /* the first is the names'; NULL ends them */
    bool measuring;              /* give every line twice: with this set, then with it clear */
    uint8_t widths[1 + PROF_GRID_COLUMNS];
    struct prof_number cells[PROF_GRID_COLUMNS]; /* the next line's */
};

/* Prints the headings, and ends `measuring`. */
void prof_grid_start(struct prof_grid *grid);

/* Measures or prints a line, and empties the cells. A name is never cut: one that does not fit
 * gets a line to itself. */
void prof_grid_line(struct prof_grid *grid, const char *name, uint32_t depth, const char *style);

#endif

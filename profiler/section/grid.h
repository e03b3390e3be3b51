/* A table with a row for each section, whose columns are as wide as their figures. */
#ifndef PROF_SECTION_GRID_H
#define PROF_SECTION_GRID_H

#include "profiler/section/summary.h"

#define PROF_GRID_COLUMNS 6

struct prof_grid {
    const char *headings[1 + PROF_GRID_COLUMNS]; /* the first is the names'; NULL ends them */
    bool measuring; /* give every line twice: with this set, then with it clear */
    uint8_t widths[1 + PROF_GRID_COLUMNS];
    struct prof_number cells[PROF_GRID_COLUMNS]; /* the next line's */
};

/* Prints the headings, and ends `measuring`. */
void prof_grid_start(struct prof_grid *grid);

/* Measures or prints a line, and empties the cells. A name is never cut: one that does not fit
 * gets a line to itself. */
void prof_grid_line(struct prof_grid *grid, const char *name, uint32_t depth, const char *style);

#endif

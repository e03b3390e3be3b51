/* A panel: rows of text that are collected and then written in one piece, either pinned to the top
 * of the console, with all other output scrolling below, or in line. All of it needs the lock. */
#ifndef PROF_CORE_PANEL_H
#define PROF_CORE_PANEL_H

#include "profiler/core/format.h"

/* The console has one place for a pinned panel. A later user here takes it from an earlier one. */
enum prof_panel_user {
    PROF_PANEL_IN_LINE, /* not pinned */
    PROF_PANEL_SECTIONS,
    PROF_PANEL_TOP
};

struct prof_panel {
    struct prof_output output; /* for prof_output_fitted and prof_output_bar */
    enum prof_panel_user user;
    uint32_t rows, rows_used;
    size_t length, size;
    char text[];
};

/* An empty panel in scratch memory, or NULL if that has run out. Rows past `rows` are dropped. */
struct prof_panel *prof_panel_begin(enum prof_panel_user user, uint32_t rows);

/* As prof_print. "\n" ends a row, which must fit the console's width. */
void prof_panel_print(struct prof_panel *panel, const char *format, ...) PROF_FORMAT(2);

/* As prof_print_style. */
void prof_panel_style(struct prof_panel *panel, const char *style);

/* Fills the panel up with empty rows, and makes the last a line across the console. */
void prof_panel_rule(struct prof_panel *panel);

/* Writes it. The first pinned one makes room for itself, and no text on the console is lost. */
void prof_panel_show(struct prof_panel *panel);

/* Erases the pinned panel, if it is this user's, and lets the whole console scroll again. */
void prof_panel_remove(enum prof_panel_user user);

#endif

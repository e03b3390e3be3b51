/* A panel: rows of text that are collected and then written in one piece, either pinned to the top
 * of the console, with all other output scrolling below, or in line. */
#ifndef PROF_VIEW_PANEL_H
#define PROF_VIEW_PANEL_H

#include "profiler/base/arena.h"
#include "profiler/base/sink.h"

/* The console has one place for a pinned panel. A later user here takes it from an earlier one. */
enum prof_panel_user {
    PROF_PANEL_IN_LINE, /* not pinned */
    PROF_PANEL_SECTIONS,
    PROF_PANEL_TOP
};

/* The panel that is pinned now. All zero if none is. */
struct prof_pinned {
    enum prof_panel_user user;
    uint32_t rows;
    uint32_t console_columns, console_rows; /* when it was drawn */
};

struct prof_panel {
    struct prof_sink sink; /* "\n" ends a row, which must fit the width of the console */
    struct prof_sink *console;
    struct prof_pinned *pinned;
    enum prof_panel_user user;
    uint32_t rows, rows_used;
    bool is_after_resize;
    size_t length, size;
    char text[];
};

/* An empty panel in scratch memory, or NULL if that has run out. Rows past `rows` are dropped. */
struct prof_panel *prof_panel_begin(struct prof_arena *arena, struct prof_sink *console,
                                    struct prof_pinned *pinned, enum prof_panel_user user,
                                    uint32_t rows);

/* Fills the panel up with empty rows, and makes the last a line across the console. */
void prof_panel_rule(struct prof_panel *panel);

/* Writes it. The first pinned one makes room for itself, and no text on the console is lost. */
void prof_panel_show(struct prof_panel *panel);

/* Erases the pinned panel, if it is this user's, and lets the whole console scroll again. */
void prof_panel_remove(struct prof_sink *console, struct prof_pinned *pinned,
                       enum prof_panel_user user);

#endif

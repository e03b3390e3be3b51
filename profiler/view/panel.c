#include "profiler/view/panel.h"

#define PROF_SAVE_CURSOR "\0337"
#define PROF_RESTORE_CURSOR "\0338"
#define PROF_ROW_DOWN "\033D" /* these two scroll at the console's edge */
#define PROF_ROW_UP "\033M"
#define PROF_ERASE_ROW "\033[2K"
#define PROF_WRAP_OFF "\033[?7l"
#define PROF_WRAP_ON "\033[?7h"

#define PROF_PANEL_BYTES_PER_COLUMN 4
#define PROF_PANEL_SPARE_BYTES_PER_ROW 96 /* for styles and cursor movements */

static void panel_append(struct prof_panel *panel, const char *string)
{
    for (; *string && panel->length < panel->size; string++)
        panel->text[panel->length++] = *string;
}

static void panel_collect(struct prof_sink *sink, const char *bytes, size_t count)
{
    struct prof_panel *panel = (struct prof_panel *)sink;
    for (size_t i = 0; i < count && panel->rows_used < panel->rows; i++) {
        bool ends_row = bytes[i] == '\n';
        panel->rows_used += ends_row;
        if (!ends_row || panel->user == PROF_PANEL_IN_LINE)
            panel_append(panel, (const char[]){bytes[i], '\0'});
        else if (panel->rows_used < panel->rows)
            panel_append(panel, "\n" PROF_ERASE_ROW);
    }
}

static bool was_console_resized(const struct prof_sink *console, const struct prof_pinned *pinned)
{
    return pinned->rows && (pinned->console_columns != prof_columns(console) ||
                            pinned->console_rows != prof_rows(console));
}

/* Terminals differ in where a resize leaves the old panel, so all text goes to the scroll-back. */
static void scroll_console_blank(struct prof_sink *console)
{
    prof_put(console, "\033[r\033[999H");
    for (uint32_t row = prof_rows(console); row; row--)
        prof_put(console, "\n");
    prof_put(console, "\033[H");
}

/* Makes blank rows below the cursor, and then pushes all the text down into them. */
static void panel_make_room(struct prof_panel *panel, uint32_t old_rows)
{
    char move[16];
    uint32_t rows = panel->rows - old_rows;
    for (uint32_t row = 0; row < rows; row++)
        panel_append(panel, PROF_ROW_DOWN);
    panel_append(panel, PROF_SAVE_CURSOR);
    panel_append(panel, prof_format_string(move, sizeof move, "\033[%u;1H", old_rows + 1));
    for (uint32_t row = 0; row < rows; row++)
        panel_append(panel, PROF_ROW_UP);
    panel_append(panel, PROF_RESTORE_CURSOR);
}

struct prof_panel *prof_panel_begin(struct prof_arena *arena, struct prof_sink *console,
                                    struct prof_pinned *pinned, enum prof_panel_user user,
                                    uint32_t rows)
{
    size_t size = (size_t)(rows + 1) * (prof_columns(console) * PROF_PANEL_BYTES_PER_COLUMN +
                                        PROF_PANEL_SPARE_BYTES_PER_ROW);
    struct prof_panel *panel = prof_alloc(arena, 1, sizeof *panel + size);
    if (!panel)
        return NULL;
    panel->console = console;
    panel->pinned = pinned;
    panel->user = user;
    panel->rows = rows;
    panel->size = size;
    panel->sink =
        (struct prof_sink){.write = panel_collect, .size = console->size, .color = console->color};
    if (user == PROF_PANEL_IN_LINE)
        return panel;

    panel->is_after_resize = was_console_resized(console, pinned);
    uint32_t old_rows = panel->is_after_resize ? 0 : pinned->rows;
    if (rows > old_rows)
        panel_make_room(panel, old_rows);
    else
        panel->rows = old_rows;
    /* Setting the rows that scroll also sends the cursor to the top. */
    char region[16];
    panel_append(panel, PROF_SAVE_CURSOR PROF_WRAP_OFF);
    panel_append(panel, prof_format_string(region, sizeof region, "\033[%ur", panel->rows + 1));
    prof_put(&panel->sink, PROF_PLAIN PROF_ERASE_ROW);
    return panel;
}

void prof_panel_rule(struct prof_panel *panel)
{
    while (panel->rows_used + 1 < panel->rows)
        panel_collect(&panel->sink, "\n", 1);
    prof_put_style(&panel->sink, PROF_DIM);
    prof_put_repeated(&panel->sink, panel->sink.color ? "─" : "-", prof_columns(panel->console));
    prof_put(&panel->sink, PROF_PLAIN "\n");
}

void prof_panel_show(struct prof_panel *panel)
{
    if (panel->user != PROF_PANEL_IN_LINE) {
        if (panel->user < panel->pinned->user)
            return;
        if (panel->is_after_resize)
            scroll_console_blank(panel->console);
        *panel->pinned = (struct prof_pinned){
            panel->user, panel->rows, prof_columns(panel->console), prof_rows(panel->console)};
        while (panel->rows_used < panel->rows)
            panel_collect(&panel->sink, "\n", 1);
        panel_append(panel, PROF_WRAP_ON PROF_RESTORE_CURSOR);
    }
    prof_put_bytes(panel->console, panel->text, panel->length);
}

void prof_panel_remove(struct prof_sink *console, struct prof_pinned *pinned,
                       enum prof_panel_user user)
{
    if (user != pinned->user)
        return;
    if (was_console_resized(console, pinned))
        scroll_console_blank(console);
    else
        prof_put(console, PROF_SAVE_CURSOR "\033[r\033[%u;999H\033[1J" PROF_RESTORE_CURSOR,
                 pinned->rows);
    *pinned = (struct prof_pinned){0};
}

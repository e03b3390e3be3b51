#include "profiler/core/panel.h"

#include "profiler/core/library.h"
#include "profiler/core/memory.h"

#define PROF_SAVE_CURSOR "\0337"
#define PROF_RESTORE_CURSOR "\0338"
#define PROF_ROW_DOWN "\033D" /* these two scroll at the console's edge */
#define PROF_ROW_UP "\033M"
#define PROF_ERASE_ROW "\033[2K"

#define PROF_PANEL_BYTES_PER_COLUMN 4
#define PROF_PANEL_SPARE_BYTES_PER_ROW 96 /* for styles and cursor movements */

static enum prof_panel_user pinned_user;
static uint32_t pinned_rows;

static void panel_append(struct prof_panel *panel, const char *string)
{
    for (; *string && panel->length < panel->size; string++)
        panel->text[panel->length++] = *string;
}

static void panel_collect(void *destination, const char *bytes, size_t count)
{
    struct prof_panel *panel = destination;
    for (size_t i = 0; i < count && panel->rows_used < panel->rows; i++) {
        bool ends_row = bytes[i] == '\n';
        panel->rows_used += ends_row;
        if (!ends_row || panel->user == PROF_PANEL_IN_LINE)
            panel_append(panel, (const char[]){bytes[i], '\0'});
        else if (panel->rows_used < panel->rows)
            panel_append(panel, "\n" PROF_ERASE_ROW);
    }
}

/* Makes blank rows below the cursor, and then pushes all the text down into them. */
static void panel_make_room(struct prof_panel *panel, uint32_t rows)
{
    char move[16];
    for (uint32_t row = 0; row < rows; row++)
        panel_append(panel, PROF_ROW_DOWN);
    panel_append(panel, PROF_SAVE_CURSOR);
    panel_append(panel, prof_format_string(move, sizeof move, "\033[%u;1H", pinned_rows + 1));
    for (uint32_t row = 0; row < rows; row++)
        panel_append(panel, PROF_ROW_UP);
    panel_append(panel, PROF_RESTORE_CURSOR);
}

struct prof_panel *prof_panel_begin(enum prof_panel_user user, uint32_t rows)
{
    size_t size = (size_t)(rows + 1) * (prof_console_columns() * PROF_PANEL_BYTES_PER_COLUMN +
                                        PROF_PANEL_SPARE_BYTES_PER_ROW);
    struct prof_panel *panel = prof_scratch(1, sizeof *panel + size);
    if (!panel)
        return NULL;
    panel->user = user;
    panel->rows = rows;
    panel->size = size;
    prof_output_open(&panel->output, panel_collect, panel, prof_host.color);
    if (user == PROF_PANEL_IN_LINE)
        return panel;

    if (rows > pinned_rows)
        panel_make_room(panel, rows - pinned_rows);
    else
        panel->rows = pinned_rows;
    /* Setting the rows that scroll also sends the cursor to the top. */
    char region[16];
    panel_append(panel, PROF_SAVE_CURSOR);
    panel_append(panel, prof_format_string(region, sizeof region, "\033[%ur", panel->rows + 1));
    prof_panel_print(panel, PROF_PLAIN PROF_ERASE_ROW);
    return panel;
}

void prof_panel_print(struct prof_panel *panel, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    prof_output_format(&panel->output, format, arguments);
    va_end(arguments);
}

void prof_panel_style(struct prof_panel *panel, const char *style)
{
    prof_output_flush(&panel->output);
    if (prof_host.color)
        panel_collect(panel, style, prof_text_of(style).length);
}

void prof_panel_rule(struct prof_panel *panel)
{
    prof_output_flush(&panel->output);
    while (panel->rows_used + 1 < panel->rows)
        panel_collect(panel, "\n", 1);
    prof_panel_style(panel, PROF_DIM);
    prof_output_repeated(&panel->output, prof_host.color ? "─" : "-", prof_console_columns());
    prof_panel_print(panel, PROF_PLAIN "\n");
}

void prof_panel_show(struct prof_panel *panel)
{
    prof_output_flush(&panel->output);
    if (panel->user != PROF_PANEL_IN_LINE) {
        if (panel->user < pinned_user)
            return;
        pinned_user = panel->user;
        pinned_rows = panel->rows;
        while (panel->rows_used < panel->rows)
            panel_collect(panel, "\n", 1);
        panel_append(panel, PROF_RESTORE_CURSOR);
    }
    prof_host.write(panel->text, panel->length);
}

void prof_panel_remove(enum prof_panel_user user)
{
    if (user != pinned_user)
        return;
    prof_print(PROF_SAVE_CURSOR "\033[r\033[%u;999H\033[1J" PROF_RESTORE_CURSOR, pinned_rows);
    pinned_user = PROF_PANEL_IN_LINE;
    pinned_rows = 0;
}

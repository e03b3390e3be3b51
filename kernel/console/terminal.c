/* Control characters and the escape sequences that docs/kernel.md lists. Others are skipped. */

#include "kernel/console/font.h"
#include "kernel/console/grid.h"
#include "kernel/console/pen.h"
#include "kernel/console/utf8.h"
#include "profiler/base/numbers.h"

#define MAX_NUMBERS 16
#define MAX_NUMBER 9999
#define TAB_STOP 8
#define ESCAPE '\033'
#define DELETE 0x7F

enum private_mode {
    MODE_WRAP = 7,
    MODE_CURSOR = 25,
    MODE_ALTERNATE_SCREEN = 1049
};

enum erasure {
    TO_END,
    FROM_START,
    WHOLE
};

struct saved_cursor {
    uint32_t column, row;
    struct pen pen;
};

static struct {
    enum {
        IN_TEXT,
        AFTER_ESCAPE,
        IN_SEQUENCE
    } state;
    uint32_t numbers[MAX_NUMBERS], last;
    bool private;
} parser;

static struct utf8_decoder decoder;
static struct pen pen;
static union cell pen_colors;
static struct saved_cursor saved, saved_on_main_screen;
static uint32_t region_top, region_end;
static bool wraps = true, wrap_pending;

static void take_pen(struct pen new_pen)
{
    pen = new_pen;
    pen_colors = pen_cell(&pen);
}

static void move_to(uint64_t column, uint64_t row)
{
    grid.cursor_column = (uint32_t)prof_min(column, grid.columns - 1);
    grid.cursor_row = (uint32_t)prof_min(row, grid.rows - 1);
    wrap_pending = false;
}

static struct saved_cursor save_cursor(void)
{
    return (struct saved_cursor){grid.cursor_column, grid.cursor_row, pen};
}

static void restore_cursor(struct saved_cursor cursor)
{
    move_to(cursor.column, cursor.row);
    take_pen(cursor.pen);
}

static void next_line(uint32_t column)
{
    bool at_end = grid.cursor_row + 1 == region_end;

    if (at_end)
        grid_scroll_up(region_top, region_end);
    move_to(column, grid.cursor_row + !at_end);
}

static void previous_line(void)
{
    if (grid.cursor_row == region_top)
        grid_scroll_down(region_top, region_end);
    else
        move_to(grid.cursor_column, prof_sub_saturating(grid.cursor_row, 1));
}

static void put(uint32_t character)
{
    union cell cell = pen_colors;

    if (wrap_pending)
        next_line(0);
    cell.glyph = font_glyph(character);
    grid_row((int32_t)grid.cursor_row)[grid.cursor_column] = cell;
    if (grid.cursor_column + 1 < grid.columns)
        grid.cursor_column++;
    else
        wrap_pending = wraps;
}

static void erase_in_line(uint32_t erasure)
{
    grid_erase(grid.cursor_row, erasure == TO_END ? grid.cursor_column : 0,
               erasure == FROM_START ? grid.cursor_column + 1 : grid.columns, pen.paper);
}

static void erase_in_screen(uint32_t erasure)
{
    if (erasure > WHOLE)
        return;
    for (uint32_t row = 0; row < grid.rows; row++)
        if (row == grid.cursor_row)
            erase_in_line(erasure);
        else if (erasure != (row < grid.cursor_row ? TO_END : FROM_START))
            grid_erase(row, 0, grid.columns, pen.paper);
}

static void set_region(uint32_t top, uint32_t end)
{
    end = end && end < grid.rows ? end : grid.rows;
    if (top + 1 >= end)
        return;
    region_top = top;
    region_end = end;
    move_to(0, 0);
}

static void set_mode(uint32_t mode, bool on)
{
    if (mode == MODE_WRAP) {
        wraps = on;
    } else if (mode == MODE_CURSOR) {
        grid.cursor_hidden = !on;
    } else if (mode == MODE_ALTERNATE_SCREEN) {
        grid_use_alternate(on);
        if (on)
            saved_on_main_screen = save_cursor();
        else
            restore_cursor(saved_on_main_screen);
    }
}

static void move_by_sequence(uint8_t letter, uint32_t count)
{
    uint32_t column = letter == 'E' || letter == 'F' ? 0 : grid.cursor_column;
    uint32_t row = grid.cursor_row;

    if (letter == 'A' || letter == 'F')
        move_to(column,
                prof_max(prof_sub_saturating(row, count), row < region_top ? 0 : region_top));
    else if (letter == 'B' || letter == 'E')
        move_to(column, prof_min(row + count, (row < region_end ? region_end : grid.rows) - 1));
    else if (letter == 'C')
        move_to(column + count, row);
    else if (letter == 'D')
        move_to(prof_sub_saturating(column, count), row);
    else if (letter == 'G')
        move_to(count - 1, row);
    else if (letter == 'H' || letter == 'f')
        move_to(prof_sub_saturating(parser.numbers[1], 1), count - 1);
}

static void run_sequence(uint8_t letter)
{
    uint32_t first = parser.numbers[0], count = first ? first : 1;

    if (parser.private) {
        for (uint32_t at = 0; at <= parser.last && (letter == 'h' || letter == 'l'); at++)
            set_mode(parser.numbers[at], letter == 'h');
    } else if (letter == 'm') {
        pen_select(&pen, parser.numbers, parser.last + 1);
        take_pen(pen);
    } else if (letter == 'K') {
        erase_in_line(first);
    } else if (letter == 'J') {
        erase_in_screen(first);
    } else if (letter == 'r') {
        set_region(count - 1, parser.numbers[1]);
    } else if (letter == 's') {
        saved = save_cursor();
    } else if (letter == 'u') {
        restore_cursor(saved);
    } else {
        move_by_sequence(letter, count);
    }
}

static void continue_sequence(uint8_t byte)
{
    uint32_t *number = &parser.numbers[parser.last];

    if (byte >= '0' && byte <= '9') {
        *number = (uint32_t)prof_min(*number * 10 + byte - '0', MAX_NUMBER);
    } else if (byte == ';') {
        parser.last += parser.last + 1 < MAX_NUMBERS;
        parser.numbers[parser.last] = 0;
    } else if (byte < '@') {
        parser.private = true;
    } else {
        parser.state = IN_TEXT;
        run_sequence(byte);
    }
}

static void continue_escape(uint8_t byte)
{
    parser.state = byte == '[' ? IN_SEQUENCE : IN_TEXT;
    parser.numbers[0] = parser.numbers[1] = parser.last = 0;
    parser.private = false;
    if (byte == '7')
        saved = save_cursor();
    else if (byte == '8')
        restore_cursor(saved);
    else if (byte == 'D')
        next_line(grid.cursor_column);
    else if (byte == 'M')
        previous_line();
}

static void run_control(uint8_t byte)
{
    parser.state = byte == ESCAPE ? AFTER_ESCAPE : IN_TEXT;
    if (byte == '\n')
        next_line(0);
    else if (byte == '\r')
        move_to(0, grid.cursor_row);
    else if (byte == '\b')
        move_to(prof_sub_saturating(grid.cursor_column, 1), grid.cursor_row);
    else if (byte == '\t')
        move_to((grid.cursor_column | (TAB_STOP - 1)) + 1, grid.cursor_row);
}

void terminal_write(const char *bytes, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        uint8_t byte = (uint8_t)bytes[index];
        if (byte < ' ' || byte == DELETE)
            run_control(byte);
        else if (parser.state == IN_SEQUENCE)
            continue_sequence(byte);
        else if (parser.state == AFTER_ESCAPE)
            continue_escape(byte);
        else if (utf8_decode(&decoder, byte))
            put(decoder.character);
    }
}

void terminal_init(void)
{
    region_end = grid.rows;
    take_pen(PLAIN_PEN);
    saved = saved_on_main_screen = save_cursor();
}

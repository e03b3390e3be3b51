/* Keeps the terminal in step with the line.
 *
 * While the user only types at the end, each character is echoed and nothing else, so a log stays
 * clean, and a long line wraps wherever the terminal wraps it. That may be further right than we
 * are told. So from the first edit on we break the rows ourselves, and a line that has already
 * wrapped is printed afresh. */
#include "profiler/base/port.h"
#include "shell/editor/editor.h"

struct prof_cell {
    uint32_t row, column;
};

/* Characters that a terminal does not give one column. */
static const struct {
    uint32_t first, last, columns;
} unusual_widths[] = {
    {0x0300, 0x036F, 0},   {0x1100, 0x115F, 2},   {0x200B, 0x200F, 0}, {0x2E80, 0xA4CF, 2},
    {0xAC00, 0xD7A3, 2},   {0xF900, 0xFAFF, 2},   {0xFE00, 0xFE0F, 0}, {0xFF01, 0xFF60, 2},
    {0x1F300, 0x1FAFF, 2}, {0x20000, 0x3FFFD, 2},
};

static struct prof_text editor_text(const struct prof_editor *editor, uint32_t start, uint32_t end)
{
    return (struct prof_text){editor->line + start, end - start};
}

uint32_t prof_editor_character_after(const struct prof_editor *editor, uint32_t offset)
{
    if (offset >= editor->length)
        return editor->length;
    size_t length = prof_character_length(editor_text(editor, offset, editor->length));
    return offset + (length ? (uint32_t)length : 1);
}

uint32_t prof_editor_character_before(const struct prof_editor *editor, uint32_t offset)
{
    for (uint32_t length = 2; length <= sizeof editor->character && length <= offset; length++) {
        if (prof_character_length(editor_text(editor, offset - length, offset)) == length)
            return offset - length;
    }
    return offset ? offset - 1 : 0;
}

static uint32_t terminal_columns_of(struct prof_text character)
{
    uint32_t code = (uint8_t)character.bytes[0] & (0x7FU >> character.length);
    for (size_t at = 1; at < character.length; at++)
        code = code << 6 | (character.bytes[at] & 0x3F);
    for (size_t index = 0; index < PROF_COUNT_OF(unusual_widths); index++) {
        if (code >= unusual_widths[index].first && code <= unusual_widths[index].last)
            return unusual_widths[index].columns;
    }
    return prof_text_columns(character);
}

/* The prompt may hold colour codes. */
static uint32_t prompt_columns(const char *prompt)
{
    uint32_t columns = 0;
    for (bool in_style = false; *prompt; prompt++) {
        in_style |= *prompt == '\033';
        columns += !in_style && (*prompt & 0xC0) != 0x80;
        in_style &= *prompt != 'm';
    }
    return columns;
}

/* Lays out the line up to `end`, printing it from `print_from`. Returns where `end` stands. */
static struct prof_cell lay_out_line(const struct prof_editor *editor, uint32_t print_from,
                                     uint32_t end)
{
    /* A row ends early enough for its last character to be a wide one, or a stray byte's \xNN. */
    uint32_t last_column = prof_columns(&prof_console) - 1;
    struct prof_cell cell = {0, prompt_columns(editor->prompt)};
    for (uint32_t at = 0, next = 0; at < end; at = next) {
        next = prof_editor_character_after(editor, at);
        struct prof_text character = editor_text(editor, at, next);
        cell.column += terminal_columns_of(character);
        bool ends_row = cell.column + 3 >= last_column;
        if (at >= print_from)
            prof_print(ends_row ? "%.*s\n" : "%.*s", PROF_TEXT_ARGS(character));
        if (ends_row)
            cell = (struct prof_cell){cell.row + 1, 0};
    }
    return cell;
}

static struct prof_cell cell_of_offset(const struct prof_editor *editor, uint32_t offset)
{
    return lay_out_line(editor, offset, offset);
}

/* `letters` are the escape sequence's final bytes for moving back and forward. */
static void send_motion(uint32_t from, uint32_t to, const char *letters)
{
    char motion[16];
    if (from == to)
        return;
    prof_format_string(motion, sizeof motion, "[%u%c", from > to ? from - to : to - from,
                       letters[to > from]);
    prof_put_string(&prof_console, "\033");
    prof_put_string(&prof_console, motion);
}

static void move_between_offsets(const struct prof_editor *editor, uint32_t from, uint32_t to)
{
    struct prof_cell here = cell_of_offset(editor, from);
    struct prof_cell there = cell_of_offset(editor, to);
    send_motion(here.row, there.row, "AB");
    if (there.column + 1 == here.column)
        prof_put_string(&prof_console, "\b");
    else
        send_motion(here.column, there.column, "DC");
}

void prof_editor_redraw(struct prof_editor *editor)
{
    if (!prof_port.write || !editor->prompt)
        return;
    prof_put_string(&prof_console, editor->prompt);
    lay_out_line(editor, 0, editor->length);
    editor->breaks_rows = editor->length > 0;
    move_between_offsets(editor, editor->length, editor->cursor);
}

static void start_breaking_rows(struct prof_editor *editor)
{
    if (!editor->breaks_rows && cell_of_offset(editor, editor->length).row) {
        prof_print("\n");
        prof_editor_redraw(editor);
    }
    editor->breaks_rows = true;
}

void prof_editor_move(struct prof_editor *editor, uint32_t offset)
{
    if (offset == editor->cursor)
        return;
    start_breaking_rows(editor);
    move_between_offsets(editor, editor->cursor, offset);
    editor->cursor = offset;
}

bool prof_editor_replace(struct prof_editor *editor, uint32_t start, uint32_t end,
                         struct prof_text text)
{
    uint32_t tail = editor->length - end;
    if (text.length > PROF_MAX_LINE - start - tail)
        return false;
    bool appends = start == editor->length;
    prof_editor_move(editor, start);
    if (!appends || text.length > sizeof editor->character)
        start_breaking_rows(editor);

    editor->cursor = start + (uint32_t)text.length;
    editor->length = editor->cursor + tail;
    __builtin_memmove(editor->line + editor->cursor, editor->line + end, tail + 1);
    __builtin_memcpy(editor->line + start, text.bytes, text.length);

    if (!editor->breaks_rows) {
        prof_print("%.*s", PROF_TEXT_ARGS(text));
        return true;
    }
    if (!appends)
        prof_put_string(&prof_console, "\033[J");
    lay_out_line(editor, start, editor->length);
    move_between_offsets(editor, editor->length, editor->cursor);
    return true;
}

void prof_editor_leave_row(struct prof_editor *editor, const char *mark)
{
    if (editor->cursor != editor->length)
        move_between_offsets(editor, editor->cursor, editor->length);
    prof_print("%s\n", mark);
}

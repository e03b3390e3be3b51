/* The editor's input: bytes become characters and keys, and each key does its edit. */
#include "profiler/base/numbers.h"
#include "profiler/base/port.h"
#include "shell/command.h"
#include "shell/editor/editor.h"

#define PROF_CTRL(letter) ((letter) - '@')

/* A key is coded as the control byte that does the same, or else as one of these. */
enum prof_key {
    PROF_KEY_ESCAPE = 0x1B,
    PROF_KEY_RUBOUT = 0x7F,
    PROF_KEY_NONE = 0x100,
    PROF_KEY_DELETE,
    PROF_KEY_WORD_LEFT,
    PROF_KEY_WORD_RIGHT,
    PROF_KEY_CUT_WORD_RIGHT
};

enum prof_escape_state {
    PROF_ESCAPE_NONE,
    PROF_ESCAPE_BEGUN,
    PROF_ESCAPE_SEQUENCE
};

static uint32_t word_start_before_cursor(const struct prof_editor *editor)
{
    uint32_t at = editor->cursor;
    while (at && editor->line[at - 1] == ' ')
        at--;
    while (at && editor->line[at - 1] != ' ')
        at--;
    return at;
}

static uint32_t word_end_after_cursor(const struct prof_editor *editor)
{
    uint32_t at = editor->cursor;
    while (editor->line[at] == ' ')
        at++;
    while (editor->line[at] && editor->line[at] != ' ')
        at++;
    return at;
}

static void erase_from_line(struct prof_editor *editor, uint32_t start, uint32_t end)
{
    if (start == end)
        return;
    prof_editor_replace(editor, start, end, prof_text_of(""));
    /* An overflow or a zero byte is forgotten once the whole line is erased. */
    if (!editor->length)
        editor->overflowed = editor->saw_zero = false;
}

static void cut_from_line(struct prof_editor *editor, uint32_t start, uint32_t end)
{
    if (start == end)
        return;
    __builtin_memcpy(editor->killed, editor->line + start, end - start);
    editor->killed[end - start] = '\0';
    erase_from_line(editor, start, end);
}

static void insert_at_cursor(struct prof_editor *editor, struct prof_text text)
{
    if (!prof_editor_replace(editor, editor->cursor, editor->cursor, text))
        editor->overflowed = true;
}

/* Where a key moves the cursor; where it is now, for any other key. */
static uint32_t cursor_after_key(const struct prof_editor *editor, uint32_t key)
{
    switch (key) {
    case PROF_CTRL('A'):
        return 0;
    case PROF_CTRL('E'):
        return editor->length;
    case PROF_CTRL('B'):
        return prof_editor_character_before(editor, editor->cursor);
    case PROF_CTRL('F'):
        return prof_editor_character_after(editor, editor->cursor);
    case PROF_KEY_WORD_LEFT:
        return word_start_before_cursor(editor);
    case PROF_KEY_WORD_RIGHT:
        return word_end_after_cursor(editor);
    default:
        return editor->cursor;
    }
}

static void edit_by_key(struct prof_editor *editor, uint32_t key)
{
    uint32_t cursor = editor->cursor;
    switch (key) {
    case PROF_CTRL('H'):
    case PROF_KEY_RUBOUT:
        erase_from_line(editor, prof_editor_character_before(editor, cursor), cursor);
        break;
    case PROF_CTRL('D'):
    case PROF_KEY_DELETE:
        erase_from_line(editor, cursor, prof_editor_character_after(editor, cursor));
        break;
    case PROF_CTRL('U'):
        cut_from_line(editor, 0, cursor);
        break;
    case PROF_CTRL('K'):
        cut_from_line(editor, cursor, editor->length);
        break;
    case PROF_CTRL('W'):
        cut_from_line(editor, word_start_before_cursor(editor), cursor);
        break;
    case PROF_KEY_CUT_WORD_RIGHT:
        cut_from_line(editor, cursor, word_end_after_cursor(editor));
        break;
    case PROF_CTRL('Y'):
        insert_at_cursor(editor, prof_text_of(editor->killed));
        break;
    case PROF_CTRL('P'):
        prof_history_older(editor);
        break;
    case PROF_CTRL('N'):
        prof_history_newer(editor);
        break;
    case '\t':
        prof_editor_complete(editor);
        break;
    case PROF_CTRL('L'):
        prof_put_string(&prof_console, "\033[H\033[J");
        prof_editor_redraw(editor);
        break;
    default:
        prof_editor_move(editor, cursor_after_key(editor, key));
    }
}

static enum prof_editor_event finish_line(struct prof_editor *editor)
{
    prof_editor_leave_row(editor, "");
    if (editor->overflowed) {
        prof_fail_long_line();
        return PROF_EDITOR_REFUSED;
    }
    if (editor->saw_zero) {
        prof_fail(PROF_ERROR_FORMAT, "The line has a zero byte, so it was not run. Send UTF-8.");
        return PROF_EDITOR_REFUSED;
    }
    prof_history_add(editor);
    return PROF_EDITOR_LINE;
}

static enum prof_editor_event press_key(struct prof_editor *editor, uint32_t key)
{
    if (key == '\r' || key == '\n')
        return finish_line(editor);
    if (key == PROF_CTRL('C')) {
        prof_editor_leave_row(editor, "^C");
        return PROF_EDITOR_CANCELLED;
    }
    if (key == PROF_CTRL('D') && !editor->length) {
        prof_editor_leave_row(editor, "");
        return PROF_EDITOR_END;
    }
    editor->saw_zero |= key == 0;
    editor->escape = key == PROF_KEY_ESCAPE ? PROF_ESCAPE_BEGUN : PROF_ESCAPE_NONE;
    edit_by_key(editor, key);
    return PROF_EDITOR_MORE;
}

/* The key of ESC [ number ; modifier final. */
static uint32_t key_of_sequence(uint8_t number, uint8_t modifier, uint8_t final)
{
    switch (final == '~' ? number : final) {
    case 'A':
        return PROF_CTRL('P');
    case 'B':
        return PROF_CTRL('N');
    case 'C':
        return modifier > 1 ? PROF_KEY_WORD_RIGHT : PROF_CTRL('F');
    case 'D':
        return modifier > 1 ? PROF_KEY_WORD_LEFT : PROF_CTRL('B');
    case 'H':
    case 1:
    case 7:
        return PROF_CTRL('A');
    case 'F':
    case 4:
    case 8:
        return PROF_CTRL('E');
    case 3:
        return PROF_KEY_DELETE;
    default:
        return PROF_KEY_NONE;
    }
}

static void continue_sequence(struct prof_editor *editor, uint8_t byte)
{
    uint8_t *number = &editor->escape_numbers[editor->escape_count];
    if (byte >= '0' && byte <= '9')
        *number = (uint8_t)prof_min(*number * 10U + byte - '0', '@');
    else if (byte == ';')
        editor->escape_count = 1;
    else if (byte >= '@')
        press_key(editor,
                  key_of_sequence(editor->escape_numbers[0], editor->escape_numbers[1], byte));
}

/* False if the byte is no part of an escape sequence: a stray ESC loses no text. */
static bool continue_escape(struct prof_editor *editor, uint8_t byte)
{
    if (editor->escape == PROF_ESCAPE_SEQUENCE && byte >= ' ' && byte < PROF_KEY_RUBOUT) {
        continue_sequence(editor, byte);
        return true;
    }
    bool follows_escape = editor->escape == PROF_ESCAPE_BEGUN;
    editor->escape = PROF_ESCAPE_NONE;
    if (!follows_escape)
        return false;
    switch (byte) {
    case '[':
    case 'O':
        editor->escape = PROF_ESCAPE_SEQUENCE;
        editor->escape_count = editor->escape_numbers[0] = editor->escape_numbers[1] = 0;
        return true;
    case 'b':
    case 'f':
        edit_by_key(editor, byte == 'b' ? PROF_KEY_WORD_LEFT : PROF_KEY_WORD_RIGHT);
        return true;
    case 'd':
    case PROF_KEY_RUBOUT:
        edit_by_key(editor, byte == 'd' ? PROF_KEY_CUT_WORD_RIGHT : PROF_CTRL('W'));
        return true;
    default:
        return false;
    }
}

static void insert_arrived_character(struct prof_editor *editor)
{
    struct prof_text character = {editor->character, editor->character_length};
    editor->character_length = 0;
    if (prof_without_byte_order_mark(character).length)
        insert_at_cursor(editor, character);
}

static void add_character_byte(struct prof_editor *editor, uint8_t byte)
{
    editor->character[editor->character_length++] = (char)byte;
    struct prof_text character = {editor->character, editor->character_length};
    if (prof_character_length(character) || character.length == sizeof editor->character)
        insert_arrived_character(editor);
}

enum prof_editor_event prof_editor_feed(struct prof_editor *editor, uint8_t byte, bool typed_ahead)
{
    if (!prof_port.write || !editor->prompt)
        return PROF_EDITOR_REFUSED;
    /* Enter is CR, LF, CR LF or, from telnet, CR NUL. */
    bool ends_enter = editor->after_return && (byte == '\n' || byte == '\0');
    editor->after_return = byte == '\r';
    if (ends_enter || continue_escape(editor, byte))
        return PROF_EDITOR_MORE;

    /* Broken UTF-8 is kept as it came. */
    if ((byte & 0xC0) != 0x80)
        insert_arrived_character(editor);
    if (byte == '\t' && typed_ahead)
        byte = ' ';
    if (byte < ' ' || byte == PROF_KEY_RUBOUT)
        return press_key(editor, byte);
    add_character_byte(editor, byte);
    return PROF_EDITOR_MORE;
}

void prof_editor_prompt(struct prof_editor *editor, const char *prompt)
{
    editor->prompt = prompt;
    editor->line[0] = '\0';
    editor->length = editor->cursor = 0;
    editor->overflowed = editor->saw_zero = false;
    editor->history_at = editor->history_length;
    prof_editor_redraw(editor);
}

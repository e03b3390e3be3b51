/* The line editor and Tab: what line the keys make, and what a terminal then shows. */
#include "tests/unit/support/echo_commands.h"
#include "tests/unit/support/host.h"

#include "profiler/base/numbers.h"
#include "profiler/library/library.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UP "\033[A"
#define DOWN "\033[B"
#define RIGHT "\033[C"
#define LEFT "\033[D"
#define HOME "\033[H"
#define END "\033[4~"
#define DELETE "\033[3~"
#define BACKSPACE "\177"
#define PROMPT "> "

static struct prof_editor editor;

static int attach(void **state)
{
    (void)state;
    memset(&editor, 0, sizeof editor);
    return host_attach(host_port(2, 1 << 20)) || prof_add_commands(&echo_commands);
}

static enum prof_editor_event type(const char *keys)
{
    enum prof_editor_event event = PROF_EDITOR_MORE;
    for (; *keys; keys++)
        event = prof_editor_feed(&editor, (uint8_t)*keys, false);
    return event;
}

static const char *enter(const char *keys)
{
    prof_editor_prompt(&editor, PROMPT);
    type(keys);
    assert_int_equal(type("\r"), PROF_EDITOR_LINE);
    return editor.line;
}

static void keys_edit_the_line(void **state)
{
    (void)state;
    assert_string_equal(enter("ac" LEFT "b" HOME "<" END ">"), "<abc>");
    assert_string_equal(enter("abcd" BACKSPACE "\b\001" DELETE), "b");
    assert_string_equal(enter("abc\002\002\004\006d\033OHe\033OFf"), "eacdf");
    assert_string_equal(enter("one two  \027three"), "one three");
    assert_string_equal(enter("one two\033b\013\001\031 "), "two one ");
    assert_string_equal(enter("one two\033[1;5D\025"), "two");
    assert_string_equal(enter("a\u00E9\u20ACb" LEFT BACKSPACE LEFT "x"), "ax\u00E9b");
    assert_string_equal(enter("\xEF\xBB\xBFx\033[200~y\033[15~\033z\033"), "xyz");
    assert_string_equal(enter("caf\xE9 \xE9"), "caf\xE9 \xE9");
}

static void each_line_ending_makes_one_line(void **state)
{
    (void)state;
    char lines[32] = "";
    prof_editor_prompt(&editor, PROMPT);
    for (const char *at = "a\rb\nc\r\n\r\nd\te\n\n"; *at; at++) {
        if (prof_editor_feed(&editor, (uint8_t)*at, true) == PROF_EDITOR_LINE) {
            sprintf(lines + strlen(lines), "%.3s|", editor.line);
            prof_editor_prompt(&editor, PROMPT);
        }
    }
    assert_string_equal(lines, "a|b|c||d e||");
    assert_int_equal(type("x\003"), PROF_EDITOR_CANCELLED);
    prof_editor_prompt(&editor, PROMPT);
    assert_int_equal(type("\004"), PROF_EDITOR_END);
}

static void plain_typing_is_echoed_and_no_more(void **state)
{
    (void)state;
    char line[PROF_MAX_LINE + 1];
    char echo[PROF_MAX_LINE + 8];
    sprintf(line, "\u00E9%*s", PROF_MAX_LINE - 2, "end");
    sprintf(echo, PROMPT "%s\n", line);
    assert_string_equal(enter(line), line);
    assert_string_equal(host_output(), echo);
}

static void a_line_that_lost_a_byte_is_refused(void **state)
{
    (void)state;
    prof_editor_prompt(&editor, PROMPT);
    for (int count = 0; count <= PROF_MAX_LINE; count++)
        type("x");
    assert_int_equal(type(BACKSPACE "\r"), PROF_EDITOR_REFUSED);
    assert_contains(host_output(), "ERROR: The line is too long");
    prof_editor_prompt(&editor, PROMPT);
    type("x");
    prof_editor_feed(&editor, 0, false);
    assert_int_equal(type("\r"), PROF_EDITOR_REFUSED);
    assert_string_equal(enter("next"), "next");
}

static void history_keeps_the_newest_lines(void **state)
{
    (void)state;
    enter("one");
    enter("two");
    enter("two");
    enter(" ");
    assert_string_equal(enter("draft" UP UP UP UP DOWN DOWN DOWN), "draft");
    assert_string_equal(enter(UP UP UP "!"), "one!");
    char line[200];
    for (int number = 0; number < 200; number++) {
        sprintf(line, "%0150d", number);
        enter(line);
    }
    sprintf(line, "%0150d", 197);
    assert_string_equal(enter(UP UP UP), line);
}

static void tab_completes(void **state)
{
    (void)state;
    static const char *const examples[][2] = {
        {"tu\t", "Tune "},
        {"List; Lau\tz\t", "List; Launch zlib "},
        {"Launch(i\t", "Launch(image_"},
        {"Tune d\t3 l\to\tf\t", "Tune depth=3 leave_it=OFF "},
        {"Tune cpu=\t", "Tune cpu=all "},
        {"List a z\tu\tc\t", "List a zlib unit=cycles "},
        {"Wrap rat\t50 Wrap La\tz\t", "Wrap rate=50 Wrap Launch zlib "},
        {"Wrap \"Tune; Lau\tz\t", "Wrap \"Tune; Launch zlib "},
        {"Wrap(Launch(z\t", "Wrap(Launch(zlib "},
        {"Launch h\tb\t", "Launch \"helper (b.c)\" "},
        {"Launch g\t", "Launch gr"},
        {"Help lau\t", "Help Launch "},
        {"Launch z 3" LEFT LEFT "\t", "Launch zlib 3"},
        {"Launch zlib z\t", "Launch zlib z"},
        {"# Tu\t", "# Tu"},
        {"Nothing z\t", "Nothing z"},
    };
    for (size_t index = 0; index < PROF_COUNT_OF(examples); index++)
        assert_string_equal(enter(examples[index][0]), examples[index][1]);
}

static void tab_lists_in_order_what_it_cannot_choose_from(void **state)
{
    (void)state;
    enter("Launch image_\t");
    assert_string_equal(host_output(), PROMPT "Launch image_\nimage_large  image_small\n" PROMPT
                                              "Launch image_\n");
    enter("Tune 1 leave=ON \t");
    assert_contains(host_output(), "\nall       cpu_num=  share=  \n");
}

/* ---- A terminal, for ASCII, which wraps as xterm does ---- */

enum {
    TOLD_COLUMNS = 40,
    ROWS = 64,
    WIDEST = 60
};

static struct {
    char cells[ROWS][WIDEST + 1];
    int columns, row, column;
} terminal;

static void tell_size(uint32_t *columns, uint32_t *rows)
{
    *columns = TOLD_COLUMNS;
    *rows = ROWS;
}

static void obey_sequence(int count, char letter)
{
    terminal.row += letter == 'B' ? count : letter == 'A' ? -count : 0;
    terminal.column += letter == 'C' ? count : letter == 'D' ? -count : 0;
    if (letter == 'J') {
        char *cursor = &terminal.cells[terminal.row][terminal.column];
        memset(cursor, 0, (size_t)((char *)terminal.cells + sizeof terminal.cells - cursor));
    }
}

static void show_output(void)
{
    for (const char *at = host_output(); *at; at++) {
        if (*at == '\033') {
            char *letter = NULL;
            int count = (int)strtol(at + 2, &letter, 10);
            at = letter;
            obey_sequence(count, *letter);
        } else if (*at == '\b') {
            terminal.column--;
        } else {
            if (*at == '\n' || terminal.column == terminal.columns) {
                terminal.row++;
                terminal.column = 0;
            }
            if (*at != '\n')
                terminal.cells[terminal.row][terminal.column++] = *at;
        }
        assert_in_range(terminal.row, 0, ROWS - 1);
        assert_in_range(terminal.column, 0, terminal.columns);
    }
}

static void assert_terminal_shows(const char *line, size_t cursor)
{
    int first = ROWS - 1;
    while (terminal.cells[first][0] != PROMPT[0])
        first--;
    char shown[sizeof terminal.cells] = "";
    for (int row = first; row < ROWS; row++) {
        if (row == terminal.row)
            assert_int_equal(strlen(shown) + (size_t)terminal.column, strlen(PROMPT) + cursor);
        memcpy(shown + strlen(shown), terminal.cells[row], sizeof terminal.cells[row]);
    }
    assert_true(terminal.row >= first);
    assert_string_equal(shown + strlen(PROMPT), line);
}

static void press_at_random(uint64_t *seed, bool may_edit, char *line, size_t *cursor)
{
    static const char *const keys[] = {LEFT, LEFT, RIGHT, HOME, END, BACKSPACE, DELETE};
    size_t key = may_edit ? prof_random_below(seed, 14) : PROF_COUNT_OF(keys);
    char letter[2] = {(char)('a' + prof_random_below(seed, 26))};
    type(key < PROF_COUNT_OF(keys) ? keys[key] : letter);

    size_t length = strlen(line);
    bool erases = (key == 5 && *cursor) || (key == 6 && *cursor < length);
    if (key <= 1 || key == 5)
        *cursor -= *cursor > 0;
    else if (key <= 4)
        *cursor = key == 2 ? prof_min(*cursor + 1, length) : key == 3 ? 0 : length;
    if (erases) {
        memmove(line + *cursor, line + *cursor + 1, length - *cursor);
    } else if (key >= PROF_COUNT_OF(keys)) {
        memmove(line + *cursor + 1, line + *cursor, length - *cursor + 1);
        line[(*cursor)++] = letter[0];
    }
}

static void wrapped_lines_show_right_on_any_wide_enough_terminal(void **state)
{
    (void)state;
    uint64_t seed = 7;
    prof_console.size = tell_size;
    for (int round = 0; round < 90; round++) {
        memset(&terminal, 0, sizeof terminal);
        terminal.columns = round % 2 ? TOLD_COLUMNS : WIDEST;
        char line[256] = "";
        size_t cursor = 0;
        prof_editor_prompt(&editor, PROMPT);
        for (int step = 0; step < 150; step++) {
            press_at_random(&seed, step >= round, line, &cursor);
            show_output();
            assert_string_equal(editor.line, line);
            assert_terminal_shows(line, cursor);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(keys_edit_the_line, attach),
        cmocka_unit_test_setup(each_line_ending_makes_one_line, attach),
        cmocka_unit_test_setup(plain_typing_is_echoed_and_no_more, attach),
        cmocka_unit_test_setup(a_line_that_lost_a_byte_is_refused, attach),
        cmocka_unit_test_setup(history_keeps_the_newest_lines, attach),
        cmocka_unit_test_setup(tab_completes, attach),
        cmocka_unit_test_setup(tab_lists_in_order_what_it_cannot_choose_from, attach),
        cmocka_unit_test_setup(wrapped_lines_show_right_on_any_wide_enough_terminal, attach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Earlier lines, oldest first in one array. `history_at` is where the displayed line starts,
 * or `history_length` for the line being typed. */
#include "shell/editor/editor.h"

static uint32_t history_entry_before(const struct prof_editor *editor, uint32_t start)
{
    start--;
    while (start && editor->history[start - 1])
        start--;
    return start;
}

static uint32_t history_entry_after(const struct prof_editor *editor, uint32_t start)
{
    return start + (uint32_t)prof_text_of(editor->history + start).length + 1;
}

static bool repeats_newest_entry(const struct prof_editor *editor)
{
    return editor->history_length &&
           prof_string_equal(editor->line, editor->history + history_entry_before(
                                                                 editor, editor->history_length));
}

void prof_history_add(struct prof_editor *editor)
{
    if (!prof_trimmed(prof_text_of(editor->line)).length || repeats_newest_entry(editor))
        return;
    uint32_t size = editor->length + 1;
    uint32_t dropped = 0;
    while (editor->history_length - dropped + size > sizeof editor->history)
        dropped = history_entry_after(editor, dropped);
    editor->history_length -= dropped;
    __builtin_memmove(editor->history, editor->history + dropped, editor->history_length);
    __builtin_memcpy(editor->history + editor->history_length, editor->line, size);
    editor->history_length += size;
}

static void show_history_entry(struct prof_editor *editor, uint32_t start)
{
    const char *line = start < editor->history_length ? editor->history + start : editor->set_aside;
    editor->history_at = start;
    prof_editor_replace(editor, 0, editor->length, prof_text_of(line));
}

void prof_history_older(struct prof_editor *editor)
{
    if (!editor->history_at)
        return;
    if (editor->history_at == editor->history_length)
        __builtin_memcpy(editor->set_aside, editor->line, editor->length + 1);
    show_history_entry(editor, history_entry_before(editor, editor->history_at));
}

void prof_history_newer(struct prof_editor *editor)
{
    if (editor->history_at < editor->history_length)
        show_history_entry(editor, history_entry_after(editor, editor->history_at));
}

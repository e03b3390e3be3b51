/* What the editor's parts share. Offsets are in bytes, and lie between characters. */
#ifndef PROF_SHELL_EDITOR_H
#define PROF_SHELL_EDITOR_H

#include "shell/words.h"

/* ---- display.c: the line, kept in step with the terminal ---- */

uint32_t prof_editor_character_before(const struct prof_editor *editor, uint32_t offset);
uint32_t prof_editor_character_after(const struct prof_editor *editor, uint32_t offset);

void prof_editor_move(struct prof_editor *editor, uint32_t offset);

/* Puts `text` in place of [start, end), and the cursor after it. False if it does not fit. */
bool prof_editor_replace(struct prof_editor *editor, uint32_t start, uint32_t end,
                         struct prof_text text);

/* Prints `mark` after the line's end and goes to a new row. `cursor` stays as it was. */
void prof_editor_leave_row(struct prof_editor *editor, const char *mark);

/* ---- history.c ---- */

void prof_history_add(struct prof_editor *editor);
void prof_history_older(struct prof_editor *editor);
void prof_history_newer(struct prof_editor *editor);

/* ---- candidates.c and completion.c: Tab ---- */

/* Finds the word that `typed` ends in, and then calls `visit` with all that could stand there.
 * The name of an argument comes with its "=". */
void prof_find_candidates(struct prof_text typed, struct prof_text *word, prof_name_visitor *visit,
                          void *context);

void prof_editor_complete(struct prof_editor *editor);

#endif

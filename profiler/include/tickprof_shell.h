/* The command line, for any kernel: one call runs a line, and a small editor can collect one.
 * Every call needs prof_init first, prints through the port, and may take long. */
#ifndef PROF_TICKPROF_SHELL_H
#define PROF_TICKPROF_SHELL_H

#include "tickprof.h"

#ifdef __cplusplus
extern "C" {
#endif

/* In bytes, so that 1,024 characters of any script fit. */
#define PROF_MAX_LINE 4096

/* Runs the commands of one line up to the first error, which it prints and returns.
 * `line` is only read. Several tasks may be in this call at once. */
enum prof_status prof_command(const char *line);

/* Runs a script's lines up to the first error, and names that line. Needs PROF_WITH_SCRIPTS. */
enum prof_status prof_script(const char *name, const void *bytes, size_t size);

/* ---- The line editor. Needs PROF_WITH_EDITOR. ----
 *
 * It reads a VT100's keys. It writes "\b", "\n", the sequences ESC [ n A, B, C and D, ESC [ J
 * and, for Ctrl-L, ESC [ H. The terminal may be wider than the port says, but not narrower. */

enum prof_editor_event {
    PROF_EDITOR_MORE,      /* feed the next byte */
    PROF_EDITOR_LINE,      /* `line` is whole, and stays so until the next prompt */
    PROF_EDITOR_REFUSED,   /* the line was too long or held a zero byte; the error is printed */
    PROF_EDITOR_CANCELLED, /* Ctrl-C dropped the line */
    PROF_EDITOR_END        /* Ctrl-D on an empty line */
};

/* Zero it once. All but `line` is private. */
struct prof_editor {
    char line[PROF_MAX_LINE + 1];
    const char *prompt;
    uint32_t length, cursor;
    bool overflowed, saw_zero, after_return, breaks_rows;

    uint8_t escape, escape_numbers[2], escape_count;
    char character[4];
    uint8_t character_length; /* of a UTF-8 character that is still arriving */

    char history[2 * (PROF_MAX_LINE + 1)]; /* oldest first, each line ended by a zero */
    uint32_t history_length, history_at;
    char set_aside[PROF_MAX_LINE + 1]; /* the line being typed, while history is shown */
    char killed[PROF_MAX_LINE + 1];    /* what Ctrl-Y brings back */
};

/* Prints the prompt and starts an empty line. Call it again after any event but MORE. */
void prof_editor_prompt(struct prof_editor *editor, const char *prompt);

/* Takes one byte of input. `typed_ahead` says that it came before the prompt was shown, or from
 * a pipe: such a Tab is a space. */
enum prof_editor_event prof_editor_feed(struct prof_editor *editor, uint8_t byte, bool typed_ahead);

/* Prints the prompt and the unfinished line again, after other output has ended in a newline. */
void prof_editor_redraw(struct prof_editor *editor);

#ifdef __cplusplus
}
#endif

#endif

/* The user's terminal. */
#ifndef HOST_TERMINAL_H
#define HOST_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>

/* Hands every key on standard input to the launcher, Ctrl-C too. The terminal is restored however
 * the launcher ends, also by SIGKILL. Call it before opening what must close with the launcher. */
void terminal_enter_raw_mode(void);
void terminal_restore(void);

/* Between those two: leaves raw mode for a while, and returns to it. */
void terminal_set_raw(bool is_wanted);

/* For a child that has the terminal, and may be killed before it restores it. */
void terminal_lend(void);
void terminal_take_back(void);

/* Of standard output. Where that is no terminal, it gives 80 by 24 and returns false. */
bool terminal_size(uint32_t *columns, uint32_t *rows);

#endif

/* The user's terminal. */
#ifndef HOST_TERMINAL_H
#define HOST_TERMINAL_H

#include <stdint.h>

/* Hands every key on standard input to the launcher, Ctrl-C too. The terminal is restored however
 * the launcher ends, also by SIGKILL. Call it before opening what must close with the launcher. */
void terminal_take_keys(void);
void terminal_restore(void);

/* Of standard output; 80 by 24 where that is no terminal. */
void terminal_size(uint32_t *columns, uint32_t *rows);

#endif

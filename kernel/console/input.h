/* Input from COM1 and the keyboard, as one stream of bytes with one reader: the shell's thread. */
#ifndef KERNEL_CONSOLE_INPUT_H
#define KERNEL_CONSOLE_INPUT_H

#include <stdbool.h>
#include <stdint.h>

void input_init(void);

/* Takes what the devices have, as far as there is room. Any context. */
void input_poll(void);

/* Makes the calling thread the reader. Input wakes it from thread_block_until. */
void input_claim(void);
bool input_is_ours(void);

/* As the port's `last_host_wait`. */
uint64_t input_last_wait(void);

/* Only the reader calls the rest. */

/* False if nothing is waiting. */
bool input_read(uint8_t *byte);

/* Blocks until there may be input, or the reader is cancelled. */
void input_wait(void);

/* The LF of the last line's CRLF does not count. */
bool input_has_typed_ahead(void);

/* Between these two, Ctrl-C cancels the reader. The second returns true if it was cancelled; that
 * is then forgotten, with all that was typed up to the Ctrl-C, as on a terminal. */
void input_begin_command(void);
bool input_end_command(void);

/* While it is on, any key cancels the reader; turning it off forgets that, and the key.
 * It stays off, and returns false, if lines have been typed ahead. */
bool input_cancel_by_any_key(bool on);

#endif

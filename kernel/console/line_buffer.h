/* Gathers a line that is printed in pieces, so that no other task's output lands inside it.
 * A buffer has one user at a time. All zero bytes make an empty one. */
#ifndef KERNEL_CONSOLE_LINE_BUFFER_H
#define KERNEL_CONSOLE_LINE_BUFFER_H

#include <stddef.h>

struct line_buffer {
    size_t used;
    char bytes[1024];
};

void line_buffer_write(struct line_buffer *buffer, const char *bytes, size_t count);
void line_buffer_flush(struct line_buffer *buffer);

#endif

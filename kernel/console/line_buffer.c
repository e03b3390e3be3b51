#include "kernel/console/line_buffer.h"

#include "kernel/console/console.h"
#include "kernel/memory/bytes.h"

void line_buffer_flush(struct line_buffer *buffer)
{
    if (buffer->used)
        console_write(buffer->bytes, buffer->used);
    buffer->used = 0;
}

void line_buffer_write(struct line_buffer *buffer, const char *bytes, size_t count)
{
    if (count > sizeof(buffer->bytes) - buffer->used)
        line_buffer_flush(buffer);
    if (count > sizeof(buffer->bytes)) {
        console_write(bytes, count);
        return;
    }
    memcpy(buffer->bytes + buffer->used, bytes, count);
    buffer->used += count;
    if (count && bytes[count - 1] == '\n')
        line_buffer_flush(buffer);
}

/* COM1, by polling. */
#include "kernel.h"

enum {
    COM1_DATA = 0x3F8,
    COM1_STATUS = 0x3FD,
    HAS_INPUT = 0x01,
    HAS_ROOM = 0x20
};

static void send(char byte)
{
    while (!(in8(COM1_STATUS) & HAS_ROOM))
        continue;
    out8(COM1_DATA, (uint8_t)byte);
}

void serial_write(const char *bytes, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        if (bytes[at] == '\n')
            send('\r');
        send(bytes[at]);
    }
}

void serial_print(const char *text)
{
    for (; *text; text++)
        serial_write(text, 1);
}

void serial_read_line(char *line, size_t size)
{
    size_t length = 0;
    for (;;) {
        while (!(in8(COM1_STATUS) & HAS_INPUT))
            sleep_until(ticks + 1);
        char byte = (char)in8(COM1_DATA);
        if (byte == '\r' || byte == '\n')
            break;
        if (length + 1 < size) {
            line[length++] = byte;
            send(byte);
        }
    }
    line[length] = '\0';
    serial_print("\n");
}

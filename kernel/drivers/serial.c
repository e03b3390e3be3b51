/* A 16550 at 115200 baud, written by polling. */
#include "kernel/drivers/serial.h"

#include "kernel/cpu/x86.h"

enum port {
    DATA = 0x3F8,
    INTERRUPT_ENABLE,
    FIFO_CONTROL,
    LINE_CONTROL,
    MODEM_CONTROL,
    LINE_STATUS,
    MODEM_STATUS,
    SCRATCH
};

#define DIVISOR_ACCESS 0x80
#define EIGHT_BITS_NO_PARITY 0x03
#define FIFO_ON_TRIGGER_AT_14 0xC1
#define HAS_FIFO 0xC0
#define FIFO_SIZE 16
#define READY_WITH_INTERRUPTS 0x0B
#define INTERRUPT_ON_INPUT 0x01
#define INPUT_WAITING 0x01
#define OUTPUT_FIFO_EMPTY 0x20
#define OUTPUT_DONE 0x40
#define PROBE_PATTERN 0x5A

static bool exists;
static uint32_t burst, room; /* the transmitter's bytes: all, and those known to be free */

void serial_init(void)
{
    out8(SCRATCH, PROBE_PATTERN);
    exists = in8(SCRATCH) == PROBE_PATTERN;
    if (!exists)
        return;
    serial_drain();
    out8(LINE_CONTROL, DIVISOR_ACCESS);
    out8(DATA, 1);
    out8(INTERRUPT_ENABLE, 0);
    out8(LINE_CONTROL, EIGHT_BITS_NO_PARITY);

    /* Turning the FIFO on empties it, which would lose the first byte of piped input. */
    if (!(in8(LINE_STATUS) & INPUT_WAITING))
        out8(FIFO_CONTROL, FIFO_ON_TRIGGER_AT_14);
    burst = (in8(FIFO_CONTROL) & HAS_FIFO) == HAS_FIFO ? FIFO_SIZE : 1;
    out8(MODEM_CONTROL, READY_WITH_INTERRUPTS);
    out8(INTERRUPT_ENABLE, INTERRUPT_ON_INPUT);
}

bool serial_exists(void)
{
    return exists;
}

static void wait_for(uint8_t status)
{
    while (exists && !(in8(LINE_STATUS) & status))
        spin_hint();
}

static void write_byte(uint8_t byte)
{
    if (!room) {
        wait_for(OUTPUT_FIFO_EMPTY);
        room = burst;
    }
    room--;
    out8(DATA, byte);
}

void serial_write(const char *bytes, size_t count)
{
    for (size_t index = 0; exists && index < count; index++) {
        if (bytes[index] == '\n')
            write_byte('\r');
        write_byte((uint8_t)bytes[index]);
    }
}

void serial_drain(void)
{
    wait_for(OUTPUT_DONE);
}

bool serial_read(uint8_t *byte)
{
    if (!exists || !(in8(LINE_STATUS) & INPUT_WAITING))
        return false;
    *byte = in8(DATA);
    return true;
}

/* A 16550 at 115200 baud, written by polling. */
#include "kernel/drivers/serial.h"

#include "profiler/core/machine.h"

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
static uint32_t burst, room; /* what an empty transmitter takes; what it is sure to take now */

void serial_init(void)
{
    prof_out8(SCRATCH, PROBE_PATTERN);
    exists = prof_in8(SCRATCH) == PROBE_PATTERN;
    if (!exists)
        return;
    serial_drain();
    prof_out8(LINE_CONTROL, DIVISOR_ACCESS);
    prof_out8(DATA, 1);
    prof_out8(INTERRUPT_ENABLE, 0);
    prof_out8(LINE_CONTROL, EIGHT_BITS_NO_PARITY);

    /* Turning the FIFO on empties it, which would lose the first byte of piped input. */
    if (!(prof_in8(LINE_STATUS) & INPUT_WAITING))
        prof_out8(FIFO_CONTROL, FIFO_ON_TRIGGER_AT_14);
    burst = (prof_in8(FIFO_CONTROL) & HAS_FIFO) == HAS_FIFO ? FIFO_SIZE : 1;
    prof_out8(MODEM_CONTROL, READY_WITH_INTERRUPTS);
    prof_out8(INTERRUPT_ENABLE, INTERRUPT_ON_INPUT);
}

bool serial_exists(void)
{
    return exists;
}

static void wait_for(uint8_t status)
{
    while (exists && !(prof_in8(LINE_STATUS) & status))
        prof_spin_hint();
}

static void write_byte(uint8_t byte)
{
    if (!room) {
        wait_for(OUTPUT_FIFO_EMPTY);
        room = burst;
    }
    room--;
    prof_out8(DATA, byte);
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
    if (!exists || !(prof_in8(LINE_STATUS) & INPUT_WAITING))
        return false;
    *byte = prof_in8(DATA);
    return true;
}

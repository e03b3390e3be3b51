/* The MC146818's periodic interrupt. */
#include "kernel/drivers/rtc.h"

#include "kernel/cpu/x86.h"

#define INDEX_PORT 0x70
#define DATA_PORT 0x71
#define REGISTER_RATE 0x0A
#define REGISTER_CONTROL 0x0B
#define REGISTER_FLAGS 0x0C
#define RATE_1024_HZ 0x26
#define PERIODIC_INTERRUPT 0x40

static bool pulsing;

static uint8_t read_register(uint8_t index)
{
    out8(INDEX_PORT, index);
    return in8(DATA_PORT);
}

static void write_register(uint8_t index, uint8_t value)
{
    out8(INDEX_PORT, index);
    out8(DATA_PORT, value);
}

void rtc_pulse(bool wanted)
{
    if (!wanted && !pulsing)
        return;
    if (wanted != pulsing) {
        uint8_t control = read_register(REGISTER_CONTROL) & ~PERIODIC_INTERRUPT;
        write_register(REGISTER_RATE, RATE_1024_HZ);
        write_register(REGISTER_CONTROL, wanted ? control | PERIODIC_INTERRUPT : control);
        pulsing = wanted;
    }
    read_register(REGISTER_FLAGS); /* lowers the line */
}

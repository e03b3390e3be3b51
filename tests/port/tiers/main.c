/* The second kernel's boot code and work under the porting guide's own text for the editor and
 * for tiers 3 and 4. Interrupts stay off throughout, so only an NMI can take a sample. */
#include "guided.h"

enum {
    COM1_DATA = 0x3F8,
    COM1_STATUS = 0x3FD,
    SAMPLES = 3000
};

static uint8_t read_byte(void)
{
    while (!(in8(COM1_STATUS) & 1))
        continue;
    return in8(COM1_DATA);
}

void kernel_main(void)
{
    static char block[1024 * 1024];
    attach_profiler(block, sizeof block, 2); /* as in a boot, the second has not been started */
    prof_command("Prof depth=5 rate=200");
    split(SAMPLES / 2);
    *(volatile uint32_t *)IOAPIC = 0x14; /* a boot masks every pin, and so the PIT's */
    *(volatile uint32_t *)(IOAPIC + 0x10) = 0x10000;
    start_nmi_tick((void *)IOAPIC);
    split(SAMPLES);
    prof_stop();
    shell(read_byte);
}

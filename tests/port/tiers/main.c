/* The second kernel's boot code and work under the porting guide's own text for the editor and
 * for tiers 3 and 4. Interrupts stay off throughout, so only an NMI can take a sample. */
#include "../kernel.h"
#include "tickprof.h"

#include "guide.c" /* made from docs/porting.md */

enum {
    NMI_VECTOR = 2,
    COM1_DATA = 0x3F8,
    COM1_STATUS = 0x3FD,
    PAGE_TABLES = 0x2000,
    SPARE_PAGE = 0x4000,
    WRITABLE = 0x03,
    HUGE_AND_UNCACHED = 0x90,
    SAMPLES = 3000
};

#define IOAPIC 0xFEC00000U

PROF_RESERVE_TABLES(128 * 1024);
static char block[512 * 1024];
_Alignas(16) char shell_stack[STACK_SIZE];
volatile uint64_t ticks;

static void map_ioapic(void)
{
    volatile uint64_t *directory = (uint64_t *)SPARE_PAGE;
    for (int entry = 0; entry < 512; entry++)
        directory[entry] = 0;
    directory[IOAPIC >> 21 & 511] = IOAPIC | HUGE_AND_UNCACHED | WRITABLE;
    ((volatile uint64_t *)PAGE_TABLES)[IOAPIC >> 30] = SPARE_PAGE | WRITABLE;
}

struct trap_frame *on_timer(struct trap_frame *frame)
{
    on_nmi(&(struct prof_context){.rip = frame->rip,
                                  .rsp = frame->rsp,
                                  .rbp = frame->rbp,
                                  .stack_low = (uint64_t)shell_stack,
                                  .stack_high = (uint64_t)shell_stack + STACK_SIZE});
    ticks++;
    return frame;
}

static uint32_t only_cpu(void)
{
    return 0;
}

static uint8_t read_byte(void)
{
    while (!(in8(COM1_STATUS) & 1))
        continue;
    return in8(COM1_DATA);
}

/* serial.c's own line reader wants it, and is not used here. */
void sleep_until(uint64_t end)
{
    (void)end;
}

void kernel_main(void)
{
    static struct prof_task task = {.id = 1, .name = "boot"};
    struct prof_port port = {.memory = block, .memory_size = sizeof block, .write = serial_write};

    load_gates(NMI_VECTOR);
    out8(0x21, 0xFF); /* the 8259 */
    map_ioapic();
    add_cpus_and_clock(&port, 1, only_cpu);
    add_nmi_tick(&port, (void *)IOAPIC);
    prof_init(&port);
    prof_load_embedded(prof_embedded_tables);
    on_switch(0, &task);

    prof_command("Prof depth=5 rate=200");
    split(SAMPLES);
    prof_stop();
    shell(read_byte);
}

/* One vector is the timer's, and every other is a fault. */
#include "kernel.h"

enum {
    KERNEL_CODE = 0x08,
    INTERRUPT_GATE = 0x8E00,
    VECTORS = 33
};

void timer_entry(void);
void fault_entry(void);

void load_gates(int timer_vector)
{
    static uint64_t idt[VECTORS][2];
    for (int vector = 0; vector < VECTORS; vector++) {
        uint64_t entry = (uint64_t)(vector == timer_vector ? timer_entry : fault_entry);
        idt[vector][0] = (entry & 0xFFFF) | KERNEL_CODE << 16 | (uint64_t)INTERRUPT_GATE << 32 |
                         (entry >> 16) << 48;
        idt[vector][1] = entry >> 32;
    }
    struct table_pointer pointer = {sizeof idt - 1, idt};
    __asm__ volatile("lidt %0" : : "m"(pointer) : "memory");
}

void on_fault(void)
{
    serial_print("\nFAULT\n");
    for (;;)
        __asm__ volatile("hlt");
}

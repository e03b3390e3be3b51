/* The interrupt descriptor table, which all CPUs share. */
#include "kernel/cpu/interrupt.h"

#include "kernel/cpu/cpu.h"

#define STUB_SIZE 16
#define PRESENT_INTERRUPT_GATE 0x8E

struct gate {
    uint16_t offset_low, selector;
    uint8_t stack, type;
    uint16_t offset_middle;
    uint64_t offset_high;
};

extern const uint8_t interrupt_stubs[];

uint32_t nmi_overhead;
interrupt_handler *interrupt_handlers[VECTOR_COUNT];
static struct gate gates[VECTOR_COUNT];

static enum interrupt_stack stack_of(uint32_t vector)
{
    if (vector == VECTOR_NMI)
        return STACK_NMI;
    if (vector == VECTOR_DOUBLE_FAULT)
        return STACK_DOUBLE_FAULT;
    if (vector == VECTOR_DEBUG || vector == VECTOR_BREAKPOINT || vector >= VECTOR_FIRST_EXTERNAL)
        return STACK_ENTRY;
    return STACK_FAULT;
}

static void ignore(struct interrupt_frame *frame)
{
    (void)frame;
}

void interrupt_init(void)
{
    for (size_t vector = 0; vector < VECTOR_COUNT; vector++) {
        gates[vector] = (struct gate){.selector = KERNEL_CODE_SELECTOR,
                                      .stack = (uint8_t)stack_of((uint32_t)vector),
                                      .type = PRESENT_INTERRUPT_GATE};
        interrupt_set_entry((uint8_t)vector, interrupt_stubs + vector * STUB_SIZE);
        interrupt_handlers[vector] = interrupt_unexpected;
    }
    interrupt_set_entry(VECTOR_NMI, nmi_entry);
    interrupt_handlers[VECTOR_SPURIOUS] = ignore;
}

void interrupt_load_table(void)
{
    struct table_pointer pointer = {sizeof(gates) - 1, gates};
    __asm__ volatile("lidt %0" : : "m"(pointer) : "memory");
}

void interrupt_set_entry(uint8_t vector, const uint8_t *entry)
{
    /* One store, since any CPU may take the interrupt meanwhile. */
    struct gate gate = gates[vector];
    uint64_t low_half;
    gate.offset_low = (uint16_t)(uint64_t)entry;
    gate.offset_middle = (uint16_t)((uint64_t)entry >> 16);
    __builtin_memcpy(&low_half, &gate, sizeof low_half);
    __atomic_store_n((uint64_t *)&gates[vector], low_half, __ATOMIC_RELEASE);
}

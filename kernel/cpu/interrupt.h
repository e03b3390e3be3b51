/* Interrupt vectors and their handlers.
 *
 * Faults and the NMI stay on stacks of their own. Every other vector, #DB and int3 among them,
 * enters on the CPU's entry stack and moves below the interrupted code's red zone, so its handler
 * may block or switch tasks. Handlers run with interrupts off and must not touch SSE registers. */
#ifndef KERNEL_CPU_INTERRUPT_H
#define KERNEL_CPU_INTERRUPT_H

#include <stdint.h>

enum vector {
    VECTOR_DIVIDE = 0,
    VECTOR_DEBUG = 1,
    VECTOR_NMI = 2,
    VECTOR_BREAKPOINT = 3,
    VECTOR_DOUBLE_FAULT = 8,
    VECTOR_PAGE_FAULT = 14,
    VECTOR_FIRST_EXTERNAL = 32,
    VECTOR_TIMER = 0xF0,
    VECTOR_RESCHEDULE = 0xF1,
    VECTOR_WAKE = 0xF2,
    VECTOR_SPURIOUS = 0xFF,
    VECTOR_COUNT = 256
};

/* What the CPU pushes. */
struct hardware_frame {
    uint64_t rip, cs, rflags, rsp, ss;
};

/* The interrupted code goes on with whatever the handler leaves here. */
struct interrupt_frame {
    uint64_t r15, r14, r13, r12, r11, r10, r9, r8, rbp, rdi, rsi, rdx, rbx, rcx, rax;
    uint64_t vector;
    struct hardware_frame hardware;
};

struct fault_frame {
    uint64_t r11, r10, rbp, vector, error;
    struct hardware_frame hardware;
};

/* The operand of lgdt and lidt. */
struct __attribute__((packed)) table_pointer {
    uint16_t limit;
    const void *base;
};

typedef void interrupt_handler(struct interrupt_frame *frame);

/* Fills the table once, before any CPU loads it. */
void interrupt_init(void);
void interrupt_load_table(void);

extern interrupt_handler *interrupt_handlers[VECTOR_COUNT];

/* Gives a vector other entry code, which entry.asm describes. Any context. */
void interrupt_set_entry(uint8_t vector, const uint8_t *entry);
extern const uint8_t breakpoint_entry[], nmi_entry[], nmi_entry_timed[], nmi_entry_calibration[];
extern uint32_t nmi_overhead; /* the cycles of nmi_entry_timed that it cannot time itself */

/* Every vector's handler until another is set: ends the guarded call, or panics. */
_Noreturn void interrupt_unexpected(struct interrupt_frame *frame);

/* In handlers/. entry.asm calls them for a fault, and for an NMI that may not be only a tick. */
_Noreturn void fault_handle(const struct fault_frame *frame);
void nmi_handle_other(struct hardware_frame *frame);

/* Call it when the ticks stop, since the last of them may have hidden an NMI for input. */
void nmi_poll_soon(void);

#endif

/* A probe's condition, such as rdi>100: a register or an argument, a comparison and a number. */
#ifndef KERNEL_PROBE_CONDITION_H
#define KERNEL_PROBE_CONDITION_H

#include "kernel/cpu/interrupt.h"
#include "profiler/base/text.h"

struct condition {
    int64_t value;
    uint8_t test;   /* 0 for a condition that always holds */
    uint8_t offset; /* of the register in struct interrupt_frame */
    bool is_32_bits;
};

/* Prints why if it returns false. */
bool condition_parse(struct condition *condition, struct prof_text text);

/* Values compare as signed. */
bool condition_holds(const struct condition *condition, const struct interrupt_frame *frame);

/* Prints the general registers, rip and the flags. */
void registers_print(const struct interrupt_frame *frame);

#endif

/* The little that the models need to know of an x86-64 instruction. */
#ifndef PLUGIN_INSTRUCTION_H
#define PLUGIN_INSTRUCTION_H

#include <stddef.h>
#include <stdint.h>

enum {
    MAX_INSTRUCTION_SIZE = 15
};

enum instruction_kind {
    INSTRUCTION_PLAIN, /* also direct jumps and calls, and returns: they are always foreseen */
    INSTRUCTION_CONDITIONAL,
    INSTRUCTION_INDIRECT,
    INSTRUCTION_LOADS_CR3,
    INSTRUCTION_REPEATS /* a string instruction with `rep` */
};

struct instruction {
    uint64_t address;
    uint32_t size;
    enum instruction_kind kind;
};

enum instruction_kind instruction_kind_of(const uint8_t *bytes, size_t size);

#endif

#include "profiler/host/plugin/block.h"

#include <glib.h>

#include "profiler/host/plugin/cpu_state.h"
#include "profiler/image/build/decode.h"

enum {
    LONGEST_FIELD = 8 /* of an instruction, in bytes */
};

static bool has_bytes(struct prof_bytes code, const char *wanted)
{
    return code.size == strlen(wanted) && memcmp(code.start, wanted, code.size) == 0;
}

static void set_exit(struct block *block, struct prof_bytes last)
{
    struct prof_instruction decoded = prof_decode(last, 0);
    uint64_t target = block->end + (uint64_t)decoded.amount;
    block->exit = EXIT_DIRECT;
    if (decoded.effect == PROF_EFFECT_BRANCH || decoded.effect == PROF_EFFECT_JUMP) {
        block->target = target;
    } else if (decoded.effect == PROF_EFFECT_CALL) {
        block->exit = EXIT_CALL;
        bool is_indirect = block_last(block)->kind == INSTRUCTION_INDIRECT;
        block->target = is_indirect ? 0 : target;
    } else if (decoded.effect == PROF_EFFECT_JUMP_INDIRECT) {
        block->exit = EXIT_INDIRECT;
    } else if (decoded.effect == PROF_EFFECT_RETURN) {
        block->exit = EXIT_RETURN;
    } else if (decoded.effect == PROF_EFFECT_INTERRUPT_RETURN ||
               decoded.effect == PROF_EFFECT_OTHER_RETURN) {
        block->exit = EXIT_RESUME;
    } else if (has_bytes(last, "\x0F\x05")) {
        block->exit = EXIT_SYSCALL;
    } else if (decoded.effect == PROF_EFFECT_HALT || has_bytes(last, "\x0F\x01\xC9")) { /* mwait */
        block->exit = EXIT_HALT;
    } else if (block_last(block)->kind == INSTRUCTION_REPEATS) {
        block->target = block->end - last.size; /* QEMU runs it again for further rounds */
    }
}

/* QEMU 7.2 lists the start of an instruction that crosses a page, but leaves it to the next block.
 */
static bool is_left_to_next_block(uint64_t address, struct prof_bytes code)
{
    return -(address + code.size) % PAGE_SIZE < LONGEST_FIELD &&
           prof_decode(code, 0).effect == PROF_EFFECT_INVALID;
}

struct block *block_new(const struct qemu_plugin_tb *translated)
{
    size_t count = qemu_plugin_tb_n_insns(translated), size = 0;
    for (size_t i = 0; i < count; i++)
        size += qemu_plugin_insn_size(qemu_plugin_tb_get_insn(translated, i));
    struct block *block = g_malloc0(sizeof *block + count * sizeof *block->instructions + size);
    uint8_t *next = (uint8_t *)&block->instructions[count];
    struct prof_bytes last = {next, 0};
    block->bytes = next;
    block->flags = BLOCK_IS_NEW;
    block->place.image = NO_IMAGE;
    for (size_t i = 0; i < count; i++) {
        const struct qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(translated, i);
        uint64_t address = qemu_plugin_insn_vaddr(instruction);
        uint8_t bytes[MAX_INSTRUCTION_SIZE];
        struct prof_bytes code = {bytes, qemu_instruction_bytes(instruction, bytes)};
        if (i > 0 && i + 1 == count && is_left_to_next_block(address, code))
            break;
        block->instructions[block->length++] =
            (struct block_instruction){.address = address,
                                       .size = (uint8_t)code.size,
                                       .kind = (uint8_t)instruction_kind_of(bytes, code.size)};
        last = (struct prof_bytes){memcpy(next, bytes, code.size), code.size};
        next += code.size;
    }
    block->address = block->instructions[0].address;
    block->end = block->address + (uint64_t)(next - block->bytes);
    set_exit(block, last);
    return block;
}

/* Any part of a function can be called by another, but the cold one. */
static bool is_entry(const struct code_place *place, uint64_t address, struct prof_symbol *symbol)
{
    return place_symbol_at(place, address, symbol) && place->start + symbol->start == address &&
           !strstr(symbol->name, ".cold");
}

/* A loop can go back to the entry, and f calls f.part.0 to go on with the same call. */
static bool reenters_own_function(const struct block *block)
{
    struct prof_symbol own, target;
    if (!block->target || !is_entry(&block->place, block->target, &target) ||
        !place_symbol_at(&block->place, block->end - 1, &own) || own.function != target.function)
        return false;
    return block->exit == EXIT_DIRECT ||
           (own.start != target.start && strstr(target.name, ".part."));
}

static bool is_function(struct tape_function wanted, const struct code_place *place,
                        const struct prof_symbol *symbol)
{
    return wanted.is_set && wanted.image == place->image && wanted.function == symbol->function;
}

uint32_t block_name(struct block *block, unsigned cpu)
{
    block->place = place_of_block(cpu, block->address,
                                  (struct prof_bytes){block->bytes, block->end - block->address});
    uint32_t flags = 0;
    for (uint32_t i = 0; i < block->length; i++) {
        struct block_instruction *instruction = &block->instructions[i];
        struct prof_symbol symbol;
        instruction->slot = place_slot_at(&block->place, instruction->address);
        instruction->is_entry = is_entry(&block->place, instruction->address, &symbol);
        if (instruction->slot != block->instructions[0].slot)
            flags |= BLOCK_SPANS_SYMBOLS;
        if (instruction->is_entry && is_function(tape->from, &block->place, &symbol))
            flags |= BLOCK_STARTS;
        if (instruction->is_entry && is_function(tape->until, &block->place, &symbol))
            flags |= BLOCK_ENDS;
    }
    block->slot = block->instructions[0].slot;
    block->is_entry = block->instructions[0].is_entry;
    block->reenters = reenters_own_function(block);
    if (block->reenters || block->exit == EXIT_RESUME || block->exit == EXIT_SYSCALL ||
        block->exit == EXIT_HALT)
        flags |= BLOCK_IS_WATCHED;
    return flags | (block->address == RESET_VECTOR ? BLOCK_IS_RESET : 0);
}

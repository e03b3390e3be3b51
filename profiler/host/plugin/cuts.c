#include "profiler/host/plugin/cuts.h"

static GHashTable *lone_instructions; /* the addresses of those that QEMU has had to run alone */

static bool is_inside(const struct block *block, uint64_t address)
{
    return address - block->address < block->end - block->address;
}

/* A jump or a return can lead there too, once the block has run to its end. */
static bool is_cut_at(const struct block *block, uint64_t address)
{
    return is_inside(block, address) && address != block->address && block->exit != EXIT_INDIRECT &&
           !block_leads_to(block, address);
}

/* Nothing else tells of a cut for a device, and the block that follows may be an ordinary one. */
static void watch_blocks_that_hold(uint64_t address, struct block *blocks)
{
    if (!g_hash_table_add(lone_instructions, GSIZE_TO_POINTER(address)))
        return;
    for (struct block *block = blocks; block; block = block->older)
        if (is_inside(block, address))
            block_add_flags(block, BLOCK_IS_WATCHED);
}

void cuts_note_translation(struct block *block, struct block *blocks)
{
    if (!lone_instructions)
        lone_instructions = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; block->length == 1 && i < tape->cpu_count; i++) {
        const struct block *running = cpus[i].block;
        if (running->length > 1 && is_inside(running, block->address) &&
            running->exit != EXIT_INDIRECT && block->address != running->target) {
            watch_blocks_that_hold(block->address, blocks);
            cpu_look_closer(&cpus[i]);
        }
    }
    for (uint32_t i = 0; i + 1 < block->length; i++)
        if (g_hash_table_contains(lone_instructions,
                                  GSIZE_TO_POINTER(block->instructions[i].address)))
            block_add_flags(block, BLOCK_IS_WATCHED);
}

void cuts_take_back(struct cpu *cpu, const struct block *previous, const struct block *block,
                    const struct entry *entry)
{
    uint64_t from = entry ? prof_pc_address(entry->from.pc) : block_address_of(previous, block);
    bool is_cut =
        entry && entry->has_error_code ? is_inside(previous, from) : is_cut_at(previous, from);
    for (uint32_t i = 0; is_cut && i < previous->length && tape->state == TAPE_RUNNING; i++) {
        const struct block_instruction *instruction = &previous->instructions[i];
        struct prof_exact_counts *counts = &cpu->taped->slots[instruction->slot].counts;
        if (instruction->address < from || !counts->instructions)
            continue;
        counts->instructions--;
        counts->calls -= instruction->is_entry && counts->calls;
    }
}

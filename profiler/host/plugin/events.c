/* Samples on a simulated event, which the models find in the midst of a block.
 *
 * The registers can be read only as a block starts, and that is too slow to do for every block. So
 * it is done for those in which the countdown could end. */
#include "profiler/host/plugin/cpu.h"

/* For one instruction of the usual kinds. If it has more, its sample has no callers. */
enum {
    MOST_MISSES = 2,
    MOST_CYCLES = 1 + 3 * (CACHE_MISS_CYCLES + TLB_MISS_CYCLES) + BRANCH_MISS_CYCLES
};

#define API_JOINS_ROUNDS 4 /* from QEMU 10 on, a `rep` runs many in one block */

static PROF_NOINLINE void take_due_samples(struct cpu *cpu)
{
    for (; cpu->countdown < 0; cpu->countdown += 1 + sample_draw_gap(cpu))
        sample_add(cpu, cpu->instruction->address, cpu->events[PROF_EVENT_INSTRUCTIONS]);
}

/* Gives the instruction what the models have counted since the last call. */
static void charge(struct cpu *cpu)
{
    uint64_t events = cpu->events[tape->event] - cpu->events_charged;
    if (!events)
        return;
    cpu->events_charged += events;
    cpu->taped->slots[cpu->instruction->slot].counts.events += events;
    cpu->countdown -= (int64_t)events;
    if (cpu->countdown < 0)
        take_due_samples(cpu);
}

static void on_instruction(unsigned index, void *data)
{
    struct cpu *cpu = &cpus[index];
    if (tape->state != TAPE_RUNNING) {
        cpu->instruction = NULL;
        return;
    }
    const struct block_instruction *instruction = cpu->instruction = data;
    core_execute(cpu->core,
                 (struct instruction){instruction->address, instruction->size, instruction->kind});
    charge(cpu);
}

static void on_access(unsigned index, qemu_plugin_meminfo_t access, uint64_t address, void *unused)
{
    (void)unused;
    struct cpu *cpu = &cpus[index];
    if (!cpu->instruction)
        return;
    core_access(cpu->core, address, 1U << qemu_plugin_mem_size_shift(access),
                qemu_plugin_mem_is_store(access));
    charge(cpu);
}

void events_watch(struct qemu_plugin_tb *translated, struct block *block)
{
    for (uint32_t i = 0; i < block->length; i++) {
        struct qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(translated, i);
        qemu_plugin_register_vcpu_insn_exec_cb(instruction, on_instruction, QEMU_PLUGIN_CB_NO_REGS,
                                               &block->instructions[i]);
        qemu_plugin_register_vcpu_mem_cb(instruction, on_access, QEMU_PLUGIN_CB_NO_REGS,
                                         QEMU_PLUGIN_MEM_RW, NULL);
    }
}

void events_end_block(struct cpu *cpu, uint64_t next)
{
    if (!cpu->instruction)
        return;
    core_finish(cpu->core, next);
    charge(cpu);
}

void events_begin_block(struct cpu *cpu)
{
    int64_t most = tape->event == PROF_EVENT_CYCLES ? MOST_CYCLES : MOST_MISSES;
    bool has_many_rounds = block_last(cpu->block)->kind == INSTRUCTION_REPEATS &&
                           tape->api_version >= API_JOINS_ROUNDS;
    cpu->snapshot.block = cpu->block;
    cpu->snapshot.has_registers = false;
    if (tape->state == TAPE_RUNNING &&
        (cpu->countdown < most * cpu->block->length || has_many_rounds))
        sample_take_snapshot(cpu);
}

/* Records the guest onto the tape. QEMU calls in as each block starts.
 *
 * For most blocks that only adds to two counts, and takes the block's length off a random
 * countdown. Where that ends is the sample. Flags of the block or the CPU ask for anything more. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "profiler/host/plugin/calls.h"
#include "profiler/host/plugin/cpu.h"
#include "profiler/host/plugin/guest.h"
#include "profiler/host/plugin/plugin.h"

/* The words of each CPU's array of samples, and of all together. */
#define CPU_SAMPLE_WORDS ((size_t)1 << 21)
#define ALL_SAMPLE_WORDS ((size_t)1 << 25)

struct cpu cpus[PROF_SHARED_MAX_CPUS];
GMutex recorder_lock;

static struct block *newest_block;
static const struct block no_block = {.exit = EXIT_INDIRECT, .place = {.image = NO_IMAGE}};

static uint64_t now_us(void)
{
    return (uint64_t)g_get_monotonic_time();
}

static void set_state(enum tape_state state)
{
    if (tape->state > TAPE_RUNNING)
        return;
    tape_advance_clock(tape, now_us());
    tape->has_started |= state == TAPE_RUNNING;
    tape->state = state;
}

/* ---- What is rare. It all holds the lock. ---- */

static void power_on(struct cpu *cpu, const struct block *block)
{
    tape->lacks_registers =
        !guest_connect(cpu->index, block->address, block->bytes, block->end - block->address);
    tape->has_executed = true;
    if (!tape->from.is_set)
        set_state(TAPE_RUNNING);
}

static void meet_block(struct cpu *cpu, struct block *block)
{
    if (!tape->has_executed)
        power_on(cpu, block);
    block->flags = BLOCK_IS_NEW | block_name(block, cpu->index);
    for (uint32_t i = 0; i < tape->image_count; i++)
        if (tape->images[i].stale_address)
            set_state(TAPE_HAS_STALE_IMAGE);
}

static void start_or_stop(const struct block *block)
{
    if ((block->flags & BLOCK_IS_RESET) && tape_has_named_code(tape))
        set_state(TAPE_WAS_RESET);
    else if ((block->flags & BLOCK_ENDS) && tape->state == TAPE_RUNNING)
        set_state(tape->repeats ? TAPE_WAITING : TAPE_REACHED_UNTIL);
    else if ((block->flags & BLOCK_STARTS) && tape->state == TAPE_WAITING)
        set_state(TAPE_RUNNING);
}

/* Its first run, and each after a `hlt`, ends a stretch of halted time. */
static void wake(struct cpu *cpu)
{
    struct tape_cpu *taped = cpu->taped;
    if (tape->state == TAPE_RUNNING)
        taped->halted_us += now_us() - taped->halted_since;
    taped->halted_since = 0;
}

/* A fault cuts a block short, and so does access to a device. The rest then runs as a new block,
 * and must not count twice. */
static bool was_cut_at(const struct block *block, uint64_t address)
{
    return address - block->address < block->end - block->address && block->exit != EXIT_INDIRECT &&
           !block_leads_to(block, address);
}

static void take_back(struct cpu *cpu, const struct block *block, uint64_t from)
{
    for (uint32_t i = 0; i < block->length && tape->state == TAPE_RUNNING; i++) {
        const struct block_instruction *instruction = &block->instructions[i];
        struct prof_exact_counts *counts = &cpu->counts[instruction->slot];
        if (instruction->address < from || !counts->instructions)
            continue;
        counts->instructions--;
        counts->calls -= instruction->is_entry && counts->calls;
        cpu->countdown += !cpu->core;
    }
}

/* Returns the flags that this shows the block to need. */
static uint32_t follow_entries(struct cpu *cpu, const struct block *previous,
                               const struct block *block)
{
    struct snapshot *now = &cpu->snapshot;
    struct entry entry;
    bool may_be_entry =
        (block->flags & (BLOCK_IS_NEW | BLOCK_IS_HANDLER)) || previous->exit == EXIT_SYSCALL;
    if (may_be_entry && entry_begin(&entry, cpu->index, previous, block)) {
        if (now->is_in_stub && !now->entry.frame)
            entries_distrust();
        now->entry = entry;
        now->is_in_stub = true;
        if (entry.frame && was_cut_at(previous, prof_pc_address(entry.from.pc)))
            take_back(cpu, previous, prof_pc_address(entry.from.pc));
        return entry.frame ? BLOCK_IS_HANDLER : 0;
    }
    if (now->is_in_stub && previous->exit == EXIT_CALL)
        entry_file(&now->entry, cpu->index, previous->instructions[previous->length - 1].slot);
    if (previous->exit != EXIT_DIRECT && previous->exit != EXIT_INDIRECT)
        now->is_in_stub = false;
    if (block->address == previous->address || !was_cut_at(previous, block->address))
        return 0;
    take_back(cpu, previous, block->address);
    return BLOCK_IS_REST;
}

/* Returns whether the block's first instruction is a call's. */
static bool examine(struct cpu *cpu, const struct block *previous, struct block *block)
{
    if (block->flags & BLOCK_IS_NEW)
        meet_block(cpu, block);
    if (cpu->taped->halted_since)
        wake(cpu);
    block->flags |= follow_entries(cpu, previous, block);
    if ((block->flags & BLOCK_IS_NEW) && block->is_entry && block->place.is_long_mode)
        walk_note_function(cpu->index, previous, block);
    block->flags &= ~(uint32_t)BLOCK_IS_NEW;

    bool is_reentry = calls_is_reentry(previous, block);
    if (!is_reentry && (block->flags & (BLOCK_STARTS | BLOCK_ENDS | BLOCK_IS_RESET)))
        start_or_stop(block);
    if (block->exit == EXIT_HALT)
        cpu->taped->halted_since = now_us();
    return block->is_entry && !is_reentry;
}

/* ---- Every block ---- */

static PROF_NOINLINE void sample_instructions(struct cpu *cpu)
{
    const struct block *block = cpu->block;
    sample_take_snapshot(cpu);
    while (cpu->countdown < 0) {
        sample_add(cpu, block->instructions[block->length + cpu->countdown].address, cpu->clock);
        int64_t gap = 1 + sample_draw_gap(cpu);
        cpu->countdown += gap;
        cpu->clock += (uint64_t)gap;
    }
}

PROF_INLINE void count_down(struct cpu *cpu, const struct block *block)
{
    cpu->countdown -= block->length;
    if (PROF_UNLIKELY(cpu->countdown < 0))
        sample_instructions(cpu);
}

/* A hot loop at a function's entry comes here for each round, so that alone takes no lock. */
static PROF_NOINLINE void count_flagged_block(struct cpu *cpu, struct block *block)
{
    const struct block *previous = cpu->block;
    bool is_call = block->is_entry && !(previous->reenters && previous->target == block->address);
    if ((block->flags & ~(uint32_t)(BLOCK_IS_WATCHED | BLOCK_SPANS_SYMBOLS)) ||
        block->exit == EXIT_HALT || cpu->snapshot.is_in_stub ||
        (cpu->flags && !block_leads_to(previous, block->address))) {
        g_mutex_lock(&recorder_lock);
        is_call = examine(cpu, previous, block);
        g_mutex_unlock(&recorder_lock);
    }
    cpu->block = block;
    cpu->flags = (block->flags & BLOCK_IS_WATCHED) || cpu->snapshot.is_in_stub;
    if (tape->state != TAPE_RUNNING)
        return;
    cpu->counts[block->slot].calls += is_call;
    for (uint32_t i = 0; i < block->length; i++) {
        const struct block_instruction *instruction = &block->instructions[i];
        cpu->counts[instruction->slot].instructions++;
        cpu->counts[instruction->slot].calls += i > 0 && instruction->is_entry;
    }
    if (!cpu->core)
        count_down(cpu, block);
}

/* False unless the block was an ordinary one, and was counted. */
PROF_INLINE bool count_block(struct cpu *cpu, struct block *block)
{
    if (PROF_UNLIKELY(block->flags | cpu->flags)) {
        count_flagged_block(cpu, block);
        return false;
    }
    cpu->block = block;
    if (PROF_UNLIKELY(tape->state != TAPE_RUNNING))
        return false;
    struct prof_exact_counts *counts = &cpu->counts[block->slot];
    counts->instructions += block->length;
    if (block->is_entry)
        counts->calls++;
    return true;
}

static void on_block(unsigned index, void *block)
{
    if (count_block(&cpus[index], block))
        count_down(&cpus[index], block);
}

static void on_simulated_block(unsigned index, void *block)
{
    events_end_block(&cpus[index], ((const struct block *)block)->address);
    count_block(&cpus[index], block);
    events_begin_block(&cpus[index]);
}

/* ---- Translations ---- */

static void on_translation(struct qemu_plugin_tb *translated)
{
    if (!qemu_plugin_tb_n_insns(translated))
        return;
    struct block *block = block_new(translated);
    bool is_simulated = tape->event != PROF_EVENT_INSTRUCTIONS;
    qemu_plugin_register_vcpu_tb_exec_cb(translated, is_simulated ? on_simulated_block : on_block,
                                         QEMU_PLUGIN_CB_R_REGS, block);
    if (is_simulated)
        events_watch(translated, block);
    g_mutex_lock(&recorder_lock);
    block->older = newest_block;
    newest_block = block;
    g_mutex_unlock(&recorder_lock);
}

static bool is_some_cpus_last(const struct block *block)
{
    for (uint32_t i = 0; i < tape->cpu_count; i++)
        if (cpus[i].block == block)
            return true;
    return false;
}

/* So our memory is bounded as QEMU's translations are. */
static void on_flush(void)
{
    for (struct block **link = &newest_block, *block; (block = *link);) {
        if (is_some_cpus_last(block)) {
            link = &block->older;
        } else {
            *link = block->older;
            g_free(block);
        }
    }
}

/* ---- Starting ---- */

static void *map_file(int file, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

/* Only here is the number of CPUs known. */
static const char *open_tape(int file, uint32_t cpu_count)
{
    struct tape header;
    if (file < 0)
        return strerror(errno);
    if (pread(file, &header, sizeof header, 0) != sizeof header || header.magic != TAPE_MAGIC)
        return "it is not from the tickprof that this plugin came with";
    if (header.state != TAPE_UNUSED)
        return "another QEMU has recorded already; wrap a command that starts one";
    header.cpu_count = cpu_count;
    header.capacity = (uint32_t)(MIN(CPU_SAMPLE_WORDS, ALL_SAMPLE_WORDS / cpu_count) /
                                 (prof_sample_size(header.depth, false) / sizeof(uint64_t)));
    if (ftruncate(file, (off_t)tape_size(&header)) != 0 ||
        !(tape = map_file(file, tape_size(&header))))
        return strerror(errno);
    tape->qemu = getpid();
    tape->capacity = header.capacity;
    tape->cpu_count = cpu_count;
    return NULL;
}

static bool start_cpu(struct cpu *cpu, unsigned index, const struct plugin_settings *settings)
{
    static const char *const fixed_names[PROF_FIXED_TASKS] = {"idle", "[interrupts]", "[other]"};
    struct tape_cpu *taped = tape_cpu_at(tape, index);
    *cpu = (struct cpu){.counts = taped->counts,
                        .block = &no_block,
                        .flags = true,
                        .index = index,
                        .taped = taped,
                        .random = (index + 1) * 0x9E3779B97F4A7C15U};
    cpu->countdown = sample_draw_gap(cpu);
    cpu->clock = (uint64_t)cpu->countdown;
    taped->halted_since = now_us();
    for (; taped->task_count < PROF_FIXED_TASKS; taped->task_count++) {
        struct prof_task_entry *task = &taped->tasks[taped->task_count];
        task->id = PROF_NO_TASK_ID;
        g_strlcpy(task->name, fixed_names[taped->task_count], sizeof task->name);
    }
    return tape->event == PROF_EVENT_INSTRUCTIONS ||
           (cpu->core = core_create(cpu->events, settings->icache, settings->dcache));
}

const char *recorder_start(const struct plugin_settings *settings)
{
    int file = open(settings->path, O_RDWR | O_CLOEXEC);
    const char *problem = open_tape(file, settings->cpu_count);
    close(file);
    if (problem)
        return problem;
    for (unsigned index = 0; index < tape->cpu_count; index++)
        if (!start_cpu(&cpus[index], index, settings))
            return strerror(ENOMEM);
    tape->api_version = settings->api_version;
    entries_start();
    walks_start();
    qemu_on_translation(on_translation);
    qemu_on_flush(on_flush);
    tape->state = TAPE_WAITING;
    return NULL;
}

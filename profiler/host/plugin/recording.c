/* Records the guest onto the tape. QEMU calls in as each block starts.
 *
 * For most blocks that only adds the block's length to its function's count. Each instruction is
 * sampled or not by itself, so each function can draw for itself at which count its next sample is.
 *
 * A block or a CPU that needs anything more is pointed to a slot of zeros, in which a sample always
 * seems due. So one comparison serves for all. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "profiler/host/plugin/calls.h"
#include "profiler/host/plugin/cpu_state.h"
#include "profiler/host/plugin/cuts.h"
#include "profiler/host/plugin/plugin.h"

/* The words of each CPU's array of samples, and of all together. */
#define CPU_SAMPLE_WORDS ((size_t)1 << 21)
#define ALL_SAMPLE_WORDS ((size_t)1 << 25)

struct cpu cpus[PROF_SHARED_MAX_CPUS];
GMutex recorder_lock;

static char *zero_slots;
static struct block *newest_block;
static const struct block no_block = {
    .flags = BLOCK_IS_WATCHED, .exit = EXIT_INDIRECT, .place = {.image = NO_IMAGE}};

static uint64_t now_us(void)
{
    return (uint64_t)g_get_monotonic_time();
}

void cpu_look_closer(struct cpu *cpu)
{
    cpu->quick_slots = zero_slots;
}

static void set_state(enum tape_state state)
{
    if (tape->state > TAPE_RUNNING)
        return;
    tape_advance_clock(tape, now_us());
    tape->has_started |= state == TAPE_RUNNING;
    tape->state = state;
    for (uint32_t i = 0; i < tape->cpu_count; i++)
        cpu_look_closer(&cpus[i]);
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
    block_add_flags(block, block_name(block, cpu->index));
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

/* Returns whether the block's first instruction is a call's. */
static bool examine(struct cpu *cpu, const struct block *previous, struct block *block)
{
    if (block->flags & BLOCK_IS_NEW)
        meet_block(cpu, block);
    if (cpu->taped->halted_since)
        wake(cpu);
    const struct entry *entry =
        entries_follow(&cpu->pending, cpu->index, previous, block) ? &cpu->pending.entry : NULL;
    cuts_take_back(cpu, previous, block, entry);
    if ((block->flags & BLOCK_IS_NEW) && block->is_entry && block->place.is_long_mode && !entry)
        walk_note_function(cpu->index, previous, block);
    block->flags &= ~(uint32_t)BLOCK_IS_NEW;
    block_add_flags(block, entry && entry->frame ? BLOCK_IS_HANDLER : 0);

    bool is_reentry = calls_is_reentry(previous, block);
    if (!is_reentry && (block->flags & (BLOCK_STARTS | BLOCK_ENDS | BLOCK_IS_RESET)))
        start_or_stop(block);
    if (block->exit == EXIT_HALT)
        cpu->taped->halted_since = now_us();
    return block->is_entry && !is_reentry;
}

/* ---- Every block ---- */

/* The block's instructions from `first` on, which have one slot. */
static void count_instructions(struct cpu *cpu, uint32_t first, uint32_t count, bool is_call)
{
    const struct block_instruction *instructions = &cpu->block->instructions[first];
    struct tape_slot *slot = &cpu->taped->slots[instructions->slot];
    uint64_t before = slot->counts.instructions;
    slot->counts.instructions += count;
    slot->counts.calls += is_call;
    if (!slot->next_sample)
        slot->next_sample = cpu->core ? UINT64_MAX : before + 1 + (uint64_t)sample_draw_gap(cpu);
    for (; slot->next_sample <= before + count;
         slot->next_sample += 1 + (uint64_t)sample_draw_gap(cpu)) {
        sample_take_snapshot(cpu);
        sample_add(cpu, instructions[slot->next_sample - before - 1].address,
                   cpu->taped->seen * tape->period);
    }
}

/* A hot loop at a function's entry comes here for each round, so that alone takes no lock. */
static bool needs_examining(const struct cpu *cpu, const struct block *block)
{
    const struct block *previous = cpu->block;
    return (block->flags & ~(uint32_t)(BLOCK_IS_WATCHED | BLOCK_SPANS_SYMBOLS)) ||
           block->exit == EXIT_HALT || cpu->pending.is_set ||
           ((previous->flags & BLOCK_IS_WATCHED) &&
            !block_leads_to(previous, block_address_of(previous, block)));
}

static PROF_NOINLINE void count_slowly(struct cpu *cpu, struct block *block)
{
    const struct block *previous = cpu->block;
    bool is_call = block->is_entry &&
                   !(previous->reenters && previous->target == block_address_of(previous, block));
    if (needs_examining(cpu, block)) {
        g_mutex_lock(&recorder_lock);
        is_call = examine(cpu, previous, block);
        g_mutex_unlock(&recorder_lock);
    }
    cpu->block = block;
    bool is_running = tape->state == TAPE_RUNNING;
    bool is_watching = (block->flags & BLOCK_IS_WATCHED) || cpu->pending.is_set;
    atomic_store_explicit(&cpu->quick_slots,
                          is_running && !is_watching ? (char *)cpu->taped->slots : zero_slots,
                          memory_order_relaxed);
    if (is_running && !(block->flags & BLOCK_SPANS_SYMBOLS))
        count_instructions(cpu, 0, block->length, is_call);
    for (uint32_t i = 0; is_running && (block->flags & BLOCK_SPANS_SYMBOLS) && i < block->length;
         i++)
        count_instructions(cpu, i, 1, i ? block->instructions[i].is_entry : is_call);
}

/* A recording's cost follows the length of this: check a change with `make bench PARTS=record`. */
static void on_block(unsigned index, void *data)
{
    struct cpu *cpu = &cpus[index];
    struct block *block = data;
    struct tape_slot *slot = (void *)(cpu->quick_slots + block->quick_slot);
    uint64_t counted = slot->counts.instructions + block->length;
    if (PROF_UNLIKELY(counted >= slot->next_sample)) {
        count_slowly(cpu, block);
        return;
    }
    slot->counts.instructions = counted;
    cpu->block = block;
    if (PROF_UNLIKELY(block->is_entry))
        slot->counts.calls++;
}

static void on_simulated_block(unsigned index, void *block)
{
    events_end_block(&cpus[index], ((const struct block *)block)->address);
    on_block(index, block);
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
    cuts_note_translation(block, newest_block);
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
    *cpu = (struct cpu){.quick_slots = zero_slots,
                        .block = &no_block,
                        .index = index,
                        .taped = taped,
                        .snapshot.pending = &cpu->pending,
                        .random = (index + 1) * HASH_FACTOR};
    cpu->countdown = sample_draw_gap(cpu);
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
    zero_slots = g_malloc0_n(tape->slot_count, sizeof(struct tape_slot));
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

#include "profiler/record/session.h"

#include "profiler/base/port.h"
#include "profiler/record/weights.h"
#include "profiler/x86/instructions.h"
#include "profiler/x86/pit.h"

#define PROF_KIB ((size_t)1024)
#define PROF_MIB (1024 * PROF_KIB)

/* How the block is shared out. Each CPU's cache, tasks and idle spans grow with it, in bounds. */
#define PROF_MIN_BLOCK_PER_CPU (8 * PROF_KIB)
#define PROF_MIN_CACHE_SIZE 256
#define PROF_MAX_CACHE_SIZE (64 * PROF_KIB)
#define PROF_MIN_TASK_ENTRIES 16
#define PROF_MAX_TASK_ENTRIES 1024
#define PROF_MIN_IDLE_SPANS 8
#define PROF_AMPLE_SCRATCH (16 * PROF_MIB)
#define PROF_AMPLE_PERSISTENT (6 * PROF_MIB)
#define PROF_USEFUL_SAMPLES 256

struct prof_profile prof_live;

static struct prof_kind live_kinds[PROF_WITH_WEIGHTS ? PROF_MAX_KINDS : 1] = {
    {.name = "time", .unit = "samples"}};
static struct prof_kind *const live_ticks = &live_kinds[PROF_KIND_TIME];
static uint64_t resumed_at;
static uint64_t early_ticks; /* the timer's, before the gates opened */

static size_t power_of_two_within(size_t wanted, size_t least, size_t most)
{
    size_t size = least;
    while (size < most && size * 2 <= wanted)
        size *= 2;
    return size;
}

/* It takes well under half of the smallest share of the block, so it cannot fail. */
static void init_recorder(uint32_t cpu, size_t share)
{
    struct prof_recorder *recorder = &prof_recorders[cpu];
    size_t size = power_of_two_within(share / 24, PROF_MIN_CACHE_SIZE, PROF_MAX_CACHE_SIZE);
    recorder->unwind_cache = (struct prof_unwind_cache){
        .map = &prof_live.map, .entries = prof_alloc_persistent(&prof_block, size), .size = size};
    prof_unwind_cache_clear(&recorder->unwind_cache);
    size = power_of_two_within(share / 24 / sizeof *recorder->tasks, PROF_MIN_TASK_ENTRIES,
                               PROF_MAX_TASK_ENTRIES);
    prof_tasks_init(recorder, prof_alloc_persistent(&prof_block, size * sizeof *recorder->tasks),
                    (uint32_t)size);
    if (PROF_KEEPS_IDLE_SPANS) {
        size = power_of_two_within(share / 24 / sizeof *recorder->idle.spans, PROF_MIN_IDLE_SPANS,
                                   PROF_MAX_IDLE_SPANS);
        recorder->idle = (struct prof_idle_spans){
            .spans = prof_alloc_persistent(&prof_block, size * sizeof *recorder->idle.spans),
            .capacity = (uint32_t)size};
    }
    recorder->random = 0x9E3779B97F4A7C15U * (cpu + 1);
    recorder->tick_names_tasks = false;
    __atomic_store_n(&recorder->has_ticked_while_closed, false, __ATOMIC_RELAXED);
}

static inline size_t size_of_arrays(uint32_t depth, uint32_t cpu, uint64_t capacity)
{
    return (cpu == PROF_ALL_CPUS ? prof_live.cpu_count : 1) * capacity *
           prof_sample_size(depth, false);
}

static void lay_out_arrays(uint64_t capacity)
{
    size_t sample_size = prof_sample_size(prof_live.depth, false);
    struct prof_sample *next = prof_arena_reserve(
        &prof_block, size_of_arrays(prof_live.depth, prof_live.sampled_cpu, capacity));
    live_ticks->capacity = capacity;

    for (uint32_t cpu = 0; cpu < prof_live.cpu_count; cpu++) {
        struct prof_recorder *recorder = &prof_recorders[cpu];
        recorder->samples = recorder->next_sample = next;
        if (prof_cpu_is_sampled(&prof_live, cpu)) {
            next = prof_sample_after(next, capacity * sample_size);
            prof_tasks_clear(recorder);
        }
        recorder->samples_end = next;
        recorder->depth = prof_live.depth;
        recorder->sample_size = sample_size;
        recorder->capacity = capacity;
        recorder->seen_while_full = recorder->idle_ticks = recorder->idle.count = 0;
        recorder->ticks_skipped = recorder->skipped_wait = 0;
        __atomic_store_n(&recorder->own_cycles, 0, __ATOMIC_RELAXED);
        recorder->started_at = prof_live.started_at;
        recorder->unwind_cache.lacked_bounds = false;
        if (PROF_WITH_WEIGHTS)
            recorder->lacked_flags = false;
    }
}

void prof_session_note_timer(void)
{
    prof_live.has_own_timer = prof_port.timer != NULL;
    prof_live.ticks_by_nmi = prof_port.timer && prof_port.timer->is_nmi;
}

enum prof_status prof_session_init(void)
{
    uint32_t count = prof_port.cpu_count;
    size_t share = prof_arena_room(&prof_block) / count;
    if (share < PROF_MIN_BLOCK_PER_CPU)
        return PROF_ERROR_MEMORY;

    live_ticks->arrays = prof_alloc_persistent(&prof_block, count * sizeof *live_ticks->arrays);
    prof_live = (struct prof_profile){
        .clock = prof_live_clock,
        .cpu_count = count,
        .cpus = prof_alloc_persistent(&prof_block, count * sizeof *prof_live.cpus),
        .kind_count = 1,
        .kinds = live_kinds};
    prof_session_note_timer();
    for (uint32_t cpu = 0; cpu < count; cpu++)
        init_recorder(cpu, share);
    lay_out_arrays(0);
    PROF_STORE(prof_recorder_count, count);
    return PROF_OK;
}

void prof_session_exit(void)
{
    prof_session_stop();
    __atomic_store_n(&prof_recorder_count, 0, __ATOMIC_SEQ_CST);
    prof_live.map = (struct prof_image_map){0};
}

size_t prof_memory_needed(uint32_t cpu_count, size_t addresses)
{
    size_t cpus = prof_max(cpu_count, 1);
    size_t arrays = cpus * addresses * prof_sample_size(0, false);
    size_t idle_spans = cpus * PROF_MAX_IDLE_SPANS * sizeof(struct prof_idle_span);
    return arrays + prof_min(arrays, PROF_AMPLE_SCRATCH) + prof_min(arrays, PROF_AMPLE_PERSISTENT) +
           prof_min(arrays / 8, idle_spans) + cpus * PROF_MIN_BLOCK_PER_CPU;
}

/* How many samples of this depth an array holds, if a profile were started now. */
static uint64_t array_capacity(uint32_t depth)
{
    size_t free = prof_arena_room(&prof_block);
    size_t each = (free - prof_min(free / 2, PROF_AMPLE_SCRATCH)) / prof_port.cpu_count;
    uint64_t capacity = each / prof_sample_size(depth, false);
    if (prof_port.max_addresses)
        capacity = prof_min(capacity, prof_port.max_addresses / (depth + 1));
    /* Tallies count in 32 bits. */
    return prof_min(capacity, UINT32_MAX / prof_port.cpu_count);
}

uint32_t prof_advised_depth(void)
{
    uint32_t depth = 63;
    while (depth > 3 && array_capacity(depth) < PROF_USEFUL_SAMPLES)
        depth /= 2;
    return depth;
}

static uint64_t ticks_in_ns(uint64_t ns)
{
    return prof_scale(ns, prof_live.rate_hz, PROF_NS_PER_SECOND);
}

static uint64_t periods_so_far(uint64_t *planned_ns)
{
    uint64_t periods = 0;
    if (prof_port.timer && prof_port.timer->progress)
        prof_port.timer->progress(planned_ns, &periods);
    return periods;
}

/* The ticks that a flawless timer gives in `cycles`. */
static uint64_t ticks_expected_in(uint64_t cycles)
{
    uint64_t planned_ns = 0;
    uint64_t periods = prof_sub_saturating(periods_so_far(&planned_ns), early_ticks);
    uint64_t unplanned_ns =
        prof_sub_saturating(prof_cycles_to_ns(&prof_live_clock, cycles), planned_ns);
    /* The first and last periods are partial, so one tick either way means nothing. */
    return periods + prof_sub_saturating(ticks_in_ns(unplanned_ns), 1);
}

static void close_gate(struct prof_recorder *recorder)
{
    uint32_t open = PROF_GATE_OPEN;
    while (!__atomic_compare_exchange_n(&recorder->gate, &open, PROF_GATE_CLOSED, false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
        open = PROF_GATE_OPEN;
        prof_spin_hint();
    }
}

static void pause_recorders(void)
{
    /* Being preempted half way would leave the clock and the samples covering different times. */
    uint64_t flags = prof_interrupts_off();
    if (prof_port.timer)
        prof_port.timer->stop();
    if (PROF_WITH_PIT)
        prof_live.timer_was_rerouted |= prof_pit_was_rerouted();
    if (PROF_WITH_WEIGHTS)
        prof_weights_pause();
    for (uint32_t cpu = 0; cpu < prof_live.cpu_count; cpu++) {
        if (prof_cpu_is_sampled(&prof_live, cpu)) {
            close_gate(&prof_recorders[cpu]);
            prof_recorders[cpu].open_idle_span = NULL;
        }
    }
    /* The end comes last, or a tick or switch on another CPU could outlast it. */
    uint64_t now = prof_tasks_stop_timing(prof_recorders, prof_live.cpu_count);
    prof_interrupts_restore(flags);
    uint64_t cycles = prof_sub_saturating(now, resumed_at);
    prof_live.cycles += cycles;
    prof_live.ticks_expected += ticks_expected_in(cycles);
    if (prof_live.never_waited_for_host && prof_port.last_host_wait() > resumed_at)
        prof_live.never_waited_for_host = false;
}

static void update_cpu_profile(uint32_t cpu)
{
    const struct prof_recorder *recorder = &prof_recorders[cpu];
    struct prof_sample_array *array = &live_ticks->arrays[cpu];
    uint64_t bytes = (uintptr_t)recorder->next_sample - (uintptr_t)recorder->samples;
    *array = (struct prof_sample_array){recorder->samples,
                                        bytes / recorder->sample_size + recorder->seen_while_full,
                                        recorder->idle_ticks};

    bool reports_switches = recorder->has_task_times;
    prof_live.cpus[cpu] = (struct prof_cpu_profile){
        .tasks = recorder->tasks,
        .task_capacity = recorder->task_capacity,
        .idle = recorder->idle,
        /* It is negative if the clock has stepped back during a tick. */
        .own_cycles = (int64_t)recorder->own_cycles < 0 ? 0 : recorder->own_cycles,
        .own_ticks = recorder->ticks_skipped +
                     ticks_in_ns(prof_cycles_to_ns(&prof_live_clock, recorder->skipped_wait)),
        .knows_tasks = reports_switches || recorder->tick_names_tasks,
        .reports_switches = reports_switches,
        .knows_flags = PROF_WITH_WEIGHTS && !recorder->lacked_flags,
        .lacked_stack_bounds = recorder->unwind_cache.lacked_bounds,
        .has_ticked = prof_samples_seen(live_ticks, cpu) ||
                      __atomic_load_n(&recorder->has_ticked_while_closed, __ATOMIC_RELAXED)};
}

void prof_session_pause(void)
{
    if (prof_live.is_running)
        pause_recorders();
    if (PROF_WITH_WEIGHTS)
        prof_weights_publish();
    for (uint32_t cpu = 0; cpu < prof_live.cpu_count; cpu++)
        update_cpu_profile(cpu);
    prof_live.advised_depth = prof_advised_depth();
    if (!prof_live.number)
        live_ticks->capacity = array_capacity(0);
}

void prof_session_resume(void)
{
    if (!prof_live.is_running)
        return;
    uint64_t flags = prof_interrupts_off();
    if (PROF_WITH_PIT && prof_port.timer)
        prof_pit_aim(prof_live.sampled_cpu == 0 && prof_port.current_cpu &&
                     prof_port.current_cpu() == 0);
    /* First, since setting a timer's rate can take a while. */
    if (prof_port.timer)
        prof_port.timer->start(prof_live.rate_hz);
    /* All at one moment, or a task that moves could be timed by two clocks that differ. */
    for (uint32_t cpu = 0; cpu < prof_live.cpu_count; cpu++)
        prof_lock_tasks(&prof_recorders[cpu]);
    resumed_at = prof_cycles();
    for (uint32_t cpu = 0; cpu < prof_live.cpu_count; cpu++) {
        if (prof_cpu_is_sampled(&prof_live, cpu)) {
            /* A tick that was claimed earlier must not count from then. */
            prof_recorders[cpu].tick_began_at = resumed_at;
            prof_recorders[cpu].tick_cycles = 0;
            prof_tasks_start_timing(&prof_recorders[cpu], resumed_at);
            PROF_STORE(prof_recorders[cpu].gate, PROF_GATE_OPEN);
        }
        prof_unlock_tasks(&prof_recorders[cpu]);
    }
    early_ticks = periods_so_far(&(uint64_t){0});
    bool lacks_stacks = PROF_WITH_WEIGHTS && prof_weights_resume();
    prof_interrupts_restore(flags);
    if (lacks_stacks && prof_port.wake_all)
        prof_port.wake_all();
}

void prof_session_end(void)
{
    __atomic_store_n(&prof_live.is_running, false, __ATOMIC_RELAXED);
    if (PROF_WITH_WEIGHTS)
        prof_weights_stop();
}

void prof_session_stop(void)
{
    prof_session_pause();
    prof_session_end();
}

/* Settles `*rate_hz`, or says why the port cannot give it. */
static enum prof_status choose_rate(const char *command, uint32_t *rate_hz)
{
    const struct prof_timer *timer = prof_port.timer;
    if (!timer) {
        if (*rate_hz && *rate_hz != prof_port.tick_hz)
            return prof_fail(PROF_ERROR_UNSUPPORTED,
                             "%s: this port's rate is fixed; leave rate= out", command);
        *rate_hz = prof_port.tick_hz;
    } else if (*rate_hz == 0) {
        *rate_hz = (uint32_t)prof_max(timer->min_hz, prof_min(PROF_DEFAULT_HZ, timer->max_hz));
    } else if (*rate_hz < timer->min_hz || *rate_hz > timer->max_hz) {
        return prof_fail(PROF_ERROR_ARGUMENT, "%s: this port's rate is %u to %u Hz", command,
                         timer->min_hz, timer->max_hz);
    }
    return PROF_OK;
}

enum prof_status prof_session_start(const char *command, uint32_t depth, uint32_t cpu,
                                    uint32_t rate_hz, const struct prof_text *with)
{
    if (cpu != PROF_ALL_CPUS && cpu >= prof_live.cpu_count)
        return prof_put_invalid_cpu(&prof_console, command, prof_live.cpu_count);
    if (depth > PROF_MAX_DEPTH)
        return prof_fail(PROF_ERROR_ARGUMENT, "%s: depth is at most %u", command, PROF_MAX_DEPTH);
    enum prof_status status = choose_rate(command, &rate_hz);
    if (status != PROF_OK)
        return status;
    uint64_t capacity = array_capacity(depth);
    if (capacity == 0)
        return prof_fail(PROF_ERROR_MEMORY, "%s: no memory for a sample this deep", command);
    size_t ticks_size = size_of_arrays(depth, cpu, capacity);
    struct prof_weights_plan plan;
    if (PROF_WITH_WEIGHTS &&
        (status = prof_plan_weights(&plan, command, with, depth, cpu, ticks_size)) != PROF_OK)
        return status;

    prof_session_stop();
    prof_live.number++;
    __atomic_store_n(&prof_live.is_running, true, __ATOMIC_RELAXED);
    prof_live.depth = depth;
    prof_live.sampled_cpu = cpu;
    prof_live.rate_hz = rate_hz;
    prof_live.started_at = prof_cycles();
    prof_live.cycles = prof_live.ticks_expected = 0;
    prof_live.never_waited_for_host = prof_port.last_host_wait != NULL;
    if (PROF_WITH_PIT) {
        prof_session_note_timer();
        prof_live.timer_was_rerouted = false;
        prof_pit_was_rerouted();
    }
    lay_out_arrays(capacity);
    if (PROF_WITH_WEIGHTS)
        prof_weights_start(&plan);
    return PROF_OK;
}

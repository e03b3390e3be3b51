#include "profiler/sample/session.h"

#include "profiler/core/clock.h"
#include "profiler/core/memory.h"
#include "profiler/core/numbers.h"
#include "profiler/core/print.h"

#define PROF_KIB ((size_t)1024)
#define PROF_MIB (1024 * PROF_KIB)

/* How the block is shared out. Each CPU's cache and table of tasks grow with it, within bounds. */
#define PROF_MIN_BLOCK_PER_CPU (8 * PROF_KIB)
#define PROF_MIN_CACHE_SIZE 256
#define PROF_MAX_CACHE_SIZE (64 * PROF_KIB)
#define PROF_MIN_TASK_ROWS 16
#define PROF_MAX_TASK_ROWS 1024
#define PROF_AMPLE_SCRATCH (16 * PROF_MIB)
#define PROF_AMPLE_KEPT (6 * PROF_MIB)
#define PROF_USEFUL_SAMPLES 256

struct prof_session prof_session;

static size_t power_of_two_within(size_t wanted, size_t least, size_t most)
{
    size_t size = least;
    while (size < most && size * 2 <= wanted)
        size *= 2;
    return size;
}

enum prof_status prof_session_init(void)
{
    uint32_t count = prof_host.cpu_count;
    size_t share = prof_memory_free() / count;
    if (share < PROF_MIN_BLOCK_PER_CPU)
        return PROF_ERROR_MEMORY;

    /* These take well under half of the smallest share, so none can fail. */
    struct prof_recorder *recorders = prof_keep(count * sizeof *recorders);
    for (uint32_t cpu = 0; cpu < count; cpu++) {
        struct prof_recorder *recorder = &recorders[cpu];
        recorder->unwind_cache.size =
            power_of_two_within(share / 24, PROF_MIN_CACHE_SIZE, PROF_MAX_CACHE_SIZE);
        recorder->unwind_cache.entries = prof_keep(recorder->unwind_cache.size);
        recorder->row_capacity = (uint32_t)power_of_two_within(
            share / 24 / sizeof *recorder->rows, PROF_MIN_TASK_ROWS, PROF_MAX_TASK_ROWS);
        recorder->rows = prof_keep(recorder->row_capacity * sizeof *recorder->rows);
        recorder->random = 0x9E3779B97F4A7C15U * (cpu + 1);
    }
    prof_recorders = recorders;
    __atomic_store_n(&prof_recorder_count, count, __ATOMIC_RELEASE);
    return PROF_OK;
}

void prof_session_exit(void)
{
    __atomic_store_n(&prof_recorder_count, 0, __ATOMIC_SEQ_CST);
    __builtin_memset(&prof_session, 0, sizeof prof_session);
}

size_t prof_memory_needed(uint32_t cpu_count, size_t addresses)
{
    /* At depth 0 every address has a header beside it. */
    size_t arrays = prof_max(cpu_count, 1) * addresses * 2 * sizeof(uint64_t);
    return arrays + prof_min(arrays, PROF_AMPLE_SCRATCH) + prof_min(arrays, PROF_AMPLE_KEPT) +
           prof_max(cpu_count, 1) * PROF_MIN_BLOCK_PER_CPU;
}

uint64_t prof_array_capacity(uint32_t depth)
{
    size_t free = prof_memory_free();
    size_t each = (free - prof_min(free / 2, PROF_AMPLE_SCRATCH)) / prof_host.cpu_count;
    uint64_t capacity = each / sizeof(uint64_t) / (depth + 2);
    if (prof_host.max_addresses)
        capacity = prof_min(capacity, prof_host.max_addresses / (depth + 1));
    /* Tallies count in 32 bits. */
    return prof_min(capacity, UINT32_MAX / prof_host.cpu_count);
}

uint32_t prof_default_depth(void)
{
    uint32_t depth = 63;
    while (depth > 3 && prof_array_capacity(depth) < PROF_USEFUL_SAMPLES)
        depth /= 2;
    return depth;
}

bool prof_session_covers(uint32_t cpu)
{
    return prof_session.number && (prof_session.cpu == PROF_ALL_CPUS || prof_session.cpu == cpu);
}

uint64_t prof_ticks_missed(const struct prof_recorder *recorder)
{
    return prof_excess(prof_session.ticks_expected, prof_samples_seen(recorder));
}

uint64_t prof_missed_share(const struct prof_recorder *recorder)
{
    return prof_scale(prof_ticks_missed(recorder), 10000, prof_session.ticks_expected);
}

/* The ticks that a flawless timer gives in `cycles`. */
static uint64_t ticks_expected_in(uint64_t cycles)
{
    uint64_t planned_ns = 0;
    uint64_t periods = 0;
    if (prof_host.timer && prof_host.timer->progress)
        prof_host.timer->progress(&planned_ns, &periods);
    uint64_t unplanned_ns = prof_excess(prof_cycles_to_ns(cycles), planned_ns);
    uint64_t further = prof_scale(unplanned_ns, prof_session.rate_hz, PROF_NS_PER_SECOND);
    /* The first and last periods are partial, so one tick either way means nothing. */
    return periods + prof_excess(further, 1);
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

void prof_session_pause(void)
{
    if (!prof_session.active)
        return;
    /* Being preempted half way would leave the clock and the samples covering different times. */
    uint64_t flags = prof_interrupts_off();
    uint64_t now = prof_cycles();
    if (prof_host.timer)
        prof_host.timer->stop();
    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++) {
        if (prof_session_covers(cpu))
            prof_tasks_stop_timing(&prof_recorders[cpu], now);
    }
    prof_interrupts_restore(flags);
    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++) {
        if (prof_session_covers(cpu))
            close_gate(&prof_recorders[cpu]);
    }
    uint64_t cycles = prof_excess(now, prof_session.resumed_at);
    prof_session.cycles += cycles;
    prof_session.ticks_expected += ticks_expected_in(cycles);
}

void prof_session_resume(void)
{
    if (!prof_session.active)
        return;
    uint64_t flags = prof_interrupts_off();
    prof_session.resumed_at = prof_cycles();
    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++) {
        if (prof_session_covers(cpu)) {
            prof_tasks_start_timing(&prof_recorders[cpu], prof_session.resumed_at);
            __atomic_store_n(&prof_recorders[cpu].gate, PROF_GATE_OPEN, __ATOMIC_RELEASE);
        }
    }
    if (prof_host.timer)
        prof_host.timer->start(prof_session.rate_hz);
    prof_interrupts_restore(flags);
}

void prof_session_stop(void)
{
    prof_session_pause();
    prof_session.active = false;
}

enum prof_status prof_lock_and_pause(void)
{
    enum prof_status status = prof_lock();
    if (status == PROF_OK)
        prof_session_pause();
    return status;
}

void prof_resume_and_unlock(void)
{
    prof_session_resume();
    prof_unlock();
}

/* Settles `*rate_hz`, or says why the port cannot give it. */
static enum prof_status choose_rate(uint32_t *rate_hz)
{
    const struct prof_timer *timer = prof_host.timer;
    if (!timer) {
        if (*rate_hz && *rate_hz != prof_host.tick_hz)
            return prof_fail(PROF_ERROR_UNSUPPORTED,
                             "rate=%u: this port's tick has a rate of its own; leave rate out",
                             *rate_hz);
        *rate_hz = prof_host.tick_hz;
    } else if (*rate_hz == 0) {
        *rate_hz = (uint32_t)prof_max(timer->min_hz, prof_min(PROF_DEFAULT_HZ, timer->max_hz));
    } else if (*rate_hz < timer->min_hz || *rate_hz > timer->max_hz) {
        return prof_fail(PROF_ERROR_ARGUMENT, "rate=%u: this port gives %u to %u Hz", *rate_hz,
                         timer->min_hz, timer->max_hz);
    }
    return PROF_OK;
}

static void lay_out_arrays(uint64_t capacity)
{
    uint64_t slot_words = prof_session.depth + 2;
    uint64_t words = capacity * slot_words;
    uint64_t arrays = prof_session.cpu == PROF_ALL_CPUS ? prof_recorder_count : 1;
    uint64_t *next = prof_memory_for_samples(arrays * words * sizeof *next);

    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++) {
        struct prof_recorder *recorder = &prof_recorders[cpu];
        recorder->slots = recorder->next_slot = next;
        if (prof_session_covers(cpu)) {
            next += words;
            prof_tasks_clear(recorder);
        }
        recorder->slots_end = next;
        recorder->depth = prof_session.depth;
        recorder->slot_words = slot_words;
        recorder->capacity = capacity;
        recorder->seen_while_full = 0;
        recorder->started_at = prof_session.started_at;
        recorder->lacked_stack_bounds = false;
    }
}

static enum prof_status start_session(uint32_t depth, uint32_t cpu, uint32_t rate_hz)
{
    if (cpu != PROF_ALL_CPUS && cpu >= prof_recorder_count)
        return prof_fail(PROF_ERROR_CPU, "Invalid CPU");
    if (depth > PROF_MAX_DEPTH)
        return prof_fail(PROF_ERROR_ARGUMENT, "depth=%u: the most is %u", depth, PROF_MAX_DEPTH);
    enum prof_status status = choose_rate(&rate_hz);
    if (status != PROF_OK)
        return status;
    uint64_t capacity = prof_array_capacity(depth);
    if (capacity == 0)
        return prof_fail(PROF_ERROR_MEMORY, "depth=%u: no memory for even one sample", depth);

    prof_session_stop();
    prof_session = (struct prof_session){.number = prof_session.number + 1,
                                         .active = true,
                                         .depth = depth,
                                         .cpu = cpu,
                                         .rate_hz = rate_hz,
                                         .started_at = prof_cycles()};
    lay_out_arrays(capacity);
    prof_session_resume();
    return PROF_OK;
}

enum prof_status prof_start(uint32_t depth, uint32_t cpu, uint32_t rate_hz)
{
    enum prof_status status = prof_lock();
    if (status == PROF_OK) {
        status = start_session(depth, cpu, rate_hz);
        prof_unlock();
    }
    return status;
}

enum prof_status prof_stop(void)
{
    enum prof_status status = prof_lock();
    if (status == PROF_OK) {
        prof_session_stop();
        prof_unlock();
    }
    return status;
}

/* The tick. It may run as an NMI, so it takes no lock, allocates nothing and cannot fault.
 *
 * Its own time is no part of the profile. It is measured, to be left out of the tasks' times. And a
 * tick that fell due during the one before is skipped: it would land on the same code, and charge
 * a deep stack for the time of its walk. An exponential period has no memory, so skipping is the
 * same as beginning each period when the tick's work ends, and it works for each CPU by itself. */
#include "profiler/record/tasks.h"
#include "profiler/record/user.h"
#include "profiler/x86/instructions.h"
#include "profiler/x86/pit.h"

/* These bits of rflags never change. A port that gives no flags has zero there, or padding. */
#define PROF_FLAG_ALWAYS_SET 0x2U
#define PROF_FLAGS_FIXED 0xFFC0802AU
#define PROF_FLAG_INTERRUPTS 0x200

struct prof_recorder prof_recorders[PROF_MAX_CPUS];
uint32_t prof_recorder_count;

/* A tick of the PIT's began when it was claimed; any other begins now. */
static struct prof_tick_time time_of_tick(const struct prof_recorder *recorder, size_t cpu)
{
#if PROF_WITH_PIT
    if (PROF_LIKELY(prof_pit_claims[cpu].arrived > recorder->tick_began_at))
        return prof_pit_claims[cpu];
#endif
    (void)recorder;
    (void)cpu;
    uint64_t now = prof_cycles();
    return (struct prof_tick_time){now, now};
}

static void count_idle_tick(struct prof_recorder *recorder, uint64_t now)
{
    recorder->idle_ticks++;
    if (!PROF_KEEPS_IDLE_SPANS)
        return;
    uint64_t time = prof_sub_saturating(now, recorder->started_at);
    if (!recorder->open_idle_span) {
        recorder->open_idle_span = prof_idle_span_at(&recorder->idle, recorder->idle.count++);
        *recorder->open_idle_span = (struct prof_idle_span){.first = time};
    }
    recorder->open_idle_span->last = time;
    recorder->open_idle_span->ticks++;
}

/* Reservoir sampling: once the array is full, sample n replaces a random one with the chance
 * capacity/n, so that the array stays a uniform sample of the whole run. False if it does not. */
static inline bool find_place(struct prof_recorder *recorder, struct prof_sample **sample)
{
    *sample = recorder->next_sample;
    if (PROF_LIKELY(*sample != recorder->samples_end)) {
        recorder->next_sample = prof_sample_after(*sample, recorder->sample_size);
        return true;
    }
    uint64_t seen = recorder->capacity + ++recorder->seen_while_full;
    uint64_t chosen = prof_random_below(&recorder->random, seen);
    if (chosen >= recorder->capacity)
        return false;
    *sample = prof_sample_after(recorder->samples, chosen * recorder->sample_size);
    return true;
}

static inline void record_callers(const struct prof_context *context,
                                  struct prof_recorder *recorder, struct prof_sample *sample)
{
    if (recorder->depth == 0)
        prof_sample_set_walk(sample, (struct prof_walk){0, PROF_STACK_TOO_DEEP});
    else
        prof_sample_set_walk(sample, prof_unwind(&recorder->unwind_cache, context, sample->pcs + 1,
                                                 recorder->depth));
}

static PROF_NOINLINE void record_any_stack(const struct prof_context *context,
                                           struct prof_recorder *recorder,
                                           struct prof_sample *sample)
{
    if (PROF_WITH_WEIGHTS && (context->flags & PROF_FLAGS_FIXED) != PROF_FLAG_ALWAYS_SET)
        recorder->lacked_flags = true;
    else if (PROF_WITH_WEIGHTS && !(context->flags & PROF_FLAG_INTERRUPTS))
        prof_sample_set_irqoff(sample);

    if (!(context->cs & 3)) {
        record_callers(context, recorder, sample);
        if (PROF_WITH_USER_CODE && prof_port.user_entry)
            prof_add_user_entry(sample, recorder->depth, &recorder->unwind_cache);
    } else if (PROF_WITH_USER_CODE) {
        prof_record_user_stack(sample, 0, recorder->depth, context);
    } else {
        sample->pcs[0] = PROF_ADDRESS_USER ^ PROF_PC_INTERRUPTED;
    }
}

static inline void record_sample(const struct prof_context *context, struct prof_recorder *recorder,
                                 uint32_t task, uint64_t now)
{
    recorder->open_idle_span = NULL;
    struct prof_sample *sample;
    if (!find_place(recorder, &sample))
        return;
    prof_sample_begin(sample, now - recorder->started_at);
    prof_sample_set_task(sample, task);
    sample->pcs[0] = context->rip ^ PROF_PC_INTERRUPTED;
    /* A shortcut for the usual tick: in the kernel, with interrupts on, and with no user part. */
    if (!PROF_FOR_SIZE && PROF_LIKELY(context->flags & PROF_FLAG_INTERRUPTS) &&
        PROF_LIKELY(!(context->cs & 3)) && PROF_LIKELY(!recorder->depth || !prof_port.user_entry))
        record_callers(context, recorder, sample);
    else
        record_any_stack(context, recorder, sample);
}

/* For an idle CPU, and for a port that names its tasks in the tick. */
static PROF_NOINLINE void record_by_context(const struct prof_context *context,
                                            struct prof_recorder *recorder, uint64_t now)
{
    uint32_t task = PROF_TASK_IDLE;
    if (!recorder->task)
        recorder->tick_names_tasks |= context->idle || context->task_name;
    if (!recorder->task && !context->idle)
        task = prof_task_index(recorder, context->task_id, context->task_name);
    else if (context->in_interrupt ||
             __atomic_load_n(&recorder->interrupt_nesting, __ATOMIC_RELAXED))
        task = PROF_TASK_INTERRUPTS;

    if (task == PROF_TASK_IDLE)
        count_idle_tick(recorder, now);
    else
        record_sample(context, recorder, task, now);
}

static PROF_NOINLINE enum prof_status take_tick(const struct prof_context *context,
                                                struct prof_recorder *recorder, size_t cpu)
{
    uint32_t open = PROF_GATE_OPEN;
    if (!__atomic_compare_exchange_n(&recorder->gate, &open, PROF_GATE_IN_TICK, false,
                                     __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
        __atomic_store_n(&recorder->has_ticked_while_closed, true, __ATOMIC_RELAXED);
        return PROF_OK;
    }
    struct prof_tick_time tick = time_of_tick(recorder, cpu);
    bool fell_in_last_tick = tick.due - recorder->tick_began_at < recorder->tick_cycles;
    recorder->tick_began_at = tick.arrived;
    if (PROF_UNLIKELY(fell_in_last_tick)) {
        recorder->ticks_skipped++;
        recorder->skipped_wait += prof_sub_saturating(tick.arrived, tick.due);
    } else if (PROF_LIKELY(recorder->task_index != PROF_TASK_IDLE)) {
        record_sample(context, recorder, recorder->task_index, tick.arrived);
    } else {
        record_by_context(context, recorder, tick.arrived);
    }
    recorder->tick_cycles = prof_cycles() - recorder->tick_began_at;
    prof_add_unlocked(&recorder->own_cycles, recorder->tick_cycles);
    PROF_STORE(recorder->gate, PROF_GATE_OPEN);
    return PROF_OK;
}

enum prof_status prof_tick(const struct prof_context *context)
{
    size_t cpu = context->cpu;
    enum prof_status status = prof_check_cpu(context->cpu);
    return status == PROF_OK ? take_tick(context, &prof_recorders[cpu], cpu) : status;
}

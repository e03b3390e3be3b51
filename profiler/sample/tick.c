/* The tick. It may run as an NMI, so it takes no lock, allocates nothing and cannot fault.
 *
 * Each step ends by calling the next, and the rare ones stand apart, so that the usual path has no
 * registers to save. Read it from the bottom up. */
#include "profiler/core/numbers.h"
#include "profiler/sample/frame.h"
#include "profiler/sample/recorder.h"

struct prof_recorder *prof_recorders;
uint32_t prof_recorder_count;

PROF_INLINE enum prof_status leave_gate(struct prof_recorder *recorder)
{
    __atomic_store_n(&recorder->gate, PROF_GATE_OPEN, __ATOMIC_RELEASE);
    return PROF_OK;
}

static PROF_NOINLINE enum prof_status record_callers(const struct prof_context *context,
                                                     struct prof_recorder *recorder, uint64_t *slot)
{
    struct prof_walk walk = {0, PROF_STACK_LOST};
    if (PROF_LIKELY(context->stack_high))
        walk = prof_unwind(context, &recorder->unwind_cache, slot + 2, recorder->depth);
    else
        recorder->lacked_stack_bounds = true;
    slot[0] |= walk.callers | (uint32_t)walk.end << PROF_HEADER_END_SHIFT;
    return leave_gate(recorder);
}

static inline enum prof_status record_address(const struct prof_context *context,
                                              struct prof_recorder *recorder, uint64_t *slot,
                                              uint64_t row)
{
    slot[0] |= row << PROF_HEADER_TASK_SHIFT;
    if (row == PROF_ROW_IDLE) {
        slot[1] = PROF_ADDRESS_IDLE ^ PROF_FRAME_INTERRUPTED;
    } else if (PROF_UNLIKELY(context->cs & 3)) {
        slot[1] = PROF_ADDRESS_USER ^ PROF_FRAME_INTERRUPTED;
    } else {
        slot[1] = context->rip ^ PROF_FRAME_INTERRUPTED;
        if (recorder->depth > 0)
            return record_callers(context, recorder, slot);
        slot[0] |= PROF_STACK_TOO_DEEP << PROF_HEADER_END_SHIFT;
    }
    return leave_gate(recorder);
}

/* For an idle CPU, and for a port that names its tasks in the tick. */
static PROF_NOINLINE enum prof_status record_unsettled_task(const struct prof_context *context,
                                                            struct prof_recorder *recorder,
                                                            uint64_t *slot)
{
    uint32_t row = PROF_ROW_IDLE;
    if (!recorder->task) {
        recorder->knows_tasks |= context->idle || context->task_name;
        if (!context->idle)
            row = prof_task_row(recorder, context->task_id, context->task_name);
    }
    if (row == PROF_ROW_IDLE && context->in_interrupt)
        row = PROF_ROW_INTERRUPTS;
    return record_address(context, recorder, slot, row);
}

static inline enum prof_status record_sample(const struct prof_context *context,
                                             struct prof_recorder *recorder, uint64_t *slot)
{
    slot[0] = (prof_cycles() - recorder->started_at) >> PROF_TIME_UNIT_SHIFT
                                                            << PROF_HEADER_TIME_SHIFT;
    /* It stays at idle's row in a port that reports no switches. */
    uint32_t row = recorder->task_row;
    if (row == PROF_ROW_IDLE)
        return record_unsettled_task(context, recorder, slot);
    return record_address(context, recorder, slot, row);
}

/* Reservoir sampling: once the array is full, sample n replaces a random one with the chance
 * capacity/n, so that the array stays a uniform sample of the whole run. */
static PROF_NOINLINE enum prof_status record_in_full_array(const struct prof_context *context,
                                                           struct prof_recorder *recorder)
{
    uint64_t seen = recorder->capacity + ++recorder->seen_while_full;
    uint64_t chosen = prof_random_below(&recorder->random, seen);
    if (chosen >= recorder->capacity)
        return leave_gate(recorder);
    return record_sample(context, recorder, recorder->slots + chosen * recorder->slot_words);
}

enum prof_status prof_tick(const struct prof_context *context)
{
    if (PROF_UNLIKELY(context->cpu >= prof_recorder_count))
        return prof_recorder_count ? PROF_ERROR_CPU : PROF_ERROR_NOT_READY;

    struct prof_recorder *recorder = &prof_recorders[context->cpu];
    uint32_t open = PROF_GATE_OPEN;
    if (!__atomic_compare_exchange_n(&recorder->gate, &open, PROF_GATE_IN_TICK, false,
                                     __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
        recorder->ticks_not_recorded++;
        return PROF_OK;
    }
    uint64_t *slot = recorder->next_slot;
    if (slot == recorder->slots_end)
        return record_in_full_array(context, recorder);
    recorder->next_slot = slot + recorder->slot_words;
    return record_sample(context, recorder, slot);
}

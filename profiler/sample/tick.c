/* The tick. It may run as an NMI, so it takes no lock, allocates nothing and cannot fault. */
#include "profiler/core/numbers.h"
#include "profiler/sample/frame.h"
#include "profiler/sample/recorder.h"

struct prof_recorder *prof_recorders;
uint32_t prof_recorder_count;

/* Reservoir sampling: once the array is full, sample n replaces a random one with the chance
 * capacity/n, so that the array stays a uniform sample of the whole run. */
static PROF_NOINLINE uint64_t *slot_to_replace(struct prof_recorder *recorder)
{
    uint64_t seen = recorder->capacity + ++recorder->seen_while_full;
    uint64_t chosen = prof_random_below(&recorder->random, seen);
    return chosen < recorder->capacity ? recorder->slots + chosen * recorder->slot_words : NULL;
}

PROF_INLINE uint64_t *take_slot(struct prof_recorder *recorder)
{
    uint64_t *slot = recorder->next_slot;
    if (slot == recorder->slots_end)
        return slot_to_replace(recorder);
    recorder->next_slot = slot + recorder->slot_words;
    return slot;
}

static PROF_NOINLINE uint32_t row_named_by_tick(struct prof_recorder *recorder,
                                                const struct prof_context *context)
{
    recorder->knows_tasks |= context->idle || context->task_name;
    if (context->idle)
        return PROF_ROW_IDLE;
    return prof_task_row(recorder, context->task_id, context->task_name);
}

/* Fills in the frames, and returns the header's bits for them. */
PROF_INLINE uint64_t record_stack(struct prof_recorder *recorder,
                                  const struct prof_context *context, uint64_t *frames)
{
    if (PROF_UNLIKELY(context->cs & 3)) {
        frames[0] = PROF_ADDRESS_USER ^ PROF_FRAME_INTERRUPTED;
        return PROF_STACK_COMPLETE << PROF_HEADER_END_SHIFT;
    }
    frames[0] = context->rip ^ PROF_FRAME_INTERRUPTED;
    if (recorder->depth == 0)
        return PROF_STACK_TOO_DEEP << PROF_HEADER_END_SHIFT;
    if (PROF_UNLIKELY(!context->stack_high)) {
        recorder->lacked_stack_bounds = true;
        return PROF_STACK_LOST << PROF_HEADER_END_SHIFT;
    }
    struct prof_walk walk =
        prof_unwind(context, &recorder->unwind_cache, frames + 1, recorder->depth);
    return walk.callers | (uint32_t)walk.end << PROF_HEADER_END_SHIFT;
}

PROF_INLINE void record_sample(struct prof_recorder *recorder, const struct prof_context *context,
                               uint64_t *slot)
{
    uint64_t row = recorder->task ? recorder->task_row : row_named_by_tick(recorder, context);
    if (row == PROF_ROW_IDLE && context->in_interrupt)
        row = PROF_ROW_INTERRUPTS;

    uint64_t time = (prof_cycles() - recorder->started_at) >> PROF_TIME_UNIT_SHIFT;
    slot[0] = time << PROF_HEADER_TIME_SHIFT | row << PROF_HEADER_TASK_SHIFT;
    if (row == PROF_ROW_IDLE)
        slot[1] = PROF_ADDRESS_IDLE ^ PROF_FRAME_INTERRUPTED;
    else
        slot[0] |= record_stack(recorder, context, slot + 1);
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
    uint64_t *slot = take_slot(recorder);
    if (slot)
        record_sample(recorder, context, slot);
    __atomic_store_n(&recorder->gate, PROF_GATE_OPEN, __ATOMIC_RELEASE);
    return PROF_OK;
}

#include "profiler/profile/stack.h"

struct prof_stack *prof_stacks_start(const struct prof_tally *tally)
{
    struct prof_stack *stack =
        prof_alloc(tally->arena, 1, sizeof *stack + prof_most_levels(tally) * sizeof(void *));
    if (stack)
        prof_cursor_start(&stack->cursor, tally);
    return stack;
}

/* User code with no symbols is one frame, however many callers it has. */
static uint32_t join_user_frames(const struct prof_frame **frames, uint32_t count,
                                 const struct prof_function *user)
{
    uint32_t kept = 1;
    for (uint32_t level = 1; level < count; level++) {
        if (frames[level]->function != user || frames[kept - 1]->function != user)
            frames[kept++] = frames[level];
    }
    return kept;
}

void prof_stack_resolve(struct prof_stack *stack, const struct prof_sample *sample)
{
    const struct prof_tally *tally = stack->cursor.tally;
    uint32_t count = 0;
    for (uint32_t i = 0; i < prof_sample_pc_count(sample); i++) {
        const struct prof_frame *frame = &prof_location_of(tally, sample->pcs[i])->frame;
        for (; frame; frame = frame->outer)
            stack->frames[count++] = frame;
    }
    if (PROF_WITH_USER_CODE && tally->user_row)
        count = join_user_frames(stack->frames, count, tally->user_row->frame.function);
    stack->frames[count] = NULL;
    stack->count = count;
    stack->levels = count + (prof_sample_end(sample) != PROF_STACK_COMPLETE);
}

bool prof_stacks_next(struct prof_stack *stack)
{
    if (!prof_cursor_next(&stack->cursor))
        return false;
    const struct prof_cursor *cursor = &stack->cursor;
    size_t ahead = PROF_LOOK_AHEAD * cursor->sample_size;
    if (cursor->certain > 2 * PROF_LOOK_AHEAD)
        prof_prefetch_locations(cursor->tally, prof_sample_after(cursor->next, ahead),
                                prof_sample_after(cursor->next, 2 * ahead));
    prof_stack_resolve(stack, cursor->sample);
    stack->weight = prof_cursor_weight(cursor);
    return true;
}

struct prof_line prof_frame_line(const struct prof_place *place, const struct prof_frame *frame)
{
    if (frame->inlined_call)
        return prof_tables_inlined_call(place->image->tables, frame->inlined_call).line;
    return prof_line_at(place);
}

#include "profiler/record/draft.h"

/* A stack that lacks the address is kept, unless it was cut and may have had it further out. */
static void start_at_caller(struct prof_sample *sample, uint64_t first)
{
    uint32_t count = prof_sample_pc_count(sample);
    uint32_t inner = 0;
    while (inner < count && sample->pcs[inner] != first)
        inner++;
    if (inner == count && prof_sample_end(sample) == PROF_STACK_COMPLETE)
        return;
    sample->pcs[0] = first;
    uint32_t callers = 0;
    for (volatile uint64_t *pcs = sample->pcs; inner + callers + 1 < count; callers++)
        pcs[callers + 1] = pcs[inner + callers + 1];
    prof_sample_replace_walk(sample, (struct prof_walk){callers, prof_sample_end(sample)});
}

void prof_draft_stack(struct prof_draft *draft, uint32_t task, struct prof_walker *walker,
                      const struct prof_context *context)
{
    struct prof_sample *sample = draft->sample;
    uint32_t tags = draft->tag_count;
    prof_sample_begin(sample, 0);
    prof_sample_set_task(sample, task);
    if (context && context->cs & 3) {
        sample->pcs[tags] = PROF_ADDRESS_USER;
        prof_sample_set_walk(sample, (struct prof_walk){tags, PROF_STACK_COMPLETE});
        if (PROF_WITH_USER_CODE)
            prof_record_user_stack(sample, tags, walker->depth, context);
    } else if (context) {
        sample->pcs[tags] =
            context == &walker->context ? context->rip + 1 : context->rip ^ PROF_PC_INTERRUPTED;
        prof_walk_draft(sample, tags, walker, context);
        if (draft->first)
            start_at_caller(sample, draft->first);
        if (PROF_WITH_USER_CODE && prof_port.user_entry)
            prof_add_user_entry(sample, walker->depth, &walker->cache);
    }
    prof_finish_draft(draft, tags);
}

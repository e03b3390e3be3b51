/* A draft: a stack on its way into a table of stack_table.h, with the key that stands for it. */
#ifndef PROF_RECORD_DRAFT_H
#define PROF_RECORD_DRAFT_H

#include "profiler/profile/weights.h"
#include "profiler/record/user.h"

#define PROF_KEY_MULTIPLIER 0x9E3779B97F4A7C15U

struct prof_draft {
    uint64_t key;
    struct prof_sample *sample; /* its first pcs are left for the tags */
    uint64_t first;             /* a return address, inside which frames are left out; or 0 */
    const char *tags[2];
    uint32_t tag_count;
    enum prof_tag_role first_role; /* a second tag has the next */
};

/* One CPU's. It is not the tick's, which may interrupt a walk. */
struct prof_walker {
    struct prof_unwind_cache cache;
    struct prof_context context;
    uint32_t depth;
};

/* The first product keeps a text apart from what came before it. */
PROF_INLINE uint64_t prof_add_text_to_key(uint64_t key, const char *text)
{
    for (key = (key + 1) * PROF_KEY_MULTIPLIER; *text; text++)
        key = (key + (uint64_t)*text) * PROF_KEY_MULTIPLIER;
    return key;
}

PROF_INLINE void prof_begin_draft(struct prof_draft *draft, uint64_t salt, uint64_t first)
{
    draft->key = salt;
    draft->first = first;
    draft->tag_count = 0;
}

/* The text must last until the draft is in a table. */
PROF_INLINE void prof_tag_draft(struct prof_draft *draft, enum prof_tag_role role, const char *text)
{
    draft->first_role = role - draft->tag_count;
    draft->tags[draft->tag_count++] = text;
    draft->key = prof_add_text_to_key(draft->key, text);
}

/* The context of the code that called a public function, given that function's own frame. */
PROF_INLINE const struct prof_context *prof_context_of_caller(struct prof_walker *walker,
                                                              const struct prof_task *task,
                                                              const uint64_t *frame)
{
    struct prof_context *context = &walker->context;
    context->rbp = frame[0];
    context->rip = frame[1] - 1; /* inside the call */
    context->rsp = (uintptr_t)(frame + 2);
    context->stack_low = task->stack_low;
    context->stack_high = task->stack_high;
    return context;
}

/* Gives a draft its task and stack. With no context, it has only its one tag. */
void prof_draft_stack(struct prof_draft *draft, uint32_t task, struct prof_walker *walker,
                      const struct prof_context *context);

/* The part of that which any context in the kernel needs, for a caller in a hurry. Whatever else a
 * stack needs comes between these two. */
PROF_INLINE void prof_walk_draft(struct prof_sample *sample, uint32_t tags,
                                 struct prof_walker *walker, const struct prof_context *context)
{
    struct prof_walk walk =
        prof_unwind(&walker->cache, context, sample->pcs + tags + 1, walker->depth - tags);
    walk.callers += tags;
    prof_sample_set_walk(sample, walk);
}

PROF_INLINE void prof_finish_draft(struct prof_draft *draft, uint32_t tags)
{
    const struct prof_sample *sample = draft->sample;
    uint64_t key = draft->key + sample->header;
    const uint64_t *end = sample->pcs + prof_sample_pc_count(sample);
#if !PROF_FOR_SIZE
#pragma GCC unroll 8
#endif
    for (const uint64_t *pc = sample->pcs + tags; pc != end; pc++)
        key = key * PROF_KEY_MULTIPLIER + *pc;
    draft->key = key * PROF_KEY_MULTIPLIER;
}

#endif

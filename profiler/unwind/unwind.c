/* Walks a stack by the images' unwind rules.
 *
 * Nearly every frame is plain: its CFA is rsp plus a constant, or it has a frame pointer. Those are
 * walked in a short loop straight from the CPU's cache, and other rules take the general step of
 * step.h. A caller is kept only if its address is code, and nothing is read but the stacks. */
#include "profiler/unwind/unwind.h"

#include "profiler/base/config.h"
#include "profiler/unwind/cache.h"

#define PROF_LOWEST_CODE 4096
/* How much a kernel may keep above a task's first frame, such as saved registers. */
#define PROF_STACK_TOP_SLACK 256

/* Counts the frame as a caller, and stores its pc unless it is one too many. */
PROF_INLINE bool add_caller(struct prof_unwind_position *at, uint64_t pc)
{
    if (PROF_UNLIKELY(++at->place == 0))
        return false;
    at->callers_end[at->place] = pc;
    return true;
}

PROF_INLINE uint32_t caller_count(const struct prof_unwind_state *state,
                                  const struct prof_unwind_position *at)
{
    return (uint32_t)(state->depth + (uint64_t)at->place + 1);
}

/* Addresses compare as signed. That keeps a stack's order, and adding a size cannot wrap around. */
PROF_INLINE bool is_above(uint64_t address, uint64_t limit)
{
    return (int64_t)address > (int64_t)limit;
}

/* Moves `entry` on to the caller at `pc`. False if there is no room for it; or if it is not in the
 * cache, which makes `entry` NULL and leaves it uncounted. */
PROF_INLINE bool enter_caller(struct prof_unwind_cache *cache, struct prof_unwind_position *at,
                              struct prof_cache_entry **entry, uint64_t pc)
{
    struct prof_cache_entry *callee = *entry;
    if (PROF_UNLIKELY(callee->caller->pc != pc)) {
        *entry = find_cache_entry(cache, pc);
        if (!*entry) {
            cache->state.pc = pc;
            return false;
        }
        callee->caller = *entry;
    }
    *entry = callee->caller;
    return add_caller(at, pc);
}

/* Walks frames of a fixed size. True if it came to one that does not fit the stack, such as any
 * with PROF_NO_FRAME_SIZE. That frame's size has then been added to rsp. */
PROF_INLINE bool walk_sized_frames(struct prof_unwind_cache *cache, struct prof_unwind_position *at,
                                   struct prof_cache_entry **entry)
{
    do {
        at->rsp += (*entry)->frame_size;
        if (PROF_UNLIKELY(is_above(at->rsp, at->high)))
            return true;
        if ((*entry)->rule.rbp_slot != PROF_SLOT_LIVE)
            at->rbp = stack_word(at->rsp, (*entry)->rule.rbp_slot);
    } while (enter_caller(cache, at, entry, stack_word(at->rsp, PROF_SLOT_RETURN_ADDRESS)));
    return false;
}

/* Walks frames that have a frame pointer. True if it came to one of another kind. */
PROF_INLINE bool walk_linked_frames(struct prof_unwind_cache *cache,
                                    struct prof_unwind_position *at,
                                    struct prof_cache_entry **entry)
{
    struct prof_unwind_state *state = &cache->state;
    state->highest_rbp = at->high - PROF_FRAME_POINTER_SIZE;
    do {
        if (PROF_UNLIKELY(is_above(at->rsp, at->rbp) || is_above(at->rbp, state->highest_rbp)))
            return false;
        at->rsp = at->rbp + PROF_FRAME_POINTER_SIZE;
        uint64_t pc = stack_word(at->rsp, PROF_SLOT_RETURN_ADDRESS);
        at->rbp = stack_word(at->rsp, PROF_SLOT_FRAME_POINTER);
        if (!enter_caller(cache, at, entry, pc))
            return false;
    } while ((*entry)->rule.kind == PROF_RULE_PLAIN_RBP);
    return true;
}

/* True if the stack is complete. Else `entry` is where the walk stopped.
 * These loops are most of a deep sample's cost: check a change with `make bench`. */
PROF_INLINE bool walk_plain_frames(struct prof_unwind_cache *cache, struct prof_unwind_position *at,
                                   struct prof_cache_entry **entry)
{
    do {
        if ((*entry)->rule.kind == PROF_RULE_PLAIN_RBP && !walk_linked_frames(cache, at, entry))
            return false;
        if (!walk_sized_frames(cache, at, entry))
            return false;
        if (PROF_LIKELY((*entry)->rule.kind == PROF_RULE_OUTERMOST))
            return true;
        at->rsp -= frame_size_of(&(*entry)->rule);
    } while ((*entry)->rule.kind == PROF_RULE_PLAIN_RBP);
    return false;
}

/* A task's first return address ends its stack, but garbage is often zero or a function too. */
PROF_INLINE int end_at_no_call(const struct prof_unwind_state *state, bool has_callers)
{
    bool is_first =
        state->at.high - state->at.rsp <= PROF_STACK_TOP_SLACK || (has_callers && !state->at.rbp);
    return is_first ? PROF_STACK_COMPLETE : PROF_STACK_LOST;
}

/* A return address outside every image is garbage, unless there is no image to judge it by. */
PROF_INLINE int judge_unknown_caller(const struct prof_unwind_cache *cache)
{
    uint64_t pc = cache->state.pc;
    bool is_canonical = pc >> 56 == 0 || pc >> 56 == UINT8_MAX;
    if (!cache->map->images && is_canonical && pc >= PROF_LOWEST_CODE)
        return PROF_STEP_TAKEN;
    return end_at_dead_end(&cache->state);
}

/* A caller that does not belong is taken back. */
PROF_INLINE int leave_other_frame(struct prof_unwind_cache *cache,
                                  const struct prof_cache_entry *entry)
{
    struct prof_unwind_state *state = &cache->state;
    uint32_t callers = caller_count(state, &state->at);
    int step = PROF_STEP_TAKEN;
    state->pc = entry->pc;
    if (callers && entry->rule.kind == PROF_RULE_NO_CALL)
        step = end_at_no_call(state, callers > 1);
    else if (callers && entry->rule.kind == PROF_RULE_NO_CODE)
        step = judge_unknown_caller(cache);
    if (step == PROF_STEP_TAKEN && callers > state->depth)
        step = PROF_STACK_TOO_DEEP;
    if (step == PROF_STEP_TAKEN)
        return take_general_step(state, &entry->rule, callers > 0);
    state->at.place--;
    return step;
}

/* Takes over where walk_plain_frames stopped. */
static PROF_NOINLINE struct prof_walk walk_any_frames(struct prof_unwind_cache *cache,
                                                      struct prof_cache_entry *entry)
{
    struct prof_unwind_state *state = &cache->state;
    state->lowest = state->context->rsp;
    for (;;) {
        int step = entry ? leave_other_frame(cache, entry) : PROF_STEP_TAKEN;
        /* Garbage must not pass for a pc of the other kind. */
        if (step >= PROF_STEP_TAKEN &&
            prof_pc_was_interrupted(state->pc) == (step == PROF_STEP_TAKEN))
            step = PROF_STACK_LOST;
        if (step < PROF_STEP_TAKEN)
            return (struct prof_walk){caller_count(state, &state->at), (enum prof_stack_end)step};

        entry = find_cache_entry(cache, state->pc);
        if (!entry)
            entry = add_cache_entry(cache, state->pc, rule_of_caller(cache->map, state->pc));
        struct prof_unwind_position at = state->at;
        if (add_caller(&at, state->pc) && walk_plain_frames(cache, &at, &entry))
            return (struct prof_walk){caller_count(state, &at), PROF_STACK_COMPLETE};
        state->at = at;
    }
}

/* Most stacks are plain and cached all the way, and this copy of the loops serves them alone. */
static PROF_NOINLINE struct prof_walk walk_from(struct prof_unwind_cache *cache,
                                                const struct prof_context *context,
                                                uint64_t *callers, size_t depth,
                                                struct prof_cache_entry *entry)
{
    struct prof_unwind_state *state = &cache->state;
    state->context = context;
    state->depth = depth;
    struct prof_unwind_position at = {.rsp = context->rsp,
                                      .rbp = context->rbp,
                                      .high = stack_end_for(context, context->rsp),
                                      .callers_end = callers + depth,
                                      .place = -1 - (int64_t)depth};
    if (PROF_UNLIKELY(!at.high)) {
        cache->lacked_bounds |= !context->stack_high;
        if (PROF_WITH_USER_CODE)
            state->at.high = 0;
        return (struct prof_walk){0, PROF_STACK_LOST};
    }
    if (!PROF_FOR_SIZE && PROF_LIKELY(walk_plain_frames(cache, &at, &entry)))
        return (struct prof_walk){caller_count(state, &at), PROF_STACK_COMPLETE};
    state->at = at;
    return walk_any_frames(cache, entry);
}

static PROF_NOINLINE struct prof_walk walk_from_new_pc(struct prof_unwind_cache *cache,
                                                       const struct prof_context *context,
                                                       uint64_t *callers, size_t depth)
{
    struct prof_rule rule = rule_at(cache->map, context->rip);
    return walk_from(cache, context, callers, depth,
                     add_cache_entry(cache, context->rip ^ PROF_PC_INTERRUPTED, rule));
}

struct prof_walk prof_unwind(struct prof_unwind_cache *cache, const struct prof_context *context,
                             uint64_t *callers, size_t depth)
{
    struct prof_cache_entry *entry = find_cache_entry(cache, context->rip ^ PROF_PC_INTERRUPTED);
    return PROF_LIKELY(entry) ? walk_from(cache, context, callers, depth, entry)
                              : walk_from_new_pc(cache, context, callers, depth);
}

void prof_unwind_cache_clear(struct prof_unwind_cache *cache)
{
    struct prof_cache_entry *entry = cache->entries;
    for (size_t left = cache->size / sizeof *entry; left; left--, entry++)
        *entry =
            (struct prof_cache_entry){0, entry, PROF_NO_FRAME_SIZE, {.kind = PROF_RULE_NO_CALL}};
}

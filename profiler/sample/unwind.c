/* Walks a stack by the images' unwind rules.
 *
 * Nearly every frame is plain: its CFA is rsp plus a constant. Those are walked in a short loop
 * straight from the CPU's cache, and other rules take the general step of unwind_step.h. A caller
 * is recorded only once its address is known to be code, and nothing is read but the stack from rsp
 * upwards. */
#include "profiler/sample/unwind.h"

#include "profiler/image/map.h"
#include "profiler/sample/unwind_step.h"

enum {
    PROF_LOWEST_CODE = 4096,
    /* How much a kernel may keep above a task's first frame, such as saved registers. */
    PROF_STACK_TOP_SLACK = 256
};

/* A second copy of the short loop serves stacks that are plain from the start, and cached. */
#ifdef __OPTIMIZE_SIZE__
#define PROF_WALK_IN_REGISTERS false
#else
#define PROF_WALK_IN_REGISTERS true
#endif

/* The key is the frame if the short loop can use the rule, and else the frame's complement. */
struct prof_cache_entry {
    uint64_t key;
    uint64_t frame_size, rbp_offset; /* the rule again, as the short loop needs it */
    struct prof_rule rule;
};

/* An entry is chosen by the frame's low bits. Counting in words lets one instruction address it. */
PROF_INLINE uint64_t cache_mask(const struct prof_unwind_cache *cache)
{
    return cache->size / PROF_WORD - 1;
}

PROF_INLINE struct prof_cache_entry *cache_entry(uint64_t *words, uint64_t mask, uint64_t frame)
{
    return (struct prof_cache_entry *)&words[frame * (sizeof(struct prof_cache_entry) / PROF_WORD) &
                                             mask];
}

/* Walks from a frame whose key is in the cache, until it has loaded a frame whose key is not.
 * This loop is most of a deep sample's cost: check a change with `make bench`. */
PROF_INLINE int walk_plain_frames(struct prof_unwind_cache *cache,
                                  const struct prof_cache_entry *entry)
{
    struct prof_unwind_state *state = &cache->state;
    uint64_t *words = cache->entries;
    uint64_t mask = cache_mask(cache);
    uint64_t *last = state->last;
    int64_t place = state->place;
    /* rsp is origin + position, and passes the stack's end just as `position` wraps around. */
    const char *origin = (const char *)(state->at.high + 1);
    uint64_t position = state->at.rsp - (uintptr_t)origin;
    while (PROF_LIKELY(!__builtin_add_overflow(position, entry->frame_size, &position))) {
        if (entry->rbp_offset)
            state->at.rbp =
                *(const prof_stack_word *)(origin + (int64_t)(position + entry->rbp_offset));
        uint64_t frame = *(const prof_stack_word *)(origin + (int64_t)position - PROF_WORD);
        entry = cache_entry(words, mask, frame);
        if (PROF_UNLIKELY(entry->key != frame)) {
            state->at.frame = frame;
            state->at.rsp = state->at.high + 1 + position;
            state->place = place;
            return prof_frame_was_interrupted(frame) ? PROF_STACK_LOST : PROF_STEP_TAKEN;
        }
        if (PROF_UNLIKELY(++place == 0)) {
            state->place = -1;
            return PROF_STACK_TOO_DEEP;
        }
        last[place] = frame;
    }
    state->place = place;
    if (PROF_LIKELY(entry->rule.kind == PROF_RULE_OUTERMOST))
        return PROF_STACK_COMPLETE;
    /* The frame overran the stack: by all of its size, if rsp stood at the very end. */
    bool stack_was_empty = position + 1 == (uint64_t)entry->rule.cfa_offset;
    return stack_was_empty ? PROF_STACK_COMPLETE : PROF_STACK_LOST;
}

static PROF_NOINLINE void fill_cache_entry(struct prof_cache_entry *entry, uint64_t frame)
{
    uint64_t instruction = prof_frame_instruction(frame);
    const struct prof_mapping *mapping = prof_mapping_at(instruction);
    if (!mapping) {
        entry->key = frame ^ 1; /* matches no frame of this entry: code may be attached later */
        entry->rule.kind = PROF_RULE_NO_CODE;
        return;
    }
    entry->key = frame;
    entry->rule =
        prof_tables_find_rule(mapping->image->tables, (uint32_t)(instruction - mapping->start));
    int64_t size = entry->rule.cfa_offset;
    int64_t rbp_offset = entry->rule.rbp_slot * PROF_WORD;
    entry->frame_size = (uint64_t)size;
    entry->rbp_offset = (uint64_t)rbp_offset;
    bool is_plain = entry->rule.kind == PROF_RULE_RSP && size >= PROF_WORD && rbp_offset <= 0 &&
                    -rbp_offset <= size;
    if (entry->rule.kind == PROF_RULE_OUTERMOST)
        entry->frame_size = UINT64_MAX; /* overruns any stack, and so ends the short loop */
    else if (!is_plain)
        entry->key = ~entry->key;
}

/* A return address outside every image is garbage, unless there is no image to judge it by.
 * Zero ends a stack by convention, but garbage is often zero too. */
PROF_INLINE int judge_unknown_caller(const struct prof_unwind_registers *at, bool has_callers)
{
    if (!at->frame && (at->high - at->rsp <= PROF_STACK_TOP_SLACK || (has_callers && !at->rbp)))
        return PROF_STACK_COMPLETE;
    bool is_canonical = at->frame >> 56 == 0 || at->frame >> 56 == UINT8_MAX;
    if (!prof_images() && is_canonical && at->frame >= PROF_LOWEST_CODE)
        return PROF_STEP_TAKEN;
    return end_at_dead_end(at);
}

PROF_INLINE struct prof_walk walk_result(const struct prof_unwind_state *state, int end)
{
    return (struct prof_walk){(uint32_t)(state->depth + state->place + 1),
                              (enum prof_stack_end)end};
}

PROF_INLINE int record_caller(struct prof_unwind_state *state, const struct prof_rule *rule)
{
    if (PROF_UNLIKELY(rule->kind == PROF_RULE_NO_CODE)) {
        int step = judge_unknown_caller(&state->at, walk_result(state, 0).callers > 0);
        if (step != PROF_STEP_TAKEN)
            return step;
    }
    if (state->place == -1)
        return PROF_STACK_TOO_DEEP;
    state->last[++state->place] = state->at.frame;
    return PROF_STEP_TAKEN;
}

/* `is_caller` is false while the frame is the interrupted one, which is not recorded. */
static PROF_NOINLINE struct prof_walk walk_any_frames(struct prof_unwind_cache *cache,
                                                      bool is_caller)
{
    struct prof_unwind_state *state = &cache->state;
    state->r10 = state->context->r10;
    state->r11 = state->context->r11;
    int step = PROF_STEP_TAKEN;
    for (; step == PROF_STEP_TAKEN; is_caller = true) {
        uint64_t frame = state->at.frame;
        struct prof_cache_entry *entry = cache_entry(cache->entries, cache_mask(cache), frame);
        if (entry->key != ~frame && entry->key != frame)
            fill_cache_entry(entry, frame);
        if (is_caller && (step = record_caller(state, &entry->rule)) != PROF_STEP_TAKEN)
            break;
        step = entry->key == frame ? walk_plain_frames(cache, entry)
                                   : take_general_step(state, &entry->rule, is_caller);
    }
    return walk_result(state, step);
}

struct prof_walk prof_unwind(const struct prof_context *context, struct prof_unwind_cache *cache,
                             uint64_t *callers, uint32_t depth)
{
    struct prof_cache_entry *first = cache->entries;
    if (PROF_UNLIKELY(!first->key))
        first->key = 1; /* an empty entry must not match a zero return address */
    struct prof_unwind_state *state = &cache->state;
    uint64_t frame = context->rip ^ PROF_FRAME_INTERRUPTED;
    state->at = (struct prof_unwind_registers){frame, context->rsp, context->rbp,
                                               stack_end_for(context, context->rsp)};
    if (PROF_UNLIKELY(!state->at.high))
        return (struct prof_walk){0, PROF_STACK_LOST};
    state->context = context;
    state->depth = depth;
    state->last = callers + depth;
    state->place = -1 - (int64_t)depth;

    const struct prof_cache_entry *entry = cache_entry(cache->entries, cache_mask(cache), frame);
    if (!PROF_WALK_IN_REGISTERS || PROF_UNLIKELY(entry->key != frame))
        return walk_any_frames(cache, false);
    int step = walk_plain_frames(cache, entry);
    return step == PROF_STEP_TAKEN ? walk_any_frames(cache, true) : walk_result(state, step);
}

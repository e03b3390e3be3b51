/* Walks a stack by the images' unwind rules.
 *
 * Nearly every frame is plain: its CFA is rsp plus a constant. Those are walked in a short loop
 * straight from the CPU's cache, and other rules take the general step. A caller is recorded only
 * once its address is known to be code, and nothing is read but the stack from rsp upwards. */
#include "profiler/sample/unwind.h"

#include "profiler/image/map.h"
#include "profiler/sample/frame.h"

enum {
    PROF_LOST_REGISTER = 1, /* stands for a value that is not known: no stack lies there */
    PROF_LOWEST_CODE = 4096,
    PROF_RING_MASK = 3,
    /* How much a kernel may keep above a task's first frame, such as saved registers. */
    PROF_STACK_TOP_SLACK = 256,
    /* A step's result is an enum prof_stack_end, or this. */
    PROF_STEP_TAKEN = PROF_STACK_LOST + 1
};

/* A second copy of the short loop serves stacks that are plain from the start, and cached. */
#ifdef __OPTIMIZE_SIZE__
#define PROF_WALK_IN_REGISTERS false
#else
#define PROF_WALK_IN_REGISTERS true
#endif

typedef uint64_t __attribute__((may_alias, aligned(1))) prof_stack_word;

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

PROF_INLINE uint64_t stack_word(uint64_t cfa, int64_t slot)
{
    return *(const prof_stack_word *)(cfa + (uint64_t)slot * PROF_WORD);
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
    if (entry->rule.kind == PROF_RULE_OUTERMOST)
        entry->frame_size = UINT64_MAX; /* overruns any stack, and so ends the short loop */
    else if (entry->rule.kind != PROF_RULE_RSP || size < PROF_WORD || rbp_offset > 0 ||
             -rbp_offset > size)
        entry->key = ~entry->key;
}

/* The end of the context's stack that holds rsp, or 0 if neither does. */
PROF_INLINE uint64_t stack_end_for(const struct prof_context *context, uint64_t rsp)
{
    /* Where one stack ends and the other begins, rsp is on the empty one. */
    if (PROF_LIKELY(rsp > context->stack_low && rsp <= context->stack_high))
        return context->stack_high;
    if (rsp >= context->interrupt_stack_low && rsp <= context->interrupt_stack_high)
        return context->interrupt_stack_high;
    return rsp == context->stack_low ? context->stack_high : 0;
}

/* Whether `size` bytes that end at `end` lie between rsp and the end of the stack. */
PROF_INLINE bool stack_holds(const struct prof_unwind_registers *at, uint64_t end, uint64_t size)
{
    return end <= at->high && end >= at->rsp && end - at->rsp >= size;
}

/* A frame that cannot be left is the outermost only if there is nothing above it. */
PROF_INLINE int end_at_dead_end(const struct prof_unwind_registers *at)
{
    return at->high == at->rsp ? PROF_STACK_COMPLETE : PROF_STACK_LOST;
}

/* The caller's value of a register that is now `live`. A slot below rsp was popped already. */
static uint64_t saved_register(const struct prof_unwind_registers *at, uint64_t cfa, int64_t slot,
                               uint64_t live)
{
    if (slot <= 0)
        return slot && cfa - at->rsp >= (uint64_t)-slot * PROF_WORD ? stack_word(cfa, slot) : live;
    if (slot != PROF_SLOT_AT_RBP)
        return PROF_LOST_REGISTER;
    /* gcc leaves this rule in force after `pop rbp`, when rbp no longer points into the frame. */
    return at->rbp >= at->rsp && at->rbp <= cfa - PROF_WORD ? stack_word(at->rbp, 0) : live;
}

PROF_INLINE int leave_call_frame(struct prof_unwind_registers *at, uint64_t cfa, int64_t rbp_slot)
{
    if (!stack_holds(at, cfa, PROF_WORD))
        return end_at_dead_end(at);
    at->rbp = saved_register(at, cfa, rbp_slot, at->rbp);
    at->frame = stack_word(cfa, -1);
    at->rsp = cfa;
    return prof_frame_was_interrupted(at->frame) ? PROF_STACK_LOST : PROF_STEP_TAKEN;
}

PROF_INLINE int leave_interrupt_frame(struct prof_unwind_state *state, uint64_t cfa,
                                      const struct prof_rule *rule)
{
    struct prof_unwind_registers *at = &state->at;
    if (!stack_holds(at, cfa, (uint64_t)-PROF_SLOT_INTERRUPT_RIP * PROF_WORD))
        return PROF_STACK_LOST;
    if (stack_word(cfa, PROF_SLOT_INTERRUPT_CS) & PROF_RING_MASK)
        return PROF_STACK_COMPLETE;
    state->r10 = saved_register(at, cfa, rule->r10_slot, state->r10);
    state->r11 = saved_register(at, cfa, rule->r11_slot, state->r11);
    at->rbp = saved_register(at, cfa, rule->rbp_slot, at->rbp);
    at->frame = stack_word(cfa, PROF_SLOT_INTERRUPT_RIP) ^ PROF_FRAME_INTERRUPTED;
    at->rsp = stack_word(cfa, PROF_SLOT_INTERRUPT_RSP);

    /* The walk only ever goes up a stack, or from the interrupts' stack to the task's. */
    uint64_t high = stack_end_for(state->context, at->rsp);
    if (!high || (high == at->high ? at->rsp < cfa : high != state->context->stack_high)) {
        /* The interrupted address is still good, but no step fits a stack of one byte. */
        at->rsp = 0;
        high = 1;
    }
    at->high = high;
    return prof_frame_was_interrupted(at->frame) ? PROF_STEP_TAKEN : PROF_STACK_LOST;
}

PROF_INLINE int follow_frame_pointer(struct prof_unwind_registers *at, uint8_t kind,
                                     bool has_callers)
{
    if (!at->rbp && has_callers)
        return PROF_STACK_COMPLETE;
    if (kind == PROF_RULE_NEVER_RETURNS || at->rbp < at->rsp || at->rbp % PROF_WORD)
        return end_at_dead_end(at);
    return leave_call_frame(at, at->rbp + (uint64_t)2 * PROF_WORD, -2);
}

PROF_INLINE int take_general_step(struct prof_unwind_state *state, const struct prof_rule *rule,
                                  bool has_callers)
{
    struct prof_unwind_registers *at = &state->at;
    uint8_t kind = rule->kind;
    uint64_t offset = (uint64_t)(int64_t)rule->cfa_offset;
    if (PROF_LIKELY(kind == PROF_RULE_RBP))
        return leave_call_frame(at, at->rbp + offset, rule->rbp_slot);
    if (kind >= PROF_RULE_UNKNOWN)
        return end_at_dead_end(at);
    if (kind == PROF_RULE_NO_CODE || kind >= PROF_RULE_FRAME_POINTER)
        return follow_frame_pointer(at, kind, has_callers);

    if (!prof_frame_was_interrupted(at->frame)) /* a callee is free to change them */
        state->r10 = state->r11 = PROF_LOST_REGISTER;
    uint64_t cfa = offset + (kind == PROF_RULE_RSP || kind == PROF_RULE_INTERRUPT_RSP ? at->rsp
                             : kind == PROF_RULE_R10                                  ? state->r10
                             : kind == PROF_RULE_R11                                  ? state->r11
                                                                                      : at->rbp);
    if (kind >= PROF_RULE_INTERRUPT_RSP)
        return leave_interrupt_frame(state, cfa, rule);
    if (kind == PROF_RULE_AT_RBP)
        cfa = stack_holds(at, cfa + PROF_WORD, PROF_WORD) ? stack_word(cfa, 0) : 0;
    return leave_call_frame(at, cfa, rule->rbp_slot);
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

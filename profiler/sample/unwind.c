/* Walks a stack by the images' unwind rules.
 *
 * Nearly every frame is plain: its CFA is rsp plus a constant. Those are walked in a short loop
 * straight from the CPU's cache. Other rules take the general step. A caller is recorded only once
 * its address is known to be code, and nothing is read but the stack from rsp upwards. */
#include "profiler/sample/unwind.h"

#include "profiler/image/map.h"
#include "profiler/sample/frame.h"

enum {
    PROF_LOST_REGISTER = 1, /* stands for a value that is not known: no stack lies there */
    PROF_LOWEST_CODE = 4096,
    PROF_RING_MASK = 3,
    /* How much a kernel may keep above a task's first frame, such as saved registers. */
    PROF_STACK_TOP_SLACK = 256
};

/* A step's result is an enum prof_stack_end, or this. */
enum {
    PROF_STEP_TAKEN = PROF_STACK_LOST + 1
};

typedef uint64_t __attribute__((may_alias, aligned(1))) prof_stack_word;

/* The cache is an array of keys and an array of rules, both indexed by a frame's low bits.
 * The key is the frame if its rule is plain, and the frame's complement if it is not. */
struct prof_rule_cache {
    uint64_t *keys;
    struct prof_rule *rules;
    uint64_t mask;
};

struct prof_unwinder {
    uint64_t frame; /* as in frame.h */
    uint64_t rsp, rbp;
    uint64_t high; /* the end of the stack that holds rsp, and never below rsp */
};

/* What only the rare rules need. */
struct prof_unwinder_rest {
    const struct prof_context *context;
    const prof_stack_word *r10, *r11; /* valid while the frame is an interrupted one */
};

PROF_INLINE const prof_stack_word *stack_slot(uint64_t cfa, int64_t slot)
{
    return (const prof_stack_word *)(cfa + (uint64_t)slot * PROF_WORD);
}

/* Whether `size` bytes that end at `end` lie between rsp and the end of the stack. */
PROF_INLINE bool stack_holds(const struct prof_unwinder *unwinder, uint64_t end, uint64_t size)
{
    return end <= unwinder->high && end >= unwinder->rsp && end - unwinder->rsp >= size;
}

/* The end of the context's stack that holds rsp, or 0 if neither does. */
PROF_INLINE uint64_t stack_end_for(const struct prof_context *context, uint64_t rsp)
{
    if (PROF_LIKELY(rsp > context->stack_low && rsp <= context->stack_high))
        return context->stack_high;
    if (rsp >= context->interrupt_stack_low && rsp <= context->interrupt_stack_high)
        return context->interrupt_stack_high;
    return rsp == context->stack_low ? context->stack_high : 0;
}

PROF_INLINE bool rule_is_plain(struct prof_rule rule)
{
    return rule.kind == PROF_RULE_RSP && rule.cfa_offset >= PROF_WORD && rule.rbp_slot <= 0 &&
           -rule.rbp_slot * PROF_WORD <= rule.cfa_offset;
}

static PROF_NOINLINE void fill_cache_entry(uint64_t frame, uint64_t *key, struct prof_rule *rule)
{
    const struct prof_mapping *mapping = prof_mapping_at(prof_frame_instruction(frame));
    if (!mapping) {
        *key = frame ^ 1; /* matches no frame of this entry, since code may be attached later */
        rule->kind = PROF_RULE_NO_CODE;
        return;
    }
    uint32_t offset = (uint32_t)(prof_frame_instruction(frame) - mapping->start);
    *rule = prof_tables_find_rule(mapping->image->tables, offset);
    *key = rule_is_plain(*rule) ? frame : ~frame;
}

/* Makes the cache hold the frame's rule, and returns the entry. */
PROF_INLINE uint64_t find_cache_entry(struct prof_rule_cache cache, uint64_t frame)
{
    uint64_t entry = frame & cache.mask;
    if (cache.keys[entry] != frame && PROF_UNLIKELY(cache.keys[entry] != ~frame))
        fill_cache_entry(frame, &cache.keys[entry], &cache.rules[entry]);
    return entry;
}

/* A frame that cannot be left is the outermost only if there is nothing above it. */
PROF_INLINE enum prof_stack_end end_at_dead_end(const struct prof_unwinder *unwinder)
{
    return unwinder->high == unwinder->rsp ? PROF_STACK_COMPLETE : PROF_STACK_LOST;
}

/* A zero rbp or return address ends a stack by convention, but garbage is often zero too. */
PROF_INLINE enum prof_stack_end end_at_zero(const struct prof_unwinder *unwinder, bool has_callers)
{
    bool believable =
        unwinder->high - unwinder->rsp <= PROF_STACK_TOP_SLACK || (has_callers && !unwinder->rbp);
    return believable ? PROF_STACK_COMPLETE : PROF_STACK_LOST;
}

/* Where the register is saved; `live` if it is not, and NULL if it is lost. */
PROF_INLINE const prof_stack_word *saved_register(const struct prof_unwinder *unwinder,
                                                  uint64_t cfa, int64_t slot,
                                                  const prof_stack_word *live)
{
    if (slot < 0)
        return cfa - unwinder->rsp >= (uint64_t)-slot * PROF_WORD ? stack_slot(cfa, slot) : live;
    return slot == PROF_SLOT_LIVE ? live : NULL;
}

PROF_INLINE uint64_t caller_rbp(const struct prof_unwinder *unwinder, uint64_t cfa, int64_t slot)
{
    uint64_t rbp = unwinder->rbp;
    /* gcc leaves this rule in force after `pop rbp`, when rbp no longer points into the frame. */
    if (slot == PROF_SLOT_AT_RBP)
        return rbp >= unwinder->rsp && rbp <= cfa - PROF_WORD ? *stack_slot(rbp, 0) : rbp;
    if (slot > 0)
        return PROF_LOST_REGISTER;
    return slot && cfa - unwinder->rsp >= (uint64_t)-slot * PROF_WORD ? *stack_slot(cfa, slot)
                                                                      : rbp;
}

PROF_INLINE int leave_call_frame(struct prof_unwinder *unwinder, uint64_t cfa, int64_t rbp_slot)
{
    if (!stack_holds(unwinder, cfa, PROF_WORD))
        return end_at_dead_end(unwinder);
    unwinder->rbp = caller_rbp(unwinder, cfa, rbp_slot);
    unwinder->frame = *stack_slot(cfa, -1);
    unwinder->rsp = cfa;
    return prof_frame_was_interrupted(unwinder->frame) ? PROF_STACK_LOST : PROF_STEP_TAKEN;
}

PROF_INLINE int leave_interrupt_frame(struct prof_unwinder *unwinder,
                                      struct prof_unwinder_rest *rest, uint64_t cfa,
                                      const struct prof_rule *rule)
{
    if (!stack_holds(unwinder, cfa, (uint64_t)-PROF_SLOT_INTERRUPT_RIP * PROF_WORD))
        return PROF_STACK_LOST;
    if (*stack_slot(cfa, PROF_SLOT_INTERRUPT_CS) & PROF_RING_MASK)
        return PROF_STACK_COMPLETE;
    if (!prof_frame_was_interrupted(unwinder->frame))
        rest->r10 = rest->r11 = NULL;
    rest->r10 = saved_register(unwinder, cfa, rule->r10_slot, rest->r10);
    rest->r11 = saved_register(unwinder, cfa, rule->r11_slot, rest->r11);
    unwinder->rbp = caller_rbp(unwinder, cfa, rule->rbp_slot);
    unwinder->frame = *stack_slot(cfa, PROF_SLOT_INTERRUPT_RIP) ^ PROF_FRAME_INTERRUPTED;
    unwinder->rsp = *stack_slot(cfa, PROF_SLOT_INTERRUPT_RSP);

    /* The walk only ever goes up a stack, or from the interrupts' stack to the task's. */
    uint64_t high = stack_end_for(rest->context, unwinder->rsp);
    bool progresses =
        high == unwinder->high ? unwinder->rsp >= cfa : high == rest->context->stack_high;
    if (!progresses || !high) {
        /* The interrupted address is still good, but this stack is too short for any step. */
        unwinder->rsp = 0;
        high = 1;
    }
    unwinder->high = high;
    return prof_frame_was_interrupted(unwinder->frame) ? PROF_STEP_TAKEN : PROF_STACK_LOST;
}

PROF_INLINE int take_general_step(struct prof_unwinder *unwinder, struct prof_unwinder_rest *rest,
                                  const struct prof_rule *rule, bool has_callers)
{
    uint64_t offset = (uint64_t)(int64_t)rule->cfa_offset;
    uint64_t cfa = unwinder->rbp + offset;
    int64_t rbp_slot = (int64_t)rule->rbp_slot;
    uint8_t kind = rule->kind;
    if (kind == PROF_RULE_RBP) {
        /* the CFA is as above */
    } else if (kind == PROF_RULE_RSP) {
        cfa = unwinder->rsp + offset;
    } else if (kind == PROF_RULE_INTERRUPT_RSP || kind == PROF_RULE_INTERRUPT_RBP) {
        return leave_interrupt_frame(
            unwinder, rest, kind == PROF_RULE_INTERRUPT_RSP ? unwinder->rsp + offset : cfa, rule);
    } else if (kind == PROF_RULE_R10 || kind == PROF_RULE_R11) {
        const prof_stack_word *base = kind == PROF_RULE_R10 ? rest->r10 : rest->r11;
        if (!base || !prof_frame_was_interrupted(unwinder->frame))
            return PROF_STACK_LOST;
        cfa = *base + offset;
    } else if (kind == PROF_RULE_AT_RBP) {
        if (!stack_holds(unwinder, cfa + PROF_WORD, PROF_WORD))
            return PROF_STACK_LOST;
        cfa = *stack_slot(cfa, 0);
    } else if (kind >= PROF_RULE_UNKNOWN || (kind == PROF_RULE_NEVER_RETURNS && unwinder->rbp)) {
        return end_at_dead_end(unwinder);
    } else if (!unwinder->rbp) {
        return has_callers ? PROF_STACK_COMPLETE : end_at_dead_end(unwinder);
    } else {
        if (unwinder->rbp < unwinder->rsp || unwinder->rbp % PROF_WORD)
            return end_at_dead_end(unwinder);
        cfa = unwinder->rbp + (uint64_t)2 * PROF_WORD;
        rbp_slot = -2;
    }
    return leave_call_frame(unwinder, cfa, rbp_slot);
}

/* A return address outside every image is garbage, unless there is no image to judge it by. */
PROF_INLINE int judge_unknown_caller(const struct prof_unwinder *unwinder, bool has_callers)
{
    int64_t address = (int64_t)unwinder->frame;
    if (!address)
        return end_at_zero(unwinder, has_callers);
    if (prof_frame_was_interrupted(unwinder->frame) && prof_images())
        return PROF_STACK_LOST;
    bool is_canonical = address >> 56 == 0 || address >> 56 == -1;
    if (!prof_images() && is_canonical && unwinder->frame >= PROF_LOWEST_CODE)
        return PROF_STEP_TAKEN;
    return end_at_dead_end(unwinder);
}

PROF_INLINE struct prof_walk walk_result(const uint64_t *callers, const uint64_t *next, int end)
{
    return (struct prof_walk){(uint32_t)(next - callers), (enum prof_stack_end)end};
}

struct prof_walk prof_unwind(const struct prof_context *context,
                             const struct prof_unwind_cache *memory, uint64_t *callers,
                             uint32_t depth)
{
    uint64_t entries = memory->size / (sizeof(uint64_t) + sizeof(struct prof_rule));
    struct prof_rule_cache cache = {memory->entries,
                                    (void *)((uint64_t *)memory->entries + entries), entries - 1};
    struct prof_unwinder unwinder = {context->rip ^ PROF_FRAME_INTERRUPTED, context->rsp,
                                     context->rbp, stack_end_for(context, context->rsp)};
    struct prof_unwinder_rest rest = {context, &context->r10, &context->r11};
    uint64_t *next = callers;
    uint64_t *const last = callers + depth;
    if (PROF_UNLIKELY(!unwinder.high))
        return walk_result(callers, next, PROF_STACK_LOST);
    if (PROF_UNLIKELY(!cache.keys[0]))
        cache.keys[0] = 1; /* an empty entry must not match a zero return address */

    uint64_t entry = find_cache_entry(cache, unwinder.frame);
    for (;;) {
        if (PROF_LIKELY(cache.keys[entry] == unwinder.frame)) {
            for (;;) {
                uint64_t size = (uint32_t)cache.rules[entry].cfa_offset;
                if (PROF_UNLIKELY(size > unwinder.high - unwinder.rsp))
                    return walk_result(callers, next, end_at_dead_end(&unwinder));
                unwinder.rsp += size;
                if (cache.rules[entry].rbp_slot)
                    unwinder.rbp = *stack_slot(unwinder.rsp, cache.rules[entry].rbp_slot);
                unwinder.frame = *stack_slot(unwinder.rsp, -1);
                entry = unwinder.frame & cache.mask;
                if (PROF_UNLIKELY(cache.keys[entry] != unwinder.frame))
                    break;
                if (PROF_UNLIKELY(next == last))
                    return walk_result(callers, next, PROF_STACK_TOO_DEEP);
                *next++ = unwinder.frame;
            }
            if (PROF_UNLIKELY(prof_frame_was_interrupted(unwinder.frame)))
                return walk_result(callers, next, PROF_STACK_LOST);
        } else if (cache.rules[entry].kind == PROF_RULE_OUTERMOST) {
            return walk_result(callers, next, PROF_STACK_COMPLETE);
        } else {
            int step = take_general_step(&unwinder, &rest, &cache.rules[entry], next != callers);
            if (step != PROF_STEP_TAKEN)
                return walk_result(callers, next, step);
        }
        entry = find_cache_entry(cache, unwinder.frame);
        if (PROF_UNLIKELY(cache.rules[entry].kind == PROF_RULE_NO_CODE)) {
            int step = judge_unknown_caller(&unwinder, next != callers);
            if (step != PROF_STEP_TAKEN)
                return walk_result(callers, next, step);
        }
        if (next == last)
            return walk_result(callers, next, PROF_STACK_TOO_DEEP);
        *next++ = unwinder.frame;
    }
}

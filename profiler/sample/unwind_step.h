/* The unwinder's general step: from one frame to its caller, under any rule of rule.h.
 * Only unwind.c includes it; it is inline because a call for each frame would cost too much.
 *
 * A step returns PROF_STEP_TAKEN with the registers at the caller, or else why the stack ends. */
#ifndef PROF_SAMPLE_UNWIND_STEP_H
#define PROF_SAMPLE_UNWIND_STEP_H

#include "profiler/image/rule.h"
#include "profiler/sample/frame.h"
#include "profiler/sample/unwind.h"

enum {
    PROF_STEP_TAKEN = PROF_STACK_LOST + 1, /* follows enum prof_stack_end */
    PROF_LOST_REGISTER = 1, /* stands for a value that is not known: no stack lies there */
    PROF_RING_MASK = 3,
    PROF_SLOT_FRAME_POINTER = -2 /* where `push rbp; mov rbp, rsp` leaves the caller's rbp */
};

typedef uint64_t __attribute__((may_alias, aligned(1))) prof_stack_word;

PROF_INLINE uint64_t stack_word(uint64_t cfa, int64_t slot)
{
    return *(const prof_stack_word *)(cfa + (uint64_t)slot * PROF_WORD);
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
    if (slot <= PROF_SLOT_LIVE) {
        bool is_on_stack = slot != PROF_SLOT_LIVE && cfa - at->rsp >= (uint64_t)-slot * PROF_WORD;
        return is_on_stack ? stack_word(cfa, slot) : live;
    }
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
    at->frame = stack_word(cfa, PROF_SLOT_RETURN_ADDRESS);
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
        return PROF_STACK_COMPLETE; /* user code's stack is not the kernel's to read */
    state->r10 = saved_register(at, cfa, rule->r10_slot, state->r10);
    state->r11 = saved_register(at, cfa, rule->r11_slot, state->r11);
    at->rbp = saved_register(at, cfa, rule->rbp_slot, at->rbp);
    at->frame = stack_word(cfa, PROF_SLOT_INTERRUPT_RIP) ^ PROF_FRAME_INTERRUPTED;
    at->rsp = stack_word(cfa, PROF_SLOT_INTERRUPT_RSP);

    /* The walk only ever goes up a stack, or from the interrupts' stack to the task's. */
    uint64_t high = stack_end_for(state->context, at->rsp);
    bool leads_outwards = high == at->high ? at->rsp >= cfa : high == state->context->stack_high;
    if (!high || !leads_outwards) {
        /* The interrupted address is still good, but no step fits a stack of one byte. */
        at->rsp = 0;
        high = 1;
    }
    at->high = high;
    return prof_frame_was_interrupted(at->frame) ? PROF_STEP_TAKEN : PROF_STACK_LOST;
}

/* A zero rbp ends the chain, but in the interrupted frame it may be anything's value. */
PROF_INLINE int follow_frame_pointer(struct prof_unwind_registers *at, uint8_t kind,
                                     bool has_callers)
{
    if (!at->rbp && has_callers)
        return PROF_STACK_COMPLETE;
    if (kind == PROF_RULE_NEVER_RETURNS || at->rbp < at->rsp || at->rbp % PROF_WORD)
        return end_at_dead_end(at);
    uint64_t cfa = at->rbp + (uint64_t)-PROF_SLOT_FRAME_POINTER * PROF_WORD;
    return leave_call_frame(at, cfa, PROF_SLOT_FRAME_POINTER);
}

/* The register that a rule's CFA counts from. */
PROF_INLINE uint64_t cfa_base(const struct prof_unwind_state *state, uint8_t kind)
{
    if (kind == PROF_RULE_RSP || kind == PROF_RULE_INTERRUPT_RSP)
        return state->at.rsp;
    if (kind == PROF_RULE_R10)
        return state->r10;
    return kind == PROF_RULE_R11 ? state->r11 : state->at.rbp;
}

PROF_INLINE int take_general_step(struct prof_unwind_state *state, const struct prof_rule *rule,
                                  bool has_callers)
{
    struct prof_unwind_registers *at = &state->at;
    uint8_t kind = rule->kind;
    uint64_t offset = (uint64_t)(int64_t)rule->cfa_offset;
    if (PROF_LIKELY(kind == PROF_RULE_RBP))
        return leave_call_frame(at, at->rbp + offset, rule->rbp_slot);
    if (kind >= PROF_RULE_UNKNOWN) /* or unsupported */
        return end_at_dead_end(at);
    if (kind == PROF_RULE_NO_CODE || kind >= PROF_RULE_FRAME_POINTER) /* or never returns */
        return follow_frame_pointer(at, kind, has_callers);

    if (!prof_frame_was_interrupted(at->frame)) /* a callee is free to change them */
        state->r10 = state->r11 = PROF_LOST_REGISTER;
    uint64_t cfa = cfa_base(state, kind) + offset;
    if (kind == PROF_RULE_INTERRUPT_RSP || kind == PROF_RULE_INTERRUPT_RBP)
        return leave_interrupt_frame(state, cfa, rule);
    if (kind == PROF_RULE_AT_RBP)
        cfa = stack_holds(at, cfa + PROF_WORD, PROF_WORD) ? stack_word(cfa, 0) : 0;
    return leave_call_frame(at, cfa, rule->rbp_slot);
}

#endif

/* The unwinder's general step: from one frame to its caller, under any rule of rule.h.
 * It is part of unwind.c and of the plugin's walk.c, and inline to keep the tick's stack small.
 *
 * A step leaves the registers at the caller, or else returns why the stack ends. */
#ifndef PROF_UNWIND_STEP_H
#define PROF_UNWIND_STEP_H

#include "profiler/unwind/unwind.h"

enum {
    PROF_STEP_TAKEN = PROF_STACK_LOST + 1, /* to a return address; follows enum prof_stack_end */
    PROF_STEP_INTERRUPTED                  /* to the code that an interrupt came from */
};

enum {
    PROF_LOST_REGISTER = 1, /* stands for a value that is not known: no stack lies there */
    PROF_NO_STACK = 1,      /* the end of a stack that no frame fits */
    PROF_RING_MASK = 3,
    PROF_FRAME_POINTER_SIZE = 2 * PROF_WORD, /* the return address and the saved rbp */
    PROF_SLOT_FRAME_POINTER = -2 /* where `push rbp; mov rbp, rsp` leaves the caller's rbp */
};

/* Kinds of rule that only the cache holds. */
enum {
    PROF_RULE_PLAIN_RBP = PROF_RULE_UNSUPPORTED + 1, /* the frame of `push rbp; mov rbp, rsp` */
    PROF_RULE_NO_CALL /* zero or a function's entry, as a kernel gives a new task to return to */
};

typedef uint64_t __attribute__((may_alias, aligned(1))) prof_stack_word;

/* The QEMU plugin walks a guest's stack, and has its own way to read that. */
#ifndef PROF_READ_STACK
#define PROF_READ_STACK(address) (*(const prof_stack_word *)(address))
#endif

PROF_INLINE uint64_t stack_word(uint64_t cfa, int64_t slot)
{
    return PROF_READ_STACK(cfa + (uint64_t)slot * PROF_WORD);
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
PROF_INLINE bool stack_holds(const struct prof_unwind_state *state, uint64_t end, uint64_t size)
{
    return end <= state->at.high && end >= state->at.rsp && end - state->at.rsp >= size;
}

/* A frame that cannot be left is the outermost only if there is nothing above it. */
PROF_INLINE int end_at_dead_end(const struct prof_unwind_state *state)
{
    return state->at.high == state->at.rsp ? PROF_STACK_COMPLETE : PROF_STACK_LOST;
}

/* Follows a change of stacks back to the task's: from the second stack, or from one that is an
 * array in an outer frame. It leads below all that was walked there, so no walk runs in circles. */
static bool return_to_task_stack(struct prof_unwind_state *state, uint64_t rsp)
{
    const struct prof_context *context = state->context;
    bool is_on_second = state->at.high != context->stack_high && state->at.high != PROF_NO_STACK;
    if (rsp < context->stack_low || rsp > context->stack_high ||
        (!is_on_second && rsp >= state->lowest))
        return false;
    state->at.rsp = state->lowest = rsp;
    state->at.high = context->stack_high;
    return true;
}

/* The caller's value of a register that is now `live`. A slot below rsp was popped already. */
static uint64_t saved_register(const struct prof_unwind_position *at, uint64_t cfa, int64_t slot,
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

PROF_INLINE int leave_call_frame(struct prof_unwind_state *state, uint64_t cfa, int64_t rbp_slot)
{
    struct prof_unwind_position *at = &state->at;
    /* A function that was jumped to on an empty stack has no return address. */
    if (!stack_holds(state, cfa, PROF_WORD))
        return cfa == at->high + PROF_WORD ? PROF_STACK_COMPLETE : end_at_dead_end(state);
    at->rbp = saved_register(at, cfa, rbp_slot, at->rbp);
    state->pc = stack_word(cfa, PROF_SLOT_RETURN_ADDRESS);
    at->rsp = cfa;
    return PROF_STEP_TAKEN;
}

PROF_INLINE int leave_interrupt_frame(struct prof_unwind_state *state, uint64_t cfa,
                                      const struct prof_rule *rule)
{
    struct prof_unwind_position *at = &state->at;
    if (!stack_holds(state, cfa, (uint64_t)-PROF_SLOT_INTERRUPT_RIP * PROF_WORD))
        return PROF_STACK_LOST;
    if (stack_word(cfa, PROF_SLOT_INTERRUPT_CS) & PROF_RING_MASK)
        return PROF_STACK_COMPLETE; /* user code's stack is not the kernel's to read */
    state->r10 = saved_register(at, cfa, rule->r10_slot, state->r10);
    state->r11 = saved_register(at, cfa, rule->r11_slot, state->r11);
    at->rbp = saved_register(at, cfa, rule->rbp_slot, at->rbp);
    state->pc = stack_word(cfa, PROF_SLOT_INTERRUPT_RIP) ^ PROF_PC_INTERRUPTED;
    at->rsp = stack_word(cfa, PROF_SLOT_INTERRUPT_RSP);
    if ((at->rsp < cfa || at->rsp > state->at.high) && !return_to_task_stack(state, at->rsp)) {
        at->rsp = state->lowest = 0; /* the interrupted address is still good */
        state->at.high = PROF_NO_STACK;
    }
    return PROF_STEP_INTERRUPTED;
}

/* A zero rbp ends the chain, but in the interrupted frame it may be anything's value. */
PROF_INLINE int follow_frame_pointer(struct prof_unwind_state *state, uint8_t kind,
                                     bool has_callers)
{
    const struct prof_unwind_position *at = &state->at;
    if (!at->rbp && has_callers)
        return PROF_STACK_COMPLETE;
    if (kind == PROF_RULE_NEVER_RETURNS || at->rbp < at->rsp || at->rbp % PROF_WORD)
        return end_at_dead_end(state);
    return leave_call_frame(state, at->rbp + PROF_FRAME_POINTER_SIZE, PROF_SLOT_FRAME_POINTER);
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
    uint8_t kind = rule->kind;
    if (kind == PROF_RULE_OUTERMOST)
        return PROF_STACK_COMPLETE;
    if (kind == PROF_RULE_UNKNOWN || kind == PROF_RULE_UNSUPPORTED)
        return end_at_dead_end(state);
    if (kind == PROF_RULE_NO_CODE || kind == PROF_RULE_FRAME_POINTER ||
        kind == PROF_RULE_NEVER_RETURNS)
        return follow_frame_pointer(state, kind, has_callers);

    if (!has_callers) {
        state->r10 = state->context->r10;
        state->r11 = state->context->r11;
    } else if (!prof_pc_was_interrupted(state->pc)) {
        state->r10 = state->r11 = PROF_LOST_REGISTER; /* a callee is free to change them */
    }
    uint64_t base = cfa_base(state, kind);
    if (!stack_holds(state, base, 0) && (kind == PROF_RULE_RBP || kind == PROF_RULE_PLAIN_RBP))
        return_to_task_stack(state, base);
    uint64_t cfa = base + (uint64_t)(int64_t)rule->cfa_offset;
    if (kind == PROF_RULE_INTERRUPT_RSP || kind == PROF_RULE_INTERRUPT_RBP)
        return leave_interrupt_frame(state, cfa, rule);
    if (kind == PROF_RULE_AT_RBP)
        cfa = stack_holds(state, cfa + PROF_WORD, PROF_WORD) ? stack_word(cfa, 0) : 0;
    return leave_call_frame(state, cfa, rule->rbp_slot);
}

#endif

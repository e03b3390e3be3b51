/* The frame that gcc makes where a function needs both an aligned stack and a frame pointer:
 *
 *     lea  r10, [rsp + 8]    or r13, once that is pushed
 *     and  rsp, -64          from here the shape is COPIED: only r10 leads to the caller
 *     push [r10 - 8]
 *     push rbp
 *     mov  rbp, rsp          `rbp_depth` becomes 1, and `height` counts the words below rbp
 *     push r10               REALIGNED
 *     ...
 *     pop  r10               COPIED again; or a load of r10, and then `leave`
 *     pop  rbp
 *     lea  rsp, [r10 - 8]    COUNTED
 *
 * Other instructions may come between these. Any other use of the stack loses the frame. */
#include "profiler/image/build/trace.h"

#define PROF_LONGEST_EPILOGUE 16 /* in instructions */

/* gcc also pops r10 to drop a call's arguments. Only in an epilogue does `pop rbp` follow. */
static bool leads_to_pop_of_rbp(struct prof_bytes code, uint32_t at)
{
    for (uint32_t count = 0; count < PROF_LONGEST_EPILOGUE; count++) {
        struct prof_instruction next = prof_decode(code, at);
        if (next.effect != PROF_EFFECT_NONE &&
            (next.effect != PROF_EFFECT_MOVE_RSP || next.amount != PROF_WORD))
            return next.effect == PROF_EFFECT_POP_RBP;
        at += next.size;
    }
    return false;
}

static struct prof_shape copied_shape(bool has_frame_pointer)
{
    return (struct prof_shape){.rbp_depth = has_frame_pointer, .kind = PROF_SHAPE_COPIED};
}

static struct prof_shape shape_after_copied(struct prof_shape shape,
                                            struct prof_instruction instruction, bool uses_copy)
{
    switch (instruction.effect) {
    case PROF_EFFECT_NONE:
    case PROF_EFFECT_PADDING:
    case PROF_EFFECT_PUSH_RBP:
        return shape;
    case PROF_EFFECT_SET_FRAME:
    case PROF_EFFECT_POP_RBP:
        return copied_shape(instruction.effect == PROF_EFFECT_SET_FRAME);
    case PROF_EFFECT_MOVE_RSP:
        if (instruction.amount == PROF_WORD)
            return shape;
        shape.height++;
        if (uses_copy && shape.rbp_depth)
            shape.kind = PROF_SHAPE_REALIGNED;
        return instruction.amount == -PROF_WORD ? shape : PROF_LOST_SHAPE;
    case PROF_EFFECT_LOAD_RSP:
        if (!uses_copy ||
            (instruction.amount != -PROF_WORD && instruction.amount != -2 * PROF_WORD))
            return PROF_LOST_SHAPE;
        return (struct prof_shape){.height = (int16_t)(-instruction.amount / PROF_WORD),
                                   .kind = PROF_SHAPE_COUNTED};
    default:
        return PROF_LOST_SHAPE;
    }
}

struct prof_shape prof_realigned_shape_after(const struct prof_trace *trace, uint32_t at,
                                             struct prof_instruction instruction)
{
    struct prof_shape shape = trace->shapes[at];
    bool uses_copy = trace->cfa_register && instruction.reg == trace->cfa_register;
    if (shape.kind == PROF_SHAPE_COUNTED)
        return copied_shape(false);
    if (shape.kind == PROF_SHAPE_COPIED)
        return shape_after_copied(shape, instruction, uses_copy);
    if (instruction.effect == PROF_EFFECT_LEAVE || instruction.effect == PROF_EFFECT_POP_RBP)
        return copied_shape(false);
    if (instruction.effect == PROF_EFFECT_MOVE_RSP && uses_copy &&
        leads_to_pop_of_rbp(trace->code, at))
        return copied_shape(true);
    return shape;
}

/* Traces the stack's height along every path of a function.
 *
 * Two checks keep a mistake from becoming a wrong frame: paths that meet must agree, and `ret`
 * must find the stack as it was on entry.
 *
 * A retpoline calls a place in its own function, overwrites that return address, and jumps by
 * `ret`. So where there is one, such a call counts as a push and a branch. */
#include "profiler/image/build/trace.h"

/* Each sweep follows one more level of backward jumps into code that was not yet reached. */
#define PROF_MAX_SWEEPS 32

static bool shapes_agree(struct prof_shape left, struct prof_shape right)
{
    return left.kind == right.kind && left.height == right.height &&
           left.rbp_depth == right.rbp_depth;
}

static void merge_shape(struct prof_shape *all, struct prof_shape shape)
{
    *all = all->kind == PROF_SHAPE_UNREACHED || shapes_agree(*all, shape) ? shape : PROF_LOST_SHAPE;
}

static struct prof_shape shape_after_move(struct prof_shape shape, int64_t bytes)
{
    if (shape.kind != PROF_SHAPE_COUNTED)
        return shape;
    int64_t height = shape.height - bytes / PROF_WORD;
    /* An interrupt stub may drop words that were pushed before it was entered. */
    if (bytes % PROF_WORD || height < INT16_MIN || height > INT16_MAX)
        return PROF_LOST_SHAPE;
    shape.height = (int16_t)height;
    if (shape.rbp_depth > height)
        shape.rbp_depth = 0;
    return shape;
}

static struct prof_shape shape_after(struct prof_shape shape, struct prof_instruction instruction)
{
    bool is_framed = shape.kind == PROF_SHAPE_FRAMED;
    switch (instruction.effect) {
    case PROF_EFFECT_MOVE_RSP:
        return shape_after_move(shape, instruction.amount);
    case PROF_EFFECT_LOAD_RSP:
    case PROF_EFFECT_ALIGN_RSP:
        return is_framed ? shape : PROF_LOST_SHAPE;
    case PROF_EFFECT_PUSH_RBP:
        shape = shape_after_move(shape, -PROF_WORD);
        if (is_framed || (!shape.rbp_depth && (shape.height <= 0 || shape.height > INT8_MAX)))
            return PROF_LOST_SHAPE;
        if (!shape.rbp_depth)
            shape.rbp_depth = (uint8_t)shape.height;
        return shape;
    case PROF_EFFECT_SET_FRAME:
        if (shape.kind == PROF_SHAPE_COUNTED && shape.rbp_depth && shape.rbp_depth == shape.height)
            shape.kind = PROF_SHAPE_FRAMED;
        return shape;
    case PROF_EFFECT_LEAVE:
    case PROF_EFFECT_POP_RBP:
        if (is_framed)
            shape.kind = PROF_SHAPE_COUNTED;
        else if (instruction.effect == PROF_EFFECT_LEAVE)
            return PROF_LOST_SHAPE;
        return shape_after_move(shape, PROF_WORD);
    default:
        return shape;
    }
}

static void leave_code(struct prof_trace *trace, int64_t target, struct prof_shape shape)
{
    if (target >= trace->watch_start && target < trace->watch_end)
        merge_shape(&trace->at_watch, shape);
    if (shape.kind == PROF_SHAPE_LOST)
        return;
    trace->has_other_exit = true;
    trace->ends_with_frame = trace->ends_with_frame || !shapes_agree(shape, PROF_ENTRY_SHAPE);
}

/* Compiled code may run off its end after a call that never returns, or branch there on a case
 * that cannot happen. Any other way out leads to code that is meant to run. */
static void note_exit_with_frame(struct prof_trace *trace, enum prof_effect effect, int64_t target,
                                 struct prof_shape shape)
{
    bool is_inside = target >= 0 && (uint64_t)target < trace->code.size;
    bool is_dead_end = effect == PROF_EFFECT_BRANCH && (uint64_t)target == trace->code.size;
    if (is_inside || is_dead_end || shape.kind == PROF_SHAPE_LOST ||
        shapes_agree(shape, PROF_ENTRY_SHAPE))
        return;
    if (!trace->leaves_with_frame || target < trace->lowest_target)
        trace->lowest_target = target;
    if (!trace->leaves_with_frame || target > trace->highest_target)
        trace->highest_target = target;
    trace->leaves_with_frame = true;
}

static void reach_instruction(struct prof_trace *trace, int64_t target, struct prof_shape shape)
{
    if (target < 0 || (uint64_t)target >= trace->code.size) {
        leave_code(trace, target, shape);
    } else if (trace->shapes[target].kind == PROF_SHAPE_UNREACHED) {
        trace->shapes[target] = shape;
        trace->shapes[target].is_pending = true;
    } else if (!shapes_agree(trace->shapes[target], shape)) {
        trace->failed = true;
    }
}

static uint32_t skip_padding(const struct prof_trace *trace, uint32_t at)
{
    while (at < trace->code.size && trace->shapes[at].kind == PROF_SHAPE_UNREACHED) {
        struct prof_instruction instruction = prof_decode(trace->code, at);
        if (instruction.effect != PROF_EFFECT_PADDING)
            break;
        at += instruction.size;
    }
    return at;
}

/* A call may never return, so what follows it can belong to a path with another frame. */
static bool follows_last_call(const struct prof_trace *trace, uint32_t next,
                              struct prof_shape shape)
{
    next = skip_padding(trace, next);
    return next < trace->code.size && trace->shapes[next].kind != PROF_SHAPE_UNREACHED &&
           !shapes_agree(trace->shapes[next], shape);
}

static void end_path(struct prof_trace *trace, enum prof_effect effect, struct prof_shape shape)
{
    bool is_closed = shapes_agree(shape, PROF_ENTRY_SHAPE);
    if (effect == PROF_EFFECT_RETURN) {
        trace->returns = true;
        trace->failed =
            trace->failed || (!is_closed && shape.kind != PROF_SHAPE_LOST && !shape.in_retpoline);
    } else if (effect == PROF_EFFECT_JUMP_INDIRECT) {
        trace->has_table_jump = true;
        trace->has_other_exit = trace->has_other_exit || shape.kind != PROF_SHAPE_LOST;
        if (!is_closed)
            merge_shape(&trace->at_table_jump, shape);
    } else if (effect == PROF_EFFECT_INTERRUPT_RETURN) {
        trace->has_other_exit = true;
        merge_shape(&trace->at_iret, shape);
    } else if (effect == PROF_EFFECT_OTHER_RETURN) {
        trace->has_other_exit = trace->failed = true;
    } else if (effect == PROF_EFFECT_INVALID) {
        trace->failed = true;
    }
}

static bool copies_cfa(struct prof_shape shape, struct prof_instruction instruction)
{
    return instruction.effect == PROF_EFFECT_COPY_RSP && shape.kind == PROF_SHAPE_COUNTED &&
           !shape.rbp_depth && instruction.amount == (int64_t)shape.height * PROF_WORD &&
           (instruction.reg == PROF_X86_R10 || instruction.reg == PROF_X86_R13);
}

static struct prof_shape follow_frame(struct prof_trace *trace, uint32_t at,
                                      struct prof_instruction instruction)
{
    struct prof_shape shape = trace->shapes[at];
    if (copies_cfa(shape, instruction))
        trace->cfa_register = instruction.reg;
    bool realigns = instruction.effect == PROF_EFFECT_ALIGN_RSP && trace->cfa_register &&
                    shape.kind == PROF_SHAPE_COUNTED && !shape.rbp_depth;
    if (realigns || shape.kind == PROF_SHAPE_COPIED || shape.kind == PROF_SHAPE_REALIGNED)
        return prof_realigned_shape_after(trace, at, instruction);
    return shape_after(shape, instruction);
}

static void follow_retpoline(struct prof_trace *trace, uint32_t next, int64_t distance,
                             struct prof_shape shape)
{
    int64_t target = next + distance;
    if (!distance || target <= 0 || (uint64_t)target >= trace->code.size)
        return;
    shape = shape_after_move(shape, -PROF_WORD);
    shape.in_retpoline = true;
    reach_instruction(trace, target, shape);
}

static void trace_instruction(struct prof_trace *trace, uint32_t at)
{
    struct prof_instruction instruction = prof_decode(trace->code, at);
    enum prof_effect effect = instruction.effect;
    uint32_t next = at + instruction.size;
    trace->shapes[at].is_pending = false;
    struct prof_shape shape = follow_frame(trace, at, instruction);
    trace->calls = trace->calls || effect == PROF_EFFECT_CALL;
    if (effect == PROF_EFFECT_BRANCH || effect == PROF_EFFECT_JUMP) {
        note_exit_with_frame(trace, effect, next + instruction.amount, shape);
        reach_instruction(trace, next + instruction.amount, shape);
    } else if (effect == PROF_EFFECT_MOVE_RSP) {
        note_exit_with_frame(trace, effect, next, shape);
    } else if (effect == PROF_EFFECT_CALL && trace->has_retpoline) {
        follow_retpoline(trace, next, instruction.amount, shape);
    }
    if (effect >= PROF_EFFECT_JUMP)
        end_path(trace, effect, shape);
    else if ((effect != PROF_EFFECT_CALL && effect != PROF_EFFECT_HALT) ||
             !follows_last_call(trace, next, shape))
        reach_instruction(trace, next, shape);
}

/* With `seed`, code that nothing reaches is taken to be a jump table's target. */
static bool sweep_code(struct prof_trace *trace, const struct prof_shape *seed)
{
    bool changed = false;
    uint32_t boundary = 0;
    for (uint32_t at = 0; at < trace->code.size; at++) {
        if (seed && at == boundary && trace->shapes[at].kind == PROF_SHAPE_UNREACHED &&
            prof_decode(trace->code, at).effect != PROF_EFFECT_PADDING)
            reach_instruction(trace, at, *seed);
        if (seed && at == boundary)
            boundary += prof_decode(trace->code, at).size;
        if (trace->shapes[at].is_pending) {
            trace_instruction(trace, at);
            changed = true;
        }
    }
    return changed;
}

static void sweep_until_done(struct prof_trace *trace)
{
    for (uint32_t sweeps = 0; sweep_code(trace, NULL); sweeps++) {
        if (sweeps == PROF_MAX_SWEEPS) {
            trace->failed = true;
            return;
        }
    }
}

static bool word_has_byte(const uint8_t *bytes, uint8_t byte)
{
    const uint64_t ones = UINT64_MAX / UINT8_MAX;
    uint64_t word;
    __builtin_memcpy(&word, bytes, sizeof word);
    word ^= ones * byte;
    return (word - ones) & ~word & ones << 7;
}

/* This reads all of an image's code, so it passes over most of it a word at a time. */
bool prof_code_has_retpoline(struct prof_bytes code)
{
    static const uint8_t trap[] = {0xF3, 0x90, 0x0F, 0xAE, 0xE8}; /* pause; lfence */
    for (size_t at = 0; at + sizeof trap <= code.size; at++) {
        while (at + PROF_WORD + sizeof trap <= code.size && !word_has_byte(code.start + at, *trap))
            at += PROF_WORD;
        if (code.start[at] == *trap && __builtin_memcmp(code.start + at, trap, sizeof trap) == 0)
            return true;
    }
    return false;
}

void prof_trace_code(struct prof_trace *trace, struct prof_shape entry)
{
    trace->has_retpoline = prof_code_has_retpoline(trace->code);
    __builtin_memset(trace->shapes, 0, trace->code.size * sizeof *trace->shapes);
    reach_instruction(trace, 0, entry);
    sweep_until_done(trace);

    /* A function's cold part is entered with its frame open, and at many places. */
    bool is_cold = !shapes_agree(entry, PROF_ENTRY_SHAPE);
    if (trace->failed || (!trace->has_table_jump && !is_cold))
        return;
    struct prof_shape seed = trace->at_table_jump.kind ? trace->at_table_jump : entry;
    sweep_code(trace, &seed);
    sweep_until_done(trace);
}

/* A function that pushes a frame for its own iretq, as to reload cs, was called like any other. */
bool prof_trace_ends_an_interrupt(const struct prof_trace *trace)
{
    return trace->at_iret.kind &&
           (trace->at_iret.kind != PROF_SHAPE_COUNTED || trace->at_iret.height <= 1);
}

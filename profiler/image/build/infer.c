/* Unwind rows for code that has no FDE, worked out from its instructions.
 *
 * trace.c finds the stack's height before each instruction. Where a function has set up rbp, its
 * rows use rbp. In its prologue and epilogue, and in a function with no frame, they use rsp. */
#include "profiler/image/build/builder.h"
#include "profiler/image/build/trace.h"

#define PROF_MIN_TRACED_SIZE 1024
#define PROF_MAX_TRACED_SIZE (256 * 1024)

enum {
    PROF_X86_CALL = 0xE8,
    PROF_X86_CALL_INDIRECT = 0xFF,
    PROF_LONGEST_CALL = 7 /* in bytes, from its opcode on */
};

uint32_t prof_traced_size_limit(const struct prof_elf *elf)
{
    struct prof_symbol_table table = prof_symbol_table_of(elf);
    uint64_t limit = PROF_MIN_TRACED_SIZE;
    for (uint32_t i = 0; i < table.count; i++)
        if (table.symbols[i].size > limit && !prof_symbol_is_data(&table.symbols[i]) &&
            prof_elf_is_code(prof_elf_section_at(elf, table.symbols[i].section)))
            limit = table.symbols[i].size;
    return (uint32_t)prof_min(limit, PROF_MAX_TRACED_SIZE);
}

static enum prof_effect last_effect_in(struct prof_bytes code, bool skips_padding)
{
    enum prof_effect last = PROF_EFFECT_NONE;
    for (uint32_t at = 0; at < code.size && last != PROF_EFFECT_INVALID;) {
        struct prof_instruction instruction = prof_decode(code, at);
        if (!skips_padding || instruction.effect != PROF_EFFECT_PADDING)
            last = instruction.effect;
        at += instruction.size;
    }
    return last;
}

static bool last_bytes_read_as_call(struct prof_bytes code)
{
    for (uint32_t size = 2; size <= PROF_LONGEST_CALL && size <= code.size; size++) {
        uint32_t at = (uint32_t)code.size - size;
        if ((code.start[at] == PROF_X86_CALL || code.start[at] == PROF_X86_CALL_INDIRECT) &&
            prof_decode(code, at).effect == PROF_EFFECT_CALL)
            return true;
    }
    return false;
}

bool prof_may_end_in_call(struct prof_bytes code)
{
    /* Only decoding from the start tells an opcode from an operand, but that is seldom needed. */
    if (!last_bytes_read_as_call(code))
        return !code.size;
    enum prof_effect last = last_effect_in(code, false);
    return last == PROF_EFFECT_CALL || last == PROF_EFFECT_INVALID;
}

/* Assembly falls through from label to label. Returns the last symbol of the routine at `index`. */
static uint32_t last_label_of(const struct prof_builder *builder, uint32_t index, uint32_t end)
{
    const struct prof_code_symbol *symbol = &builder->symbols[index];
    for (; index + 1 < builder->header.symbols.count; index++, symbol++) {
        if (symbol->source->size || symbol[1].source->size || symbol[1].stored.start >= end ||
            symbol[1].source->section != symbol->source->section ||
            symbol[1].stored.start != symbol->stored.start + symbol->stored.size ||
            last_effect_in(prof_builder_code(builder, symbol), true) >= PROF_EFFECT_HALT)
            break;
    }
    return index;
}

static struct prof_trace trace_of(const struct prof_builder *builder,
                                  const struct prof_code_symbol *symbol, uint32_t size)
{
    struct prof_trace trace = {.code = prof_builder_code(builder, symbol),
                               .shapes = builder->shapes};
    trace.code.size = trace.code.size ? prof_min(size, builder->shape_count) : 0;
    return trace;
}

/* f.cold starts with the frame that f has where it jumps there. */
static struct prof_shape entry_shape_of(const struct prof_builder *builder,
                                        const struct prof_code_symbol *symbol)
{
    if (!prof_name_is_cold(symbol->name))
        return PROF_ENTRY_SHAPE;
    const struct prof_code_symbol *hot = &builder->symbols[symbol->stored.function];
    struct prof_trace trace = trace_of(builder, hot, hot->stored.size);
    trace.watch_start = (int64_t)symbol->stored.start - hot->stored.start;
    trace.watch_end = trace.watch_start + symbol->stored.size;
    prof_trace_code(&trace, PROF_ENTRY_SHAPE);
    bool is_known = !trace.failed && trace.at_watch.kind != PROF_SHAPE_LOST;
    return is_known ? trace.at_watch : (struct prof_shape){.kind = PROF_SHAPE_UNREACHED};
}

static struct prof_rule rule_of_realigned(const struct prof_trace *trace, struct prof_shape shape)
{
    int8_t rbp_slot = shape.rbp_depth ? PROF_SLOT_AT_RBP : PROF_SLOT_LIVE;
    bool is_stored = shape.kind == PROF_SHAPE_REALIGNED;
    if (prof_trace_ends_an_interrupt(trace) || (!is_stored && trace->cfa_register != PROF_X86_R10))
        return (struct prof_rule){.kind = PROF_RULE_UNKNOWN};
    return is_stored
               ? (struct prof_rule){-shape.height * PROF_WORD, PROF_RULE_AT_RBP, rbp_slot, 0, 0}
               : (struct prof_rule){0, PROF_RULE_R10, rbp_slot, 0, 0};
}

static struct prof_rule rule_of_shape(const struct prof_trace *trace, struct prof_shape shape)
{
    if (shape.kind == PROF_SHAPE_COPIED || shape.kind == PROF_SHAPE_REALIGNED)
        return rule_of_realigned(trace, shape);
    bool is_framed = shape.kind == PROF_SHAPE_FRAMED;
    struct prof_rule rule = {shape.height * PROF_WORD, is_framed ? PROF_RULE_RBP : PROF_RULE_RSP,
                             (int8_t)-shape.rbp_depth, 0, 0};
    if (!prof_trace_ends_an_interrupt(trace))
        return shape.height > 0 ? rule : (struct prof_rule){.kind = PROF_RULE_UNKNOWN};

    /* The CPU's frame is where iretq finds it, whatever was pushed before the entry. */
    int32_t extra = -PROF_SLOT_INTERRUPT_RIP - trace->at_iret.height;
    int32_t rbp_depth = shape.rbp_depth ? shape.rbp_depth + extra : 0;
    rule.cfa_offset += extra * PROF_WORD;
    rule.kind = is_framed ? PROF_RULE_INTERRUPT_RBP : PROF_RULE_INTERRUPT_RSP;
    rule.rbp_slot = (int8_t)(rbp_depth >= 0 && rbp_depth <= INT8_MAX ? -rbp_depth : PROF_SLOT_LOST);
    rule.r10_slot = rule.r11_slot = PROF_SLOT_LOST;
    return rule;
}

static bool is_in_cold_part(const struct prof_builder *builder, int64_t offset)
{
    uint32_t rank = prof_count_starts(builder->symbols, builder->header.symbols.count,
                                      sizeof *builder->symbols, (uint32_t)offset);
    const struct prof_code_symbol *symbol = &builder->symbols[rank ? rank - 1 : 0];
    return (uint64_t)(offset - symbol->stored.start) < symbol->stored.size &&
           prof_name_is_cold(symbol->name);
}

/* An interrupt's stub jumps on to a common part, mostly with words pushed. It has no return
 * address. A compiler leaves with an open frame only between a function and its cold part. */
static bool may_be_interrupt_stub(const struct prof_builder *builder,
                                  const struct prof_code_symbol *symbol,
                                  const struct prof_trace *trace)
{
    bool is_assembly = symbol->source->size == 0;
    if (is_assembly)
        return trace->ends_with_frame ||
               (trace->has_other_exit && !trace->returns && !trace->calls);
    if (!trace->leaves_with_frame || prof_name_is_cold(symbol->name))
        return false;
    return !is_in_cold_part(builder, symbol->stored.start + trace->lowest_target) ||
           !is_in_cold_part(builder, symbol->stored.start + trace->highest_target);
}

static bool trace_is_reliable(const struct prof_builder *builder,
                              const struct prof_code_symbol *symbol, const struct prof_trace *trace)
{
    if (trace->failed)
        return false;
    if (prof_trace_ends_an_interrupt(trace))
        return !trace->returns && trace->at_iret.kind == PROF_SHAPE_COUNTED;
    return !may_be_interrupt_stub(builder, symbol, trace);
}

static void put_traced_rows(struct prof_builder *builder, const struct prof_trace *trace,
                            uint32_t start, struct prof_rule fallback)
{
    for (uint32_t at = 0, end = 0; at < trace->code.size; at++) {
        struct prof_shape shape = trace->shapes[at];
        if (shape.kind != PROF_SHAPE_UNREACHED) {
            end = at + prof_decode(trace->code, at).size;
            prof_builder_put_row(builder, start + at,
                                 shape.kind == PROF_SHAPE_LOST ? fallback
                                                               : rule_of_shape(trace, shape));
        } else if (at == end) {
            /* Padding never runs, so it needs no row of its own. */
            struct prof_instruction instruction = prof_decode(trace->code, at);
            if (at && instruction.effect == PROF_EFFECT_PADDING)
                end += instruction.size;
            else
                prof_builder_put_row(builder, start + at, fallback);
        }
    }
}

uint32_t prof_infer_rows(struct prof_builder *builder, uint32_t index, uint32_t end,
                         uint32_t *reached)
{
    const struct prof_code_symbol *symbol = &builder->symbols[index];
    uint32_t last = last_label_of(builder, index, end);
    uint32_t start = symbol->stored.start;
    end = (uint32_t)prof_min(end, builder->symbols[last].stored.start +
                                      builder->symbols[last].stored.size);

    struct prof_shape entry = entry_shape_of(builder, symbol);
    struct prof_trace trace = trace_of(builder, symbol, end - start);
    *reached = start;
    if (!trace.code.size || prof_symbol_is_data(symbol->source) ||
        entry.kind == PROF_SHAPE_UNREACHED)
        return last + 1;
    prof_trace_code(&trace, entry);
    bool has_exit = trace.returns || trace.has_other_exit;
    struct prof_rule fallback = {.kind = has_exit ? PROF_RULE_UNKNOWN : PROF_RULE_NEVER_RETURNS};
    if (trace_is_reliable(builder, symbol, &trace)) {
        put_traced_rows(builder, &trace, start, fallback);
        builder->header.inferred_function_count++;
    } else {
        prof_builder_put_row(builder, start, fallback);
    }
    *reached = start + (uint32_t)trace.code.size;
    return last + 1;
}

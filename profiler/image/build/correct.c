/* Fixes what compilers get wrong in a kernel's .eh_frame.
 *
 *   - For __attribute__((interrupt)) they describe the CPU's frame as if it were a call's.
 *   - They say nothing of the word on the stack in `pushf; pop` and `push; popf`.
 *   - They miscount the words that a retpoline's calls push.
 *
 * Finding the first two means tracing much of the code, so it is skipped in large modules. */
#include "profiler/image/build/builder.h"
#include "profiler/image/build/trace.h"

enum {
    PROF_X86_PUSHF = 0x9C,
    PROF_X86_POPF = 0x9D,
    PROF_X86_REX_W = 0x48,
    PROF_X86_IRET = 0xCF
};

#define PROF_MAX_CORRECTED_MODULE (256u << 10)

static bool is_flags_opcode(uint8_t byte)
{
    return byte == PROF_X86_PUSHF || byte == PROF_X86_POPF;
}

/* Most code has none of these opcodes' bytes, and so need not be traced. */
static bool may_need_correction(struct prof_bytes code)
{
    for (size_t i = 0; i < code.size; i++)
        if (is_flags_opcode(code.start[i]) ||
            (code.start[i] == PROF_X86_IRET && i && code.start[i - 1] == PROF_X86_REX_W))
            return true;
    return false;
}

bool prof_fde_must_be_ignored(struct prof_builder *builder, const struct prof_code_symbol *symbol)
{
    struct prof_trace trace = {.code = prof_builder_code(builder, symbol),
                               .shapes = builder->shapes};
    if (prof_code_has_retpoline(trace.code))
        return true;
    if ((builder->elf->relocatable && builder->header.code_size > PROF_MAX_CORRECTED_MODULE) ||
        trace.code.size > builder->shape_count || !may_need_correction(trace.code) ||
        prof_name_is_cold(symbol->name))
        return false;
    prof_trace_code(&trace, PROF_ENTRY_SHAPE);
    if (trace.at_iret.kind == PROF_SHAPE_COUNTED && prof_trace_ends_an_interrupt(&trace))
        return true;
    for (size_t at = 0; at < trace.code.size && !trace.failed; at++)
        if (trace.shapes[at].kind == PROF_SHAPE_COUNTED && is_flags_opcode(trace.code.start[at]))
            builder->corrected = symbol;
    return false;
}

void prof_put_corrected_rows(struct prof_builder *builder, uint32_t start, uint32_t end,
                             struct prof_rule rule)
{
    const struct prof_code_symbol *symbol = builder->corrected;
    if (!symbol || rule.kind != PROF_RULE_RSP || end - symbol->stored.start > symbol->stored.size) {
        prof_builder_put_row(builder, start, rule);
        return;
    }
    for (uint32_t at = start; at < end; at++) {
        struct prof_shape shape = builder->shapes[at - symbol->stored.start];
        struct prof_rule corrected = rule;
        if (shape.kind == PROF_SHAPE_COUNTED && (shape.height - 1) * PROF_WORD == rule.cfa_offset)
            corrected.cfa_offset += PROF_WORD;
        if (at == start || shape.kind != PROF_SHAPE_UNREACHED)
            prof_builder_put_row(builder, at, corrected);
    }
}

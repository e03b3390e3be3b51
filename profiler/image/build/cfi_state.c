/* From a row of call frame information to the rule that the unwinder follows. */
#include "profiler/image/build/cfi.h"

enum {
    PROF_DWARF_DEREFERENCE = 0x06,
    PROF_DWARF_RBP_PLUS = 0x76,
    PROF_DWARF_LITERAL_0 = 0x30
};

/* The linker's rule for the PLT: rsp + 8 + ((rip & 15) >= N ? 8 : 0). Gives N, or else 0. */
static uint8_t match_plt_expression(struct prof_reader expression)
{
    static const uint8_t before[] = {0x77, 0x08, 0x80, 0x00, 0x3F, 0x1A};
    static const uint8_t after[] = {0x2A, 0x33, 0x24, 0x22};
    if (expression.end - expression.at != sizeof before + 1 + sizeof after ||
        __builtin_memcmp(expression.at, before, sizeof before) != 0 ||
        __builtin_memcmp(expression.end - sizeof after, after, sizeof after) != 0)
        return 0;
    uint8_t push = (uint8_t)(expression.at[sizeof before] - PROF_DWARF_LITERAL_0);
    return push < PROF_PLT_ENTRY_SIZE ? push : 0;
}

void prof_cfi_set_cfa_expression(struct prof_cfi_state *state, struct prof_reader expression)
{
    state->plt_push = match_plt_expression(expression);
    state->kind = state->plt_push ? PROF_KIND_PLT : PROF_RULE_UNSUPPORTED;
    if (prof_read_byte(&expression) != PROF_DWARF_RBP_PLUS)
        return;
    state->cfa_offset = prof_read_sleb(&expression);
    if (prof_read_byte(&expression) == PROF_DWARF_DEREFERENCE && !prof_reader_has_more(&expression))
        state->kind = PROF_RULE_AT_RBP;
}

int8_t prof_cfi_slot_of_expression(struct prof_reader expression)
{
    bool at_rbp = expression.end - expression.at == 2 && expression.at[0] == PROF_DWARF_RBP_PLUS &&
                  expression.at[1] == 0;
    return at_rbp ? PROF_SLOT_AT_RBP : PROF_SLOT_LOST;
}

static int8_t stored_slot(int8_t slot)
{
    return (int8_t)(slot > PROF_SLOT_LOST ? PROF_SLOT_LOST : slot);
}

/* Compilers do not say that rbp is back after `pop rbp`: its slot just falls below rsp. */
static int8_t rbp_slot_of(const struct prof_cfi_state *state)
{
    int8_t slot = stored_slot(state->rbp);
    bool is_below_rsp = slot == PROF_SLOT_AT_RBP || -(int64_t)slot * PROF_WORD > state->cfa_offset;
    if (state->kind != PROF_RULE_RSP || !is_below_rsp)
        return slot;
    return state->rbp_in_red_zone ? PROF_SLOT_LOST : PROF_SLOT_LIVE;
}

static bool cfa_is_supported(const struct prof_cfi_state *state)
{
    return state->kind != PROF_RULE_UNSUPPORTED && state->cfa_offset <= INT32_MAX &&
           state->cfa_offset >= (state->kind == PROF_RULE_RSP ? PROF_WORD : INT32_MIN);
}

static bool describes_call(const struct prof_cfi_state *state)
{
    return state->return_address == PROF_SLOT_RETURN_ADDRESS &&
           (state->rsp == PROF_SLOT_LIVE || state->rsp == PROF_SLOT_IS_CFA);
}

static bool describes_interrupt(const struct prof_cfi_state *state)
{
    return state->return_address == PROF_SLOT_INTERRUPT_RIP &&
           state->rsp == PROF_SLOT_INTERRUPT_RSP &&
           (state->kind == PROF_RULE_RSP || state->kind == PROF_RULE_RBP);
}

struct prof_rule prof_cfi_rule(const struct prof_cfi_state *state, bool is_signal_frame)
{
    if (state->return_address == PROF_SLOT_UNDEFINED)
        return (struct prof_rule){.kind = PROF_RULE_OUTERMOST};
    if (!cfa_is_supported(state) ||
        !(is_signal_frame ? describes_interrupt(state) : describes_call(state)))
        return (struct prof_rule){.kind = PROF_RULE_UNSUPPORTED};

    struct prof_rule rule = {(int32_t)state->cfa_offset, state->kind, rbp_slot_of(state), 0, 0};
    if (is_signal_frame) {
        rule.kind = rule.kind == PROF_RULE_RSP ? PROF_RULE_INTERRUPT_RSP : PROF_RULE_INTERRUPT_RBP;
        rule.r10_slot = stored_slot(state->r10);
        rule.r11_slot = stored_slot(state->r11);
    }
    return rule;
}

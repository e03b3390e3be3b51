/* Runs an FDE's program (DWARF 5, section 6.4), and turns each of its rows into a rule.
 * Only the registers that can lead to a caller are followed. */
#include "profiler/image/build/cfi.h"

enum prof_cfi_opcode {
    PROF_CFI_NOP = 0x00,
    PROF_CFI_ADVANCE_1 = 0x02,
    PROF_CFI_ADVANCE_2,
    PROF_CFI_ADVANCE_4,
    PROF_CFI_OFFSET_EXTENDED,
    PROF_CFI_RESTORE_EXTENDED,
    PROF_CFI_UNDEFINED,
    PROF_CFI_SAME_VALUE,
    PROF_CFI_REGISTER,
    PROF_CFI_REMEMBER_STATE,
    PROF_CFI_RESTORE_STATE,
    PROF_CFI_DEF_CFA,
    PROF_CFI_DEF_CFA_REGISTER,
    PROF_CFI_DEF_CFA_OFFSET,
    PROF_CFI_DEF_CFA_EXPRESSION,
    PROF_CFI_EXPRESSION,
    PROF_CFI_OFFSET_EXTENDED_SIGNED,
    PROF_CFI_DEF_CFA_SIGNED,
    PROF_CFI_DEF_CFA_OFFSET_SIGNED,
    PROF_CFI_VALUE_OFFSET,
    PROF_CFI_VALUE_OFFSET_SIGNED,
    PROF_CFI_VALUE_EXPRESSION,
    PROF_CFI_ARGUMENTS_SIZE = 0x2E,
    /* These three carry an operand in their low six bits. */
    PROF_CFI_ADVANCE = 0x40,
    PROF_CFI_OFFSET = 0x80,
    PROF_CFI_RESTORE = 0xC0,
    PROF_CFI_OPERAND_MASK = 0x3F
};

enum {
    PROF_DWARF_RBP = 6,
    PROF_DWARF_RSP = 7,
    PROF_DWARF_R10 = 10,
    PROF_DWARF_R11 = 11
};

#define PROF_MAX_REMEMBERED_STATES 8

/* The PLT's one rule becomes two rows an entry, so a small file could ask for a vast table. */
#define PROF_MAX_PLT_SIZE (256u << 10)

struct prof_cfi_machine {
    struct prof_builder *builder;
    const struct prof_fde *fde;
    struct prof_reader program;
    uint32_t at, end; /* offsets in the image's code */
    struct prof_cfi_state state, initial, remembered[PROF_MAX_REMEMBERED_STATES];
    uint32_t remembered_count;
    bool overflowed;
};

static int8_t *slot_of_column(const struct prof_fde *fde, struct prof_cfi_state *state,
                              uint64_t column)
{
    if (column == fde->return_column)
        return &state->return_address;
    switch (column) {
    case PROF_DWARF_RBP:
        return &state->rbp;
    case PROF_DWARF_RSP:
        return &state->rsp;
    case PROF_DWARF_R10:
        return &state->r10;
    case PROF_DWARF_R11:
        return &state->r11;
    default:
        return &state->other;
    }
}

static int64_t times_data_factor(const struct prof_cfi_machine *machine, uint64_t value)
{
    return (int64_t)(value * (uint64_t)machine->fde->data_factor);
}

static int8_t slot_at_offset(const struct prof_cfi_machine *machine, uint64_t factored)
{
    int64_t offset = times_data_factor(machine, factored);
    bool fits = offset < 0 && offset >= (int64_t)INT8_MIN * PROF_WORD && offset % PROF_WORD == 0;
    return (int8_t)(fits ? offset / PROF_WORD : PROF_SLOT_LOST);
}

static void set_cfa_register(struct prof_cfi_state *state, uint64_t column)
{
    state->kind = column == PROF_DWARF_RSP   ? PROF_RULE_RSP
                  : column == PROF_DWARF_RBP ? PROF_RULE_RBP
                  : column == PROF_DWARF_R10 ? PROF_RULE_R10
                  : column == PROF_DWARF_R11 ? PROF_RULE_R11
                                             : PROF_RULE_UNSUPPORTED;
}

static struct prof_reader read_cfi_expression(struct prof_cfi_machine *machine)
{
    return prof_read_part(&machine->program, prof_read_uleb(&machine->program));
}

/* Reads the rest of an opcode that says where a register is saved. Any other opcode is damage. */
static int8_t read_saved_slot(struct prof_cfi_machine *machine, uint8_t opcode, uint64_t column)
{
    struct prof_reader *program = &machine->program;
    switch (opcode) {
    case PROF_CFI_OFFSET_EXTENDED:
        return slot_at_offset(machine, prof_read_uleb(program));
    case PROF_CFI_OFFSET_EXTENDED_SIGNED:
        return slot_at_offset(machine, (uint64_t)prof_read_sleb(program));
    case PROF_CFI_RESTORE_EXTENDED:
        return *slot_of_column(machine->fde, &machine->initial, column);
    case PROF_CFI_UNDEFINED:
        return PROF_SLOT_UNDEFINED;
    case PROF_CFI_SAME_VALUE:
        return PROF_SLOT_LIVE;
    case PROF_CFI_REGISTER:
        return prof_read_uleb(program) == column ? PROF_SLOT_LIVE : PROF_SLOT_LOST;
    case PROF_CFI_VALUE_OFFSET:
    case PROF_CFI_VALUE_OFFSET_SIGNED:
        return prof_read_uleb(program) ? PROF_SLOT_LOST : PROF_SLOT_IS_CFA;
    case PROF_CFI_EXPRESSION:
        return prof_cfi_slot_of_expression(read_cfi_expression(machine));
    case PROF_CFI_VALUE_EXPRESSION:
        read_cfi_expression(machine);
        return PROF_SLOT_LOST;
    default:
        prof_reader_fail(program);
        return PROF_SLOT_LOST;
    }
}

static void run_register_opcode(struct prof_cfi_machine *machine, uint8_t opcode, uint64_t column)
{
    struct prof_cfi_state *state = &machine->state;
    int8_t slot = read_saved_slot(machine, opcode, column);
    *slot_of_column(machine->fde, state, column) = slot;
    if (column == PROF_DWARF_RBP)
        state->rbp_in_red_zone = slot < 0 && state->kind == PROF_RULE_RSP &&
                                 -(int64_t)slot * PROF_WORD > state->cfa_offset;
}

static void put_plt_rows(struct prof_cfi_machine *machine, uint32_t end)
{
    struct prof_cfi_state state = machine->state;
    state.kind = PROF_RULE_RSP;
    for (uint32_t at = machine->at; at < end; at++) {
        uint64_t inside = (machine->builder->header.code_address + at) % PROF_PLT_ENTRY_SIZE;
        state.cfa_offset = inside >= state.plt_push ? 2 * PROF_WORD : PROF_WORD;
        prof_builder_put_row(machine->builder, at, prof_cfi_rule(&state, false));
    }
}

/* Ends the row in force, `distance` bytes on. */
static void advance_cfi(struct prof_cfi_machine *machine, uint64_t distance)
{
    if (distance > machine->end - machine->at) {
        prof_reader_fail(&machine->program);
        return;
    }
    if (machine->state.kind == PROF_KIND_PLT)
        machine->builder->plt_size += distance;
    if (machine->overflowed ||
        (machine->state.kind == PROF_KIND_PLT && machine->builder->plt_size > PROF_MAX_PLT_SIZE))
        machine->state.kind = PROF_RULE_UNSUPPORTED;
    if (machine->state.kind == PROF_KIND_PLT)
        put_plt_rows(machine, machine->at + (uint32_t)distance);
    else if (distance)
        prof_put_corrected_rows(machine->builder, machine->at, machine->at + (uint32_t)distance,
                                prof_cfi_rule(&machine->state, machine->fde->is_signal_frame));
    machine->at += (uint32_t)distance;
}

static void run_state_opcode(struct prof_cfi_machine *machine, uint8_t opcode)
{
    if (machine->overflowed)
        return;
    if (opcode == PROF_CFI_RESTORE_STATE && !machine->remembered_count)
        prof_reader_fail(&machine->program);
    else if (opcode == PROF_CFI_RESTORE_STATE)
        machine->state = machine->remembered[--machine->remembered_count];
    else if (machine->remembered_count < PROF_MAX_REMEMBERED_STATES)
        machine->remembered[machine->remembered_count++] = machine->state;
    else
        machine->overflowed = true;
}

static void run_extended_cfi_opcode(struct prof_cfi_machine *machine, uint8_t opcode)
{
    struct prof_reader *program = &machine->program;
    struct prof_cfi_state *state = &machine->state;
    if (opcode == PROF_CFI_DEF_CFA || opcode == PROF_CFI_DEF_CFA_SIGNED ||
        opcode == PROF_CFI_DEF_CFA_REGISTER)
        set_cfa_register(state, prof_read_uleb(program));
    switch (opcode) {
    case PROF_CFI_NOP:
    case PROF_CFI_DEF_CFA_REGISTER:
        break;
    case PROF_CFI_ADVANCE_1:
    case PROF_CFI_ADVANCE_2:
    case PROF_CFI_ADVANCE_4:
        advance_cfi(machine, prof_read_fixed(program, (size_t)1 << (opcode - PROF_CFI_ADVANCE_1)) *
                                 machine->fde->code_factor);
        break;
    case PROF_CFI_REMEMBER_STATE:
    case PROF_CFI_RESTORE_STATE:
        run_state_opcode(machine, opcode);
        break;
    case PROF_CFI_DEF_CFA:
    case PROF_CFI_DEF_CFA_OFFSET:
        state->cfa_offset = (int64_t)prof_read_uleb(program);
        break;
    case PROF_CFI_DEF_CFA_SIGNED:
    case PROF_CFI_DEF_CFA_OFFSET_SIGNED:
        state->cfa_offset = times_data_factor(machine, (uint64_t)prof_read_sleb(program));
        break;
    case PROF_CFI_DEF_CFA_EXPRESSION:
        prof_cfi_set_cfa_expression(state, read_cfi_expression(machine));
        break;
    case PROF_CFI_ARGUMENTS_SIZE:
        prof_read_uleb(program);
        break;
    default:
        run_register_opcode(machine, opcode, prof_read_uleb(program));
    }
}

static bool run_cfi_program(struct prof_cfi_machine *machine, struct prof_reader program)
{
    machine->program = program;
    while (prof_reader_has_more(&machine->program)) {
        uint8_t opcode = prof_read_byte(&machine->program);
        uint8_t operand = opcode & PROF_CFI_OPERAND_MASK;
        if (opcode >= PROF_CFI_RESTORE)
            run_register_opcode(machine, PROF_CFI_RESTORE_EXTENDED, operand);
        else if (opcode >= PROF_CFI_OFFSET)
            run_register_opcode(machine, PROF_CFI_OFFSET_EXTENDED, operand);
        else if (opcode >= PROF_CFI_ADVANCE)
            advance_cfi(machine, operand * machine->fde->code_factor);
        else
            run_extended_cfi_opcode(machine, opcode);
    }
    return !machine->program.failed;
}

bool prof_put_fde_rows(struct prof_builder *builder, const struct prof_fde *fde)
{
    uint32_t start = (uint32_t)(fde->address - builder->header.code_address);
    struct prof_cfi_machine machine = {
        .builder = builder,
        .fde = fde,
        .at = start,
        .end = start + (uint32_t)fde->size,
        .state = {.kind = PROF_RULE_UNSUPPORTED},
    };
    if (!run_cfi_program(&machine, fde->common_program))
        return false;
    machine.initial = machine.state;
    if (!run_cfi_program(&machine, fde->program))
        return false;
    advance_cfi(&machine, machine.end - machine.at);
    return true;
}

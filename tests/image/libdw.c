/* Works out, from libdw's reading of .eh_frame, the rule that each byte of code should have. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/image/libdw.h"

enum {
    RBP = 6,
    RSP = 7,
    R10 = 10,
    R11 = 11
};
enum {
    UNDEFINED = 100,
    IS_CFA,
    PLT_EXPRESSION_LENGTH = 9
};

static const struct prof_rule unsupported = {.kind = PROF_RULE_UNSUPPORTED};

static int slot_of(Dwarf_Frame *frame, int column)
{
    Dwarf_Op storage[3];
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_register(frame, column, storage, &ops, &count) != 0)
        errx(1, "%s", dwarf_errmsg(-1));
    if (count == 0)
        return ops ? UNDEFINED : PROF_SLOT_LIVE;
    if (ops[0].atom == DW_OP_call_frame_cfa && count == 2 && ops[1].atom == DW_OP_stack_value)
        return IS_CFA;
    if (ops[0].atom == DW_OP_call_frame_cfa && count == 2 && ops[1].atom == DW_OP_plus_uconst) {
        int64_t words = (int64_t)ops[1].number / 8;
        return words < 0 && words >= INT8_MIN ? (int)words : PROF_SLOT_LOST;
    }
    bool at_rbp = count <= 2 && ops[count - 1].atom == DW_OP_breg6 && ops[count - 1].number == 0;
    return at_rbp ? PROF_SLOT_AT_RBP : PROF_SLOT_LOST;
}

static struct prof_rule cfa_rule(Dwarf_Frame *frame, uint64_t address)
{
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count == 0)
        return unsupported;
    if (count == 1 && ops[0].atom == DW_OP_bregx) {
        uint8_t kinds[] = {[RBP] = PROF_RULE_RBP,
                           [RSP] = PROF_RULE_RSP,
                           [R10] = PROF_RULE_R10,
                           [R11] = PROF_RULE_R11};
        if (ops[0].number >= sizeof kinds || !kinds[ops[0].number])
            return unsupported;
        return (struct prof_rule){.kind = kinds[ops[0].number],
                                  .cfa_offset = (int32_t)ops[0].number2};
    }
    if (count == 2 && ops[0].atom == DW_OP_breg6 && ops[1].atom == DW_OP_deref)
        return (struct prof_rule){.kind = PROF_RULE_AT_RBP, .cfa_offset = (int32_t)ops[0].number};
    if (count == PLT_EXPRESSION_LENGTH && ops[1].atom == DW_OP_breg16) {
        bool has_pushed = address % 16 >= (uint64_t)(ops[4].atom - DW_OP_lit0);
        return (struct prof_rule){.kind = PROF_RULE_RSP, .cfa_offset = has_pushed ? 16 : 8};
    }
    return unsupported;
}

static int8_t scratch_slot(Dwarf_Frame *frame, int column)
{
    int slot = slot_of(frame, column);
    return (int8_t)(slot == UNDEFINED ? PROF_SLOT_LIVE : slot);
}

static struct prof_rule expected_rule(Dwarf_Frame *frame, uint64_t address)
{
    bool is_signal_frame;
    int return_slot = slot_of(frame, dwarf_frame_info(frame, NULL, NULL, &is_signal_frame));
    if (return_slot == UNDEFINED)
        return (struct prof_rule){.kind = PROF_RULE_OUTERMOST};
    struct prof_rule rule = cfa_rule(frame, address);
    if (rule.kind == PROF_RULE_UNSUPPORTED)
        return rule;

    rule.rbp_slot = scratch_slot(frame, RBP);
    bool was_popped = rule.rbp_slot == PROF_SLOT_AT_RBP || rule.cfa_offset + 8 * rule.rbp_slot < 0;
    if (rule.kind == PROF_RULE_RSP && was_popped)
        rule.rbp_slot = PROF_SLOT_LIVE;
    if (!is_signal_frame)
        return return_slot == -1 && slot_of(frame, RSP) == IS_CFA ? rule : unsupported;
    if (return_slot != -5 || slot_of(frame, RSP) != -2)
        return unsupported;
    rule.kind = rule.kind == PROF_RULE_RSP ? PROF_RULE_INTERRUPT_RSP : PROF_RULE_INTERRUPT_RBP;
    rule.r10_slot = scratch_slot(frame, R10);
    rule.r11_slot = scratch_slot(frame, R11);
    return rule;
}

static bool rules_equal(struct prof_rule left, struct prof_rule right)
{
    return left.kind == right.kind && left.cfa_offset == right.cfa_offset &&
           left.rbp_slot == right.rbp_slot && left.r10_slot == right.r10_slot &&
           left.r11_slot == right.r11_slot;
}

void compare_with_libdw(const char *path, const struct prof_tables *tables)
{
    elf_version(EV_CURRENT);
    Dwarf_CFI *cfi = dwarf_getcfi_elf(elf_begin(open(path, O_RDONLY), ELF_C_READ, NULL));
    struct prof_tables_summary summary = prof_tables_summarize(tables);
    uint32_t counts[PROF_RULE_UNSUPPORTED + 1] = {0};
    uint32_t compared = 0;
    uint32_t wrong = 0;
    uint32_t mended = 0;
    printf("{\"mended\": [");
    for (uint32_t offset = 0; offset < summary.code_size; offset++) {
        uint64_t address = summary.code_address + offset;
        Dwarf_Frame *frame;
        if (dwarf_cfi_addrframe(cfi, address, &frame) != 0)
            continue;
        struct prof_rule expected = expected_rule(frame, address);
        struct prof_rule ours = prof_tables_find_rule(tables, offset);
        if (ours.r11_slot == PROF_SLOT_ENTRY)
            ours.r11_slot = ours.kind == PROF_RULE_INTERRUPT_RSP ? PROF_SLOT_LOST : PROF_SLOT_LIVE;
        free(frame);
        compared++;
        counts[ours.kind]++;
        struct prof_rule one_word_lower = ours;
        one_word_lower.cfa_offset -= 8;
        if (ours.kind == PROF_RULE_RSP && rules_equal(one_word_lower, expected))
            printf("%s%" PRIu64, mended++ ? ", " : "", address);
        else if (!rules_equal(ours, expected) && wrong++ < 10)
            warnx("%" PRIx64 ": kind %u, offset %d, rbp %d; libdw has %u, %d, %d", address,
                  ours.kind, ours.cfa_offset, ours.rbp_slot, expected.kind, expected.cfa_offset,
                  expected.rbp_slot);
    }
    printf("], \"compared\": %u, \"wrong\": %u, \"unsupported\": %u, \"r10\": %u, \"r11\": %u, "
           "\"at_rbp\": %u, \"interrupt\": %u}\n",
           compared, wrong, counts[PROF_RULE_UNSUPPORTED], counts[PROF_RULE_R10],
           counts[PROF_RULE_R11], counts[PROF_RULE_AT_RBP], counts[PROF_RULE_INTERRUPT_RSP]);
}

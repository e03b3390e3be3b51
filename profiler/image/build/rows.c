/* Covers an image's code with unwind rows, and indexes them.
 *
 * Rows come from .eh_frame and .debug_frame, and are inferred from the instructions where those
 * have no entry. If any of a format is damaged, none of it is used. */
#include "profiler/image/build/cfi.h"
#include "profiler/image/build/trace.h"

#define PROF_MIN_BLOCK_SHIFT 4

/* A set of formats. */
enum {
    PROF_EH_FRAME = 1,
    PROF_DEBUG_FRAME = 2,
    PROF_BOTH_FRAMES = PROF_EH_FRAME | PROF_DEBUG_FRAME,
    PROF_FORMAT_BITS = 2
};

/* 0 for any other section. A debug section that is compressed, or not in memory, is as none. */
static uint32_t cfi_format_of(const struct prof_elf *elf, uint32_t index)
{
    const struct prof_elf_section *section = prof_elf_section_at(elf, index);
    if (prof_elf_section_is(elf, section, ".eh_frame"))
        return PROF_EH_FRAME;
    bool is_absent = section->flags & PROF_ELF_COMPRESSED || (!elf->file && !section->address);
    return !is_absent && prof_elf_section_is(elf, section, ".debug_frame") ? PROF_DEBUG_FRAME : 0;
}

static struct prof_cfi_section cfi_section_at(const struct prof_elf *elf, uint32_t index,
                                              uint32_t format)
{
    const struct prof_elf_section *section = prof_elf_section_at(elf, index);
    return (struct prof_cfi_section){prof_elf_contents(elf, section), section->address,
                                     format == PROF_DEBUG_FRAME};
}

static uint32_t count_fdes(const struct prof_elf *elf)
{
    uint32_t count = 0;
    for (uint32_t index = 0; index < elf->section_count; index++) {
        uint32_t format = cfi_format_of(elf, index);
        struct prof_cfi_section section = cfi_section_at(elf, index, format);
        struct prof_reader reader = prof_reader_of(section.bytes, 0);
        for (uint32_t offset; format && prof_next_fde(&section, &reader, &offset);)
            count++;
    }
    return count;
}

size_t prof_rows_scratch(const struct prof_elf *elf)
{
    return count_fdes(elf) * sizeof(struct prof_sort_item) +
           prof_builder_room(prof_traced_size_limit(elf), sizeof(struct prof_shape));
}

/* Whether a function starts here, and no call can return here. */
static bool is_entry_alone(struct prof_builder *builder, uint32_t start)
{
    uint32_t count = builder->header.symbols.count;
    while (builder->symbols_passed < count &&
           builder->symbols[builder->symbols_passed].stored.start < start)
        builder->symbols_passed++;
    const struct prof_code_symbol *symbol = &builder->symbols[builder->symbols_passed];
    if (builder->symbols_passed == count || symbol->stored.start != start)
        return false;
    if (builder->symbols_passed && symbol[-1].stored.start + symbol[-1].stored.size == start)
        return !prof_may_end_in_call(prof_builder_code(builder, symbol - 1));
    return !start || builder->last_rule.kind == PROF_RULE_UNKNOWN; /* no FDE covers the gap */
}

void prof_builder_put_row(struct prof_builder *builder, uint32_t start, struct prof_rule rule)
{
    struct prof_stored_row row = {start, rule};
    bool needs_r11 =
        (rule.kind == PROF_RULE_INTERRUPT_RSP || rule.kind == PROF_RULE_INTERRUPT_RBP) &&
        rule.r11_slot != PROF_SLOT_LOST;
    if (!needs_r11 && is_entry_alone(builder, start))
        row.rule.r11_slot = PROF_SLOT_ENTRY;
    else if (builder->header.rows.count &&
             __builtin_memcmp(&rule, &builder->last_rule, sizeof rule) == 0)
        return;
    prof_builder_put(builder, &row, sizeof row);
    builder->last_rule = rule;
    builder->header.rows.count++;
    builder->header.unsupported_row_count += rule.kind == PROF_RULE_UNSUPPORTED;
}

/* The key is the code's address, `index` the FDE's offset, and `extra` its section and format. */
struct prof_fde_list {
    struct prof_sort_item *items;
    uint32_t count;
};

static bool list_fdes(struct prof_builder *builder, uint32_t index, uint32_t format,
                      struct prof_fde_list *list)
{
    struct prof_cfi_section section = cfi_section_at(builder->elf, index, format);
    struct prof_bytes bytes = section.bytes;
    struct prof_reader reader = prof_reader_of(bytes, 0);
    for (uint32_t offset; prof_next_fde(&section, &reader, &offset);) {
        struct prof_fde fde;
        if (!prof_read_fde(&section, offset, &fde))
            return false;
        if (fde.size && prof_builder_covers(builder, fde.address, fde.size))
            list->items[list->count++] =
                (struct prof_sort_item){fde.address, offset, index << PROF_FORMAT_BITS | format};
        else if (fde.size && (prof_builder_covers(builder, fde.address, 0) ||
                              !prof_builder_is_code(builder, fde.address)))
            return false;
    }
    bool is_wiped = bytes.size > PROF_WORD && !(bytes.start[0] | bytes.start[1]);
    return !reader.failed && !is_wiped &&
           bytes.size == prof_elf_section_at(builder->elf, index)->size;
}

/* Covers [start, end), which has no FDE. `symbol` is the first one not yet passed. */
static void put_rows_without_cfi(struct prof_builder *builder, uint32_t start, uint32_t end,
                                 uint32_t *symbol)
{
    struct prof_rule unknown = {.kind = PROF_RULE_UNKNOWN};
    while (*symbol < builder->header.symbols.count &&
           builder->symbols[*symbol].stored.start < end) {
        uint32_t next = builder->symbols[*symbol].stored.start;
        if (next < start) {
            ++*symbol;
            continue;
        }
        if (start < next)
            prof_builder_put_row(builder, start, unknown);
        *symbol = prof_infer_rows(builder, *symbol, end, &start);
    }
    if (start < end)
        prof_builder_put_row(builder, start, unknown);
}

static bool fde_is_misleading(struct prof_builder *builder, const struct prof_fde *fde,
                              uint32_t symbol)
{
    builder->corrected = NULL;
    return !fde->is_signal_frame && symbol < builder->header.symbols.count &&
           builder->header.code_address + builder->symbols[symbol].stored.start == fde->address &&
           prof_fde_must_be_ignored(builder, &builder->symbols[symbol]);
}

static bool put_all_rows(struct prof_builder *builder, struct prof_fde_list list)
{
    builder->size = builder->header.rows.offset;
    builder->header.rows.count = builder->symbols_passed = 0;
    builder->plt_size = 0;
    builder->header.unsupported_row_count = builder->header.inferred_function_count = 0;
    if (!list.count && !builder->header.symbols.count)
        return true; /* with no rows at all, the unwinder follows frame pointers */

    uint32_t reached = 0;
    uint32_t symbol = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        struct prof_sort_item item = list.items[i];
        struct prof_fde fde;
        struct prof_cfi_section section = cfi_section_at(
            builder->elf, item.extra >> PROF_FORMAT_BITS, item.extra & PROF_BOTH_FRAMES);
        prof_read_fde(&section, item.index, &fde);
        uint32_t start = (uint32_t)(fde.address - builder->header.code_address);
        if (i && item.key == list.items[i - 1].key && start + fde.size == reached)
            continue; /* the linker folded two identical functions, or both formats have it */
        if (start < reached)
            return false;
        put_rows_without_cfi(builder, reached, start, &symbol);
        reached = start + (uint32_t)fde.size;
        if (fde_is_misleading(builder, &fde, symbol))
            put_rows_without_cfi(builder, start, reached, &symbol);
        else if (!prof_put_fde_rows(builder, &fde))
            return false;
    }
    put_rows_without_cfi(builder, reached, builder->header.code_size, &symbol);
    return true;
}

/* About one block for each row, so that a lookup searches among very few. */
static void put_row_index(struct prof_builder *builder)
{
    struct prof_tables *header = &builder->header;
    header->block_shift = PROF_MIN_BLOCK_SHIFT;
    while (header->code_size >> header->block_shift > header->rows.count)
        header->block_shift++;
    header->blocks = prof_builder_begin_array(builder);
    header->blocks.count = (header->code_size >> header->block_shift) + 2;
    if (builder->size > builder->build->output_size) {
        builder->size += header->blocks.count * sizeof(uint32_t);
        return;
    }
    const struct prof_stored_row *rows =
        prof_tables_at(builder->build->output, header->rows.offset);
    uint32_t row = 0;
    for (uint64_t block = 0; block < header->blocks.count; block++) {
        while (row + 1 < header->rows.count && rows[row + 1].start <= block << header->block_shift)
            row++;
        prof_builder_put(builder, &row, sizeof row);
    }
}

/* False if one of the formats is damaged. */
static bool put_rows_from(struct prof_builder *builder, uint32_t formats,
                          struct prof_sort_item *items)
{
    struct prof_fde_list list = {items, 0};
    for (uint32_t index = 0; index < builder->elf->section_count; index++) {
        uint32_t format = cfi_format_of(builder->elf, index);
        if (format & formats && !list_fdes(builder, index, format, &list))
            return false;
    }
    prof_sort_items(list.items, list.count);
    builder->build->has_unwind_data = list.count > 0;
    return put_all_rows(builder, list);
}

void prof_build_rows(struct prof_builder *builder)
{
    const struct prof_elf *elf = builder->elf;
    struct prof_sort_item *items = prof_builder_take(builder, count_fdes(elf), sizeof *items);
    builder->shape_count = prof_traced_size_limit(elf);
    builder->shapes = prof_builder_take(builder, builder->shape_count, sizeof *builder->shapes);
    builder->header.rows = prof_builder_begin_array(builder);

    static const uint8_t choices[] = {PROF_BOTH_FRAMES, PROF_EH_FRAME, PROF_DEBUG_FRAME, 0};
    const uint8_t *formats = choices;
    while (!put_rows_from(builder, *formats, items))
        formats++;
    builder->build->unwind_damaged = !(*formats & PROF_EH_FRAME);
    builder->build->debug_frame_damaged = !(*formats & PROF_DEBUG_FRAME);
    if (builder->header.rows.count)
        put_row_index(builder);
}

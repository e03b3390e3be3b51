/* Covers an image's code with unwind rows, and indexes them.
 *
 * .eh_frame is used where it speaks, and the code itself where it does not. If any of it is
 * damaged, none of it is trusted. */
#include "profiler/image/build_cfi.h"

enum {
    PROF_MIN_BLOCK_SHIFT = 4
};

static const struct prof_elf_section *next_eh_frame(const struct prof_elf *elf,
                                                    const struct prof_elf_section *after)
{
    return prof_elf_find_section(elf, ".eh_frame", after);
}

static uint32_t count_fdes(const struct prof_elf *elf)
{
    uint32_t count = 0;
    for (const struct prof_elf_section *section = next_eh_frame(elf, NULL); section;
         section = next_eh_frame(elf, section)) {
        struct prof_bytes bytes = prof_elf_contents(elf, section);
        struct prof_reader reader = prof_reader_of(bytes, 0);
        for (uint32_t offset; prof_next_fde(bytes, &reader, &offset);)
            count++;
    }
    return count;
}

size_t prof_rows_scratch(const struct prof_elf *elf)
{
    return count_fdes(elf) * sizeof(struct prof_sort_item);
}

void prof_builder_put_row(struct prof_builder *builder, uint32_t start, struct prof_rule rule)
{
    struct prof_stored_row row = {start, rule};
    struct prof_rule last = builder->last_rule;
    if (builder->header.rows.count && rule.cfa_offset == last.cfa_offset &&
        rule.kind == last.kind && rule.rbp_slot == last.rbp_slot &&
        rule.r10_slot == last.r10_slot && rule.r11_slot == last.r11_slot)
        return;
    prof_builder_put(builder, &row, sizeof row);
    builder->last_rule = rule;
    builder->header.rows.count++;
    builder->header.unsupported_row_count += rule.kind == PROF_RULE_UNSUPPORTED;
}

/* The key is the code's address, `index` the FDE's offset and `extra` its section. */
struct prof_fde_list {
    struct prof_sort_item *items;
    uint32_t count;
};

static bool list_fdes(struct prof_builder *builder, const struct prof_elf_section *section,
                      struct prof_fde_list *list)
{
    struct prof_bytes bytes = prof_elf_contents(builder->elf, section);
    struct prof_reader reader = prof_reader_of(bytes, 0);
    uint32_t section_index = (uint32_t)(section - prof_elf_section_at(builder->elf, 0));
    for (uint32_t offset; prof_next_fde(bytes, &reader, &offset);) {
        struct prof_fde fde;
        if (!prof_read_fde(builder->elf, section, offset, &fde))
            return false;
        if (fde.size && prof_builder_covers(builder, fde.address, fde.size))
            list->items[list->count++] =
                (struct prof_sort_item){fde.address, offset, section_index};
        else if (fde.size && (prof_builder_covers(builder, fde.address, 0) ||
                              !prof_builder_is_code(builder, fde.address)))
            return false;
    }
    bool is_wiped = bytes.size > PROF_WORD && !(bytes.start[0] | bytes.start[1]);
    return !reader.failed && !is_wiped && bytes.size == section->size;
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
    builder->mended = NULL;
    return !fde->is_signal_frame && symbol < builder->header.symbols.count &&
           builder->header.code_address + builder->symbols[symbol].stored.start == fde->address &&
           prof_check_described_code(builder, &builder->symbols[symbol]);
}

static bool put_all_rows(struct prof_builder *builder, struct prof_fde_list list)
{
    builder->size = builder->header.rows.offset;
    builder->header.rows.count = 0;
    builder->header.unsupported_row_count = builder->header.inferred_function_count = 0;
    if (!list.count && !builder->header.symbols.count)
        return true; /* with no rows at all, the unwinder follows frame pointers */

    uint32_t reached = 0;
    uint32_t symbol = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        struct prof_sort_item item = list.items[i];
        struct prof_fde fde;
        prof_read_fde(builder->elf, prof_elf_section_at(builder->elf, item.extra), item.index,
                      &fde);
        uint32_t start = (uint32_t)(fde.address - builder->header.code_address);
        if (i && item.key == list.items[i - 1].key && start + fde.size == reached)
            continue; /* the linker folded two identical functions */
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

void prof_build_rows(struct prof_builder *builder)
{
    const struct prof_elf *elf = builder->elf;
    struct prof_fde_list list = {prof_builder_take(builder, count_fdes(elf), sizeof *list.items),
                                 0};
    bool sound = true;
    for (const struct prof_elf_section *section = next_eh_frame(elf, NULL); section && sound;
         section = next_eh_frame(elf, section))
        sound = list_fdes(builder, section, &list);
    prof_sort_items(list.items, list.count);

    prof_infer_prepare(builder);
    builder->header.rows = prof_builder_begin_array(builder);
    if (!sound || !put_all_rows(builder, list)) {
        builder->build->unwind_damaged = true;
        list.count = 0;
        put_all_rows(builder, list);
    }
    builder->build->has_eh_frame = list.count > 0;
    if (builder->header.rows.count)
        put_row_index(builder);
}

/* Chooses the symbols that name code, so that each address has at most one.
 *
 * Of several at one address the best by alias_rank is kept. A symbol inside another is dropped, and
 * so is a NASM local label. An unsized label reaches to the next symbol or its section's end. */
#include "profiler/image/build/builder.h"

enum {
    PROF_SYMBOL_LABEL,
    PROF_SYMBOL_OBJECT,
    PROF_SYMBOL_FUNCTION,
    PROF_SYMBOL_FILE = 4,
    PROF_SYMBOL_INDIRECT_FUNCTION = 10
};
enum {
    PROF_BINDING_LOCAL,
    PROF_BINDING_GLOBAL
};
#define PROF_FIRST_RESERVED_SECTION 0xFF00

static uint32_t symbol_type(const struct prof_elf_symbol *symbol)
{
    return symbol->info & 0xF;
}

static bool symbol_is_local(const struct prof_elf_symbol *symbol)
{
    return symbol->info >> 4 == PROF_BINDING_LOCAL;
}

bool prof_symbol_is_data(const struct prof_elf_symbol *symbol)
{
    return symbol_type(symbol) == PROF_SYMBOL_OBJECT;
}

struct prof_symbol_table prof_symbol_table_of(const struct prof_elf *elf)
{
    const struct prof_elf_section *section = prof_elf_symbol_section(elf);
    struct prof_bytes symbols = prof_elf_contents(elf, section);
    return (struct prof_symbol_table){
        .symbols = (const struct prof_elf_symbol *)symbols.start,
        .count = (uint32_t)(symbols.size / sizeof(struct prof_elf_symbol)),
        .names = prof_elf_contents(elf, section ? prof_elf_section_at(elf, section->link) : NULL),
    };
}

/* NULL unless the symbol is of a kind that names code, and belongs to a code section. */
static const struct prof_elf_section *code_section_of(const struct prof_elf *elf,
                                                      const struct prof_elf_symbol *symbol)
{
    uint32_t type = symbol_type(symbol);
    const struct prof_elf_section *section = prof_elf_section_at(elf, symbol->section);
    bool names_code = (type <= PROF_SYMBOL_FUNCTION || type == PROF_SYMBOL_INDIRECT_FUNCTION) &&
                      symbol->section < PROF_FIRST_RESERVED_SECTION && prof_elf_is_code(section);
    return names_code ? section : NULL;
}

static uint32_t count_code_symbols(const struct prof_elf *elf)
{
    struct prof_symbol_table table = prof_symbol_table_of(elf);
    uint32_t count = 0;
    for (uint32_t i = 0; i < table.count; i++)
        count += code_section_of(elf, &table.symbols[i]) != NULL;
    return count;
}

size_t prof_symbols_scratch(const struct prof_elf *elf)
{
    return count_code_symbols(elf) *
           (sizeof(struct prof_code_symbol) + sizeof(struct prof_sort_item));
}

/* Among aliases the lowest wins: sized, then a function, then with few underscores, then global. */
static uint32_t alias_rank(const struct prof_elf_symbol *symbol, const char *name)
{
    uint32_t underscores = 0;
    while (underscores < 3 && name[underscores] == '_')
        underscores++;
    return (uint32_t)!symbol->size << 6 |
           (uint32_t)(symbol_type(symbol) == PROF_SYMBOL_LABEL) << 5 | underscores << 2 |
           (uint32_t)symbol_is_local(symbol) << 1 | (symbol->info >> 4 != PROF_BINDING_GLOBAL);
}

/* The key is the offset and the rank, `index` the symbol and `extra` its file. */
static uint32_t list_candidates(const struct prof_builder *builder, struct prof_symbol_table table,
                                struct prof_sort_item *items)
{
    uint32_t count = 0;
    uint32_t file = 0;
    for (uint32_t i = 0; i < table.count; i++) {
        const struct prof_elf_symbol *symbol = &table.symbols[i];
        const struct prof_elf_section *section = code_section_of(builder->elf, symbol);
        const char *name = prof_elf_string(table.names, symbol->name);
        if (symbol_type(symbol) == PROF_SYMBOL_FILE)
            file = name && *name ? i : 0;
        /* Assemblers' own labels start with a dot, as .L5 and ..@3.loop do. */
        if (!section || !name || !*name || (*name == '.' && !symbol->size))
            continue;
        uint64_t inside = symbol->value - (builder->elf->relocatable ? 0 : section->address);
        if (inside >= section->size ||
            !prof_builder_covers(builder, section->address, section->size))
            continue;
        uint64_t offset = section->address + inside - builder->header.code_address;
        items[count++] = (struct prof_sort_item){offset << 32 | alias_rank(symbol, name), i,
                                                 symbol_is_local(symbol) ? file : 0};
    }
    return count;
}

/* NASM writes the local label .loop of `copy` as copy.loop. */
static bool is_local_label_of(const char *name, const char *owner)
{
    return prof_text_starts_with(prof_text_of(name), owner) &&
           name[prof_text_of(owner).length] == '.';
}

static bool is_part_of(const struct prof_code_symbol *symbol, const struct prof_code_symbol *last,
                       const char *last_label)
{
    uint32_t distance = symbol->stored.start - last->stored.start;
    if (distance >= last->stored.size)
        return false;
    if (last->source->size)
        return !distance || symbol->source->size <= last->stored.size - distance;
    return !distance || (!symbol->source->size && (is_local_label_of(symbol->name, last->name) ||
                                                   is_local_label_of(symbol->name, last_label)));
}

static struct prof_code_symbol make_code_symbol(const struct prof_builder *builder,
                                                struct prof_symbol_table table,
                                                struct prof_sort_item item)
{
    const struct prof_elf_symbol *source = &table.symbols[item.index];
    const struct prof_elf_section *section = prof_elf_section_at(builder->elf, source->section);
    uint32_t start = (uint32_t)(item.key >> 32);
    uint64_t room = section->address + section->size - builder->header.code_address - start;
    return (struct prof_code_symbol){
        .stored = {.start = start,
                   .size = (uint32_t)(source->size ? prof_min(source->size, room) : room)},
        .source = source,
        .name = prof_elf_string(table.names, source->name),
        .file = item.extra,
    };
}

static uint32_t choose_symbols(struct prof_builder *builder, struct prof_sort_item *items)
{
    struct prof_symbol_table table = prof_symbol_table_of(builder->elf);
    uint32_t candidates = list_candidates(builder, table, items);
    prof_sort_items(items, candidates);

    uint32_t count = 0;
    const char *last_label = ""; /* NASM names local labels after the last alias, kept or not */
    for (uint32_t i = 0; i < candidates; i++) {
        struct prof_code_symbol symbol = make_code_symbol(builder, table, items[i]);
        struct prof_code_symbol *last = count ? &builder->symbols[count - 1] : NULL;
        if (last && is_part_of(&symbol, last, last_label)) {
            if (symbol.stored.start == last->stored.start &&
                !is_local_label_of(symbol.name, last->name))
                last_label = symbol.name;
            continue;
        }
        if (last)
            last->stored.size =
                (uint32_t)prof_min(last->stored.size, symbol.stored.start - last->stored.start);
        builder->symbols[count++] = symbol;
        last_label = symbol.name;
    }
    return count;
}

/* Only compiled functions of the main section are sure to be mapped and to hold no variables. */
static uint32_t checksum_of(const struct prof_builder *builder,
                            const struct prof_code_symbol *symbol)
{
    if (!builder->build->with_checksums || !symbol->source->size ||
        symbol_type(symbol->source) != PROF_SYMBOL_FUNCTION ||
        prof_elf_section_at(builder->elf, symbol->source->section) != builder->main_code)
        return 0;
    struct prof_bytes code = prof_builder_code(builder, symbol);
    return code.size ? prof_code_checksum(code.start, (uint32_t)code.size) : 0;
}

void prof_build_symbols(struct prof_builder *builder)
{
    uint32_t most = count_code_symbols(builder->elf);
    builder->symbols = prof_builder_take(builder, most, sizeof *builder->symbols);
    struct prof_sort_item *items = prof_builder_take(builder, most, sizeof *items);
    uint32_t count = choose_symbols(builder, items);
    builder->header.symbols.count = count;
    prof_build_names(builder, items);

    builder->header.symbols.offset = prof_builder_begin_array(builder).offset;
    for (uint32_t i = 0; i < count; i++) {
        struct prof_code_symbol *symbol = &builder->symbols[i];
        symbol->stored.checksum = checksum_of(builder, symbol);
        prof_builder_put(builder, &symbol->stored, sizeof symbol->stored);
    }
}

/* Groups symbols into functions, and gives each function a name that no other in the image has.
 *
 * A compiler splits and clones f into f.cold, f.part.0, f.isra.0 and so on: these are all f.
 * Static functions of one name are told apart by their source files, as "helper (a.c)". */
#include "profiler/base/sink.h"
#include "profiler/image/build/builder.h"

/* Arrays, not pointers, so that a position-independent kernel has nothing to relocate. */
static const char clone_suffixes[][12] = {"cold",       "part",        "isra",  "constprop",
                                          "localalias", "specialized", "__part"};
/* With these, and their numbers, link-time optimisation keeps two statics of one name apart. */
static const char private_suffixes[][12] = {"lto_priv", "llvm", "__uniq"};

struct prof_parsed_name {
    struct prof_text stem;
    uint32_t private_tag; /* 0 if there is no private suffix */
    bool is_clone, is_cold;
};

/* The text from `at` to the next dot. */
static struct prof_text name_piece(const char *at)
{
    struct prof_text piece = {at, 0};
    while (at[piece.length] && at[piece.length] != '.')
        piece.length++;
    return piece;
}

static bool is_suffix_in(struct prof_text piece, const char (*suffixes)[12], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (prof_text_is(piece, suffixes[i]))
            return true;
    return false;
}

static struct prof_parsed_name parse_symbol_name(const char *name)
{
    struct prof_parsed_name parsed = {.stem = name_piece(name)};
    bool in_stem = true;
    for (const char *dot = name + parsed.stem.length; *dot;) {
        struct prof_text piece = name_piece(dot + 1);
        dot = piece.bytes + piece.length;
        if (is_suffix_in(piece, clone_suffixes, PROF_COUNT_OF(clone_suffixes))) {
            parsed.is_cold = parsed.is_cold || prof_text_is(piece, "cold");
            parsed.is_clone = true;
            in_stem = false;
        } else if (in_stem &&
                   is_suffix_in(piece, private_suffixes, PROF_COUNT_OF(private_suffixes))) {
            struct prof_text number = name_piece(*dot ? dot + 1 : dot);
            parsed.private_tag = (uint32_t)prof_hash_text(PROF_HASH_START, number) << 1 | 1;
            in_stem = false;
        } else if (in_stem) {
            parsed.stem.length = (size_t)(dot - name);
        }
    }
    return parsed;
}

bool prof_name_is_cold(const char *name)
{
    return parse_symbol_name(name).is_cold;
}

struct prof_text prof_symbol_stem(const char *name, bool *is_private)
{
    struct prof_parsed_name parsed = parse_symbol_name(name);
    *is_private = parsed.private_tag != 0;
    return parsed.stem;
}

/* The last part of the path; "" for a global symbol. */
static const char *source_file_of(struct prof_symbol_table table,
                                  const struct prof_code_symbol *symbol)
{
    const char *name =
        symbol->file ? prof_elf_string(table.names, table.symbols[symbol->file].name) : "";
    for (const char *at = name; *at; at++)
        if (*at == '/')
            name = at + 1;
    return name;
}

/* Globals come first, then statics by the name of their file; a function before its clones. */
static uint64_t owner_key(struct prof_symbol_table table, const struct prof_code_symbol *symbol)
{
    struct prof_parsed_name parsed = parse_symbol_name(symbol->name);
    uint64_t tag = (uint64_t)(parsed.private_tag & 0xFFFFF) << 2;
    uint64_t order = parsed.is_cold ? 2 : parsed.is_clone;
    if (!symbol->file || tag)
        return tag | order;
    uint64_t hash = prof_string_hash(source_file_of(table, symbol));
    return (hash | 1) << 46 | (uint64_t)(symbol->file & 0xFFFFFF) << 22 | order;
}

/* A global symbol does not say which file it is from, but its clones lie near it: in the
 * same run of symbols from one file, or in the next. */
static bool is_clone_of_global(const struct prof_code_symbol *symbol,
                               const struct prof_code_symbol *global)
{
    struct prof_parsed_name parsed = parse_symbol_name(symbol->name);
    return !global->file && symbol->file && parsed.is_clone && !parsed.private_tag &&
           (parsed.is_cold || symbol->run - global->run <= 1);
}

/* Sets `function` in symbols that share a stem. Returns how many functions they are. */
static uint32_t find_functions(struct prof_builder *builder, const struct prof_sort_item *items,
                               uint32_t count)
{
    uint32_t functions = 0;
    uint32_t function = items[0].index;
    for (uint32_t i = 0; i < count; i++) {
        struct prof_code_symbol *symbol = &builder->symbols[items[i].index];
        bool is_clone = items[i].key & 3;
        if (!i || !is_clone || items[i].key >> 2 != items[i - 1].key >> 2) {
            bool joins = i && is_clone_of_global(symbol, &builder->symbols[items[0].index]);
            function = joins ? items[0].index : items[i].index;
            functions += !joins;
        }
        symbol->stored.function = function;
    }
    return functions;
}

static uint32_t put_symbol_name(struct prof_builder *builder, struct prof_text name,
                                const char *file, uint32_t ordinal)
{
    uint32_t offset = (uint32_t)builder->size;
    prof_builder_put_text(builder, name);
    if (*file || ordinal > 1) {
        prof_builder_put_text(builder, prof_text_of(" ("));
        prof_builder_put_text(builder, prof_text_of(file));
        if (ordinal > 1) {
            prof_builder_put_text(builder, prof_text_of(*file ? " #" : "#"));
            prof_builder_put_text(builder, prof_text_of(prof_decimal(ordinal, 0).text));
        }
        prof_builder_put_text(builder, prof_text_of(")"));
    }
    prof_builder_put(builder, "", 1);
    return offset;
}

static void name_same_stem(struct prof_builder *builder, struct prof_symbol_table table,
                           struct prof_sort_item *items, uint32_t count)
{
    for (uint32_t i = 0; count > 1 && i < count; i++)
        items[i].key = owner_key(table, &builder->symbols[items[i].index]);
    prof_sort_items(items, count);
    bool is_ambiguous = find_functions(builder, items, count) > 1;

    const char *file = "";
    uint32_t ordinal = 0; /* counts functions whose files have one name */
    uint32_t current = items[0].index;
    for (uint32_t i = 0; i < count; i++) {
        struct prof_code_symbol *symbol = &builder->symbols[items[i].index];
        struct prof_code_symbol *head = &builder->symbols[symbol->stored.function];
        struct prof_text stem = parse_symbol_name(symbol->name).stem;
        if (symbol == head) {
            const char *next =
                is_ambiguous && items[i].key >> 46 ? source_file_of(table, symbol) : "";
            ordinal = prof_string_equal(next, file) ? ordinal + 1 : 1;
            file = next;
            current = items[i].index;
            head->stored.function_name = put_symbol_name(builder, stem, file, ordinal);
        }
        symbol->stored.function_name = symbol->stored.name = head->stored.function_name;
        bool is_current = symbol->stored.function == current;
        if (symbol->name[stem.length])
            symbol->stored.name = put_symbol_name(builder, prof_text_of(symbol->name),
                                                  is_current ? file : "", is_current ? ordinal : 1);
    }
}

static void number_file_runs(struct prof_builder *builder)
{
    uint32_t run = 0;
    uint32_t file = 0;
    for (uint32_t i = 0; i < builder->header.symbols.count; i++) {
        struct prof_code_symbol *symbol = &builder->symbols[i];
        if (symbol->file && symbol->file != file) {
            file = symbol->file;
            run++;
        }
        symbol->run = run;
    }
}

void prof_build_names(struct prof_builder *builder, struct prof_sort_item *items)
{
    struct prof_symbol_table table = prof_symbol_table_of(builder->elf);
    uint32_t count = builder->header.symbols.count;
    number_file_runs(builder);
    for (uint32_t i = 0; i < count; i++) {
        struct prof_text stem = parse_symbol_name(builder->symbols[i].name).stem;
        items[i] = (struct prof_sort_item){prof_hash_text(PROF_HASH_START, stem), i, 0};
    }
    prof_sort_items(items, count);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && items[end].key == items[first].key)
            end++;
        name_same_stem(builder, table, items + first, end - first);
    }
}

#include "kernel/probe/place.h"

#include "profiler/core/print.h"
#include "profiler/image/lookup.h"
#include "profiler/image/map.h"

#define RETURN_ADDRESS_SIZE 8

struct spelling {
    enum {
        BY_SYMBOL,
        BY_LINE,
        BY_ADDRESS
    } kind;
    struct prof_text typed, name;
    uint64_t number; /* the offset, line or address */
};

/* The kernel's code, or a module's. */
struct code {
    const char *name;
    const struct prof_tables *tables;
    const struct module *module;
};

struct search {
    struct spelling begin, end;
    struct probe_place *places;
    uint32_t count;
    char refusal[320]; /* why the latest match was not taken */
};

static struct spelling read_spelling(struct prof_text typed)
{
    struct spelling spelling = {BY_SYMBOL, typed, typed, 0};
    if (prof_text_to_number(typed, &spelling.number))
        spelling.kind = BY_ADDRESS;
    if (spelling.name.length && *spelling.name.bytes == '&') /* as ProfRep prints it */
        spelling.name = (struct prof_text){typed.bytes + 1, typed.length - 1};
    struct prof_text whole = spelling.name;
    for (size_t at = 1; at < whole.length; at++) {
        struct prof_text rest = {whole.bytes + at + 1, whole.length - at - 1};
        if ((whole.bytes[at] == '+' || whole.bytes[at] == ':') &&
            prof_text_to_number(rest, &spelling.number)) {
            spelling.kind = whole.bytes[at] == '+' ? BY_SYMBOL : BY_LINE;
            spelling.name.length = at;
        }
    }
    return spelling;
}

#define REFUSE(search, spelling, format, ...)                                                      \
    (prof_format_string((search)->refusal, sizeof(search)->refusal, "%.*s " format,                \
                        PROF_TEXT_ARGS((spelling)->typed), ##__VA_ARGS__),                         \
     false)

static bool is_cold_part(const char *name)
{
    for (; *name; name++)
        if (prof_text_is((struct prof_text){name, sizeof ".cold" - 1}, ".cold"))
            return true;
    return false;
}

/* The compiler may have renamed a function, as f.isra.0. */
static uint32_t find_function(const struct prof_tables *tables, struct prof_text name,
                              struct prof_symbol *symbol)
{
    uint32_t count = prof_tables_find_name(tables, name, symbol);
    uint32_t left = count ? 0 : prof_tables_summarize(tables).symbol_count;
    while (left--) {
        struct prof_symbol clone = prof_tables_symbol(tables, left);
        if (prof_text_is(name, clone.function_name) && !is_cold_part(clone.name)) {
            *symbol = clone;
            count++;
        }
    }
    return count;
}

static bool find_offset(struct search *search, const struct code *code,
                        const struct spelling *spelling, uint32_t *offset)
{
    if (spelling->kind == BY_LINE)
        return spelling->number <= UINT32_MAX &&
               prof_tables_find_source(code->tables, spelling->name, (uint32_t)spelling->number,
                                       offset);
    if (spelling->kind == BY_ADDRESS) {
        const struct prof_mapping *mapping = prof_mapping_at(spelling->number);
        *offset = mapping ? (uint32_t)(spelling->number - mapping->start) : 0;
        return mapping && mapping->image->tables == code->tables;
    }
    struct prof_symbol symbol;
    uint32_t count = find_function(code->tables, spelling->name, &symbol);
    if (count == 0)
        return false;
    if (count > 1)
        return REFUSE(search, spelling, "names %u functions in %s; quote one, such as \"%s\"",
                      count, code->name, symbol.name);
    if (spelling->number >= symbol.size)
        return REFUSE(search, spelling, "is past the end: the function has 0x%X bytes",
                      symbol.size);
    *offset = symbol.start + (uint32_t)spelling->number;
    return true;
}

static bool refuse_unknown_boundary(struct search *search, const struct code *code,
                                    const struct spelling *spelling, uint32_t offset)
{
    struct prof_symbol symbol;
    if (!prof_tables_find_symbol(code->tables, offset, &symbol))
        return REFUSE(search, spelling, "is not at a known instruction boundary");
    while (offset > symbol.start && !prof_tables_is_boundary(code->tables, offset))
        offset--;
    return REFUSE(search, spelling,
                  "is not at a known instruction boundary (a symbol, a line or\n"
                  "an unwind row). The one before it is %s+0x%X",
                  symbol.name, offset - symbol.start);
}

/* kernel.ld gathers the objects that no interrupt, scheduler or profiler calls. */
static bool is_safe(struct search *search, const struct spelling *spelling, uint64_t address)
{
    if (address >= (uint64_t)probe_text_start && address < (uint64_t)probe_text_end)
        return true;
    bool is_library =
        address >= (uint64_t)library_text_start && address < (uint64_t)library_text_end;
    return REFUSE(search, spelling,
                  "cannot be probed safely:\n%s.\n"
                  "In the kernel, probe its commands, its loader or its C library but for mem*",
                  is_library ? "it is part of the profiler"
                             : "entry code, the scheduler or the profiler may run it");
}

static bool locate(struct search *search, const struct code *code, const struct spelling *spelling,
                   uint64_t *place)
{
    uint32_t offset;
    if (!find_offset(search, code, spelling, &offset))
        return false;
    uint64_t address = prof_tables_summarize(code->tables).code_address + offset;
    if (!code->module && !is_safe(search, spelling, address))
        return false;
    if (!prof_tables_is_boundary(code->tables, offset))
        return refuse_unknown_boundary(search, code, spelling, offset);
    *place = code->module ? address - code->module->link_base : address;
    if (search->end.typed.length)
        return true;

    /* A whole function is caught by its return address, which must be on top of the stack. */
    struct prof_symbol symbol;
    struct prof_rule rule = prof_tables_find_rule(code->tables, offset);
    if (!prof_tables_find_symbol(code->tables, offset, &symbol) || symbol.start != offset ||
        (rule.kind <= PROF_RULE_OUTERMOST &&
         (rule.kind != PROF_RULE_RSP || rule.cfa_offset != RETURN_ADDRESS_SIZE)))
        return REFUSE(search, spelling, "is not where a function starts; use begin= and end=");
    return true;
}

static void search_code(struct search *search, const struct code *code)
{
    struct probe_place place = {.module = code->module, .is_range = search->end.typed.length};
    if (!code->tables || !locate(search, code, &search->begin, &place.begin))
        return;
    if (place.is_range) {
        (void)REFUSE(search, &search->end, "is no place with code in %s, where the begin is",
                     code->name);
        if (!locate(search, code, &search->end, &place.end))
            return;
    }
    if (search->count < MAX_PLACES)
        search->places[search->count] = place;
    search->count++;
}

/* Loading a module takes time and memory, so only one that has the name in it is loaded. */
static bool file_may_hold(const struct file *file, const struct spelling *spelling)
{
    struct prof_text name = spelling->name;
    for (size_t at = 0; at < name.length; at++) {
        if (spelling->kind == BY_LINE && name.bytes[at] == '/')
            name = (struct prof_text){name.bytes + at + 1, name.length - at - 1}, at = 0;
        else if (spelling->kind == BY_SYMBOL && name.bytes[at] == ' ')
            name.length = at;
    }
    for (size_t at = 0; name.length && at + name.length < file->size; at++) {
        const char *here = (const char *)file->bytes + at;
        if (*here == *name.bytes && __builtin_memcmp(here, name.bytes, name.length) == 0)
            return true;
    }
    return false;
}

static void note_function(void *wanted, const char *name)
{
    struct spelling *spelling = wanted;
    size_t same = 0;
    while (same < spelling->name.length && name[same] && name[same] == spelling->name.bytes[same])
        same++;
    bool ends_here = same == spelling->name.length || spelling->name.bytes[same] == ' ';
    spelling->number |= ends_here && (!name[same] || name[same] == '.');
}

static bool is_worth_loading(const struct file *file, struct spelling spelling)
{
    if (!file->bytes || !object_is_binary(file->bytes, file->size))
        return false;
    if (spelling.kind == BY_LINE)
        return file_may_hold(file, &spelling);
    if (spelling.kind == BY_ADDRESS) {
        const struct prof_mapping *mapping = prof_mapping_at(spelling.number);
        return mapping && prof_string_equal(mapping->image->name, file->name);
    }
    spelling.number = false;
    module_function_names(file, note_function, &spelling);
    return spelling.number;
}

static void offer_name(void *nearest, const char *name)
{
    prof_nearest_offer(nearest, name);
}

static void print_not_found(const struct spelling *spelling)
{
    struct prof_nearest nearest = {.wanted = spelling->name};
    prof_print_error_prefix();
    if (spelling->kind != BY_SYMBOL) {
        prof_print("There is no code at %.*s.", PROF_TEXT_ARGS(spelling->typed));
        if (spelling->kind == BY_LINE)
            prof_print(" Build with -g, and pick a line that has code.");
        prof_print("\n");
        return;
    }
    prof_function_names(offer_name, &nearest);
    for (const struct file *file = files(); file; file = file->next)
        module_function_names(file, offer_name, &nearest);
    prof_print("No function is named %.*s.", PROF_TEXT_ARGS(spelling->name));
    prof_nearest_print(&nearest);
    prof_print(nearest.count ? "\n" : " It may have been inlined.\n");
}

static void print_refusal(const char *refusal)
{
    prof_print_error_prefix();
    for (size_t length = 0; *refusal; refusal += length + (refusal[length] != '\0')) {
        for (length = 0; refusal[length] && refusal[length] != '\n';)
            length++;
        prof_print("%.*s\n", (int)length, refusal);
    }
}

uint32_t places_find(const struct place_request *request, struct probe_place places[MAX_PLACES])
{
    struct search search = {read_spelling(request->begin), read_spelling(request->end), places, 0,
                            ""};
    struct prof_text image = request->image;
    const struct prof_mapping *kernel = prof_mapping_at((uint64_t)probe_text_start);

    if (kernel && (!image.length || prof_text_is(image, "kernel")))
        search_code(&search, &(struct code){"the kernel", kernel->image->tables, NULL});
    for (const struct file *file = files(); file; file = file->next) {
        if ((image.length && !prof_text_is(image, file->name)) ||
            !is_worth_loading(file, search.begin))
            continue;
        const struct module *module = module_prepare(file);
        if (module)
            search_code(&search,
                        &(struct code){file->name, prof_tables_open(module->tables), module});
    }
    if (search.count > MAX_PLACES) {
        prof_fail(PROF_ERROR_ARGUMENT,
                  "%.*s is in %u modules; pick one with in=", PROF_TEXT_ARGS(request->begin),
                  search.count);
        return 0;
    }
    if (!search.count && search.refusal[0])
        print_refusal(search.refusal);
    else if (!search.count)
        print_not_found(&search.begin);
    return search.count;
}

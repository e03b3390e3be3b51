/* Places an object's sections and symbols, and binds what it leaves undefined to the exports. */
#include "kernel/module/layout.h"

#include "kernel/module/relocate.h"
#include "profiler/base/numbers.h"
#include "profiler/base/port.h"

#define THREAD_BLOCK_ALIGNMENT 64
#define DEFAULT_PRIORITY 65536U /* after every constructor that names one */
#define NO_PRIORITY UINT32_MAX

struct planner {
    struct layout *layout;
    uint64_t end;
    uint64_t bad_alignment;
};

/* `end` stops just above the limit, so that place_parts can check it once, afterwards. */
static uint32_t reserve(struct planner *planner, uint64_t size, uint64_t alignment)
{
    if (alignment > LAYOUT_MAX_ALIGNMENT || (alignment & (alignment - 1))) {
        planner->bad_alignment = alignment;
        alignment = 1;
    }
    alignment = prof_max(alignment, 1);
    planner->layout->alignment = (uint32_t)prof_max(planner->layout->alignment, alignment);
    uint64_t start = (planner->end + alignment - 1) & ~(alignment - 1);
    planner->end = prof_min(start + prof_min(size, UINT32_MAX), LAYOUT_MAX_SIZE + 1);
    return (uint32_t)start;
}

static enum layout_part part_of(const Elf64_Shdr *section)
{
    if (section->sh_flags & SHF_EXECINSTR)
        return PART_CODE;
    if (section->sh_flags & SHF_TLS)
        return PART_THREAD_LOCALS;
    if (section->sh_type == SHT_INIT_ARRAY || section->sh_type == SHT_PREINIT_ARRAY)
        return PART_CONSTRUCTORS;
    if (section->sh_type == SHT_FINI_ARRAY)
        return PART_DESTRUCTORS;
    return section->sh_flags & SHF_WRITE ? PART_DATA : PART_CONSTANTS;
}

static bool is_function_array(enum layout_part part)
{
    return part == PART_CONSTRUCTORS || part == PART_DESTRUCTORS;
}

/* Constructors and destructors are ordered by the number in a name such as .init_array.00101. */
static uint32_t priority_of(const struct object *object, const Elf64_Shdr *section)
{
    if (!is_function_array(part_of(section)) || section->sh_type == SHT_PREINIT_ARRAY)
        return 0;
    struct prof_text name = prof_text_of(object_section_name(object, section));
    uint64_t priority;
    if ((prof_text_starts_with(name, ".init_array.") ||
         prof_text_starts_with(name, ".fini_array.")) &&
        prof_text_to_number(prof_text_of(name.bytes + sizeof(".init_array")), &priority))
        return (uint32_t)prof_min(priority, DEFAULT_PRIORITY);
    return DEFAULT_PRIORITY;
}

/* Places the part's sections of one priority, and returns the next priority that it has. */
static uint32_t place_sections(struct planner *planner, enum layout_part part, uint32_t priority)
{
    const struct object *object = planner->layout->object;
    uint32_t next = NO_PRIORITY;
    for (uint32_t index = 0; index < object->section_count; index++) {
        const Elf64_Shdr *section = &object->sections[index];
        if (part_of(section) != part || !object_loads(object, section))
            continue;
        uint32_t own = priority_of(object, section);
        uint64_t alignment = is_function_array(part) ? sizeof(uint64_t) : section->sh_addralign;
        if (own == priority)
            planner->layout->section_offsets[index] = reserve(planner, section->sh_size, alignment);
        else if (own > priority && own < next)
            next = own;
    }
    return next;
}

static bool is_common(const Elf64_Sym *symbol)
{
    return symbol->st_shndx == SHN_COMMON || symbol->st_shndx == OBJECT_LARGE_COMMON;
}

/* A common symbol's value is its alignment. */
static void place_commons(struct planner *planner, enum layout_part part)
{
    const struct object *object = planner->layout->object;
    for (uint32_t index = 0; index < object->symbol_count; index++) {
        const Elf64_Sym *symbol = &object->symbols[index];
        bool is_thread_local = ELF64_ST_TYPE(symbol->st_info) == STT_TLS;
        if (is_common(symbol) && part == (is_thread_local ? PART_THREAD_LOCALS : PART_DATA))
            planner->layout->symbols[index].value =
                reserve(planner, symbol->st_size, symbol->st_value);
    }
}

static void place_part(struct planner *planner, enum layout_part part)
{
    struct layout *layout = planner->layout;
    bool new_page = part == PART_CONSTANTS || part == PART_DATA;
    layout->parts[part].start = reserve(planner, 0, new_page ? LAYOUT_PAGE_SIZE : sizeof(uint64_t));
    for (uint32_t priority = 0; priority != NO_PRIORITY;)
        priority = place_sections(planner, part, priority);
    if (part == PART_GOT)
        reserve(planner, layout->got_count * sizeof(struct got_entry), 1);
    if (part == PART_DATA || part == PART_THREAD_LOCALS)
        place_commons(planner, part);
    if (part == PART_THREAD_LOCALS)
        reserve(planner, 0, THREAD_BLOCK_ALIGNMENT);
    if (part == PART_THREAD_BLOCK)
        reserve(planner, layout->host->thread_block_size, 1);
    layout->parts[part].end = (uint32_t)planner->end;
}

static bool place_parts(struct layout *layout)
{
    struct planner planner = {.layout = layout};
    for (enum layout_part part = 0; part < PART_COUNT; part++)
        place_part(&planner, part);
    layout->size = reserve(&planner, 0, LAYOUT_PAGE_SIZE);
    if (planner.bad_alignment)
        return OBJECT_FAIL(layout->object,
                           "asks for an alignment of %lu. Use a power of two up to %u.",
                           planner.bad_alignment, LAYOUT_MAX_ALIGNMENT);
    if (layout->size > LAYOUT_MAX_SIZE)
        return OBJECT_FAIL(layout->object,
                           "has over %u MiB of code and data. Get big arrays from malloc.",
                           LAYOUT_MAX_SIZE >> 20);
    return true;
}

/* The symbols that a linker supplies. __start_NAME and __stop_NAME bound the section NAME. */
static bool find_linker_symbol(const struct layout *layout, const char *name, uint64_t *offset)
{
    const struct object *object = layout->object;
    if (prof_string_equal(name, "_GLOBAL_OFFSET_TABLE_")) {
        *offset = layout->parts[PART_GOT].start;
        return true;
    }
    if (prof_string_equal(name, "_TLS_MODULE_BASE_")) {
        *offset = layout->parts[PART_THREAD_LOCALS].start;
        return true;
    }
    bool is_start = prof_text_starts_with(prof_text_of(name), "__start_");
    if (!is_start && !prof_text_starts_with(prof_text_of(name), "__stop_"))
        return false;
    const char *wanted = name + (is_start ? sizeof("__start") : sizeof("__stop"));
    for (uint32_t index = 0; index < object->section_count; index++) {
        const Elf64_Shdr *section = &object->sections[index];
        if (object_loads(object, section) &&
            prof_string_equal(object_section_name(object, section), wanted)) {
            *offset = layout->section_offsets[index] + (is_start ? 0 : section->sh_size);
            return true;
        }
    }
    return false;
}

static enum symbol_place bind_symbol(const struct layout *layout, uint32_t index, uint64_t *value)
{
    const Elf64_Sym *symbol = &layout->object->symbols[index];
    const Elf64_Shdr *section = object_section_of(layout->object, symbol);
    if (is_common(symbol))
        return PLACE_IMAGE;
    if (section && object_loads(layout->object, section)) {
        *value = layout->section_offsets[symbol->st_shndx] + symbol->st_value;
        return PLACE_IMAGE;
    }
    if (symbol->st_shndx != SHN_UNDEF) {
        *value = symbol->st_value;
        return section ? PLACE_UNLOADED : PLACE_ABSOLUTE;
    }
    const char *name = object_symbol_name(layout->object, symbol);
    if (find_linker_symbol(layout, name, value))
        return PLACE_IMAGE;
    if (layout->host->find_run_variable && layout->host->find_run_variable(name, value)) {
        *value += layout->parts[PART_THREAD_BLOCK].start;
        return PLACE_IMAGE;
    }
    if (index == STN_UNDEF || layout->host->find_export(name, value) ||
        ELF64_ST_BIND(symbol->st_info) == STB_WEAK)
        return PLACE_ABSOLUTE;
    return PLACE_MISSING;
}

static bool is_missing(const struct layout_symbol *symbol)
{
    return symbol->is_used && symbol->place == PLACE_MISSING;
}

static void print_missing(const struct layout *layout, uint32_t count)
{
    const struct object *object = layout->object;
    prof_print(PROF_ERROR_PREFIX "%s needs %u missing symbol%s:\n ", object->name, count,
               count == 1 ? "" : "s");
    uint32_t column = 1;
    for (uint32_t index = 0; index < object->symbol_count; index++) {
        if (!is_missing(&layout->symbols[index]))
            continue;
        const char *name = object_symbol_name(object, &object->symbols[index]);
        uint32_t width = prof_text_columns(prof_text_of(name)) + 1;
        if (column > 1 && column + width >= prof_columns(&prof_console)) {
            prof_print("\n ");
            column = 1;
        }
        prof_print(" %s", name);
        column += width;
    }
    prof_print("\nDefine what is missing, or add its library: ld -r main.o LIBRARY.a -o module.o\n"
               "With tickprof run, name every source file, and each library as -lNAME.\n");
}

static bool bind_symbols(struct layout *layout)
{
    uint32_t missing = 0;
    for (uint32_t index = 0; index < layout->object->symbol_count; index++) {
        struct layout_symbol *symbol = &layout->symbols[index];
        symbol->place = (uint8_t)bind_symbol(layout, index, &symbol->value);
        if (symbol->is_used && symbol->place == PLACE_UNLOADED)
            return object_damaged(layout->object, "it refers to a section that is not loaded");
        missing += is_missing(symbol);
    }
    if (missing)
        print_missing(layout, missing);
    return missing == 0;
}

size_t layout_workspace_size(const struct object *object)
{
    return object->symbol_count * sizeof(struct layout_symbol) +
           object->section_count * sizeof(uint32_t);
}

bool layout_plan(struct layout *layout, const struct object *object, const struct layout_host *host,
                 void *workspace)
{
    *layout = (struct layout){.object = object, .host = host, .symbols = workspace};
    layout->section_offsets = (uint32_t *)(layout->symbols + object->symbol_count);
    return relocate_survey(layout) && place_parts(layout) && bind_symbols(layout);
}

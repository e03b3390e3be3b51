#include "kernel/probe/place.h"

#include "profiler/base/port.h"

struct location {
    enum {
        BY_SYMBOL,
        BY_LINE,
        BY_ADDRESS
    } kind;
    struct prof_text typed, name;
    uint64_t number; /* the offset, line or address */
};

/* The kernel's code, or a module's. Either is mapped at its link addresses. */
struct image {
    const char *name;
    const void *tables;
    const struct module *module;
};

struct search {
    struct location begin, end;
    struct probe_place *places;
    uint32_t count;
    char refusal[320]; /* why the latest match was not taken */
};

static struct location parse_location(struct prof_text typed)
{
    struct location location = {BY_SYMBOL, typed, typed, 0};
    if (prof_text_to_number(typed, &location.number))
        location.kind = BY_ADDRESS;
    if (location.name.length && *location.name.bytes == '&') /* as ProfRep prints it */
        location.name = (struct prof_text){typed.bytes + 1, typed.length - 1};
    struct prof_text whole = location.name;
    for (size_t at = 1; at < whole.length; at++) {
        struct prof_text rest = {whole.bytes + at + 1, whole.length - at - 1};
        if ((whole.bytes[at] == '+' || whole.bytes[at] == ':') &&
            prof_text_to_number(rest, &location.number)) {
            location.kind = whole.bytes[at] == '+' ? BY_SYMBOL : BY_LINE;
            location.name.length = at;
        }
    }
    return location;
}

#define REFUSE(search, location, format, ...)                                                      \
    (prof_format_string((search)->refusal, sizeof(search)->refusal, "%.*s " format,                \
                        PROF_TEXT_ARGS((location)->typed), ##__VA_ARGS__),                         \
     false)

static bool find_address(struct search *search, const struct image *image,
                         const struct location *location, uint64_t *address)
{
    struct prof_code code;
    if (location->kind == BY_LINE)
        return location->number <= UINT32_MAX &&
               prof_find_line(image->tables, location->name, (uint32_t)location->number, address);
    if (location->kind == BY_ADDRESS) {
        if (!prof_code_at(location->number, &code))
            return false;
        *address = code.link_address;
        return code.tables == image->tables;
    }
    uint32_t count = prof_find_function(image->tables, location->name, address);
    if (!count || !prof_code_at(*address, &code))
        return false;
    if (count > 1)
        return REFUSE(search, location, "names %u functions in %s;\nquote one, such as \"%s\"",
                      count, image->name, code.symbol);
    if (location->number >= code.symbol_size)
        return REFUSE(search, location, "is past the end: the function has 0x%X bytes",
                      code.symbol_size);
    *address += location->number;
    return true;
}

/* kernel.ld gathers the objects that no interrupt, scheduler or profiler calls. */
static bool is_safe(struct search *search, const struct location *location, uint64_t address)
{
    if (is_between(address, probe_text_start, probe_text_end))
        return true;
    return REFUSE(search, location,
                  "cannot be probed safely:\n%s.\n"
                  "In the kernel, probe its commands, its loader or its C library but for mem*",
                  is_library_code(address)
                      ? "it is part of the profiler"
                      : "entry code, the scheduler or the profiler may run it");
}

static bool locate(struct search *search, const struct image *image,
                   const struct location *location, uint64_t *place)
{
    uint64_t address;
    struct prof_code code;
    if (!find_address(search, image, location, &address) || !prof_code_at(address, &code) ||
        (!image->module && !is_safe(search, location, address)))
        return false;
    if (!code.is_instruction && !code.symbol)
        return REFUSE(search, location, "is not at a known instruction boundary");
    if (!code.is_instruction)
        return REFUSE(search, location,
                      "is not at a known instruction boundary\n"
                      "(a symbol, a line or an unwind row). The one before it is %s+0x%X",
                      code.symbol, code.previous_instruction);
    if (!search->end.typed.length && !code.is_entry)
        return REFUSE(search, location, "is not where a function starts;\nuse begin= and end=");
    *place = image->module ? address - image->module->link_base : address;
    return true;
}

static void search_image(struct search *search, const struct image *image)
{
    struct probe_place place = {.module = image->module, .is_range = search->end.typed.length};
    if (!locate(search, image, &search->begin, &place.begin))
        return;
    if (place.is_range) {
        (void)REFUSE(search, &search->end, "is no place with code in %s,\nwhere the begin is",
                     image->name);
        if (!locate(search, image, &search->end, &place.end))
            return;
    }
    if (search->count < MAX_PLACES)
        search->places[search->count] = place;
    search->count++;
}

/* Whether the last part of a source file's path is anywhere in the file. */
static bool file_mentions(const struct file *file, struct prof_text path)
{
    struct prof_text name = {path.bytes + path.length, 0};
    while (name.bytes > path.bytes && name.bytes[-1] != '/')
        name = (struct prof_text){name.bytes - 1, name.length + 1};
    for (size_t at = 0; name.length && at + name.length < file->size; at++) {
        const char *here = (const char *)file->bytes + at;
        if (*here == *name.bytes && __builtin_memcmp(here, name.bytes, name.length) == 0)
            return true;
    }
    return false;
}

struct name_search {
    struct prof_text wanted;
    bool found;
};

/* "f" and "f (a.c)" both match the symbols f and f.part.0. */
static void match_function(void *context, const char *name)
{
    struct name_search *search = context;
    struct prof_text wanted = search->wanted;
    size_t same = 0;
    while (same < wanted.length && name[same] && name[same] == wanted.bytes[same])
        same++;
    bool ends_here = same == wanted.length || wanted.bytes[same] == ' ';
    search->found |= ends_here && (!name[same] || name[same] == '.');
}

/* Loading a module takes time and memory, so only one that may have the place is loaded. */
static bool is_worth_loading(const struct file *file, struct location location)
{
    if (!object_is_binary(file->bytes, file->size))
        return false;
    if (location.kind == BY_LINE)
        return file_mentions(file, location.name);
    if (location.kind == BY_ADDRESS) {
        struct prof_code code;
        return prof_code_at(location.number, &code) && prof_string_equal(code.image, file->name);
    }
    size_t size;
    uint64_t address;
    const void *tables = prof_appended_tables(file->bytes, file->size, &size);
    if (tables)
        return prof_find_function(tables, location.name, &address) > 0;
    struct name_search search = {location.name, false};
    module_function_names(file, match_function, &search);
    return search.found;
}

void place_function_names(prof_name_visitor *visit, void *context)
{
    prof_function_names(visit, context);
    for (const struct file *file = files(); file; file = file->next)
        module_function_names(file, visit, context);
}

static void print_not_found(const struct location *location)
{
    struct prof_nearest nearest = {
        .wanted = location->name, .sink = &prof_console, .starts_line = true};
    prof_print(PROF_ERROR_PREFIX "SectionProbe: ");
    if (location->kind != BY_SYMBOL) {
        prof_print("There is no code at %.*s.", PROF_TEXT_ARGS(location->typed));
        if (location->kind == BY_LINE)
            prof_print("\nBuild with -g, and pick a line that has code.");
        prof_print("\n");
        return;
    }
    place_function_names(prof_nearest_offer, &nearest);
    if (nearest.count && prof_text_is(location->name, nearest.names[0])) {
        prof_print("%.*s has no symbol there; it may be inlined.\n"
                   "Mark it noinline, or probe its lines with begin= and end=.\n",
                   PROF_TEXT_ARGS(location->name));
        return;
    }
    prof_print("No function is named %.*s.", PROF_TEXT_ARGS(location->name));
    prof_put_nearest(&prof_console, &nearest);
    prof_print(nearest.count ? "\n" : " It may have been inlined.\n");
}

uint32_t places_find(const struct place_request *request, struct probe_place places[MAX_PLACES])
{
    struct search search = {parse_location(request->begin), parse_location(request->end), places, 0,
                            ""};
    struct prof_text image = request->image;
    struct prof_code kernel;

    if ((!image.length || prof_text_is(image, "kernel")) &&
        prof_code_at((uint64_t)probe_text_start, &kernel))
        search_image(&search, &(struct image){"the kernel", kernel.tables, NULL});
    for (const struct file *file = files(); file; file = file->next) {
        if ((image.length && !prof_text_is(image, file->name)) ||
            !is_worth_loading(file, search.begin))
            continue;
        const struct module *module = module_prepare(file);
        if (module)
            search_image(&search, &(struct image){file->name, module->tables, module});
    }
    if (search.count > MAX_PLACES) {
        prof_fail(PROF_ERROR_ARGUMENT, "SectionProbe: %.*s is in %u modules; pick one with in=",
                  PROF_TEXT_ARGS(request->begin), search.count);
        return 0;
    }
    if (!search.count && search.refusal[0]) {
        prof_print(PROF_ERROR_PREFIX "SectionProbe: ");
        prof_put_string(&prof_console, search.refusal); /* formatting it has escaped it */
        prof_print("\n");
    } else if (!search.count) {
        print_not_found(&search.begin);
    }
    return search.count;
}

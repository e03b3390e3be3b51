/* Run and Modules. */
#include "kernel/module/module.h"

#include "kernel/commands/commands.h"
#include "kernel/memory/heap.h"
#include "profiler/core/numbers.h"
#include "profiler/core/print.h"

#define SUMMARY_SYMBOL "module_summary"
#define SIZE_AND_SOURCE_COLUMNS 19 /* with the gaps around them */
#define KIB 1024

static bool looks_like_module(const struct file *file)
{
    return file->bytes && object_is_binary(file->bytes, file->size);
}

static void module_names(prof_name_visitor *visit, void *context)
{
    for (const struct file *file = files(); file; file = file->next)
        if (looks_like_module(file))
            visit(context, file->name);
}

enum {
    RUN_NAME,
    RUN_ARGS
};

static const struct prof_parameter run_parameters[] = {
    [RUN_NAME] = {.name = "name",
                  .kind = PROF_PARAMETER_TEXT,
                  .required = true,
                  .names = module_names,
                  .help = "The module, as Modules lists it"},
    [RUN_ARGS] = {.name = "args", .kind = PROF_PARAMETER_REST, .help = "The arguments of its main"},
};

static const struct file *find_file(const struct prof_arguments *arguments)
{
    char name[FILE_NAME_SIZE];
    size_t length = prof_argument_copy(arguments, RUN_NAME, name, sizeof(name));
    const struct file *found = length < sizeof(name) ? file_named(prof_text_of(name)) : NULL;
    if (found)
        return found;
    struct prof_nearest nearest = {.wanted = prof_argument_text(arguments, RUN_NAME)};
    for (const struct file *file = files(); file; file = file->next)
        if (looks_like_module(file))
            prof_nearest_offer(&nearest, file->name);
    prof_print_error_prefix();
    prof_print("name: there is no module \"%.*s\".", PROF_TEXT_ARGS(nearest.wanted));
    prof_nearest_print(&nearest);
    prof_print("%s\n", nearest.count ? "" : " Modules lists them.");
    return NULL;
}

/* One block of the heap: the pointers, then the strings. NULL if there is no memory. */
static char **make_argv(const struct prof_arguments *arguments, const char *name, int *argc)
{
    struct prof_text word;
    size_t count = 1;
    size_t text_size = FILE_NAME_SIZE;
    for (size_t position = 0; prof_argument_next_word(arguments, RUN_ARGS, &position, &word);
         count++)
        text_size += word.length + 1;
    char **argv = heap_allocate((count + 1) * sizeof(char *) + text_size);
    if (!argv) {
        module_print_no_memory(name, text_size);
        return NULL;
    }
    argv[0] = (char *)(argv + count + 1);
    prof_string_copy(argv[0], FILE_NAME_SIZE, name);
    char *text = argv[0] + FILE_NAME_SIZE;
    *argc = 1;
    for (size_t position = 0; prof_argument_next_word(arguments, RUN_ARGS, &position, &word);) {
        argv[(*argc)++] = text;
        text += prof_word_decode(word, text, word.length + 1) + 1;
    }
    return argv;
}

/* It also keeps the loading out of what the outer command measures. */
static bool can_run_module(const struct prof_arguments *arguments)
{
    const struct file *file = find_file(arguments);
    return file && module_prepare(file);
}

static enum prof_status run_module(const struct prof_arguments *arguments)
{
    const struct file *file = find_file(arguments);
    if (!file)
        return PROF_ERROR_NOT_FOUND;
    int argc;
    char **argv = make_argv(arguments, file->name, &argc);
    if (!argv)
        return PROF_ERROR_MEMORY;
    enum prof_status status = module_run(file, argc, argv);
    heap_free(argv);
    return status;
}

/* The text of the module's `const char module_summary[]`, or nothing. */
static struct prof_text summary_of(const struct object *object)
{
    struct prof_text summary = {.bytes = ""};
    uint32_t index = object_find_global(object, SUMMARY_SYMBOL);
    if (index == STN_UNDEF)
        return summary;
    const Elf64_Sym *symbol = &object->symbols[index];
    const Elf64_Shdr *section = object_section_of(object, symbol);
    const char *contents = object_contents(object, section);
    if (!contents)
        return summary;
    summary.bytes = contents + symbol->st_value;
    while (summary.length < section->sh_size - symbol->st_value && summary.bytes[summary.length])
        summary.length++;
    return summary;
}

static struct prof_text describe(const struct file *file)
{
    struct object object;
    if (!file->bytes)
        return prof_text_of("(there was no memory for it)");
    if (!looks_like_module(file))
        return prof_text_of("(not an object; Source runs a script)");
    if (!object_open_quietly(&object, file->bytes, file->size))
        return prof_text_of("(not usable; Run says why)");
    return summary_of(&object);
}

static void print_row(const struct file *file, uint32_t name_columns)
{
    prof_print(PROF_CYAN "%-*s" PROF_PLAIN " %6zu KiB  %s", (int)name_columns, file->name,
               (file->size + KIB - 1) / KIB, file->from_host ? "host" : "ISO ");
    char summary[128];
    prof_format_string(summary, sizeof(summary), "%.*s", PROF_TEXT_ARGS(describe(file)));
    uint64_t room = prof_excess(prof_console_columns(), name_columns + SIZE_AND_SOURCE_COLUMNS);
    uint32_t columns = (uint32_t)prof_min(room, prof_text_columns(prof_text_of(summary)));
    if (columns) {
        prof_print("  ");
        prof_print_fitted(summary, columns);
    }
    prof_print("\n");
}

static const struct prof_parameter modules_parameters[] = {
    [RUN_NAME] = {.name = "name",
                  .kind = PROF_PARAMETER_TEXT,
                  .names = module_names,
                  .help = "Check and load this one now, outside any profile"},
};

static enum prof_status load_module(const struct prof_arguments *arguments)
{
    const struct file *file = find_file(arguments);
    if (!file)
        return PROF_ERROR_NOT_FOUND;
    if (!module_prepare(file))
        return PROF_ERROR_FORMAT;
    prof_print("%s is ready to run.\n", file->name);
    return PROF_OK;
}

static enum prof_status list_modules(const struct prof_arguments *arguments)
{
    if (prof_argument_text(arguments, RUN_NAME).length)
        return load_module(arguments);
    uint32_t name_columns = sizeof("Module") - 1;
    for (const struct file *file = files(); file; file = file->next)
        name_columns =
            (uint32_t)prof_max(name_columns, prof_text_columns(prof_text_of(file->name)));
    prof_print(PROF_BOLD "%-*s %10s  From  Summary" PROF_PLAIN "\n", (int)name_columns, "Module",
               "Size");
    for (const struct file *file = files(); file; file = file->next)
        print_row(file, name_columns);
    prof_print("To profile one: Profile Run NAME. To add yours: tickprof boot FILE.c\n");
    return PROF_OK;
}

const struct prof_command run_command = {.name = "Run",
                                         .summary = "Runs a module's main",
                                         .example = "Run zlib 10",
                                         .run = run_module,
                                         .can_run = can_run_module,
                                         PROF_PARAMETERS(run_parameters)};

const struct prof_command modules_command = {.name = "Modules",
                                             .summary = "Lists the modules and scripts",
                                             .example = "Modules",
                                             .run = list_modules,
                                             PROF_PARAMETERS(modules_parameters)};

/* Run, Bench and Modules. */
#include "kernel/module/module.h"

#include "kernel/commands/commands.h"
#include "kernel/memory/heap.h"
#include "profiler/base/numbers.h"
#include "profiler/base/port.h"

#define SUMMARY_SYMBOL "module_summary"
#define SIZE_AND_SOURCE_COLUMNS 19 /* with the gaps around them */
#define KIB 1024

static void module_names(prof_name_visitor *visit, void *context)
{
    for (const struct file *file = files(); file; file = file->next)
        if (object_is_binary(file->bytes, file->size))
            visit(context, file->name);
}

#define NAME_PARAMETER                                                                             \
    PROF_PARAMETER(TEXT, "name", "The module, as Modules lists it", .required = true,              \
                   .names = module_names)
#define ARGS_PARAMETER PROF_PARAMETER(REST, "args", "The arguments of its main")

enum {
    RUN_NAME,
    BENCH_RUNS
};

static const struct prof_parameter run_parameters[] = {NAME_PARAMETER, ARGS_PARAMETER};

static const struct prof_parameter bench_parameters[] = {
    [RUN_NAME] = NAME_PARAMETER,
    [BENCH_RUNS] = PROF_PARAMETER(NUMBER, "runs", "How many times", .required = true, .min = 1,
                                  .max = UINT32_MAX),
    ARGS_PARAMETER,
};

const struct file *file_of_argument(const struct prof_arguments *arguments, const char *kind,
                                    const char *hint)
{
    char name[FILE_NAME_SIZE];
    size_t length = prof_argument_copy(arguments, 0, name, sizeof(name));
    const struct file *found = length < sizeof(name) ? file_named(prof_text_of(name)) : NULL;
    if (found)
        return found;
    const struct prof_parameter *parameter = &arguments->command->parameters[0];
    struct prof_nearest nearest = {.wanted = prof_argument_text(arguments, 0)};
    parameter->names(prof_nearest_offer, &nearest);
    prof_print(PROF_ERROR_PREFIX "%s: there is no %s \"%.*s\".", arguments->command->name, kind,
               PROF_TEXT_ARGS(nearest.wanted));
    prof_put_nearest(&prof_console, &nearest);
    prof_print("%s\n", nearest.count ? "" : hint);
    return NULL;
}

static const struct file *find_file(const struct prof_arguments *arguments)
{
    return file_of_argument(arguments, "module", " Modules lists them.");
}

/* One block of the heap: the pointers, then the strings. NULL if there is no memory. */
static char **make_argv(const struct prof_arguments *arguments, const char *name, int *argc)
{
    uint32_t rest = arguments->command->parameter_count - 1;
    struct prof_text word;
    size_t count = 1;
    size_t text_size = FILE_NAME_SIZE;
    for (size_t position = 0; prof_argument_next_word(arguments, rest, &position, &word); count++)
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
    for (size_t position = 0; prof_argument_next_word(arguments, rest, &position, &word);) {
        argv[(*argc)++] = text;
        text += prof_word_decode(word, text, word.length + 1) + 1;
    }
    return argv;
}

/* Loading here, before an outer command starts, keeps that work out of what it measures. */
static bool can_run_module(const struct prof_arguments *arguments)
{
    const struct file *file = find_file(arguments);
    return file && module_prepare(file);
}

static enum prof_status run_with_arguments(const struct prof_arguments *arguments,
                                           struct run_request request)
{
    const struct file *file = find_file(arguments);
    if (!file)
        return PROF_ERROR_NOT_FOUND;
    request.argv = make_argv(arguments, file->name, &request.argc);
    if (!request.argv)
        return PROF_ERROR_MEMORY;
    enum prof_status status = module_run(file, &request);
    heap_free(request.argv);
    return status;
}

static enum prof_status run_module(const struct prof_arguments *arguments)
{
    return run_with_arguments(arguments, (struct run_request){.runs = 1});
}

static enum prof_status bench_module(const struct prof_arguments *arguments)
{
    uint32_t runs = prof_argument_number(arguments, BENCH_RUNS);
    return run_with_arguments(arguments, (struct run_request){.runs = runs, .hides_loading = true});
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
    if (!object_is_binary(file->bytes, file->size))
        return prof_text_of("(not an object; Source runs a script)");
    if (!object_open(&object, NULL, file->bytes, file->size))
        return prof_text_of("(not usable; Run says why)");
    return summary_of(&object);
}

static void print_row(const struct file *file, uint32_t name_columns)
{
    prof_print(PROF_CYAN "%-*s" PROF_PLAIN " %6zu KiB  %s", (int)name_columns, file->name,
               (file->size + KIB - 1) / KIB, file->from_host ? "host" : "ISO ");
    char summary[128];
    prof_format_string(summary, sizeof(summary), "%.*s", PROF_TEXT_ARGS(describe(file)));
    uint64_t room =
        prof_sub_saturating(prof_columns(&prof_console), name_columns + SIZE_AND_SOURCE_COLUMNS);
    uint32_t columns = (uint32_t)prof_min(room, prof_text_columns(prof_text_of(summary)));
    if (columns) {
        prof_print("  ");
        prof_put_fitted(&prof_console, summary, columns);
    }
    prof_print("\n");
}

static const struct prof_parameter modules_parameters[] = {
    [RUN_NAME] = PROF_PARAMETER(TEXT, "name", "Check and load this one now, outside any profile",
                                .names = module_names),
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

const struct prof_command run_command =
    PROF_COMMAND("Run", "Runs a module's main", "Run zlib 10", run_module,
                 .can_run = can_run_module, PROF_PARAMETERS(run_parameters));

const struct prof_command bench_command = PROF_COMMAND(
    "Bench", "Repeats a module, and samples none of its loading", "Profile Bench zlib 3",
    bench_module, .can_run = can_run_module, PROF_PARAMETERS(bench_parameters));

const struct prof_command modules_command =
    PROF_COMMAND("Modules", "Lists the modules and scripts", "Modules", list_modules,
                 PROF_PARAMETERS(modules_parameters));

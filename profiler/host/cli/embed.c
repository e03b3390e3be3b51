/* tickprof embed: fills the array that a kernel reserved with PROF_RESERVE_TABLES, or appends
 * tables to a module. No other byte changes, and the file is replaced whole or not at all. */
#include <sys/stat.h>

#include "profiler/host/cli/options.h"
#include "profiler/host/symbols/tables.h"
#include "profiler/image/build/builder.h"

#define ARRAY_NAME "prof_embedded_tables"

struct kernel_file {
    const char *path;
    GString *content;
    struct prof_elf elf;
    char *array; /* inside `content` */
    size_t array_size;
    struct prof_embedded prefix;
};

static const struct prof_elf_symbol *find_symbol(const struct prof_elf *elf, const char *name)
{
    struct prof_symbol_table table = prof_symbol_table_of(elf);
    for (uint32_t i = 0; i < table.count; i++) {
        const char *candidate = prof_elf_string(table.names, table.symbols[i].name);
        if (table.symbols[i].section && candidate && !strcmp(candidate, name))
            return &table.symbols[i];
    }
    return NULL;
}

static bool is_module(const GString *content)
{
    struct prof_elf elf;
    return !prof_elf_open_any(&elf, content->str, content->len) && elf.relocatable &&
           !find_symbol(&elf, ARRAY_NAME);
}

static void open_kernel(struct kernel_file *kernel)
{
    const char *problem = prof_elf_open(&kernel->elf, kernel->content->str, kernel->content->len);
    if (problem)
        fail(STATUS_FAILURE, "%s %s. Give the linker's own output, before any objcopy",
             kernel->path, problem);
    if (!holds_code(&kernel->elf))
        fail(STATUS_FAILURE, "%s holds no code. If it is a debug file, give it with --debug",
             kernel->path);
    const struct prof_elf_section *symbols = prof_elf_symbol_section(&kernel->elf);
    if (!symbols || symbols->type != PROF_ELF_SYMTAB)
        fail(STATUS_FAILURE, "%s has no symbols. Link without -s, and strip it afterwards",
             kernel->path);
}

static void find_array(struct kernel_file *kernel)
{
    const struct prof_elf_symbol *array = find_symbol(&kernel->elf, ARRAY_NAME);
    if (!array)
        fail(STATUS_FAILURE,
             "%s has no array " ARRAY_NAME ". Write PROF_RESERVE_TABLES(256 * 1024); outside any "
             "function, and pass the array to prof_load_embedded",
             kernel->path);
    const struct prof_elf_section *section = prof_elf_section_at(&kernel->elf, array->section);
    if (section && section->type == PROF_ELF_NOBITS)
        fail(STATUS_FAILURE,
             "%s: " ARRAY_NAME " is in .bss or a NOLOAD section, which the file does not hold. "
             "Define it with PROF_RESERVE_TABLES, and let the linker script load .data",
             kernel->path);
    struct prof_bytes bytes = prof_elf_contents(&kernel->elf, section);
    uint64_t offset = section ? array->value - section->address : 0;
    if (!section || offset >= bytes.size || array->size > bytes.size - offset ||
        array->value % PROF_WORD)
        fail(STATUS_FAILURE,
             "%s: " ARRAY_NAME " is misaligned or lies outside its section. Define it with "
             "PROF_RESERVE_TABLES",
             kernel->path);

    const struct prof_elf_symbol *anchor = find_symbol(&kernel->elf, "prof_tables_match_code");
    kernel->array = kernel->content->str + section->offset + offset;
    kernel->array_size = array->size;
    kernel->prefix =
        (struct prof_embedded){PROF_EMBEDDED_MAGIC, array->value, anchor ? anchor->value : 0};
}

/* In KiB, with an eighth to spare, so that the next small change fits too. */
static size_t suggested_size(size_t needed)
{
    return (needed + needed / 8) / 1024 + 1;
}

static void require_room(const struct kernel_file *kernel, const struct prof_build *build,
                         size_t for_all)
{
    size_t needed = sizeof kernel->prefix + build->size;
    size_t without_lines = sizeof kernel->prefix + build->size_without_lines;
    if (needed <= kernel->array_size)
        return;
    print_error("%s: the tables need %zu bytes, and the array has %zu", kernel->path, needed,
                kernel->array_size);
    print_note("Write PROF_RESERVE_TABLES(%zu * 1024) and link again.", suggested_size(for_all));
    if (without_lines < needed)
        print_note("Or go without source lines: tickprof embed --no-lines needs %zu bytes.",
                   without_lines);
    exit(STATUS_FAILURE);
}

/* Through a symbolic link, and keeping the file's mode. */
static void replace_file(const char *path, const GString *content)
{
    struct stat before;
    GError *error = NULL;
    g_autofree char *target = realpath(path, NULL);
    umask(0);
    if (!target || stat(target, &before) != 0 || access(target, W_OK) != 0 ||
        !g_file_set_contents_full(target, content->str, (gssize)content->len,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  (int)(before.st_mode & ALLPERMS), &error))
        fail(STATUS_FAILURE, "cannot write %s: %s. It is unchanged", path,
             error ? error->message : strerror(errno));
}

static void print_unwind_advice(const char *path)
{
    print_note("%s has no .eh_frame, so its unwind rows were worked out from the code.", path);
    print_note("For the compiler's own, build with -fasynchronous-unwind-tables, and in the");
    print_note("linker script take .eh_frame out of /DISCARD/ and add");
    print_note("    .eh_frame : { KEEP(*(.eh_frame)) }");
}

static void print_counts(const struct prof_tables *tables, size_t size)
{
    struct prof_tables_summary summary = prof_tables_summarize(tables);
    printf("Embedded %u symbols, %u unwind rows and %u lines: %zu", summary.symbol_count,
           summary.unwind_row_count, summary.line_count, size);
}

static void read_source(struct tables_source *source, const struct options *options,
                        const struct kernel_file *file)
{
    const GPtrArray *given = options->debug_paths;
    if (given->len)
        file_require(given->pdata[0]);
    struct tables_request request = {file->path, given, options->without_lines};
    const char *problem = tables_read(source, file->content, request);
    if (problem)
        fail(STATUS_FAILURE, "%s %s", file->path, problem);
    if (given->len && !source->debug.content)
        fail(STATUS_FAILURE, "%s is not the debug file of this build of %s",
             (char *)given->pdata[0], file->path);
}

static void embed_in_module(const struct options *options, struct kernel_file *module)
{
    static struct tables_source source;
    read_source(&source, options, module);
    g_autofree struct prof_tables *tables =
        tables_make(&source, options->without_lines ? TABLES_WITH_NAMES : TABLES_WITH_CALLS);
    tables_append(module->content, tables);
    replace_file(module->path, module->content);
    print_counts(tables, tables->size);
    puts(" bytes");
    fflush(stdout);
    tables_print_notes(&source, true);
}

/* An array that held the tables of release 1.0 is still enough: what does not fit is left out. */
static void embed_in_kernel(const struct options *options, struct kernel_file *kernel)
{
    static struct tables_source source;
    open_kernel(kernel);
    find_array(kernel);
    memset(kernel->array, 0, kernel->array_size);
    read_source(&source, options, kernel);
    enum tables_detail most = options->without_lines ? TABLES_WITH_NAMES : TABLES_WITH_CALLS;
    enum tables_detail detail = most;
    g_autofree struct prof_tables *tables = tables_make(&source, detail);
    size_t for_all = sizeof kernel->prefix + tables->size;
    bool has_calls = prof_find_part(tables, PROF_PART_CALLS).count > 0;
    require_room(kernel, &source.build, for_all);
    while (sizeof kernel->prefix + tables->size > kernel->array_size) {
        g_free(tables);
        tables = tables_make(&source, ++detail);
    }

    memcpy(kernel->array, &kernel->prefix, sizeof kernel->prefix);
    memcpy(kernel->array + sizeof kernel->prefix, tables, tables->size);
    replace_file(kernel->path, kernel->content);
    print_counts(tables, sizeof kernel->prefix + tables->size);
    printf(" of %zu bytes\n", kernel->array_size);
    fflush(stdout);
    if (detail != most)
        print_note("%s: the array has no room for %s, so they were left out.\n"
                   "To have them, write PROF_RESERVE_TABLES(%zu * 1024) and link again.",
                   kernel->path,
                   detail == TABLES_WITH_NAMES ? "inlined functions"
                   : has_calls                 ? "inlined functions or demangled names"
                                               : "demangled names",
                   suggested_size(for_all));
    tables_print_notes(&source, true);
    if (!source.build.has_unwind_data && !source.build.unwind_damaged)
        print_unwind_advice(kernel->path);
}

int embed_command(const struct options *options)
{
    if (options->files->len != 1 || options->debug_paths->len > 1)
        fail(STATUS_USAGE, "embed takes one file, the linked kernel; see tickprof --help");
    struct kernel_file file = {.path = options->files->pdata[0],
                               .content = file_read(options->files->pdata[0])};
    (is_module(file.content) ? embed_in_module : embed_in_kernel)(options, &file);
    return STATUS_OK;
}

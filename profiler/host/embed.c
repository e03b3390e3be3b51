/* tickprof embed: fills the array that a kernel reserved with PROF_RESERVE_TABLES.
 * Only the array's bytes change, and the file is replaced whole or not at all. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/host/folder.h"
#include "profiler/host/options.h"
#include "profiler/host/status.h"
#include "profiler/image/builder.h"

#define ARRAY_NAME "prof_embedded_tables"

struct kernel_file {
    const char *path;
    struct buffer content;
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

static void read_kernel(struct kernel_file *kernel)
{
    if (!buffer_read_file(&kernel->content, kernel->path))
        fail(STATUS_FAILURE, "cannot read %s: %s", kernel->path, strerror(errno));
    const char *problem =
        prof_elf_open(&kernel->elf, kernel->content.bytes, kernel->content.length);
    if (problem)
        fail(STATUS_FAILURE, "%s %s. Give the linker's own output, before any objcopy",
             kernel->path, problem);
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
    kernel->array = kernel->content.bytes + section->offset + offset;
    kernel->array_size = array->size;
    kernel->prefix =
        (struct prof_embedded){PROF_EMBEDDED_MAGIC, array->value, anchor ? anchor->value : 0};
}

/* Builds the tables in memory of their own. */
static void make_tables(const struct kernel_file *kernel, struct prof_build *build)
{
    build->scratch_size = prof_build_scratch_needed(&build->elf);
    build->scratch = resize_array(NULL, build->scratch_size, 1);
    enum prof_status status = prof_build_tables(build);
    if (status == PROF_ERROR_MEMORY) {
        build->output_size = build->size;
        build->output = resize_array(NULL, build->output_size, 1);
        status = prof_build_tables(build);
    }
    if (status != PROF_OK)
        fail(STATUS_FAILURE, "%s %s", kernel->path, build->problem);
    free(build->scratch);
}

/* In KiB, with an eighth to spare, so that the next small change fits too. */
static size_t suggested_size(size_t needed)
{
    return (needed + needed / 8) / 1024 + 1;
}

static void require_room(const struct kernel_file *kernel, const struct prof_build *build)
{
    size_t needed = sizeof kernel->prefix + build->size;
    size_t without_lines = sizeof kernel->prefix + build->size_without_lines;
    if (needed <= kernel->array_size)
        return;
    print_error("%s: the tables need %zu bytes, and the array has %zu", kernel->path, needed,
                kernel->array_size);
    print_note("Write PROF_RESERVE_TABLES(%zu * 1024) and link again.", suggested_size(needed));
    if (without_lines < needed)
        print_note("Or go without source lines: tickprof embed --no-lines needs %zu bytes.",
                   without_lines);
    exit(STATUS_FAILURE);
}

/* Through a symbolic link, and keeping the file's mode. On failure errno tells why. */
static bool replace_file(const char *path, const struct buffer *content)
{
    struct stat before;
    char *target = realpath(path, NULL);
    if (!target || stat(target, &before) != 0 || access(target, W_OK) != 0) {
        free(target);
        return false;
    }
    char *temporary = format_text("%s.XXXXXX", target);
    int descriptor = mkstemp(temporary);
    bool done = descriptor >= 0 && write_all(descriptor, content->bytes, content->length) &&
                fchmod(descriptor, before.st_mode & ALLPERMS) == 0 && fsync(descriptor) == 0 &&
                rename(temporary, target) == 0;
    int cause = errno;
    if (descriptor >= 0)
        close(descriptor);
    if (descriptor >= 0 && !done)
        unlink(temporary);
    free(temporary);
    free(target);
    errno = cause;
    return done;
}

static void report(const struct kernel_file *kernel, const struct prof_build *build)
{
    struct prof_tables_summary summary = prof_tables_summarize(build->output);
    printf("Embedded %u symbols, %u unwind rows and %u lines: %zu of %zu bytes\n",
           summary.symbol_count, summary.unwind_row_count, summary.line_count,
           sizeof kernel->prefix + build->size, kernel->array_size);
    fflush(stdout);
    prof_build_notes(build, kernel->path, print_note);
    if (build->has_eh_frame || build->unwind_damaged)
        return;
    print_note("%s has no .eh_frame, so its unwind rows were worked out from the code.",
               kernel->path);
    print_note("For the compiler's own, build with -fasynchronous-unwind-tables, and in the");
    print_note("linker script take .eh_frame out of /DISCARD/ and add");
    print_note("    .eh_frame : { KEEP(*(.eh_frame)) }");
}

int embed_command(const struct options *options)
{
    if (options->files.count != 1)
        fail(STATUS_USAGE, "embed takes one file, the linked kernel; see tickprof --help");
    struct kernel_file kernel = {.path = options->files.items[0]};
    read_kernel(&kernel);
    find_array(&kernel);
    memset(kernel.array, 0, kernel.array_size);

    struct prof_build build = {
        .elf = kernel.elf, .without_lines = options->without_lines, .with_checksums = true};
    make_tables(&kernel, &build);
    require_room(&kernel, &build);
    memcpy(kernel.array, &kernel.prefix, sizeof kernel.prefix);
    memcpy(kernel.array + sizeof kernel.prefix, build.output, build.size);
    if (!replace_file(kernel.path, &kernel.content))
        fail(STATUS_FAILURE, "cannot write %s: %s. It is unchanged", kernel.path, strerror(errno));
    report(&kernel, &build);
    free(build.output);
    buffer_free(&kernel.content);
    return STATUS_OK;
}

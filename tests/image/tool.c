/* tables COMMAND FILE builds the file's tables, prints the build's notes on stderr, and then:
 *   blob      writes the tables
 *   symbols   prints each symbol
 *   libdw     compares the rows with libdw's
 *   at        prints the name, line, rule and boundary of each hexadecimal address on stdin
 *   inferred  prints, for each such address, the rule from .eh_frame and the rule without it
 *   sizes     prints the size of the instruction at each such address */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profiler/image/build/decode.h"
#include "profiler/image/lookup.h"
#include "tests/image/files.h"
#include "tests/image/libdw.h"

static void print_rule(const struct prof_tables *tables, uint32_t offset)
{
    static const char *const kinds[] = {
        "no-code",       "rsp",           "rbp",           "r10",       "r11",
        "at-rbp",        "interrupt-rsp", "interrupt-rbp", "outermost", "frame-pointer",
        "never-returns", "unknown",       "unsupported"};
    struct prof_rule rule = prof_tables_find_rule(tables, offset);
    printf("%s %d %d", kinds[rule.kind], rule.cfa_offset, rule.rbp_slot);
}

static bool read_offset(const struct prof_tables *tables, uint32_t *offset)
{
    struct prof_tables_summary summary = prof_tables_summarize(tables);
    uint64_t address;
    if (scanf("%" SCNx64, &address) != 1)
        return false;
    if (address - summary.code_address >= summary.code_size)
        errx(1, "%" PRIx64 " is not code", address);
    *offset = (uint32_t)(address - summary.code_address);
    return true;
}

static void print_symbols(const struct prof_tables *tables)
{
    struct prof_tables_summary summary = prof_tables_summarize(tables);
    for (uint32_t i = 0; i < summary.symbol_count; i++) {
        struct prof_symbol symbol = prof_tables_symbol(tables, i);
        printf("%" PRIu64 "\t%u\t%u\t%s\t%s\n", summary.code_address + symbol.start, symbol.size,
               symbol.function, symbol.name, symbol.function_name);
    }
}

static void print_places(const struct prof_tables *tables)
{
    for (uint32_t offset; read_offset(tables, &offset);) {
        struct prof_symbol symbol = {.name = "??"};
        prof_tables_find_symbol(tables, offset, &symbol);
        struct prof_line line = prof_tables_find_line(tables, offset);
        if (!line.file)
            line = (struct prof_line){"??", 0};
        printf("%s\t%s:%u\t", symbol.name, line.file, line.line);
        print_rule(tables, offset);
        printf("\t%d\n", prof_tables_is_boundary(tables, offset));
    }
}

static void print_inferred(struct prof_elf elf, const struct prof_tables *tables)
{
    ((struct prof_elf_section *)prof_elf_find_section(&elf, ".eh_frame", NULL))->name = 0;
    const struct prof_tables *inferred = build_tables(elf).output;
    for (uint32_t offset; read_offset(tables, &offset);) {
        print_rule(tables, offset);
        putchar('\t');
        print_rule(inferred, offset);
        putchar('\n');
    }
}

static void print_sizes(const struct prof_elf *elf)
{
    const struct prof_elf_section *text = prof_elf_find_section(elf, ".text", NULL);
    for (uint64_t address; scanf("%" SCNx64, &address) == 1;)
        printf("%u\n",
               prof_decode(prof_elf_contents(elf, text), (uint32_t)(address - text->address)).size);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(1, "usage: tables COMMAND FILE");
    const char *command = argv[1];
    struct prof_build build = build_tables(read_elf(argv[2]));
    prof_build_notes(&build, "image", warnx);
    if (!strcmp(command, "blob"))
        fwrite(build.output, 1, build.size, stdout);
    else if (!strcmp(command, "symbols"))
        print_symbols(build.output);
    else if (!strcmp(command, "libdw"))
        compare_with_libdw(argv[2], build.output);
    else if (!strcmp(command, "at"))
        print_places(build.output);
    else if (!strcmp(command, "inferred"))
        print_inferred(build.elf, build.output);
    else if (!strcmp(command, "sizes"))
        print_sizes(&build.elf);
    else
        errx(1, "no command %s", command);
    return 0;
}

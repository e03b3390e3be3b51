/* chains FILE makes the launcher's tables, and reads addresses in hex. For each it prints one line
 * of tab-separated fields: for each frame from the innermost, its name, linkage name and line. */
#include <err.h>
#include <stdio.h>

#include "profiler/host/symbols/tables.h"

static void print_frame(const struct prof_tables *tables, uint32_t function, struct prof_line line)
{
    struct prof_function_names names = prof_tables_function(tables, function);
    printf("%s\t%s\t%s:%u\t", names.name, names.linkage_name, line.file ? line.file : "??",
           line.line);
}

int main(int argc, char **argv)
{
    g_autofree char *file = NULL;
    size_t size;
    if (argc != 2 || !g_file_get_contents(argv[1], &file, &size, NULL))
        errx(1, "usage: chains FILE");
    struct tables_source source;
    const char *problem = tables_read(&source, &(GString){.str = file, .len = size},
                                      (struct tables_request){.path = argv[1]});
    if (problem)
        errx(1, "the file %s", problem);
    tables_print_notes(&source, true);
    g_autofree struct prof_tables *tables = tables_make(&source, TABLES_WITH_CALLS);
    tables_source_clear(&source);
    if (!prof_tables_open(tables))
        errx(1, "the tables are not sound");

    for (uint64_t address; scanf("%lx", &address) == 1; putchar('\n')) {
        uint32_t offset = (uint32_t)(address - prof_tables_summarize(tables).code_address);
        struct prof_symbol symbol;
        if (!prof_tables_find_symbol(tables, offset, &symbol))
            continue;
        struct prof_line line = prof_tables_find_line(tables, offset);
        for (uint32_t call = prof_tables_find_inlined_call(tables, offset); call;) {
            struct prof_inlined_call inlined = prof_tables_inlined_call(tables, call);
            print_frame(tables, inlined.function, line);
            line = inlined.line;
            call = inlined.outer;
        }
        print_frame(tables, symbol.function, line);
    }
    return 0;
}

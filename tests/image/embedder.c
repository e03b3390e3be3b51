/* Stands for a kernel with embedded tables: it loads them, and prints the name of its own main. */
#include <stdio.h>

#include "profiler/include/tickprof_port.h"
#include "profiler/record/session.h"

#ifndef BLOCK_SIZE /* changing it changes the code, and moves none */
#define BLOCK_SIZE 65536
#endif

#ifdef IN_BSS
unsigned char prof_embedded_tables[ARRAY_SIZE];
#else
PROF_RESERVE_TABLES(ARRAY_SIZE);
#endif

static void write_out(const char *bytes, size_t count)
{
    fwrite(bytes, 1, count, stdout);
}

int main(void)
{
    static char block[BLOCK_SIZE];
    prof_init(
        &(struct prof_port){.memory = block, .memory_size = sizeof block, .write = write_out});
    enum prof_status status = prof_load_embedded(prof_embedded_tables);
    const struct prof_mapping *mapping = prof_mapping_at(&prof_live.map, (uintptr_t)main);
    struct prof_symbol symbol = {.name = "nothing"};
    if (mapping)
        prof_tables_find_symbol(mapping->image->tables,
                                (uint32_t)((uintptr_t)main - mapping->start), &symbol);
    printf("%d %s\n", status, symbol.name);
    return 0;
}

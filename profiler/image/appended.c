/* Tables that the host appended to a module's object file. */
#include "profiler/base/numbers.h"
#include "profiler/image/format.h"
#include "profiler/include/tickprof_port.h"

const void *prof_appended_tables(const void *file, size_t file_size, size_t *size)
{
    size_t end = prof_sub_saturating(file_size, sizeof(struct prof_appended));
    const struct prof_appended *appended = (const void *)((const char *)file + end);
    if (!file || !end || appended->magic != PROF_APPENDED_MAGIC || appended->object_size >= end)
        return NULL;
    size_t start = (appended->object_size + PROF_WORD - 1) / PROF_WORD * PROF_WORD;
    const struct prof_tables *tables = (const void *)((const char *)file + start);
    *size = prof_sub_saturating(end, start);
    return *size > sizeof *tables && (uintptr_t)tables % PROF_WORD == 0 && tables->size == *size
               ? prof_tables_open(tables)
               : NULL;
}

void prof_copy_tables(void *memory, const void *tables, uint64_t address)
{
    __builtin_memcpy(memory, tables, ((const struct prof_tables *)tables)->size);
    ((struct prof_tables *)memory)->code_address = address;
}

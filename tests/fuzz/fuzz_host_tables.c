/* The launcher's tables of an object. A file gets either sound tables or a reason. */
#include "profiler/host/symbols/tables.h"
#include "tests/fuzz/specimen.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tables_source source;
    if (!tables_read(&source, &(GString){.str = (char *)data, .len = size},
                     (struct tables_request){.path = "/nonexistent/object"})) {
        struct prof_tables *tables = tables_make(&source, TABLES_WITH_CALLS);
        assert(prof_tables_open(tables));
        look_everything_up(tables);
        free(tables);
    }
    tables_source_clear(&source);
    return 0;
}

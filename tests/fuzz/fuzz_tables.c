/* Any bytes as finished tables: once they are opened, no lookup may stray. */
#include "profiler/image/format.h"
#include "tests/fuzz/specimen.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < sizeof(struct prof_tables))
        return 0;
    struct prof_tables *blob = memcpy(malloc(size), data, size);
    blob->size = (uint32_t)size; /* the one field that has to be taken on trust */
    for (int pass = 0; pass < 2; pass++, blob->flags ^= PROF_TABLES_HAVE_PARTS) {
        if (prof_tables_open(blob))
            look_everything_up(blob);
    }
    free(blob);
    return 0;
}

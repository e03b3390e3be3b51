/* The launcher's tables of an object. A file gets either sound tables or a reason. */
#include "profiler/host/symbols/tables.h"
#include "tests/fuzz/specimen.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct prof_build build = {0};
    const char *problem = tables_from_elf(data, size, 0x10000000, &build);
    assert(!problem != !build.output);
    if (build.output)
        look_everything_up(build.output);
    free(build.output);
    return 0;
}

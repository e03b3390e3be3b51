/* Any bytes as .debug_line, which must not cost the symbols or the unwind rows. */
#include "tests/fuzz/specimen.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct prof_build build = build_with_section(".debug_line", data, size, ".comment");
    assert(build.has_symbols && build.has_unwind_data);
    return 0;
}

/* Any bytes as .eh_frame, which must not cost the symbols. */
#include "tests/fuzz/specimen.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    assert(build_with_section(".eh_frame", data, size, ".debug_line").has_symbols);
    return 0;
}

/* Any bytes as code without .eh_frame, from which rows are worked out. */
#include "tests/fuzz/specimen.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    assert(!build_with_section(".text", data, size, ".eh_frame").unwind_damaged);
    return 0;
}

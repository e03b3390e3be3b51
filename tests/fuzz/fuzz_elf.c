/* Any file as an image: its headers, its symbols and all the rest. */
#include "tests/fuzz/specimen.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct prof_elf elf;
    if (!prof_elf_open(&elf, data, size)) {
        elf.relocatable = size % 2;
        free(build_and_check(elf).output);
    }
    return 0;
}

/* What the targets that read images share: a small real program, and checks of any tables. */
#ifndef TESTS_FUZZ_SPECIMEN_H
#define TESTS_FUZZ_SPECIMEN_H

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "tests/image/files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct prof_elf specimen(void);

/* Builds in exactly the memory that was asked for, and looks everything up. The caller frees
 * `output`, which is NULL if the image was refused. */
struct prof_build build_and_check(struct prof_elf elf);

/* The same for the specimen with one section replaced, and one more left out. Frees `output`. */
struct prof_build build_with_section(const char *name, const uint8_t *data, size_t size,
                                     const char *left_out);

void look_everything_up(const struct prof_tables *tables);

#endif

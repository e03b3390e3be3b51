/* Makes an image's tables from its ELF sections: symbols, unwind data and .debug_line.
 *
 * It needs no lock and no prof_init, and trusts nothing in the image. To build:
 *   1. give `scratch` at least prof_build_scratch_needed() bytes;
 *   2. call prof_build_tables with no `output`, and learn `size` from PROF_ERROR_MEMORY;
 *   3. call it again with that much output (or guess generously, and skip step 2);
 *   4. call prof_build_notes, and attach the output with prof_attach_tables. */
#ifndef PROF_IMAGE_BUILD_BUILD_H
#define PROF_IMAGE_BUILD_BUILD_H

#include "profiler/image/elf.h"

struct prof_build {
    struct prof_elf elf;
    bool without_lines;
    bool with_checksums; /* of the code, for prof_tables_match_code */
    void *scratch;       /* aligned to 8; need not be zeroed, and is free again afterwards */
    size_t scratch_size;
    void *output; /* aligned to 8 */
    size_t output_size;

    /* Results, from here to the end. */
    size_t size; /* of the tables, whether or not they fitted; 0 if the scratch was too small */
    size_t size_without_lines;
    const char *problem; /* after PROF_ERROR_FORMAT, as in "has no code" */
    bool has_symbols, has_unwind_data, lines_damaged, lines_compressed;
    bool unwind_damaged, debug_frame_damaged; /* the first is about .eh_frame */
    uint32_t unsupported_row_count;
};

size_t prof_build_scratch_needed(const struct prof_elf *elf);

/* Damage in unwind data or .debug_line costs only that feature, and is not an error. */
enum prof_status prof_build_tables(struct prof_build *build);

/* Gives `note` one message for each thing that the image lost, and none if all is well.
 * Returns true if it gave any. */
bool prof_build_notes(const struct prof_build *build, const char *name,
                      void (*note)(const char *format, ...));

#endif

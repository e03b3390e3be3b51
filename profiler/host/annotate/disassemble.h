/* A symbol's instructions as text, from objdump. */
#ifndef HOST_DISASSEMBLE_H
#define HOST_DISASSEMBLE_H

#include "profiler/host/report/image_file.h"

struct instruction {
    uint32_t start; /* an offset in the image */
    char *text;
};

struct disassembler {
    const struct image_file *file;
    char *path;    /* of a linked copy, in the temporary folder */
    char *problem; /* why there are no instructions, once that has happened */
};

/* Appends them in order to `instructions`. False if there are none. */
bool disassemble(struct disassembler *disassembler, struct prof_symbol symbol,
                 GArray *instructions);

#endif

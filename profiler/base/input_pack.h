/* The files that modules may read, as the launcher packs them for our kernel into one fw_cfg file:
 * the table, the paths, and then each file's bytes from the start of a page. Zeros fill the gaps.
 */
#ifndef PROF_BASE_INPUT_PACK_H
#define PROF_BASE_INPUT_PACK_H

#include <stdint.h>

#define PROF_INPUT_PACK_NAME "opt/tickprof-input"
#define PROF_INPUT_ALIGNMENT 4096U
#define PROF_STANDARD_INPUT_PATH "/dev/stdin"

/* The offset of a file that the launcher reads only if a module asks for it, such as a pipe. */
#define PROF_INPUT_DEFERRED 0U

struct prof_input {
    uint32_t path_offset, offset; /* in the pack */
    uint32_t size;
};

struct prof_input_pack {
    uint32_t count;
    struct prof_input files[];
};

#endif

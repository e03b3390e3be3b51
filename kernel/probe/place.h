/* From a typed place to code that is safe to probe. A place is `function`, `function+offset`,
 * `file.c:line` or an address, and may lie in the kernel and in any number of modules. */
#ifndef KERNEL_PROBE_PLACE_H
#define KERNEL_PROBE_PLACE_H

#include "kernel/probe/state.h"

#define MAX_PLACES 16

struct place_request {
    struct prof_text begin, end; /* `end` is empty for a whole function */
    struct prof_text image;      /* "kernel" or a module; empty for all */
};

/* Visits the functions of the kernel and of every module, loaded or not. */
void place_function_names(prof_name_visitor *visit, void *context);

/* Returns how many it found, or 0 once it has printed why there is none. */
uint32_t places_find(const struct place_request *request, struct probe_place places[MAX_PLACES]);

#endif

/* The user's part of a stack. Any context: user memory is read only by the port's `read_user`. */
#ifndef PROF_RECORD_USER_H
#define PROF_RECORD_USER_H

#include "profiler/base/port.h"
#include "profiler/profile/sample.h"

/* Gives a sample the stack of a context in ring 3, after any pcs that it has. */
void prof_record_user_stack(struct prof_sample *sample, uint32_t pc_count, uint32_t depth,
                            const struct prof_context *context);

/* Goes on from a kernel stack, which `cache` has just walked, into the code that entered the
 * kernel. The port has `user_entry`. */
void prof_add_user_entry(struct prof_sample *sample, uint32_t depth,
                         const struct prof_unwind_cache *cache);

#endif

/* An interrupt can come between a loop's jump and the entry. The task may then resume much later,
 * on any CPU, so such jumps are remembered until one of their two ends is reached. */
#include "profiler/host/plugin/calls.h"

enum {
    MAX_INTERRUPTED = 64
};

static struct interrupted_jump {
    uint64_t target, end;
} interrupted[MAX_INTERRUPTED];
static size_t interrupted_count;

bool calls_is_reentry(const struct block *previous, const struct block *block)
{
    uint64_t next = block_address_of(previous, block);
    if (previous->reenters && !block_leads_to(previous, next)) {
        interrupted_count -= interrupted_count == MAX_INTERRUPTED;
        interrupted[interrupted_count++] =
            (struct interrupted_jump){previous->target, previous->end};
    }
    for (size_t i = 0; previous->exit == EXIT_RESUME && i < interrupted_count; i++) {
        struct interrupted_jump jump = interrupted[i];
        if (block->address == jump.target || block->address == jump.end) {
            interrupted[i] = interrupted[--interrupted_count];
            return block->address == jump.target;
        }
    }
    return previous->reenters && next == previous->target;
}

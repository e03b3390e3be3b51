/* The kernel has no tables of user code, so its callers come from frame pointers. The host, which
 * has the program, checks each link; see profiler/host/report/programs.c. */
#include "profiler/record/user.h"

/* A walk that is lost this near the stack's top has reached the saved user registers. */
#define PROF_ENTRY_FRAME_SIZE 256

static bool read_user_word(uint64_t address, uint64_t *word)
{
    return address % PROF_WORD == 0 && prof_port.read_user(address, word);
}

static uint64_t user_pc(uint64_t range, uint64_t address)
{
    return range + (address & PROF_USER_ADDRESS_MASK);
}

/* `count` pcs are there already, and at least one more fits. It is inlined for the tick's stack. */
PROF_INLINE void walk_user_stack(struct prof_sample *sample, uint32_t count, uint32_t depth,
                                 struct prof_user_registers *at)
{
    enum prof_stack_end end = PROF_STACK_COMPLETE;
    uint64_t word;
    sample->pcs[count++] = user_pc(PROF_ADDRESS_USER_CODE, at->rip) ^ PROF_PC_INTERRUPTED;
    /* A system call's wrapper seldom has a frame, and would hide its caller. */
    if (prof_port.read_user && count <= depth && read_user_word(at->rsp, &word))
        sample->pcs[count++] = user_pc(PROF_ADDRESS_USER_STACK_TOP, word);

    while (prof_port.read_user && at->rbp && end == PROF_STACK_COMPLETE) {
        uint64_t frame = at->rbp;
        if (count > depth)
            end = PROF_STACK_TOO_DEEP;
        else if (frame < at->rsp || !read_user_word(frame, &at->rbp) ||
                 !read_user_word(frame + PROF_WORD, &word))
            end = PROF_STACK_LOST;
        else if (word)
            sample->pcs[count++] = user_pc(PROF_ADDRESS_USER_CODE, word);
        else
            break;
        at->rsp = frame + PROF_WORD;
    }
    prof_sample_replace_walk(sample, (struct prof_walk){count - 1, end});
}

void prof_record_user_stack(struct prof_sample *sample, uint32_t pc_count, uint32_t depth,
                            const struct prof_context *context)
{
    walk_user_stack(sample, pc_count, depth,
                    &(struct prof_user_registers){context->rip, context->rsp, context->rbp});
}

void prof_add_user_entry(struct prof_sample *sample, uint32_t depth,
                         const struct prof_unwind_cache *cache)
{
    struct prof_user_registers entry = {0};
    if (prof_sample_end(sample) == PROF_STACK_TOO_DEEP || !prof_port.user_entry(&entry))
        return;
    uint32_t count = prof_sample_pc_count(sample);
    const struct prof_unwind_position *at = &cache->state.at;
    bool has_gap = prof_sample_end(sample) == PROF_STACK_LOST &&
                   (!at->high || at->high != cache->state.context->stack_high ||
                    at->high - at->rsp > PROF_ENTRY_FRAME_SIZE);
    if (count + has_gap > depth) {
        prof_sample_replace_walk(sample, (struct prof_walk){count - 1, PROF_STACK_TOO_DEEP});
        return;
    }
    if (has_gap)
        sample->pcs[count++] = PROF_ADDRESS_GAP;
    walk_user_stack(sample, count, depth, &entry);
}

/* Samples in a capture. Most of a stack can be predicted, so it takes only a few bits.
 *
 * A stack is coded from its outermost pc inwards. First comes how many pcs it shares with the
 * sample before. Each further pc is looked up among those that last followed its caller, which are
 * kept with the latest first. A hit costs as many bits as its rank, plus one. A miss is coded by
 * its distance from the latest of them, which mostly lies in the same function.
 *
 * The lists are in a table of fixed size, in which callers may collide. So writing needs little
 * memory however many addresses there are, and the reader keeps an equal table as it goes. */
#include "profiler/profile/capture.h"
#include "profiler/profile/weights.h"

#define PROF_FOLLOWERS 8
#define PROF_MOST_MODEL_BITS 12

struct prof_sample_model {
    const struct prof_profile *profile;
    uint32_t bits;
    uint64_t followers[][PROF_FOLLOWERS]; /* by a hash of the caller's pc */
};

/* Its size is part of the format: a small fraction of an array's, so that it fits a small block. */
struct prof_sample_model *prof_new_sample_model(struct prof_arena *arena,
                                                const struct prof_profile *profile)
{
    uint64_t addresses = profile->kinds[PROF_KIND_TIME].capacity * (profile->depth + 1);
    uint32_t bits = 1;
    while (bits < PROF_MOST_MODEL_BITS && (uint64_t)128 << bits <= addresses)
        bits++;
    struct prof_sample_model *model =
        prof_alloc(arena, 1, sizeof *model + (sizeof *model->followers << bits));
    if (model) {
        model->profile = profile;
        model->bits = bits;
    }
    return model;
}

static uint64_t code_pc(struct prof_coder *coder, struct prof_sample_model *model, uint64_t pc,
                        uint64_t caller)
{
    uint64_t *followers = model->followers[caller * 0x9E3779B97F4A7C15U >> (64 - model->bits)];
    uint32_t rank = 0;
    while (coder->out && rank < PROF_FOLLOWERS && followers[rank] != pc)
        rank++;
    rank = prof_code_unary(coder, rank, PROF_FOLLOWERS);
    if (rank < PROF_FOLLOWERS)
        pc = followers[rank];
    else
        pc = prof_code_near(coder, pc, followers[0] ? followers[0] : caller);

    /* A swap at a time, or the compiler makes this a call of memmove, which may be slow. */
    uint64_t moved = pc;
    for (uint32_t i = 0; i <= rank && i < PROF_FOLLOWERS; i++) {
        uint64_t next = followers[i];
        followers[i] = moved;
        moved = next;
    }
    return pc;
}

static void code_stack(struct prof_coder *coder, struct prof_sample_model *model,
                       struct prof_sample *sample, const struct prof_sample *before)
{
    uint32_t count = prof_sample_pc_count(sample);
    uint32_t count_before = before ? prof_sample_pc_count(before) : 0;
    uint32_t most = (uint32_t)prof_min(count, count_before);
    uint32_t shared = 0;
    while (coder->out && shared < most &&
           sample->pcs[count - 1 - shared] == before->pcs[count_before - 1 - shared])
        shared++;
    shared = (uint32_t)prof_code_number(coder, shared, most);

    uint64_t pc = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t *stored = &sample->pcs[count - 1 - i];
        pc = before && i < shared ? before->pcs[count_before - 1 - i]
                                  : code_pc(coder, model, *stored, pc);
        if (!coder->out)
            *stored = pc;
    }
}

/* False if the sample is not sound. */
static bool code_header(struct prof_coder *coder, const struct prof_profile *profile, uint32_t cpu,
                        struct prof_sample *sample, const struct prof_sample *before)
{
    static const struct prof_sample nothing = {0};
    before = before ? before : &nothing;
    uint64_t time = prof_code_near(coder, prof_sample_time(sample) >> PROF_TIME_UNIT_SHIFT,
                                   prof_sample_time(before) >> PROF_TIME_UNIT_SHIFT);
    uint64_t task = prof_code_near(coder, prof_sample_task(sample), prof_sample_task(before));
    uint64_t callers =
        prof_code_near(coder, prof_sample_pc_count(sample), prof_sample_pc_count(before)) - 1;
    uint32_t end = prof_code_unary(coder, prof_sample_end(sample), PROF_STACK_LOST);
    bool is_irqoff =
        profile->cpus[cpu].knows_flags && prof_code_bits(coder, prof_sample_is_irqoff(sample), 1);
    if (!prof_code_check(coder, callers <= profile->depth &&
                                    task < profile->cpus[cpu].task_capacity &&
                                    profile->cpus[cpu].tasks[task].name[0]))
        return false;
    if (!coder->out) {
        prof_sample_begin(sample, time << PROF_TIME_UNIT_SHIFT);
        prof_sample_set_task(sample, task);
        if (is_irqoff)
            prof_sample_set_irqoff(sample);
        prof_sample_set_walk(sample, (struct prof_walk){(uint32_t)callers, end});
    }
    return true;
}

/* `*room` is what the array's further samples may weigh, so that no sum overflows. */
static void code_weight(struct prof_coder *coder, struct prof_weight *weight, uint64_t *room)
{
    PROF_CODE_AT_MOST(coder, weight->amount, *room);
    PROF_CODE(coder, weight->events);
    PROF_CODE(coder, weight->unfinished);
    *room -= weight->amount;
}

void prof_code_samples(struct prof_coder *coder, struct prof_sample_model *model,
                       const struct prof_kind *kind, uint32_t cpu)
{
    const struct prof_profile *profile = model->profile;
    const struct prof_sample *before = NULL;
    uint64_t room = PROF_MOST_WEIGHT;
    for (uint64_t i = 0; i < prof_samples_kept(kind, cpu); i++) {
        struct prof_sample *sample = prof_sample_at(profile, kind, cpu, i);
        if ((coder->out && prof_cancelled(coder->out)) ||
            !code_header(coder, profile, cpu, sample, before))
            return;
        code_stack(coder, model, sample, before);
        if (kind->is_weighted)
            code_weight(coder, prof_sample_weight(sample, profile->depth), &room);
        before = sample;
    }
}

/* The part of a capture that only a profile with weighted kinds has. */
#include "profiler/profile/capture.h"
#include "profiler/profile/weights.h"

static void code_times_off_cpu(struct prof_coder *coder, const struct prof_profile *profile,
                               struct prof_weights_profile *weights)
{
    if (!prof_code_items(coder, &weights->tasks, profile->cpu_count, sizeof(void *)))
        return;
    /* The reader takes an array only if a bit is left for each item, so each has one. */
    for (uint32_t cpu = 0; cpu < profile->cpu_count; cpu++) {
        const struct prof_cpu_profile *tasks = &profile->cpus[cpu];
        prof_code_bits(coder, 0, 1);
        struct prof_time_off_cpu *times =
            prof_cpu_is_sampled(profile, cpu)
                ? PROF_CODE_ARRAY(coder, weights->tasks[cpu], tasks->task_capacity)
                : NULL;
        for (uint32_t i = 0; times && i < tasks->task_capacity; i++) {
            bool is_used = prof_code_bits(coder, tasks->tasks[i].name[0] != '\0', 1);
            for (uint32_t part = 0; is_used && part < PROF_OFF_CPU_PARTS; part++)
                PROF_CODE_AT_MOST(coder, times[i].ns[part], PROF_MOST_WEIGHT);
        }
    }
}

void prof_code_weights(struct prof_coder *coder, struct prof_profile *profile)
{
    struct prof_weights_profile *weights = PROF_CODE_ARRAY(coder, profile->weights, 1);
    if (!weights)
        return;
    PROF_CODE_AT_MOST(coder, weights->lacked_stack_bounds, true);
    PROF_CODE_AT_MOST(coder, weights->lacked_kinds, true);
    PROF_CODE_AT_MOST(coder, weights->saw_all_tasks, true);
    PROF_CODE(coder, weights->dropped);
    PROF_CODE_AT_MOST(coder, weights->why_dropped, PROF_DROP_CAUSES - 1);
    PROF_CODE_AT_MOST(coder, weights->tag_count, PROF_MAX_TAGS);
    struct prof_tag *tags = PROF_CODE_ARRAY(coder, weights->tags, weights->tag_count);
    for (uint32_t i = 0; tags && i < weights->tag_count; i++) {
        PROF_CODE_AT_MOST(coder, tags[i].role, PROF_TAG_ROLES - 1);
        PROF_CODE_STRING(coder, tags[i].text);
    }
    if (prof_code_bits(coder, weights->tasks != NULL, 1))
        code_times_off_cpu(coder, profile, weights);
}

/* Checks a profile's samples against the clock. It takes all of them, whatever the tally's filter:
 * if one task has too many, the shares of any other are in doubt too. */
#include "profiler/profile/weights.h"

/* A sound profile passes this by chance for one large task in 16,000. */
#define PROF_NOISE_DEVIATIONS 4
/* In hundredths of a point. The clock and the tick put a switch a few instructions apart, which a
 * long profile could tell. Between idle and [interrupts] they differ by more: the clock counts the
 * way into and out of a handler as idle, and with it the scheduler's choice of the next task. */
#define PROF_LEAST_DISAGREEMENT 10
#define PROF_LEAST_IDLE_DISAGREEMENT 100

/* One task's share of one CPU, in hundredths of a percent. */
struct disagreement {
    uint32_t cpu, task;
    uint64_t by_samples, by_clock;
    uint64_t size;
};

static uint64_t distance_between(uint64_t left, uint64_t right)
{
    return prof_max(left, right) - prof_min(left, right);
}

/* The binomial variance is taken at its largest between the two counts. */
static bool is_beyond_noise(uint64_t sampled, uint64_t expected, uint64_t all)
{
    uint64_t variance =
        prof_scale(prof_max(sampled, expected), all - prof_min(sampled, expected), all);
    uint64_t deviations = prof_sub_saturating(distance_between(sampled, expected), 1);
    return deviations * deviations > (variance + 1) * PROF_NOISE_DEVIATIONS * PROF_NOISE_DEVIATIONS;
}

static void check_cpu(const struct prof_tally *tally, uint32_t cpu, struct disagreement *worst)
{
    const struct prof_cpu_tally *counts = &tally->cpus[cpu];
    const struct prof_sample_array *array = &tally->kind->arrays[cpu];
    uint64_t kept = prof_samples_kept(tally->kind, cpu);
    size_t size = prof_sample_size(tally->profile->depth, false);
    for (uint64_t i = 0; i < kept; i++)
        counts->tasks[prof_sample_task(prof_sample_after(array->samples, i * size))].stored++;

    /* Idle's count is of all ticks, and the others' of the part that the array kept. */
    uint64_t ticks = array->seen + array->idle;
    uint64_t ticks_kept = kept ? prof_scale(ticks, kept, array->seen) : ticks;
    uint64_t cycles = 0;
    for (uint32_t task = 0; task < counts->cpu->task_capacity; task++)
        cycles += counts->cpu->tasks[task].cycles;

    for (uint32_t task = 0; cycles && task < counts->cpu->task_capacity; task++) {
        uint64_t sampled = counts->tasks[task].stored;
        uint64_t samples = ticks_kept;
        if (task == PROF_TASK_IDLE && array->idle) {
            sampled = array->idle;
            samples = ticks;
        }
        uint64_t timed = counts->cpu->tasks[task].cycles;
        if (!is_beyond_noise(sampled, prof_scale(timed, samples, cycles), samples))
            continue;
        struct disagreement found = {cpu, task, prof_scale(sampled, 10000, samples),
                                     prof_scale(timed, 10000, cycles), 0};
        found.size = distance_between(found.by_samples, found.by_clock);
        uint64_t least = task == PROF_TASK_IDLE || task == PROF_TASK_INTERRUPTS
                             ? PROF_LEAST_IDLE_DISAGREEMENT
                             : PROF_LEAST_DISAGREEMENT;
        /* What one task gains another loses, give or take rounding. Idle comes first. */
        if (found.size >= least && (!worst->size || found.size > worst->size + 1))
            *worst = found;
    }
}

static void check_task_times(struct prof_tally *tally)
{
    struct disagreement worst = {0};
    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++) {
        if (tally->cpus[cpu].cpu && tally->cpus[cpu].cpu->reports_switches)
            check_cpu(tally, cpu, &worst);
    }
    if (!worst.size)
        return;
    char whose[sizeof "CPU 255's"] = "the";
    if (tally->cpu_count > 1)
        prof_format_string(whose, sizeof whose, "CPU %u's", worst.cpu);
    prof_format_string(tally->warnings.texts[PROF_WARNING_CLOCK], sizeof *tally->warnings.texts,
                       "%s is %s%% of %s samples, but %s%% of the time by the clock",
                       tally->profile->cpus[worst.cpu].tasks[worst.task].name,
                       prof_decimal(worst.by_samples, 2).text, whose,
                       prof_decimal(worst.by_clock, 2).text);
}

static void find_warnings_of_weights(struct prof_tally *tally)
{
    uint64_t dropped = tally->profile->weights->dropped;
    uint64_t margin = prof_min(2 * tally->kind->error, tally->weight);
    static const char causes[PROF_DROP_CAUSES][44] = {
        [PROF_DROP_NESTED] = "a call came inside another, as from an NMI",
        [PROF_DROP_ROOM] = "too many waits were open at once",
        [PROF_DROP_NAME] = "a PROF_SAMPLE's name is reserved or long",
        [PROF_DROP_UNIT] = "a PROF_SAMPLE has a second or a long unit",
        [PROF_DROP_SIZE] = "a count is negative, or a sum passes 2^55"};
    if (dropped)
        prof_format_string(tally->warnings.texts[PROF_WARNING_DROPPED],
                           sizeof *tally->warnings.texts, "%lu event%s dropped: %s", dropped,
                           dropped == 1 ? " was" : "s were",
                           causes[tally->profile->weights->why_dropped]);
    if (margin)
        prof_format_string(
            tally->warnings.texts[PROF_WARNING_MERGED], sizeof *tally->warnings.texts,
            "light stacks were merged for room, so shares may be off by %s points",
            prof_percent(prof_max(margin, tally->weight / 10000), tally->weight).text);
}

void prof_find_warnings(struct prof_tally *tally)
{
    if (prof_is_weighted(tally)) {
        find_warnings_of_weights(tally);
        return;
    }
    /* The busy CPU loses the most, and a sum over many idle ones would hide that. */
    if (tally->worst_missed > PROF_MANY_MISSED)
        prof_format_string(
            tally->warnings.texts[PROF_WARNING_MISSED], sizeof *tally->warnings.texts,
            "%s%% of %s ticks were missed, so shares may be off; see ProfStatus",
            prof_decimal(tally->worst_missed, 2).text, tally->cpu_count > 1 ? "a CPU's" : "the");
    check_task_times(tally);
}

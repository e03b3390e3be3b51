/* A function's samples are binomial in each profile. If its time is the same in both, they split
 * between the two by the profiles' rates, and that split gives the variance. Bonferroni's rule
 * shares the 1 % of false alarms among the rows. */
#include "profiler/profile/significance.h"

#include "profiler/base/numbers.h"

#define PROF_FEWEST_TESTABLE_SAMPLES 10
#define PROF_SAMPLE_STEPS 256 /* the coarser profile's sample, in the units of the variance */
/* Even the same work differs a little from run to run, however many the samples. */
#define PROF_LEAST_CHANGE_DIVISOR 100

/* Agresti and Coull's interval, which stays honest at shares of 0 and 1. */
uint64_t prof_margin(uint64_t part, uint64_t whole)
{
    const uint64_t z_squared = 38416; /* 1.96 squared, in ten-thousandths */
    uint64_t hits = part + 2;
    uint64_t trials = whole + 4;
    uint64_t variance = prof_scale(z_squared * 1000000, hits, trials);
    variance = prof_scale(prof_scale(variance, trials - hits, trials), 1, trials);
    return prof_max((prof_square_root(variance) + 5) / 10, 1);
}

bool prof_is_testable(uint64_t samples_before, uint64_t samples_after)
{
    return samples_before + samples_after >= PROF_FEWEST_TESTABLE_SAMPLES;
}

/* In hundredths: what a normal deviate exceeds, either way, with the chance 1 % / tests. */
static uint32_t critical_deviations(uint32_t tests)
{
    static const uint16_t by_doubling[] = {258, 281, 303, 323, 343, 361, 379, 396, 412, 428, 443};
    const uint32_t per_further_doubling = 15;
    uint32_t doublings = 0;
    while ((uint64_t)1 << doublings < tests)
        doublings++;
    uint32_t listed = (uint32_t)prof_min(doublings, PROF_COUNT_OF(by_doubling) - 1);
    return by_doubling[listed] + (doublings - listed) * per_further_doubling;
}

/* Two more hits and misses keep it honest near shares of 0 and 1 (Agresti and Coull). */
static uint64_t variance_in_steps(uint64_t expected, uint32_t observed, uint32_t all,
                                  uint64_t steps)
{
    return prof_scale((expected + 2) * steps * steps, (uint64_t)all - observed + 2,
                      (uint64_t)all + 4);
}

uint64_t prof_noise_ns(const struct prof_comparison *comparison, uint32_t samples_before,
                       uint32_t samples_after)
{
    if (!prof_is_testable(samples_before, samples_after))
        return UINT64_MAX;
    const struct prof_extent *before = &comparison->before;
    const struct prof_extent *after = &comparison->after;
    uint64_t each_before = prof_max(before->ns / before->samples, 1);
    uint64_t each_after = prof_max(after->ns / after->samples, 1);
    uint64_t coarser = prof_max(each_before, each_after);

    uint64_t both = (uint64_t)samples_before + samples_after;
    uint64_t expected_before = prof_scale(both, each_after, each_before + each_after);
    uint64_t variance = variance_in_steps(expected_before, samples_before, before->samples,
                                          prof_scale(each_before, PROF_SAMPLE_STEPS, coarser)) +
                        variance_in_steps(both - expected_before, samples_after, after->samples,
                                          prof_scale(each_after, PROF_SAMPLE_STEPS, coarser));

    /* Half a sample more, since counts come in whole ones. */
    uint64_t steps =
        (prof_square_root(variance) + 1) * critical_deviations(comparison->tests) / 100 +
        PROF_SAMPLE_STEPS / 2;
    uint64_t floor = samples_before * each_before / PROF_LEAST_CHANGE_DIVISOR;
    return prof_max(prof_scale(steps, coarser, PROF_SAMPLE_STEPS),
                    comparison->has_no_floor ? 0 : floor);
}

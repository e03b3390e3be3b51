/* ProfDiff's test of significance, on seeded simulated profiles. */
#include "profiler/profile/significance.h"
#include "tests/unit/support/host.h"

#include <math.h>
#include <stdio.h>

#define MAX_FUNCTIONS 300
#define TABLES 2000
#define SECOND_NS 1e9

struct work {
    uint32_t functions;
    double ns[MAX_FUNCTIONS];
    double idle_ns;
};

static uint64_t random_state = 1;

static double uniform(void)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return ((double)(random_state >> 11) + 0.5) / 9007199254740992.0;
}

/* Exact: it adds up the geometric gaps between the rarer outcomes. */
static uint32_t binomial(uint32_t trials, double chance)
{
    if (chance > 0.5)
        return trials - binomial(trials, 1 - chance);
    uint32_t hits = 0;
    double log_miss = log1p(-chance);
    for (double at = 0; chance > 0 && (at += floor(log(uniform()) / log_miss) + 1) <= trials;)
        hits++;
    return hits;
}

/* Function i takes a share in proportion to 1 / (i + 1)^skew of a busy second. */
static struct work make_work(uint32_t functions, double skew, double idle_ns)
{
    struct work work = {functions, {0}, idle_ns};
    double sum = 0;
    for (uint32_t i = 0; i < functions; i++)
        sum += work.ns[i] = pow(i + 1, -skew);
    for (uint32_t i = 0; i < functions; i++)
        work.ns[i] *= SECOND_NS / sum;
    return work;
}

/* Fills `hits`, with all the busy samples after the functions'. */
static struct prof_extent simulate(const struct work *work, double hz, uint32_t *hits)
{
    double ns_left = work->idle_ns;
    for (uint32_t i = 0; i < work->functions; i++)
        ns_left += work->ns[i];
    struct prof_extent extent = {(uint32_t)lround(ns_left * hz / SECOND_NS), (uint64_t)ns_left};
    uint32_t left = extent.samples;
    for (uint32_t i = 0; i < work->functions; ns_left -= work->ns[i++])
        left -= hits[i] = binomial(left, work->ns[i] / ns_left);
    hits[work->functions] = extent.samples - left;
    return extent;
}

/* Counts the tables that mark one of the first `rows` rows. */
static uint32_t count_marked(const struct work *old, double old_hz, const struct work *new,
                             double new_hz, uint32_t rows)
{
    uint32_t tables = 0;
    for (uint32_t table = 0; table < TABLES; table++) {
        uint32_t before[MAX_FUNCTIONS + 1], after[MAX_FUNCTIONS + 1];
        struct prof_comparison comparison = {.before = simulate(old, old_hz, before)};
        comparison.after = simulate(new, new_hz, after);
        for (uint32_t i = 0; i <= old->functions; i++)
            comparison.tests += prof_is_testable(before[i], after[i]);

        bool marked = false;
        for (uint32_t i = 0; i < rows; i++)
            marked |= fabs((double)comparison.before.ns * before[i] / comparison.before.samples -
                           (double)comparison.after.ns * after[i] / comparison.after.samples) >
                      (double)prof_noise_ns(&comparison, before[i], after[i]);
        tables += marked;
    }
    return tables;
}

static void false_alarms_stay_within_one_percent(void **state)
{
    (void)state;
    static const struct {
        uint32_t functions;
        double skew, idle_ns, old_hz, new_hz;
    } cases[] = {
        {1, 0, SECOND_NS, 1000, 1000}, {3, 1, 0, 2000, 2000},       {31, 0, 0, 3000, 3000},
        {300, 1, 0, 2000, 2000},       {100, 0, 0, 600, 600},       {15, 1, 0, 50, 4000},
        {63, 0, 0, 4000, 200},         {8, 2, SECOND_NS, 100, 100},
    };
    uint32_t all = 0;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct work work = make_work(cases[i].functions, cases[i].skew, cases[i].idle_ns);
        uint32_t alarms =
            count_marked(&work, cases[i].old_hz, &work, cases[i].new_hz, work.functions + 1);
        printf("%u functions at %.0f and %.0f Hz: %u false alarms in %u tables\n", work.functions,
               cases[i].old_hz, cases[i].new_hz, alarms, TABLES);
        /* 20 are allowed, and four standard deviations more. */
        assert_in_range(alarms, 0, 38);
        all += alarms;
    }
    /* A test that could never fire would pass the above. */
    assert_in_range(all, 10, sizeof cases / sizeof *cases * TABLES / 100);
}

static void a_fifth_more_time_is_marked(void **state)
{
    (void)state;
    struct work old = make_work(20, 1, 0);
    struct work new = old;
    new.ns[0] *= 1.2;
    uint32_t marked = count_marked(&old, 5000, &new, 5000, 1);
    printf("%.0f samples made 20%% slower: marked in %u of %u tables\n",
           old.ns[0] * 5000 / SECOND_NS, marked, TABLES);
    assert_in_range(marked, TABLES * 98 / 100, TABLES);
}

static void the_largest_profiles_do_not_overflow(void **state)
{
    (void)state;
    const uint64_t ns = (uint64_t)UINT32_MAX * 1000000;
    struct prof_comparison comparison = {{UINT32_MAX, ns}, {UINT32_MAX, ns}, 1, false};
    /* With this many samples, the least change that is marked is 1 % of the time. */
    assert_int_equal(prof_noise_ns(&comparison, 2000000000, 2000000000), 2000000000ULL * 10000);
    assert_in_range(prof_noise_ns(&comparison, 5000, 5000), 258000000, 259000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(false_alarms_stay_within_one_percent),
        cmocka_unit_test(a_fifth_more_time_is_marked),
        cmocka_unit_test(the_largest_profiles_do_not_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

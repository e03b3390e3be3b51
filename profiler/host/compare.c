/* The arithmetic of `tickprof diff`. */
#include "profiler/host/compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double false_alarm_rate = 0.001;

/* In percent of the whole: a function that grew by less cannot fail a job. */
static const double least_growth = 1;

struct estimate {
    double nanoseconds, variance;
};

/* The rows of one function name, in either result. */
struct namesakes {
    const struct function_time *rows;
    size_t count;
};

static struct estimate estimate_time(const struct result *result, double samples,
                                     double nanoseconds)
{
    const struct function_times *times = &result->times;
    double all = times->busy_samples + times->idle_samples;
    double sample_ns = times->busy_nanoseconds / times->busy_samples / result->facts.repeats;
    /* Two more hits and misses keep the variance true near 0 and 100 % (Agresti and Coull). */
    double share = (samples + 2) / (all + 4);
    return (struct estimate){nanoseconds / result->facts.repeats,
                             (all + 4) * share * (1 - share) * sample_ns * sample_ns};
}

static struct estimate estimate_row(const struct result *result, const struct function_time *row)
{
    return estimate_time(result, row ? row->samples : 0, row ? row->nanoseconds : 0);
}

/* The margin is one standard deviation until the number of rows is known. */
static struct change make_change(struct estimate old, struct estimate new)
{
    return (struct change){.old_ns = old.nanoseconds,
                           .new_ns = new.nanoseconds,
                           .margin_ns = sqrt(old.variance + new.variance)};
}

static struct namesakes take_namesakes(struct namesakes *rest, const char *function)
{
    struct namesakes taken = {rest->rows, 0};
    while (taken.count < rest->count && strcmp(rest->rows[taken.count].function, function) == 0)
        taken.count++;
    rest->rows += taken.count;
    rest->count -= taken.count;
    return taken;
}

static const struct function_time *take_row(struct namesakes *rest)
{
    rest->count--;
    return rest->rows++;
}

/* A name that each result has once is the same function, even if the module was renamed. */
static void pair_namesakes(const struct result *old, const struct result *new,
                           struct namesakes olds, struct namesakes news,
                           struct comparison *comparison)
{
    bool is_ambiguous = olds.count > 1 || news.count > 1;
    while (olds.count || news.count) {
        int order = !olds.count - !news.count;
        if (order == 0 && is_ambiguous)
            order = strcmp(olds.rows->module, news.rows->module);
        const struct function_time *named = order < 0 ? olds.rows : news.rows;
        const struct function_time *before = order <= 0 ? take_row(&olds) : NULL;
        const struct function_time *after = order >= 0 ? take_row(&news) : NULL;
        struct change change = make_change(estimate_row(old, before), estimate_row(new, after));
        change.function = named->function;
        change.module = named->module;
        change.is_ambiguous = is_ambiguous;
        change.is_new = !before;
        if (change.old_ns > 0 || change.new_ns > 0)
            comparison->changes[comparison->count++] = change;
    }
}

/* How many standard deviations chance exceeds, either way, with this probability. */
static double deviations_for(double probability)
{
    double deviations = 0;
    while (erfc(deviations / M_SQRT2) > probability)
        deviations += 0.01;
    return deviations;
}

static int by_difference(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    double lead = fabs(b->new_ns - b->old_ns) - fabs(a->new_ns - a->old_ns);
    return lead != 0 ? (lead > 0) - (lead < 0) : strcmp(a->function, b->function);
}

void compare_results(const struct result *old, const struct result *new,
                     struct comparison *comparison)
{
    const struct function_times *before = &old->times, *after = &new->times;
    *comparison = (struct comparison){
        .changes = resize_array(NULL, before->count + after->count, sizeof(struct change)),
        .total = make_change(estimate_time(old, before->busy_samples, before->busy_nanoseconds),
                             estimate_time(new, after->busy_samples, after->busy_nanoseconds))};
    struct namesakes olds = {before->rows, before->count}, news = {after->rows, after->count};
    while (olds.count || news.count) {
        bool old_is_first =
            !news.count || (olds.count && strcmp(olds.rows->function, news.rows->function) < 0);
        const char *function = (old_is_first ? olds : news).rows->function;
        pair_namesakes(old, new, take_namesakes(&olds, function), take_namesakes(&news, function),
                       comparison);
    }
    double deviations = deviations_for(false_alarm_rate / (double)(comparison->count + 1));
    for (size_t i = 0; i < comparison->count; i++)
        comparison->changes[i].margin_ns *= deviations;
    comparison->total.margin_ns *= deviations;
    comparison->total.function = "Total";
    qsort(comparison->changes, comparison->count, sizeof(struct change), by_difference);
}

bool is_slower(const struct change *change)
{
    return change->new_ns - change->old_ns > change->margin_ns;
}

bool is_faster(const struct change *change)
{
    return change->old_ns - change->new_ns > change->margin_ns;
}

static bool has_grown_by(const struct change *change, double percent)
{
    return is_slower(change) && change->new_ns > change->old_ns * (1 + percent / 100);
}

bool is_regression(const struct comparison *comparison, const struct change *change, double percent)
{
    const struct change *total = &comparison->total;
    /* A new function may only be old work under a new name, so the total judges it. */
    if (change->is_new && !has_grown_by(total, percent))
        return false;
    return has_grown_by(change, percent) &&
           change->new_ns - change->old_ns >= total->old_ns * fmin(percent, least_growth) / 100;
}

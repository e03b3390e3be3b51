#include "profiler/host/cli/diff_checks.h"

#include <math.h>

#include "profiler/profile/stack.h"

#define FORCE_HINT "\nAdd --force to compare them all the same"

static const double most_truncated = 0.01;   /* of the samples, for a gate on total times */
static const double most_profiler_gap = 0.8; /* in percent of busy time, for comparing cycles */
static const double most_overhead = 25;      /* in percent */

const char *describe_mode(const struct result *result)
{
    return *result->facts.mode ? result->facts.mode : "unknown";
}

bool is_exact(const struct result *result)
{
    return strcmp(result->facts.mode, mode_names[MODE_EXACT]) == 0;
}

static bool is_strict_gate(const struct options *options)
{
    return options->fail_over_percent >= 0 && !options->force;
}

static double truncated_share(const struct result *result)
{
    g_auto(GStrv) lines = g_strsplit(result->stacks->str, "\n", -1);
    double samples = 0;
    for (char **line = lines; *line; line++)
        if (strstr(*line, ";" PROF_TRUNCATED ";") && strchr(*line, ' '))
            samples += g_ascii_strtod(strrchr(*line, ' '), NULL);
    return samples / (double)result->times.busy_samples;
}

static void check_totals(const struct options *options, const struct result *result)
{
    if (!result->times.has_totals)
        fail(STATUS_FAILURE, "%s has no total times, which need callers; run it with --depth 63",
             result->folder);
    if (is_strict_gate(options) && result->stacks && truncated_share(result) > most_truncated)
        fail(STATUS_FAILURE,
             "many stacks in %s are " PROF_TRUNCATED
             ", so --fail-over cannot judge total times." FORCE_HINT,
             result->folder);
    if (!result->stacks || strstr(result->stacks->str, ";" PROF_TRUNCATED ";"))
        print_note("Stacks in %s %s " PROF_TRUNCATED ", so its total times may be too low.",
                   result->folder, result->stacks ? "are" : "may be");
}

/* A folder from `extract` has no result.txt, but one from `run` may have lost it. */
static void check_repeats(const struct options *options, const struct result *result,
                          const struct result *other)
{
    if (result->has_facts || !(other->has_facts || result->shows_repeats))
        return;
    if (is_strict_gate(options))
        fail(STATUS_FAILURE,
             "%s has no " RESULT_FACTS " for its " RESULT_CSV
             ", so its repeats are unknown." FORCE_HINT,
             result->folder);
    print_note("%s has no " RESULT_FACTS " for its " RESULT_CSV "; it is taken for a single run.",
               result->folder);
}

static bool is_recording(const struct result *result)
{
    return result->times.unit && !result->times.kind;
}

static void check_amount(const struct options *options, const struct result *result)
{
    bool needs_samples = !result->times.unit || options->time == PROF_TIME_TOTAL;
    if (result->times.unit && !result->times.busy_ns)
        fail(STATUS_FAILURE, "%s counted no %s to compare", result->folder, result->times.unit);
    if ((needs_samples && result->times.busy_samples == 0) || result->times.busy_ns == 0)
        fail(STATUS_FAILURE, "%s holds no samples%s; let it run for longer, as with run --repeat",
             result->folder, result->times.idle_samples ? " but idle ones" : "");
}

static void check_result(const struct options *options, const struct result *result)
{
    if (!result->times.kind) /* having none of a kind, such as locks, is a result too */
        check_amount(options, result);
    if (options->time == PROF_TIME_TOTAL)
        check_totals(options, result);
    if (!result->facts.is_complete && !options->force && is_recording(result))
        fail(STATUS_FAILURE,
             "%s was cut off, or never reached its --until (status %d).\n"
             "End both recordings at the same point, by --until or a --script." FORCE_HINT,
             result->folder, result->facts.status);
    if (!result->facts.is_complete && !options->force)
        fail(STATUS_FAILURE, "%s is from a run that did not finish (status %d)." FORCE_HINT,
             result->folder, result->facts.status);
    if (folder_has(result->folder, PARTIAL_FOLDER "/" RESULT_CSV))
        print_note(RESULT_IS_OLDER, result->folder);
    if (!*result->facts.mode && !result->times.unit)
        print_note("The mode of %s is unknown. Save ProfExport pprof beside its CSV.",
                   result->folder);
    for (guint i = 0; i < result->warnings->len; i++)
        print_note("Warning in %s: %s", result->folder, (char *)result->warnings->pdata[i]);
}

static void check_modes(const struct options *options, const struct result *old,
                        const struct result *new)
{
    bool modes_differ = strcmp(old->facts.mode, new->facts.mode) != 0;
    if (modes_differ && !options->force)
        fail(STATUS_FAILURE,
             "the modes differ: %s is %s and %s is %s.\n"
             "Their times are on different clocks; run both with the same --mode." FORCE_HINT,
             old->folder, describe_mode(old), new->folder, describe_mode(new));
    if (modes_differ)
        print_note("The modes differ, so these times are on different clocks.");
    else if (*old->facts.mode && !is_exact(old))
        print_note("In %s mode the host's load changes times by more than the noise shown.",
                   old->facts.mode);
}

static void check_sampling_cost(const struct result *old, const struct result *new)
{
    if (old->omits_profiler_time != new->omits_profiler_time)
        print_note("The times of %s include the cost of sampling, as in release 1.0, and those of\n"
                   "%s do not. Make that result again to compare like with like.",
                   (old->omits_profiler_time ? new : old)->folder,
                   (old->omits_profiler_time ? old : new)->folder);
    else if (!old->omits_profiler_time && old->facts.rate && new->facts.rate &&
             old->facts.rate != new->facts.rate)
        print_note("The rates differ (%u and %u Hz), and the times include the cost of sampling.",
                   old->facts.rate, new->facts.rate);
}

static void check_recordings(const struct options *options, const struct result *old,
                             const struct result *new)
{
    const struct run_facts *before = &old->facts, *after = &new->facts;
    if (old->has_facts && new->has_facts && strcmp(before->caches, after->caches) != 0 &&
        !options->force)
        fail(STATUS_FAILURE,
             "the simulated caches differ: give both the same --icache and --dcache." FORCE_HINT);
    if (old->has_facts && new->has_facts && is_exact(old) != is_exact(new) && !options->force)
        fail(STATUS_FAILURE,
             "the modes differ: only %s is exact.\n"
             "Timers and spin loops then count differently; give both one --mode." FORCE_HINT,
             (is_exact(old) ? old : new)->folder);
    if (old->has_facts && new->has_facts && before->plugin_api != after->plugin_api)
        print_note("They are from different versions of QEMU, which count `rep` differently.");
    if (!is_exact(old) || !is_exact(new))
        print_note(
            "Outside exact mode, the host's speed decides how often timers and spin loops run.");
}

void check_pair(const struct options *options, const struct result *old, const struct result *new)
{
    const char *before = old->times.unit, *after = new->times.unit;
    /* A PROF_SAMPLE that never ran gave no unit. */
    bool has_both = !old->times.kind || (old->times.busy_samples && new->times.busy_samples);
    if (has_both && g_strcmp0(before, after) != 0)
        fail(STATUS_FAILURE,
             "%s counts %s, and %s counts %s.\nMake both with the same command and --by",
             old->folder, before ? before : "time", new->folder, after ? after : "time");
    check_result(options, old);
    check_result(options, new);
    check_repeats(options, old, new);
    check_repeats(options, new, old);
    (is_recording(old) ? check_recordings : check_modes)(options, old, new);
    if (is_strict_gate(options) && (old->warnings->len || new->warnings->len))
        fail(STATUS_FAILURE,
             "the times of %s are in doubt, so --fail-over cannot judge." FORCE_HINT,
             (old->warnings->len ? old : new)->folder);
    check_sampling_cost(old, new);
    if (old->facts.status != new->facts.status)
        print_note("The runs ended differently: with status %d and %d.", old->facts.status,
                   new->facts.status);
}

bool have_same_ticks(const struct result *old, const struct result *new)
{
    return old->facts.rate == new->facts.rate && old->facts.depth == new->facts.depth;
}

static double profiler_percent_of_busy(const struct result *result)
{
    const struct function_times *times = &result->times;
    return result->profiler_percent * (double)(times->busy_samples + times->idle_samples) /
           (double)times->busy_samples;
}

/* A tick of release 1.0 cost up to three times as much as today's. */
uint32_t sampling_overhead(const struct result *result, const struct result *other)
{
    if (result->omits_profiler_time || !other->omits_profiler_time)
        return 0;
    double rates = other->facts.rate && result->facts.rate
                       ? (double)result->facts.rate / other->facts.rate
                       : 1;
    return (uint32_t)(100 * CLAMP(3 * rates * profiler_percent_of_busy(other), 0, most_overhead));
}

bool check_cycles(const struct result *old, const struct result *new)
{
    const struct run_facts *before = &old->facts, *after = &new->facts;
    if (!before->cycles && !after->cycles)
        return false;
    if (!before->cycles || !after->cycles)
        print_note("Cycles are not compared: only %s was run with --counters.",
                   (before->cycles ? old : new)->folder);
    else if (strcmp(before->caches, after->caches) != 0)
        print_note("Cycles are not compared: the simulated caches differ.");
    else if (!have_same_ticks(old, new))
        print_note(
            "Cycles are not compared: they include the ticks', and --rate or --depth differs.");
    else if (fabs(profiler_percent_of_busy(old) - profiler_percent_of_busy(new)) >
             most_profiler_gap)
        print_note("Cycles are not compared: they include the ticks', which cost more in one run.\n"
                   "Give both runs --depth 0, or a lower --rate.");
    else
        return true;
    return false;
}

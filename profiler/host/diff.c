/* tickprof diff: two results side by side, and a verdict. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "profiler/host/compare.h"
#include "profiler/host/options.h"
#include "profiler/host/status.h"

#define FORCE_HINT "\nAdd --force to compare them all the same"

static const double least_share_shown = 0.01; /* of a function that did not change */
static const double ns_per_ms = 1e6;

static const char *describe_mode(const struct result *result)
{
    return *result->facts.mode ? result->facts.mode : "unknown";
}

static void check_result(const struct options *options, const struct result *result)
{
    if (result->times.busy_samples == 0 || result->times.busy_nanoseconds == 0)
        fail(STATUS_FAILURE, "%s holds no samples but idle ones; run it again with --repeat",
             result->folder);
    if (!result->facts.is_complete && !options->force)
        fail(STATUS_FAILURE, "%s is from a run that did not finish (status %d)." FORCE_HINT,
             result->folder, result->facts.status);
    if (folder_has(result->folder, PARTIAL_FOLDER "/" RESULT_CSV))
        print_note("The last run into %s failed; this is the result before it.", result->folder);
    if (!*result->facts.mode)
        print_note("The mode of %s is unknown. Save ProfExport pprof beside its CSV.",
                   result->folder);
}

static void check_pair(const struct options *options, const struct result *old,
                       const struct result *new)
{
    check_result(options, old);
    check_result(options, new);
    bool modes_differ = strcmp(old->facts.mode, new->facts.mode) != 0;
    if (modes_differ && !options->force)
        fail(STATUS_FAILURE,
             "the modes differ: %s is %s and %s is %s.\n"
             "Their times are on different clocks; run both with the same --mode." FORCE_HINT,
             old->folder, describe_mode(old), new->folder, describe_mode(new));
    if (modes_differ)
        print_note("The modes differ, so these times are on different clocks.");
    else if (*old->facts.mode && strcmp(old->facts.mode, mode_name(MODE_EXACT)) != 0)
        print_note("In %s mode the host's load changes times by more than the noise shown.",
                   old->facts.mode);
    if (old->facts.rate && new->facts.rate && old->facts.rate != new->facts.rate)
        print_note("The rates differ (%u and %u Hz), and the times include the cost of sampling.",
                   old->facts.rate, new->facts.rate);
    if (old->facts.status != new->facts.status)
        print_note("The runs ended differently: with status %d and %d.", old->facts.status,
                   new->facts.status);
}

static void print_source(const char *label, const struct result *result)
{
    printf("%s: %s (%s mode, %.0f samples", label, result->folder, describe_mode(result),
           result->times.busy_samples);
    if (result->facts.repeats > 1)
        printf(" in %u repeats", result->facts.repeats);
    puts(")");
}

static void print_plainly(const char *text)
{
    for (; *text; text++)
        putchar(iscntrl((unsigned char)*text) ? '?' : *text);
}

static void print_name(const struct change *change)
{
    print_plainly(change->function);
    if (change->is_ambiguous) {
        fputs(" in ", stdout);
        print_plainly(change->module);
    }
}

static double growth_percent(const struct change *change)
{
    return 100 * (change->new_ns - change->old_ns) / change->old_ns;
}

static void print_row(const struct change *change)
{
    const char *verdict = is_slower(change) ? "slower" : is_faster(change) ? "faster" : "";
    bool has_color = *verdict && wants_color(STDOUT_FILENO);
    if (has_color)
        fputs(is_slower(change) ? COLOR_RED : COLOR_GREEN, stdout);
    printf("%10.3f %10.3f ", change->old_ns / ns_per_ms, change->new_ns / ns_per_ms);
    if (change->old_ns > 0)
        printf("%+8.1f%%", growth_percent(change));
    else
        printf("%9s", "new");
    printf(" %9.3f  %-6s  ", change->margin_ns / ns_per_ms, verdict);
    print_name(change);
    puts(has_color ? COLOR_PLAIN : "");
}

static void print_table(const struct comparison *comparison)
{
    printf("\n%10s %10s %9s %9s  %-6s  %s\n", "Old ms", "New ms", "Change", "Noise ms", "",
           "Function (own time in one run)");
    size_t left_out = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        const struct change *change = &comparison->changes[i];
        if (is_slower(change) || is_faster(change) ||
            change->old_ns >= least_share_shown * comparison->total.old_ns)
            print_row(change);
        else
            left_out++;
    }
    if (left_out)
        printf("%51s(%zu small, within the noise)\n", "", left_out);
    print_row(&comparison->total);
}

static bool report_regression(const struct comparison *comparison, const struct change *change,
                              double percent)
{
    if (!is_regression(comparison, change, percent))
        return false;
    fputs("REGRESSION: ", stdout);
    if (change == &comparison->total)
        fputs("the whole run", stdout);
    else
        print_name(change);
    if (change->old_ns > 0)
        printf(" is %.1f%% slower (the limit is %g%%)\n", growth_percent(change), percent);
    else
        printf(" is new, and takes %.3f ms\n", change->new_ns / ns_per_ms);
    return true;
}

/* A pass means little if the samples are too few to show a change of the size asked about. */
static void report_doubts(const struct comparison *comparison, double percent)
{
    const struct change *hottest = &comparison->total;
    for (size_t i = 0; i < comparison->count; i++)
        if (i == 0 || comparison->changes[i].old_ns > hottest->old_ns)
            hottest = &comparison->changes[i];
    double noise_percent = 100 * hottest->margin_ns / hottest->old_ns;
    if (noise_percent > percent && percent > 0)
        printf("Even in the hottest function, noise hides a change under %.1f%%.\n"
               "To see %g%%, --repeat both runs %.0f times as often; if their arrays fill,\n"
               "lower --depth too.\n",
               noise_percent, percent, ceil(pow(noise_percent / percent, 2)));
}

static int judge(const struct comparison *comparison, double percent)
{
    bool has_regressed = false;
    putchar('\n');
    for (size_t i = 0; i < comparison->count; i++)
        has_regressed |= report_regression(comparison, &comparison->changes[i], percent);
    has_regressed |= report_regression(comparison, &comparison->total, percent);
    if (has_regressed)
        return STATUS_REGRESSION;
    printf("Passed: no slowdown of more than %g%% stands out from the noise.\n", percent);
    report_doubts(comparison, percent);
    return STATUS_OK;
}

int diff_command(const struct options *options)
{
    if (options->files.count != 2)
        fail(STATUS_USAGE, "diff takes two folders: tickprof diff OLD-DIR NEW-DIR");
    static struct result old, new;
    static struct comparison comparison;
    result_load(options->files.items[0], &old);
    result_load(options->files.items[1], &new);
    check_pair(options, &old, &new);
    compare_results(&old, &new, &comparison);
    print_source("Old", &old);
    print_source("New", &new);
    print_table(&comparison);
    return options->fail_over_percent < 0 ? STATUS_OK
                                          : judge(&comparison, options->fail_over_percent);
}

/* tickprof diff: two results side by side, and a verdict. */
#include <math.h>

#include "profiler/host/cli/diff_checks.h"
#include "profiler/host/cli/diff_inlined.h"
#include "profiler/host/cli/diff_kind.h"
#include "profiler/image/name.h"
#include "profiler/profile/weights.h"

#define BYTES_PER_FUNCTION 1024 /* more than prof_compare takes, beside copies of names */
#define BYTES_PER_NAME_BYTE 32  /* every few may be a twin */

static const double least_share_shown = 0.01;   /* of a function that did not change */
static const double least_count_shown = 0.0001; /* of the whole, for a change in an exact count */
/* In percent of the whole: a function that grew by less cannot fail a job. */
static const double least_growth = 1;
static const double ns_per_ms = 1e6;
/* In percent. The ticks' own cycles are in the count, and differ from run to run. */
static const double cycles_noise = 1;

struct comparison {
    struct prof_diff diff;
    struct prof_diff by_symbol; /* the same, before any inlined copies got rows of their own */
    /* Where both results have simulated cycles, those say what is slower, and times do not. */
    bool has_cycles;
    double cycles[2]; /* of one run, by enum prof_side */
    const char *unit; /* of recordings or weights, whose counts stand for nanoseconds; else NULL */
    const char *kind; /* of --of, or NULL */
};

static void print_source(const char *label, const struct result *result)
{
    printf("%s: %s (%s mode, %lu %s", label, result->folder, describe_mode(result),
           result->times.busy_samples,
           result->times.kind && result->times.unit ? result->times.unit : "samples");
    if (result->facts.repeats > 1)
        printf(" in %u repeats", result->facts.repeats);
    puts(result->has_facts ? ")" : ", taken as one run)");
}

static void print_what_counts(const struct comparison *comparison, bool counts_instructions)
{
    if (comparison->kind) {
        puts(comparison->unit
                 ? "These are sums of all events. Whether a change repeats is not tested."
                 : "Only the time with interrupts off is counted.");
        if (prof_known_kind(prof_text_of(comparison->kind)) <= PROF_LOCKS &&
            comparison->diff.time == PROF_TIME_SELF)
            puts("Each is by reason or lock; --time total names the functions.");
        return;
    }
    if (comparison->unit) {
        printf("%s %s, without the firmware's and the boot code's.\n",
               comparison->diff.time == PROF_TIME_SELF ? "Exact counts of" : "Sampled totals of",
               comparison->unit);
        return;
    }
    if (counts_instructions)
        puts("Times count instructions, so cache and branch misses do not show in them.");
    if (comparison->has_cycles)
        puts("Simulated cycles include those misses, and decide what is slower.");
    else if (counts_instructions)
        puts("To compare simulated cycles, give both runs --counters.");
}

static void print_plainly(const char *text)
{
    for (; *text; text++)
        putchar(g_ascii_iscntrl(*text) ? '?' : *text);
}

static void print_name(const struct prof_change *change)
{
    print_plainly(change->name);
    if (change->name_is_shared) {
        fputs(" in ", stdout);
        print_plainly(change->module);
    }
}

static double ms_of(const struct prof_change *change, enum prof_side side)
{
    return (double)change->ns[side] / ns_per_ms;
}

static double growth_ms(const struct prof_change *change)
{
    return ms_of(change, PROF_AFTER) - ms_of(change, PROF_BEFORE);
}

static double growth_percent(const struct prof_change *change)
{
    return 100 * growth_ms(change) / ms_of(change, PROF_BEFORE);
}

static double cycles_growth_percent(const struct comparison *comparison)
{
    return 100 * (comparison->cycles[PROF_AFTER] / comparison->cycles[PROF_BEFORE] - 1);
}

/* With too few samples to tell, all of a change may be noise. */
static uint64_t noise_of(const struct prof_change *change)
{
    return change->noise_ns == UINT64_MAX ? MAX(change->ns[0], change->ns[1]) : change->noise_ns;
}

static void print_times(const struct prof_change *change)
{
    printf("%10.3f %10.3f ", ms_of(change, PROF_BEFORE), ms_of(change, PROF_AFTER));
    if (change->ns[PROF_BEFORE])
        printf("%+8.1f%%", growth_percent(change));
    else
        printf("%9s", "new");
    printf(" %9.3f", (double)noise_of(change) / ns_per_ms);
}

static bool is_exact_count(const struct comparison *comparison)
{
    return comparison->diff.is_counted && comparison->diff.time == PROF_TIME_SELF;
}

/* An exact count has no noise, so the change in calls has that column. */
static void print_counts(const struct comparison *comparison, const struct prof_change *change)
{
    int64_t calls = (int64_t)(change->calls[PROF_AFTER] - change->calls[PROF_BEFORE]);
    printf("%12lu %12lu ", change->ns[PROF_BEFORE], change->ns[PROF_AFTER]);
    if (change->ns[PROF_BEFORE])
        printf("%+8.2f%%", growth_percent(change));
    else
        printf("%9s", change->ns[PROF_AFTER] ? "new" : "");
    if (!is_exact_count(comparison))
        printf(" %9lu", noise_of(change));
    else
        printf(calls ? " %+9ld" : "          ", calls);
}

static void print_row(const struct comparison *comparison, const struct prof_change *change)
{
    static const char *const marks[2][2] = {{"faster", "slower"}, {"less", "more"}};
    bool is_slower = growth_ms(change) > 0;
    bool is_no_speed = comparison->has_cycles || comparison->kind ||
                       (comparison->unit && g_str_has_suffix(comparison->unit, "misses"));
    bool has_color = change->is_marked && !comparison->has_cycles && wants_color(STDOUT_FILENO);
    if (has_color)
        fputs(is_slower ? COLOR_RED : COLOR_GREEN, stdout);
    if (comparison->unit)
        print_counts(comparison, change);
    else
        print_times(change);
    printf("  %-6s  ", change->is_marked ? marks[is_no_speed][is_slower] : "");
    print_name(change);
    puts(has_color ? COLOR_PLAIN : "");
}

static void print_cycles(const struct comparison *comparison)
{
    double growth = cycles_growth_percent(comparison);
    printf("\nSimulated cycles in one run: %.0f, then %.0f: ", comparison->cycles[PROF_BEFORE],
           comparison->cycles[PROF_AFTER]);
    if (fabs(growth) > cycles_noise)
        printf("%.1f%% %s\n", fabs(growth), growth > 0 ? "slower" : "faster");
    else
        printf("%+.1f%%, within the noise\n", growth);
}

static bool is_shown(const struct comparison *comparison, const struct prof_change *change)
{
    double whole_ms = ms_of(&comparison->diff.all, PROF_BEFORE);
    return ms_of(change, PROF_BEFORE) >= least_share_shown * whole_ms ||
           (change->is_marked &&
            (!comparison->unit || fabs(growth_ms(change)) >= least_count_shown * whole_ms));
}

static void print_table(const struct comparison *comparison)
{
    const struct prof_diff *diff = &comparison->diff;
    bool is_total = diff->time == PROF_TIME_TOTAL;
    if (comparison->unit)
        printf("\n%12s %12s %9s %9s  %-6s  Function (%s, one run)\n", "Old", "New", "Change",
               is_exact_count(comparison) ? "Calls" : "Noise", "", is_total ? "total" : "own");
    else
        printf("\n%10s %10s %9s %9s  %-6s  Function (%s time in one run)\n", "Old ms", "New ms",
               "Change", "Noise ms", "", is_total ? "total" : "own");
    size_t left_out = 0;
    for (size_t i = 0; i < diff->count; i++) {
        if (is_shown(comparison, diff->changes[i].item))
            print_row(comparison, diff->changes[i].item);
        else
            left_out++;
    }
    if (left_out)
        printf("%*s(%zu small%s)\n", comparison->unit ? 55 : 51, "", left_out,
               is_exact_count(comparison) ? "" : ", within the noise");
    print_row(comparison, &diff->all);
    if (diff->left_out)
        printf("Note: " PROF_LEFT_OUT_NOTE "\n", diff->left_out);
    if (comparison->has_cycles)
        print_cycles(comparison);
}

static bool has_grown_by(const struct prof_change *change, double percent)
{
    return change->is_marked && growth_ms(change) > ms_of(change, PROF_BEFORE) * percent / 100;
}

static bool have_cycles_grown_by(const struct comparison *comparison, double percent)
{
    return cycles_growth_percent(comparison) > fmax(percent, cycles_noise);
}

static bool has_whole_grown_by(const struct comparison *comparison, double percent)
{
    return comparison->has_cycles ? have_cycles_grown_by(comparison, percent)
                                  : has_grown_by(&comparison->diff.all, percent);
}

/* What the functions that are gone used to take. */
static double vanished_ms(const struct prof_diff *diff)
{
    double ms = 0;
    for (size_t i = 0; i < diff->count; i++) {
        const struct prof_change *change = diff->changes[i].item;
        ms += change->ns[PROF_AFTER] ? 0 : ms_of(change, PROF_BEFORE);
    }
    return ms;
}

static bool was_symbol(const struct comparison *comparison, const struct prof_change *change)
{
    if (!change->is_present[PROF_BEFORE])
        return false;
    uint64_t name = prof_plain_name_hash(prof_text_of(change->name));
    for (size_t i = 0; i < comparison->by_symbol.count; i++) {
        const struct prof_change *symbol = comparison->by_symbol.changes[i].item;
        if (symbol->is_present[PROF_BEFORE] &&
            prof_plain_name_hash(prof_text_of(symbol->name)) == name)
            return true;
    }
    return false;
}

static bool is_regression(const struct comparison *comparison, const struct prof_change *change,
                          double percent)
{
    /* More instructions may be the price of fewer misses. */
    if (comparison->has_cycles && !have_cycles_grown_by(comparison, 0))
        return false;
    double least_ms = ms_of(&comparison->diff.all, PROF_BEFORE) * fmin(percent, least_growth) / 100;
    if (!has_grown_by(change, percent) || growth_ms(change) < least_ms)
        return false;
    if (has_whole_grown_by(comparison, percent))
        return true;
    /* Work may only have moved: into an exact count, from what was inlined there; or into a new
     * symbol, from an old name or from the callers that it used to be inlined in. */
    return !(comparison->unit && growth_ms(change) <= vanished_ms(&comparison->diff)) &&
           was_symbol(comparison, change);
}

static void print_growth(const struct comparison *comparison, double growth, double percent)
{
    if (comparison->unit)
        printf(" has %.2f%% more %s (the limit is %g%%)\n", growth, comparison->unit, percent);
    else
        printf(" is %.1f%% slower (the limit is %g%%)\n", growth, percent);
}

static void print_regression(const struct comparison *comparison, const struct prof_change *change,
                             double percent)
{
    fputs("REGRESSION: ", stdout);
    print_name(change);
    if (change->ns[PROF_BEFORE])
        print_growth(comparison, growth_percent(change), percent);
    else if (comparison->unit)
        printf(" is new, and has %lu %s\n", change->ns[PROF_AFTER], comparison->unit);
    else
        printf(" is new, and takes %.3f ms\n", ms_of(change, PROF_AFTER));
}

/* A pass means little if the samples are too few to show a change of the size asked about. */
static void report_low_power(const struct prof_diff *diff, double percent)
{
    const struct prof_change *hottest = &diff->all;
    for (size_t i = 0; i < diff->count; i++) {
        const struct prof_change *change = diff->changes[i].item;
        if (i == 0 || change->ns[PROF_BEFORE] > hottest->ns[PROF_BEFORE])
            hottest = change;
    }
    double noise_percent = 100 * (double)hottest->noise_ns / (double)hottest->ns[PROF_BEFORE];
    if (hottest->noise_ns == UINT64_MAX)
        puts("No function has enough samples to show a change; make both runs longer.");
    else if (noise_percent > percent && percent > 0)
        printf("Even in the hottest function, noise hides a change under %.1f%%.\n"
               "To see %g%%, make both runs %.0f times as long, as with run --repeat.\n"
               "If their arrays fill, lower the depth too.\n",
               noise_percent, percent, ceil(pow(noise_percent / percent, 2)));
}

/* A function that is cooler than the hottest needs more samples, so it may pass only by its noise.
 */
static void report_suspects(const struct prof_diff *diff, double percent)
{
    double least_ms = ms_of(&diff->all, PROF_BEFORE) * least_growth / 100;
    for (size_t i = 0; i < diff->count; i++) {
        const struct prof_change *change = diff->changes[i].item;
        if (change->is_marked || !change->ns[PROF_BEFORE] || growth_ms(change) < least_ms ||
            growth_percent(change) <= percent)
            continue;
        print_name(change);
        printf(" reads %.1f%% slower, but that may be noise; a longer run would tell.\n",
               growth_percent(change));
    }
}

/* Without debug data, or without a capture, nothing shows where its time went. */
static void report_vanished(const struct prof_diff *diff)
{
    for (size_t i = 0; i < diff->marked; i++) {
        const struct prof_change *change = diff->changes[i].item;
        if (change->is_present[PROF_AFTER])
            continue;
        print_name(change);
        puts(" is gone. If it was inlined, its time is in its caller's row:\n"
             "only a result with -g, its capture and its images keeps the two apart.");
    }
}

static int judge(const struct comparison *comparison, double percent)
{
    const struct prof_diff *diff = &comparison->diff;
    bool has_regressed = has_whole_grown_by(comparison, percent);
    putchar('\n');
    for (size_t i = 0; i < diff->count; i++) {
        if (is_regression(comparison, diff->changes[i].item, percent)) {
            print_regression(comparison, diff->changes[i].item, percent);
            has_regressed = true;
        }
    }
    if (has_regressed && !has_whole_grown_by(comparison, percent) && !comparison->unit)
        report_vanished(diff);
    if (has_whole_grown_by(comparison, percent) && diff->all.ns[PROF_BEFORE]) {
        fputs("REGRESSION: the whole run", stdout);
        print_growth(comparison,
                     comparison->has_cycles ? cycles_growth_percent(comparison)
                                            : growth_percent(&diff->all),
                     percent);
    }
    if (has_regressed)
        return STATUS_REGRESSION;
    if (comparison->unit && comparison->kind) {
        printf("Passed: nothing that matters grew by more than %g%% and the noise.\n", percent);
        return STATUS_OK;
    }
    if (is_exact_count(comparison)) {
        printf("Passed: neither the whole nor a function that matters grew by more than %g%%.\n",
               percent);
        return STATUS_OK;
    }
    printf("Passed: no slowdown of more than %g%% stands out from the noise.\n", percent);
    if (comparison->has_cycles && percent < cycles_noise)
        printf("In cycles, noise hides a change under %g%%.\n", cycles_noise);
    report_suspects(diff, percent);
    report_low_power(diff, percent);
    return STATUS_OK;
}

/* Its times are those of one repeat. Adds what comparing it takes to `bytes`. */
static struct prof_function_times side_of(const struct result *result, size_t *bytes)
{
    const struct function_times *times = &result->times;
    uint64_t samples = times->busy_samples + times->idle_samples;
    guint count = times->functions->len;
    struct prof_function_time *rows = g_memdup2(times->functions->data, count * sizeof *rows);
    for (guint i = 0; i < count; i++) {
        rows[i].ns[PROF_TIME_SELF] /= result->facts.repeats;
        rows[i].ns[PROF_TIME_TOTAL] /= result->facts.repeats;
        rows[i].calls /= result->facts.repeats;
        *bytes += BYTES_PER_FUNCTION + BYTES_PER_NAME_BYTE * strlen(rows[i].name);
    }
    uint64_t ns =
        times->kind ? times->all_ns : prof_scale(times->busy_ns, samples, times->busy_samples);
    return (struct prof_function_times){
        rows,
        count,
        {(uint32_t)samples, prof_scale(ns, 1, result->facts.repeats)},
        times->kind && times->unit,
        times->error / result->facts.repeats};
}

/* The diff's memory lasts until the program ends. */
static struct prof_diff compare(const struct result *old, const struct result *new,
                                enum prof_time_kind time)
{
    size_t size = (size_t)16 * BYTES_PER_FUNCTION;
    struct prof_function_times before = side_of(old, &size), after = side_of(new, &size);
    struct prof_diff diff = {.time = time,
                             .is_gate = true,
                             .is_counted = old->times.unit && !old->times.kind,
                             .has_no_floor = have_same_ticks(old, new),
                             .overhead = {sampling_overhead(old, new), sampling_overhead(new, old)},
                             .all.name = "Total"};
    struct prof_arena arena;
    prof_arena_init(&arena, g_malloc(size), size);
    if (!prof_compare(&arena, &before, &after, &diff))
        fail(STATUS_FAILURE, "there is too little memory to compare them");
    g_free(before.functions);
    g_free(after.functions);
    return diff;
}

int diff_command(const struct options *options)
{
    if (options->files->len != 2)
        fail(STATUS_USAGE, "diff takes two folders: tickprof diff OLD-DIR NEW-DIR");
    static struct result old, new;
    result_load(options->files->pdata[0], &old);
    result_load(options->files->pdata[1], &new);
    if (options->of && strcasecmp(options->of, "time") != 0) {
        result_take_kind(&old, options->of);
        result_take_kind(&new, options->of);
    } else if (old.has_facts && new.has_facts && old.facts.has_loader != new.facts.has_loader)
        result_drop_loader(old.facts.has_loader ? &old : &new);
    check_pair(options, &old, &new);

    struct comparison comparison = {.diff = compare(&old, &new, options->time),
                                    .has_cycles = check_cycles(&old, &new),
                                    .cycles = {(double)old.facts.cycles / old.facts.repeats,
                                               (double)new.facts.cycles / new.facts.repeats},
                                    .unit = (new.times.busy_samples ? new : old).times.unit,
                                    .kind = old.times.kind};
    comparison.by_symbol = comparison.diff;
    if (!comparison.unit && !comparison.kind &&
        split_inlined_functions((struct result *[]){&old, &new}, &comparison.by_symbol))
        comparison.diff = compare(&old, &new, options->time);
    print_source("Old", &old);
    print_source("New", &new);
    print_what_counts(&comparison, is_exact(&old) && is_exact(&new));
    print_table(&comparison);
    return options->fail_over_percent < 0 ? STATUS_OK
                                          : judge(&comparison, options->fail_over_percent);
}

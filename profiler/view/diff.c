/* ProfKeep and ProfDiff. */
#include "profiler/profile/label.h"
#include "profiler/view/page.h"

#define PROF_DIFF_FIGURES_COLUMNS 58

static uint64_t scope_of(const struct prof_tally *tally)
{
    uint64_t scope = 0;
    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++)
        scope = scope * 31 + (tally->cpus[cpu].cpu != NULL);
    return prof_hash_text(scope * PROF_HASH_START, tally->filter->task);
}

/* Copies the string to `*next`, and moves that on. */
static const char *keep_string(char **next, const char *string)
{
    size_t size = prof_text_of(string).length + 1;
    *next += size;
    return __builtin_memcpy(*next - size, string, size);
}

/* It has names of its own, since an image may be gone by the time of the comparison. */
static struct prof_baseline *new_baseline(struct prof_arena *arena,
                                          const struct prof_function_times *times)
{
    size_t size = sizeof(struct prof_baseline) + times->count * sizeof *times->functions;
    for (size_t i = 0; i < times->count; i++)
        size += prof_text_of(times->functions[i].name).length +
                prof_text_of(times->functions[i].module).length + 2;
    /* ProfDiff needs several times as much again, in scratch memory. */
    struct prof_baseline *baseline =
        size <= prof_arena_left(arena) / 4 ? prof_alloc_persistent(arena, size) : NULL;
    if (!baseline)
        return NULL;

    struct prof_function_time *functions = (struct prof_function_time *)(baseline + 1);
    char *names = (char *)(functions + times->count);
    for (size_t i = 0; i < times->count; i++) {
        functions[i] = times->functions[i];
        functions[i].name = keep_string(&names, functions[i].name);
        functions[i].module = keep_string(&names, functions[i].module);
    }
    baseline->times = *times;
    baseline->times.functions = functions;
    return baseline;
}

/* A weight; or milliseconds, with as many decimals as fit in seven columns. */
static struct prof_number diff_amount(const struct prof_tally *tally, uint64_t ns)
{
    if (prof_is_weighted(tally))
        return prof_weight_shown(tally->kind, ns);
    uint64_t hundredths = prof_scale(ns, 1, 10000);
    return hundredths < 1000000 ? prof_decimal(hundredths, 2)
                                : prof_decimal(prof_scale(ns, 1, 1000000), 0);
}

enum prof_status prof_view_keep(struct prof_tally *tally, struct prof_sink *out, const void *given)
{
    const struct prof_diff_options *options = given;
    if (prof_recording_of(tally->profile))
        return prof_put_error(out, PROF_ERROR_UNSUPPORTED,
                              "ProfKeep: a recording has no times; tickprof diff compares two");
    if (!tally->duration_ns && !prof_is_weighted(tally))
        return prof_put_error(
            out, PROF_ERROR_UNSUPPORTED,
            "ProfKeep: times need the port's tsc_hz or tick_hz, and it has neither");
    struct prof_function_times times;
    if (!prof_gather_times(tally, &times))
        return PROF_ERROR_MEMORY;
    prof_free_persistent(tally->arena, *options->baseline);
    struct prof_baseline *baseline = *options->baseline = new_baseline(tally->arena, &times);
    if (!baseline)
        return PROF_ERROR_MEMORY;

    prof_string_copy(baseline->kind, sizeof baseline->kind, prof_kind_name(tally));
    prof_string_copy(baseline->unit, sizeof baseline->unit, tally->kind->unit);
    baseline->by_symbol = tally->filter->by_symbol;
    baseline->depth = tally->profile->depth;
    baseline->rate_hz = tally->profile->rate_hz;
    baseline->has_cut_stacks = tally->too_deep || tally->lost;
    baseline->profile_number = tally->profile->number;
    baseline->scope = scope_of(tally);
    baseline->warnings = tally->warnings;
    uint64_t busy_ns = 0;
    for (size_t i = 0; i < times.count; i++)
        busy_ns += times.functions[i].ns[PROF_TIME_SELF];
    if (prof_is_of_all_time(tally))
        prof_put(out, "Kept a baseline of %s ms of busy time. Profile again, then ProfDiff.\n",
                 prof_decimal(prof_scale(busy_ns, 1, 10000), 2).text);
    else
        prof_put(out, "Kept a baseline of %s %s. Profile again, then ProfDiff of=%s.\n",
                 diff_amount(tally, busy_ns).text, prof_amount_heading(tally, "ms"),
                 baseline->kind);
    prof_put_footer(out, tally, false);
    return PROF_OK;
}

static void print_relative_change(struct prof_sink *out, uint64_t before, uint64_t after)
{
    char text[12];
    uint64_t tenths = prof_scale(prof_max(before, after) - prof_min(before, after), 1000, before);
    if (before == 0)
        prof_string_copy(text, sizeof text, after ? "new" : "");
    else if (tenths < 10000)
        prof_format_string(text, sizeof text, "%c%s%%", after < before ? '-' : '+',
                           prof_decimal(tenths, 1).text);
    else
        prof_format_string(text, sizeof text, "x%lu",
                           prof_min(prof_scale(after, 1, before), 999999));
    prof_put(out, "%8s", text);
}

static void print_change(struct prof_sink *out, const struct prof_tally *tally,
                         const struct prof_diff *diff, const struct prof_change *change)
{
    uint64_t before = change->ns[PROF_BEFORE];
    uint64_t after = change->ns[PROF_AFTER];
    if (change->is_marked)
        prof_put_style(out, after > before ? PROF_RED : PROF_GREEN);
    prof_put(out, "%8s %8s", diff_amount(tally, before).text, diff_amount(tally, after).text);
    print_relative_change(out, before, after);
    prof_put(out, " %8s",
             change->noise_ns == UINT64_MAX ? "-" : diff_amount(tally, change->noise_ns).text);
    for (enum prof_side side = PROF_BEFORE; side <= PROF_AFTER; side++)
        prof_put(out, " %6s",
                 prof_is_weighted(tally)
                     ? prof_percent(change->ns[side], diff->all.ns[side]).text
                     : prof_percent(change->samples[side], diff->all.samples[side]).text);
    static const char marks[2][2][8] = {{"less", "more"}, {"faster", "slower"}};
    prof_put(out, "  %-6s  ",
             change->is_marked ? marks[prof_is_of_all_time(tally)][after > before] : "");
    struct prof_label label = {change->name, change->name_is_shared ? change->module : NULL,
                               change->number ? *change->number : 0, false};
    prof_put_label(out, tally, label, prof_columns_beside(out, PROF_DIFF_FIGURES_COLUMNS));
    prof_put(out, PROF_PLAIN "\n");
}

struct name_number {
    struct prof_hash_entry entry;
    uint32_t number;
};

/* NULL if scratch memory has run out. */
static const uint32_t *number_for(struct prof_hash *numbers, struct prof_hash *endings,
                                  const char *name, const char *module)
{
    uint64_t key = prof_string_hash(name) * 31 + prof_string_hash(module);
    struct name_number *known = prof_hash_find(numbers, key);
    if (known)
        return &known->number;
    known = prof_hash_add(numbers, key, sizeof *known);
    return known && prof_number_name(endings, name, &known->number) ? &known->number : NULL;
}

/* The tally's functions come first, so that they have the numbers that the other views give. */
static bool number_changes(const struct prof_tally *tally, const struct prof_diff *diff)
{
    struct prof_hash numbers, endings;
    if (!prof_hash_init(&numbers, tally->arena) || !prof_hash_init(&endings, tally->arena))
        return false;
    for (const struct prof_function *at = tally->functions; at; at = at->next) {
        if (prof_function_in_tables(at, &(uint32_t){0}) &&
            !number_for(&numbers, &endings, at->name, prof_function_module(at)))
            return false;
    }
    for (size_t i = 0; i < diff->count; i++) {
        struct prof_change *change = (struct prof_change *)diff->changes[i].item;
        change->number = number_for(&numbers, &endings, change->name, change->module);
        if (!change->number)
            return false;
    }
    return true;
}

static void print_diff(struct prof_sink *out, const struct prof_tally *tally,
                       const struct prof_diff *diff, uint32_t top)
{
    size_t shown = prof_min(diff->count, diff->marked + top);
    const char *which = diff->time == PROF_TIME_TOTAL ? "total" : "own";
    const char *unit = prof_is_weighted(tally) ? "" : " ms";
    prof_put(out, PROF_BOLD "Diff" PROF_PLAIN ": each function's %s ", which);
    if (prof_is_of_all_time(tally))
        prof_put(out, "time, and its share of busy time\n");
    else
        prof_put(out, "%s in %s, and its share\n", prof_kind_name(tally),
                 prof_amount_heading(tally, "ms"));
    prof_put(out,
             PROF_BOLD "%*s%s %*s%s  Change %*s%s   Old%%   New%%          Function" PROF_PLAIN
                       "\n",
             *unit ? 5 : 8, "Old", unit, *unit ? 5 : 8, "New", unit, *unit ? 5 : 8, "Noise", unit);
    for (size_t i = 0; i < shown; i++)
        print_change(out, tally, diff, diff->changes[i].item);
    if (shown < diff->count)
        prof_put(out, PROF_DIM "and %zu more within the noise; top=%zu shows all" PROF_PLAIN "\n",
                 diff->count - shown, diff->count - diff->marked);
    print_change(out, tally, diff, &diff->all);

    if (diff->marked)
        prof_put(out, "%zu function%s changed", diff->marked, diff->marked == 1 ? "" : "s");
    else
        prof_put(out, diff->all.is_marked ? "Only the total changed" : "Nothing changed");
    prof_put(out, prof_is_weighted(tally)
                      ? " by over 1%%. Whether that repeats is not tested.\n"
                      : " by more than the noise (1%% false alarms a table).\n");
}

static void print_diff_notes(struct prof_sink *out, const struct prof_baseline *baseline,
                             const struct prof_tally *tally)
{
    const struct prof_profile *profile = tally->profile;
    if (baseline->scope != scope_of(tally))
        prof_put_note(out,
                      "the baseline is of other CPUs or tasks; give both the same cpu= and task=");
    else if (baseline->profile_number == profile->number)
        prof_put_note(out,
                      "the baseline was kept from this same profile; take a new one to compare");
    /* A tick's entry and return are not measured, and a timer of the kernel's own also samples the
     * time that ticks take. */
    if (!prof_is_weighted(tally) &&
        (baseline->rate_hz != profile->rate_hz ||
         (baseline->depth != profile->depth && !profile->has_own_timer)))
        prof_put_note(out, "the baseline is at %u Hz and depth %u, so sampling's own cost differs",
                      baseline->rate_hz, baseline->depth);
    for (enum prof_warning warning = 0; warning < PROF_WARNINGS; warning++)
        prof_put_warning(out, "baseline: ", baseline->warnings.texts[warning]);
    if (profile->clock.kind != PROF_CLOCK_EXACT &&
        (!prof_is_weighted(tally) || prof_is_in_nanoseconds(tally->kind)))
        prof_put_note(out,
                      "on this clock, load and caches move times by more than the noise shown");
}

enum prof_status prof_view_diff(struct prof_tally *tally, struct prof_sink *out, const void *given)
{
    const struct prof_diff_options *options = given;
    const struct prof_baseline *baseline = *options->baseline;
    bool by_total = options->time == PROF_TIME_TOTAL;
    if (!baseline)
        return prof_put_error(out, PROF_ERROR_NOT_FOUND,
                              "ProfDiff: there is no baseline; ProfKeep one, then profile again");
    if (!prof_text_is_any_case(prof_text_of(baseline->kind), prof_kind_name(tally)))
        return prof_put_error(out, PROF_ERROR_ARGUMENT,
                              "ProfDiff: the baseline was kept with of=%s; give the same",
                              baseline->kind);
    if (!prof_string_equal(baseline->unit, tally->kind->unit))
        return prof_put_error(out, PROF_ERROR_ARGUMENT,
                              "ProfDiff: the baseline is in %s, and this profile in %s",
                              baseline->unit, tally->kind->unit);
    if (baseline->by_symbol != tally->filter->by_symbol)
        return prof_put_error(out, PROF_ERROR_ARGUMENT,
                              "ProfDiff: the baseline was kept with inline=%s; give the same",
                              baseline->by_symbol ? "OFF" : "ON");
    if (by_total && (!baseline->depth || !tally->profile->depth))
        return prof_put_error(
            out, PROF_ERROR_UNSUPPORTED,
            "ProfDiff: time=total needs callers in both; start with Prof depth=%u",
            tally->profile->advised_depth);

    struct prof_function_times times;
    struct prof_diff *diff = prof_alloc(tally->arena, 1, sizeof *diff);
    if (!diff || !prof_gather_times(tally, &times))
        return PROF_ERROR_MEMORY;
    diff->time = options->time;
    diff->all.name = prof_is_of_all_time(tally) ? "[all busy time]" : "[all]";
    if (!prof_compare(tally->arena, &baseline->times, &times, diff) || !number_changes(tally, diff))
        return PROF_ERROR_MEMORY;

    print_diff(out, tally, diff, options->top);
    print_diff_notes(out, baseline, tally);
    if (diff->left_out)
        prof_put_note(out, PROF_LEFT_OUT_NOTE, diff->left_out);
    if (by_total && baseline->has_cut_stacks)
        prof_put_note(out, "the baseline has [truncated] stacks, so its totals may be too low");
    prof_put_footer(out, tally, by_total);
    return PROF_OK;
}

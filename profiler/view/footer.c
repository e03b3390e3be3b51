/* The lines under a report: where the time went, how much was sampled, and what would mislead. */
#include "profiler/base/config.h"
#include "profiler/view/page.h"

/* Below this, a share's 95 % margin can exceed 7 points. */
#define PROF_ENOUGH_SAMPLES 200

struct named_samples {
    const char *name;
    uint32_t index;
    uint64_t samples;
};

/* The samples of all tasks with entry `first`'s name; 0 if an earlier entry has that name. */
static uint64_t samples_of_name(const struct prof_cpu_tally *counts, uint32_t first)
{
    const struct prof_task_entry *tasks = counts->cpu->tasks;
    uint64_t samples = 0;
    for (uint32_t index = PROF_TASK_IDLE + 1; index < counts->cpu->task_capacity; index++) {
        if (counts->tasks[index].weight &&
            prof_string_equal(tasks[index].name, tasks[first].name)) {
            if (index < first)
                return 0;
            samples += counts->tasks[index].weight;
        }
    }
    return samples;
}

/* The busiest name that ranks after `last`. */
static struct named_samples next_busiest(const struct prof_cpu_tally *counts,
                                         struct named_samples last)
{
    struct named_samples best = {NULL, 0, 0};
    for (uint32_t index = PROF_TASK_IDLE + 1; index < counts->cpu->task_capacity; index++) {
        uint64_t samples = counts->tasks[index].weight ? samples_of_name(counts, index) : 0;
        bool ranks_after =
            samples < last.samples || (samples == last.samples && index > last.index);
        if (ranks_after && samples > best.samples)
            best = (struct named_samples){counts->cpu->tasks[index].name, index, samples};
    }
    return best;
}

static void print_task_names(struct prof_sink *out, const struct prof_cpu_tally *counts)
{
    uint32_t used = sizeof "CPU 00: idle 00.00%, tasks 00.00% (, ...)" - 2;
    struct named_samples task = next_busiest(counts, (struct named_samples){NULL, 0, UINT64_MAX});
    if (!task.name)
        return;
    for (bool first = true; task.name; task = next_busiest(counts, task), first = false) {
        used += prof_string_columns(task.name) + sizeof ", 00.00%";
        if (!first && used > prof_columns(out) + 2) {
            prof_put(out, ", ...");
            break;
        }
        prof_put(out, "%s%s %s%%", first ? " (" : ", ", task.name,
                 prof_percent(task.samples, counts->weight).text);
    }
    prof_put(out, ")");
}

static void print_idle_and_tasks(struct prof_sink *out, uint64_t idle, uint64_t samples)
{
    uint64_t hundredths = prof_scale(idle, 10000, samples);
    prof_put(out, "idle %s%%, tasks %s%%", prof_decimal(hundredths, 2).text,
             prof_decimal(10000 - hundredths, 2).text);
}

void prof_put_cpu_lines(struct prof_sink *out, const struct prof_tally *tally)
{
    if (prof_recording_of(tally->profile)) {
        prof_put_recorded_cpus(out, tally);
        return;
    }
    if (!prof_is_of_all_time(tally))
        return;
    bool knows_tasks = false;
    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++) {
        const struct prof_cpu_tally *counts = &tally->cpus[cpu];
        if (!counts->cpu)
            continue;
        prof_put(out, "CPU %u: ", cpu);
        if (counts->weight == 0) {
            prof_put(out, "no samples");
        } else if (!counts->cpu->knows_tasks) {
            prof_put(out, "this port does not tell idle from tasks");
        } else {
            knows_tasks = true;
            print_idle_and_tasks(out, counts->tasks[PROF_TASK_IDLE].weight, counts->weight);
            print_task_names(out, counts);
        }
        prof_put(out, "\n");
    }
    if (tally->cpu_count > 1 && knows_tasks) {
        prof_put(out, "All CPUs: ");
        print_idle_and_tasks(out, tally->idle, tally->weight);
        prof_put(out, "\n");
    }
}

static void print_sample_counts(struct prof_sink *out, const struct prof_tally *tally)
{
    const struct prof_recording *recording = prof_recording_of(tally->profile);
    prof_put(out, "%lu sample%s at ", tally->seen, tally->seen == 1 ? "" : "s");
    if (recording)
        prof_put(out, "one in %u %s", recording->period, prof_unit_of(recording).text);
    else if (tally->profile->rate_hz)
        prof_put(out, "%u Hz", tally->profile->rate_hz);
    else if (tally->duration_ns)
        prof_put(
            out, "about %lu Hz",
            prof_scale(tally->seen, PROF_NS_PER_SECOND, tally->duration_ns * tally->cpu_count));
    else
        prof_put(out, "an unknown rate");
    if (tally->profile->rate_hz && tally->profile->clock.hz)
        prof_put(out, ", %lu missed", tally->missed);
    if (tally->looked_at < tally->seen)
        prof_put(out, "; %u kept, from the whole run", tally->looked_at);
    if (tally->samples < tally->looked_at)
        prof_put(out, "; %u chosen", tally->samples);
    prof_put(out, "\n");
}

static PROF_NOINLINE void print_stack_notes(struct prof_sink *out, const struct prof_tally *tally)
{
    uint64_t busy = tally->busy;
    const struct prof_recording *recording = prof_recording_of(tally->profile);
    if (recording && tally->profile->depth == 0) {
        prof_put_no_callers_note(out, recording);
        return;
    }
    if (tally->profile->depth == 0) {
        prof_put_note(out, "depth 0 records no callers; start with Prof depth=%u",
                      tally->profile->advised_depth);
        return;
    }
    const char *what = prof_amount_heading(tally, "stacks");
    if (tally->too_deep)
        prof_put_note(out, "%s %s (%s%%) are [truncated] at depth %u%s",
                      prof_amount(tally, tally->too_deep).text, what,
                      prof_percent(tally->too_deep, busy).text, tally->profile->depth,
                      tally->profile->depth < PROF_MAX_DEPTH ? "; raise depth" : "");
    if (tally->lost)
        prof_put_note(out, "%s %s (%s%%) are [truncated]: they could not be followed",
                      prof_amount(tally, tally->lost).text, what,
                      prof_percent(tally->lost, busy).text);
}

static void print_scarcity_notes(struct prof_sink *out, const struct prof_tally *tally,
                                 enum prof_shares shares)
{
    uint64_t busy = tally->busy;
    uint64_t negligible = shares == PROF_SHARES_OF_ALL_SAMPLES ? tally->weight / 100 : 0;
    if (tally->samples < PROF_ENOUGH_SAMPLES)
        prof_put_note(out, "too few samples (%u) to trust; run for longer or %s", tally->samples,
                      prof_recording_of(tally->profile) ? "lower --period" : "raise rate");
    else if (busy < PROF_ENOUGH_SAMPLES && busy > negligible)
        prof_put_note(out,
                      "too few busy samples (%lu) to rank functions; run for longer or raise rate",
                      busy);
}

void prof_put_warning(struct prof_sink *out, const char *prefix, const char *warning)
{
    struct prof_text line = prof_text_of(warning);
    if (!line.length)
        return;
    if (sizeof "Note:" + prof_string_columns(prefix) + line.length > prof_columns(out)) {
        while (line.length > 1 && warning[line.length - 1] != ',')
            line.length--;
    }
    prof_put_note(out, "%s%.*s", prefix, PROF_TEXT_ARGS(line));
    if (warning[line.length])
        prof_put(out, PROF_YELLOW "     %s" PROF_MESSAGE_END, warning + line.length);
}

static void print_sampling_notes(struct prof_sink *out, const struct prof_tally *tally,
                                 enum prof_shares shares)
{
    if (shares != PROF_SHARES_BY_CLOCK && !prof_is_weighted(tally))
        print_scarcity_notes(out, tally, shares);
    for (enum prof_warning warning = 0; warning < PROF_WARNINGS; warning++) {
        if (shares != PROF_SHARES_BY_CLOCK || warning != PROF_WARNING_MISSED)
            prof_put_warning(out, "", tally->warnings.texts[warning]);
    }
    if (tally->profile->sampled_cpu != PROF_ALL_CPUS && tally->profile->cpu_count > 1)
        prof_put_note(out, "CPU %u of %u; use cpu=all", tally->profile->sampled_cpu,
                      tally->profile->cpu_count);
    if (tally->short_of_memory)
        prof_put_note(out, "memory is short, so this report uses %u of the %lu samples kept",
                      tally->looked_at, tally->kept);
}

/* With sleep=off, QEMU's clock races ahead only while all CPUs are halted. */
static bool idle_may_be_stretched(const struct prof_tally *tally)
{
    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++) {
        const struct prof_cpu_tally *counts = &tally->cpus[cpu];
        if (counts->cpu && counts->tasks[PROF_TASK_IDLE].weight * 100 <= counts->weight)
            return false;
    }
    return tally->profile->clock.kind == PROF_CLOCK_EXACT && !tally->profile->never_waited_for_host;
}

/* Only an NMI can land in a handler. */
static bool idle_may_hold_handlers(const struct prof_tally *tally)
{
    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++) {
        const struct prof_cpu_tally *counts = &tally->cpus[cpu];
        if (counts->cpu && (counts->tasks[PROF_TASK_INTERRUPTS].weight ||
                            counts->cpu->tasks[PROF_TASK_INTERRUPTS].cycles))
            return false;
    }
    return tally->profile->ticks_by_nmi && tally->idle * 100 > tally->weight;
}

static void print_caveat(struct prof_sink *out, bool applies, const char *text)
{
    if (applies)
        prof_put(out, PROF_DIM "%s" PROF_PLAIN "\n", text);
}

void prof_put_sampling_footer(struct prof_sink *out, const struct prof_tally *tally,
                              bool shows_stacks, enum prof_shares shares)
{
#if PROF_SHOWS_INLINED
    print_caveat(out, tally->legend->has_inlined,
                 "[i] marks an inlined function; inline=OFF counts it in its caller.");
    print_caveat(out, tally->legend->has_twins,
                 "In \"a or b\" the functions share their code, so a sample may be of either.");
#endif
    if (prof_is_weighted(tally))
        prof_put_weights_footer(out, tally);
    else
        print_sample_counts(out, tally);
    print_sampling_notes(out, tally, shares);
    if (shows_stacks)
        print_stack_notes(out, tally);
}

void prof_put_footer_for(struct prof_sink *out, const struct prof_tally *tally, bool shows_stacks,
                         enum prof_shares shares)
{
    prof_put_sampling_footer(out, tally, shows_stacks, shares);
    if (prof_recording_of(tally->profile)) {
        prof_put_recording_line(out, tally->profile->recording);
        return;
    }
    if (prof_is_weighted(tally)) {
        if (prof_is_in_nanoseconds(tally->kind))
            prof_put_clock_line(out, &tally->profile->clock, tally->profile->cpu_count);
        return;
    }
    bool is_fixed = !tally->profile->has_own_timer;
    print_caveat(out, is_fixed && shares != PROF_SHARES_BY_CLOCK,
                 "A fixed tick misplaces work that is in step with it, or has interrupts off.");
    print_caveat(out, idle_may_be_stretched(tally),
                 "Idle includes any wait for input or a disk, which exact mode can stretch.");
    print_caveat(out, PROF_WITH_PIT && idle_may_hold_handlers(tally),
                 "Idle includes any interrupt handlers, since the port reported none.");
    if (tally->own_cycles)
        prof_put(out, PROF_DIM "Profiler: at least %s%% of the time, %s." PROF_PLAIN "\n",
                 prof_own_percent(tally).text,
                 is_fixed ? "which is in the samples' shares" : "left out above");
    prof_put_clock_line(out, &tally->profile->clock, tally->profile->cpu_count);
}

#include "profiler/report/footer.h"

#include "profiler/core/clock.h"
#include "profiler/core/numbers.h"
#include "profiler/core/print.h"
#include "profiler/report/times.h"

/* Below this, a share's 95 % margin can pass 7 points. */
#define PROF_ENOUGH_SAMPLES 200

struct named_samples {
    const char *name;
    uint32_t row;
    uint64_t samples;
};

/* The samples of all the tasks that share row `first`'s name; 0 unless it is the first of them. */
static uint64_t samples_of_name(const struct prof_cpu_tally *counts, uint32_t first)
{
    const struct prof_task_row *rows = counts->recorder->rows;
    uint64_t samples = 0;
    for (uint32_t row = PROF_ROW_IDLE + 1; row < counts->recorder->row_capacity; row++) {
        if (counts->tasks[row].samples && prof_string_equal(rows[row].name, rows[first].name)) {
            if (row < first)
                return 0;
            samples += counts->tasks[row].samples;
        }
    }
    return samples;
}

/* The busiest name that ranks after `last`. */
static struct named_samples next_busiest(const struct prof_cpu_tally *counts,
                                         struct named_samples last)
{
    struct named_samples best = {NULL, 0, 0};
    for (uint32_t row = PROF_ROW_IDLE + 1; row < counts->recorder->row_capacity; row++) {
        uint64_t samples = counts->tasks[row].samples ? samples_of_name(counts, row) : 0;
        bool ranks_after = samples < last.samples || (samples == last.samples && row > last.row);
        if (ranks_after && samples > best.samples)
            best = (struct named_samples){counts->recorder->rows[row].name, row, samples};
    }
    return best;
}

static void print_task_names(const struct prof_cpu_tally *counts)
{
    uint32_t used = sizeof "CPU 00: idle 00.00%, tasks 00.00% (, ...)" - 2;
    struct named_samples task = next_busiest(counts, (struct named_samples){NULL, 0, UINT64_MAX});
    if (!task.name)
        return;
    for (bool first = true; task.name; task = next_busiest(counts, task), first = false) {
        used += prof_text_columns(prof_text_of(task.name)) + sizeof ", 00.00%";
        if (!first && used > prof_console_columns() + 2) {
            prof_print(", ...");
            break;
        }
        prof_print("%s%s %s%%", first ? " (" : ", ", task.name,
                   prof_percent(task.samples, counts->samples).text);
    }
    prof_print(")");
}

static void print_idle_and_tasks(uint64_t idle, uint64_t samples)
{
    uint64_t hundredths = prof_scale(idle, 10000, samples);
    prof_print("idle %s%%, tasks %s%%", prof_decimal(hundredths, 2).text,
               prof_decimal(10000 - hundredths, 2).text);
}

void prof_print_cpu_lines(const struct prof_tally *tally)
{
    bool knows_tasks = false;
    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++) {
        const struct prof_cpu_tally *counts = &tally->cpus[cpu];
        if (!counts->recorder)
            continue;
        prof_print("CPU %u: ", cpu);
        if (counts->samples == 0) {
            prof_print("no samples");
        } else if (!counts->recorder->knows_tasks) {
            prof_print("this port does not tell idle from tasks");
        } else {
            knows_tasks = true;
            print_idle_and_tasks(counts->tasks[PROF_ROW_IDLE].samples, counts->samples);
            print_task_names(counts);
        }
        prof_print("\n");
    }
    if (tally->cpu_count > 1 && knows_tasks) {
        prof_print("All CPUs: ");
        print_idle_and_tasks(tally->idle, tally->samples);
        prof_print("\n");
    }
}

static void print_sample_counts(const struct prof_tally *tally)
{
    prof_print("%lu sample%s at ", tally->seen, tally->seen == 1 ? "" : "s");
    if (prof_session.rate_hz)
        prof_print("%u Hz", prof_session.rate_hz);
    else if (tally->duration_ns)
        prof_print("about %lu Hz", prof_scale(tally->seen, PROF_NS_PER_SECOND,
                                              tally->duration_ns * tally->cpu_count));
    else
        prof_print("an unknown rate");
    if (prof_session.rate_hz && prof_host.tsc_hz)
        prof_print(", %lu missed", tally->missed);
    if (tally->looked_at < tally->seen)
        prof_print("; %u kept, from the whole run", tally->looked_at);
    if (tally->samples < tally->looked_at)
        prof_print("; %u chosen", tally->samples);
    prof_print("\n");
}

static void print_stack_notes(const struct prof_tally *tally)
{
    uint32_t busy = tally->samples - tally->idle;
    if (prof_session.depth == 0) {
        prof_note("depth 0 records no callers; start with Prof depth=%u", prof_default_depth());
        return;
    }
    if (tally->too_deep)
        prof_note("%u stacks (%s%%) are [truncated] at depth %u%s", tally->too_deep,
                  prof_percent(tally->too_deep, busy).text, prof_session.depth,
                  prof_session.depth < PROF_MAX_DEPTH ? "; raise depth" : "");
    if (tally->lost)
        prof_note("%u stacks (%s%%) are [truncated]: they could not be followed", tally->lost,
                  prof_percent(tally->lost, busy).text);
}

static void print_missed_notes(const struct prof_tally *tally)
{
    /* The busy CPU loses the most, and a sum over many idle ones would hide that. */
    uint64_t worst = prof_worst_missed(tally);
    if (worst <= PROF_MANY_MISSED)
        return;
    prof_note("%s%% of %s ticks were missed, so shares may be off; see ProfStatus",
              prof_decimal(worst, 2).text, tally->cpu_count > 1 ? "a CPU's" : "the");
#if PROF_WITH_VIEWS || PROF_WITH_EXPORTS
    prof_note_idle_by_clock(tally);
#endif
}

static void print_scarcity_notes(const struct prof_tally *tally, enum prof_shares shares)
{
    uint32_t busy = tally->samples - tally->idle;
    uint32_t negligible = shares == PROF_SHARES_OF_ALL_SAMPLES ? tally->samples / 100 : 0;
    if (tally->samples < PROF_ENOUGH_SAMPLES)
        prof_note("too few samples (%u) to trust; run for longer or raise rate", tally->samples);
    else if (busy < PROF_ENOUGH_SAMPLES && busy > negligible)
        prof_note("too few busy samples (%u) to rank functions; run for longer or raise rate",
                  busy);
}

static void print_sampling_notes(const struct prof_tally *tally, enum prof_shares shares)
{
    if (shares != PROF_SHARES_BY_CLOCK) {
        print_scarcity_notes(tally, shares);
        print_missed_notes(tally);
    }
    if (prof_session.cpu != PROF_ALL_CPUS && prof_recorder_count > 1)
        prof_note("CPU %u of %u; use cpu=all", prof_session.cpu, prof_recorder_count);
    if (tally->short_of_memory)
        prof_note("memory is short, so this report uses %u of the array's %lu samples",
                  tally->looked_at, tally->kept);
}

void prof_print_footer_for(const struct prof_tally *tally, bool shows_stacks,
                           enum prof_shares shares)
{
    print_sample_counts(tally);
    print_sampling_notes(tally, shares);
    if (shows_stacks)
        print_stack_notes(tally);
    prof_print_clock_line();
}

#include "profiler/section/summary.h"

#include "profiler/core/clock.h"
#include "profiler/core/memory.h"
#include "profiler/core/numbers.h"
#include "profiler/section/table.h"

const char *const prof_time_unit_names[] = {"ms", "us", "ns", "cycles", "percent", NULL};

static void add_figures_to_row(struct prof_section_row *row, const struct prof_figures *figures)
{
    uint64_t total = figures->total[0] + figures->total[1];
    row->calls += figures->calls;
    row->recursive_calls += figures->recursive_calls;
    row->overruns += figures->overruns;
    row->total += total;
    row->in_parent += figures->total[0];
    row->elapsed += total + figures->away;
    row->self += figures->self > 0 ? (uint64_t)figures->self : 0;
    row->shortest = prof_min(row->shortest, figures->shortest);
    row->longest = prof_max(row->longest, figures->longest);
    for (uint32_t unit = 0; unit < PROF_MAX_UNITS; unit++)
        row->work[unit] += figures->work[unit];
}

static void fill_section_row(struct prof_section_row *row, uint32_t index)
{
    uint64_t flags = prof_sections_lock();
    row->section = prof_sections.sections[index];
    prof_sections_unlock(flags);

    row->index = index;
    row->shortest = UINT64_MAX;
    for (uint32_t cpu = 0; cpu < prof_host.cpu_count; cpu++) {
        const struct prof_figures *figures = prof_current_figures(cpu, index);
        if (figures)
            add_figures_to_row(row, figures);
    }
    if (row->shortest == UINT64_MAX)
        row->shortest = 0;
    for (uint32_t i = 0; i < prof_sections.limits.stacks; i++)
        row->is_open |= prof_sections.stacks[i]->is_open[index];
    row->shown = row->calls || row->section.probed || row->section.units[0][0];
}

/* Of the rows under `parent` that are not yet placed, the costliest. */
static struct prof_section_row *next_child_row(struct prof_section_row *rows, uint32_t count,
                                               const struct prof_section_row *parent)
{
    struct prof_section_row *best = NULL;
    for (struct prof_section_row *row = rows; row < rows + count; row++)
        if (row->depth == UINT32_MAX && row->parent == parent &&
            (!best || row->total > best->total))
            best = row;
    return best;
}

static void order_section_rows(struct prof_section_summary *summary, struct prof_section_row *rows)
{
    uint32_t count = summary->count;
    for (struct prof_section_row *row = rows; row < rows + count; row++) {
        uint32_t parent = row->section.parent;
        row->depth = UINT32_MAX;
        if (parent < count && rows[parent].calls)
            row->parent = &rows[parent];
    }
    const struct prof_section_row *parent = NULL;
    for (summary->count = 0;;) {
        struct prof_section_row *row = next_child_row(rows, count, parent);
        if (!row && !parent)
            return;
        if (row) {
            row->depth = parent ? parent->depth + 1 : 0;
            summary->rows[summary->count++] = row;
        }
        parent = row ? row : parent->parent;
    }
}

static void mind_exclusions_of(struct prof_section_row *rows, uint32_t index)
{
    uint64_t flags = prof_sections_lock();
    for (const struct prof_section_row *at = &rows[index]; at->parent; at = at->parent)
        rows[at->index].exceeds_parent |= prof_section_is_excluded(index, at->parent->index);
    prof_sections_unlock(flags);
}

struct prof_section_summary *prof_summarize_sections(void)
{
    uint32_t count = prof_sections.count;
    struct prof_section_summary *summary = prof_scratch(1, sizeof *summary);
    struct prof_section_row *rows = prof_scratch(count, sizeof *rows);
    if (!summary || !rows || !(summary->rows = prof_scratch(count, sizeof(void *))))
        return NULL;

    uint64_t flags = prof_sections_lock();
    summary->frames = prof_sections.frames;
    summary->total = prof_sections.removed_time;
    prof_sections_unlock(flags);
    for (uint32_t index = 0; index < count; index++) {
        fill_section_row(&rows[index], index);
        summary->total += rows[index].self;
    }
    for (uint32_t cpu = 0; cpu < prof_host.cpu_count; cpu++)
        if (prof_sections.cpus[cpu].reset_number == prof_sections.reset_number)
            summary->total += prof_sections.cpus[cpu].other;
    summary->count = count;
    order_section_rows(summary, rows);
    for (uint32_t i = 0; prof_sections.exclusion_count && i < summary->count; i++)
        mind_exclusions_of(rows, summary->rows[i]->index);
    return summary;
}

static uint64_t time_in_last_digits(const struct prof_time_scale *scale, uint64_t cycles)
{
    if (scale->unit == PROF_UNIT_CYCLES)
        return cycles;
    if (scale->unit == PROF_UNIT_PERCENT)
        return prof_scale(cycles, scale->fine ? 10000000 : 10000, scale->whole);
    uint64_t ns = prof_cycles_to_ns(cycles);
    return scale->unit == PROF_UNIT_MS && !scale->fine ? prof_scale(ns, 1, 1000) : ns;
}

void prof_time_scale_fit(struct prof_time_scale *scale, uint64_t cycles)
{
    uint64_t fewest_digits = scale->unit == PROF_UNIT_PERCENT ? 1 : 10;
    if (cycles && time_in_last_digits(scale, cycles) < fewest_digits)
        scale->fine = true;
}

struct prof_number prof_time_text(const struct prof_time_scale *scale, uint64_t cycles)
{
    static const uint8_t decimals[][2] = {
        [PROF_UNIT_MS] = {3, 6}, [PROF_UNIT_US] = {3, 3}, [PROF_UNIT_PERCENT] = {2, 5}};
    return prof_decimal(time_in_last_digits(scale, cycles), decimals[scale->unit][scale->fine]);
}

enum prof_status prof_require_sections(void)
{
    if (prof_sections_exist())
        return PROF_OK;
    if (!prof_host.memory)
        return PROF_ERROR_NOT_READY;
    if (prof_host.cpu_count > 1 && !prof_host.current_cpu)
        return prof_fail(PROF_ERROR_UNSUPPORTED, "sections on several CPUs need `current_cpu`");
    return prof_fail(PROF_ERROR_MEMORY,
                     "the profiler's block has no room for sections; 128 KiB a CPU would do");
}

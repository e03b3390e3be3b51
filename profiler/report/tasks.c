/* ProfTasks: idle against each task, on each CPU and overall. */
#include "profiler/core/clock.h"
#include "profiler/core/memory.h"
#include "profiler/core/numbers.h"
#include "profiler/core/print.h"
#include "profiler/report/footer.h"
#include "profiler/report/report.h"
#include "profiler/report/times.h"

#define PROF_TASK_NAME_COLUMNS 16
#define PROF_TASK_FIGURES_COLUMNS 53
#define PROF_MOST_TASKS_SHOWN 40

struct task_share {
    struct prof_entry entry;
    const struct prof_task_row *row;
    bool is_idle;
    uint64_t amount; /* cycles or samples, as the table goes */
    uint32_t samples;
};

struct task_table {
    struct prof_ranked *ranked;
    size_t count;
    uint64_t whole; /* the amount of all tasks, chosen or not */
    uint64_t whole_ns;
};

static bool add_task_shares(struct task_table *table, struct prof_index *shares,
                            const struct prof_cpu_tally *counts, bool by_clock)
{
    table->whole += by_clock ? 0 : counts->quota;
    for (uint32_t i = 0; i < counts->recorder->row_capacity; i++) {
        const struct prof_task_row *row = &counts->recorder->rows[i];
        uint64_t amount = by_clock ? row->cycles : counts->tasks[i].samples;
        table->whole += by_clock ? amount : 0;
        if (!counts->tasks[i].chosen || (amount == 0 && i != PROF_ROW_IDLE))
            continue;

        uint64_t key = prof_string_hash(row->name) + row->id;
        struct task_share *share = prof_index_find(shares, key);
        if (!share) {
            share = prof_index_add(shares, key, sizeof *share);
            if (!share)
                return false;
            *share = (struct task_share){share->entry, row, i == PROF_ROW_IDLE, 0, 0};
            table->ranked[table->count++].item = share;
        }
        share->amount += amount;
        share->samples += counts->tasks[i].samples;
    }
    return true;
}

/* For one CPU or for PROF_ALL_CPUS: idle first, then the busiest. */
static bool build_task_table(struct task_table *table, const struct prof_tally *tally,
                             uint32_t wanted_cpu)
{
    size_t rows = 0;
    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++) {
        if (tally->cpus[cpu].recorder && (wanted_cpu == PROF_ALL_CPUS || wanted_cpu == cpu))
            rows += tally->cpus[cpu].recorder->rows_used;
    }
    struct prof_index shares;
    table->ranked = prof_scratch(rows, sizeof *table->ranked);
    if (!table->ranked || !prof_index_init(&shares, rows))
        return false;

    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++) {
        if (!tally->cpus[cpu].recorder || (wanted_cpu != PROF_ALL_CPUS && wanted_cpu != cpu))
            continue;
        table->whole_ns += tally->duration_ns;
        if (!add_task_shares(table, &shares, &tally->cpus[cpu], prof_tasks_are_timed(tally)))
            return false;
    }
    for (size_t i = 0; i < table->count; i++) {
        const struct task_share *share = table->ranked[i].item;
        table->ranked[i].rank = share->is_idle ? 0 : ~share->amount;
    }
    return prof_sort(table->ranked, table->count);
}

static void print_task_share(const struct task_table *table, const struct task_share *share)
{
    uint64_t microseconds = prof_scale(table->whole_ns, share->amount, table->whole) / 1000;
    prof_print("  ");
    prof_print_fitted(share->row->name, PROF_TASK_NAME_COLUMNS);
    prof_print(" %5s %7s %11s %8u ",
               share->row->id == PROF_NO_TASK_ID ? "-" : prof_decimal(share->row->id, 0).text,
               prof_percent(share->amount, table->whole).text,
               table->whole_ns ? prof_decimal(microseconds, 3).text : "-", share->samples);
    prof_print_style(share->is_idle ? PROF_BLUE : PROF_GREEN);
    uint64_t room = prof_excess(prof_console_columns(), PROF_TASK_FIGURES_COLUMNS + 2);
    prof_print_bar(share->amount, table->whole, (uint32_t)prof_min(room, 50));
    prof_print(PROF_PLAIN "\n");
}

static void print_task_table(const struct task_table *table)
{
    static const struct prof_task_row rest_row = {.id = PROF_NO_TASK_ID, .name = "[the rest]"};
    struct task_share rest = {.row = &rest_row};
    for (size_t i = 0; i < table->count; i++) {
        const struct task_share *share = table->ranked[i].item;
        if (i < PROF_MOST_TASKS_SHOWN) {
            print_task_share(table, share);
        } else {
            rest.amount += share->amount;
            rest.samples += share->samples;
        }
    }
    if (table->count > PROF_MOST_TASKS_SHOWN)
        print_task_share(table, &rest);
}

static enum prof_status view_tasks(struct prof_tally *tally, const void *unused)
{
    (void)unused;
    /* One table for each CPU, and a last one for all together. */
    struct task_table *tables = prof_scratch(prof_recorder_count + 1, sizeof *tables);
    if (!tables)
        return PROF_ERROR_MEMORY;
    struct task_table *overall = &tables[prof_recorder_count];
    bool knows_tasks = false;
    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++) {
        knows_tasks |= prof_recorders[cpu].knows_tasks;
        if (tally->cpus[cpu].recorder && !build_task_table(&tables[cpu], tally, cpu))
            return PROF_ERROR_MEMORY;
    }
    if (!knows_tasks)
        return prof_fail(PROF_ERROR_UNSUPPORTED,
                         "this port reports no tasks; give prof_tick task_name and idle");
    if (tally->cpu_count > 1 && !build_task_table(overall, tally, PROF_ALL_CPUS))
        return PROF_ERROR_MEMORY;

    prof_print(PROF_BOLD "Tasks" PROF_PLAIN ": shares of all time, by %s\n",
               prof_tasks_are_timed(tally) ? "the clock" : "samples");
    prof_print(PROF_BOLD "  %-*s    Id  Share%%   Time (ms)  Samples" PROF_PLAIN "\n",
               PROF_TASK_NAME_COLUMNS, "Task");
    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++) {
        if (tables[cpu].count)
            prof_print(PROF_BOLD "CPU %u" PROF_PLAIN "\n", cpu);
        print_task_table(&tables[cpu]);
    }
    if (overall->count)
        prof_print(PROF_BOLD "All CPUs" PROF_PLAIN "\n");
    print_task_table(overall);
    prof_print_footer_for(tally, false,
                          prof_tasks_are_timed(tally) ? PROF_SHARES_BY_CLOCK
                                                      : PROF_SHARES_OF_ALL_SAMPLES);
    return PROF_OK;
}

enum prof_status prof_report_tasks(const struct prof_filter *filter)
{
    /* A task that no tick met still has its time by the clock. */
    struct prof_filter lenient = filter ? *filter : (struct prof_filter){.cpu = PROF_ALL_CPUS};
    lenient.may_choose_no_sample = true;
    return prof_show(&lenient, view_tasks, NULL);
}

/* ProfTasks: idle against each task, on each CPU and overall. */
#include "profiler/profile/cursor.h"
#include "profiler/profile/times.h"
#include "profiler/view/page.h"

#define PROF_TASK_NAME_COLUMNS 16
#define PROF_TASK_FIGURES_COLUMNS 53
#define PROF_MOST_TASKS_SHOWN 40
#define PROF_MOST_TASKS_OF_ONE_NAME 8 /* more share a row, unless they were asked for */

struct task_share {
    struct prof_hash_entry entry;
    const struct prof_task_entry *task;
    bool is_idle, is_many;
    uint64_t amount; /* cycles or samples, as the table goes */
    uint64_t samples;
};

struct task_table {
    const struct prof_tally *tally;
    struct prof_ranked *ranked;
    size_t count;
    uint64_t whole; /* the amount of all tasks, chosen or not */
    uint64_t whole_ns;
    bool is_of_spaces; /* a recording's, which has CR3 in place of the time */
};

static bool add_task_shares(struct task_table *table, struct prof_hash *shares,
                            const struct prof_cpu_tally *counts, bool by_clock)
{
    if (prof_is_weighted(table->tally))
        table->whole += counts->weight;
    else if (!by_clock)
        table->whole += counts->quota + counts->idle_quota;
    for (uint32_t i = 0; i < counts->cpu->task_capacity; i++) {
        const struct prof_task_entry *task = &counts->cpu->tasks[i];
        uint64_t amount = by_clock ? task->cycles : counts->tasks[i].weight;
        table->whole += by_clock ? amount : 0;
        bool has_run = amount || counts->tasks[i].weight;
        bool is_always_shown =
            i == PROF_TASK_IDLE && !table->is_of_spaces && prof_is_of_all_time(table->tally);
        if (!counts->tasks[i].chosen || !(has_run || is_always_shown))
            continue;

        uint64_t key = prof_string_hash(task->name) + task->id;
        struct task_share *share = prof_hash_get(shares, key, sizeof *share);
        if (!share)
            return false;
        if (!share->task) {
            share->task = task;
            share->is_idle = i == PROF_TASK_IDLE;
            table->ranked[table->count++].item = share;
        }
        share->amount += amount;
        share->samples += counts->tasks[i].weight;
    }
    return true;
}

struct name_group {
    struct prof_hash_entry entry;
    uint32_t tasks;
    struct task_share *first;
};

static bool add_up_namesakes(struct task_table *table, struct prof_arena *arena)
{
    struct prof_hash groups;
    if (!prof_hash_init(&groups, arena))
        return false;
    for (size_t i = 0; i < table->count; i++) {
        struct task_share *share = (struct task_share *)table->ranked[i].item;
        struct name_group *group =
            prof_hash_get(&groups, prof_string_hash(share->task->name), sizeof *group);
        if (!group)
            return false;
        if (group->tasks++ == 0)
            group->first = share;
    }
    size_t rows = 0;
    for (size_t i = 0; i < table->count; i++) {
        const struct task_share *share = table->ranked[i].item;
        const struct name_group *group =
            prof_hash_find(&groups, prof_string_hash(share->task->name));
        if (group->tasks <= PROF_MOST_TASKS_OF_ONE_NAME || share == group->first) {
            table->ranked[rows++].item = share;
        } else {
            group->first->is_many = true;
            group->first->amount += share->amount;
            group->first->samples += share->samples;
        }
    }
    table->count = rows;
    return true;
}

/* For one CPU or for PROF_ALL_CPUS: idle first, then the busiest. */
static bool build_task_table(struct task_table *table, const struct prof_tally *tally,
                             uint32_t wanted_cpu)
{
    size_t most = 0;
    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++)
        most +=
            wanted_cpu == PROF_ALL_CPUS || wanted_cpu == cpu ? tally->cpus[cpu].chosen_count : 0;
    struct prof_hash shares;
    table->tally = tally;
    table->is_of_spaces = prof_recording_of(tally->profile) != NULL;
    table->ranked = prof_alloc(tally->arena, most, sizeof *table->ranked);
    if (!table->ranked || !prof_hash_init(&shares, tally->arena))
        return false;

    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++) {
        if (!tally->cpus[cpu].cpu || (wanted_cpu != PROF_ALL_CPUS && wanted_cpu != cpu))
            continue;
        table->whole_ns += prof_cpu_ns(tally, 1, tally->cpus[cpu].cpu->own_cycles);
        if (!add_task_shares(table, &shares, &tally->cpus[cpu], !tally->lacks_task_times))
            return false;
    }
    if (!tally->filter->task.length && !add_up_namesakes(table, tally->arena))
        return false;
    for (size_t i = 0; i < table->count; i++) {
        const struct task_share *share = table->ranked[i].item;
        table->ranked[i].rank = share->is_idle ? 0 : ~share->amount;
    }
    return prof_sort(tally->arena, table->ranked, table->count);
}

static void print_task_share(struct prof_sink *out, const struct task_table *table,
                             const struct task_share *share)
{
    uint64_t microseconds = prof_scale(table->whole_ns, share->amount, table->whole) / 1000;
    prof_put(out, "  ");
    prof_put_fitted(out, share->task->name, PROF_TASK_NAME_COLUMNS);
    bool has_id = !share->is_many && share->task->id != PROF_NO_TASK_ID;
    struct prof_number figure = {"-"};
    if (prof_is_weighted(table->tally))
        figure.text[0] = '\0';
    else if (table->whole_ns)
        figure = prof_decimal(microseconds, 3);
    else if (table->is_of_spaces && has_id)
        prof_format_string(figure.text, sizeof figure.text, "0x%X000", share->task->id);
    prof_put(out, " %5s %7s %11s %8s ",
             has_id           ? prof_decimal(share->task->id, 0).text
             : share->is_many ? "many"
                              : "-",
             prof_percent(share->amount, table->whole).text, figure.text,
             prof_amount(table->tally, share->samples).text);
    prof_put_style(out, share->is_idle ? PROF_BLUE : PROF_GREEN);
    uint64_t room = prof_columns_beside(out, PROF_TASK_FIGURES_COLUMNS + 2);
    prof_put_bar(out, share->amount, table->whole, (uint32_t)prof_min(room, 50));
    prof_put(out, PROF_PLAIN "\n");
}

static void print_task_table(struct prof_sink *out, const struct task_table *table)
{
    static const struct prof_task_entry rest_entry = {.id = PROF_NO_TASK_ID, .name = "[the rest]"};
    struct task_share rest = {.task = &rest_entry};
    for (size_t i = 0; i < table->count; i++) {
        const struct task_share *share = table->ranked[i].item;
        if (i < PROF_MOST_TASKS_SHOWN) {
            print_task_share(out, table, share);
        } else {
            rest.amount += share->amount;
            rest.samples += share->samples;
        }
    }
    if (table->count > PROF_MOST_TASKS_SHOWN)
        print_task_share(out, table, &rest);
}

static void print_tasks_heading(struct prof_sink *out, const struct prof_tally *tally)
{
    const struct prof_recording *recording = prof_recording_of(tally->profile);
    if (prof_is_weighted(tally))
        prof_put_heading(out, tally, "Tasks", NULL);
    else
        prof_put(out, PROF_BOLD "Tasks" PROF_PLAIN ": %sshares of all %s, by %s\n",
                 prof_is_of_irqoff(tally) ? "time with interrupts off, as " : "",
                 recording ? prof_unit_of(recording).text : "time",
                 tally->lacks_task_times ? "samples" : "the clock");
    prof_put(out, PROF_BOLD "  %-*s    Id  Share%% %11s %8.8s" PROF_PLAIN "\n",
             PROF_TASK_NAME_COLUMNS, "Task",
             recording                 ? "CR3"
             : prof_is_weighted(tally) ? ""
                                       : "Time (ms)",
             prof_amount_heading(tally, "Samples"));
}

static void print_irqoff_share(struct prof_sink *out, const struct prof_tally *tally)
{
    uint64_t off = 0;
    struct prof_cursor cursor;
    for (prof_cursor_start(&cursor, tally); prof_cursor_next(&cursor);)
        off += prof_sample_is_irqoff(cursor.sample);
    prof_put(out, "Interrupts off: %s%% +/-%s of busy time%s\n",
             prof_percent(off, tally->busy).text, prof_margin_of(tally, off).text,
             off ? "; ProfFuncs of=irqoff shows where" : "");
}

enum prof_status prof_view_tasks(struct prof_tally *tally, struct prof_sink *out,
                                 const void *unused)
{
    (void)unused;
    /* One table for each CPU, and a last one for all together. */
    struct task_table *tables =
        prof_alloc(tally->arena, tally->profile->cpu_count + 1, sizeof *tables);
    if (!tables)
        return PROF_ERROR_MEMORY;
    struct task_table *overall = &tables[tally->profile->cpu_count];
    bool knows_tasks = false;
    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++) {
        knows_tasks |= tally->profile->cpus[cpu].knows_tasks;
        if (tally->cpus[cpu].cpu && !build_task_table(&tables[cpu], tally, cpu))
            return PROF_ERROR_MEMORY;
    }
    const struct prof_recording *recording = prof_recording_of(tally->profile);
    if (!knows_tasks && !recording)
        return prof_put_error(
            out, PROF_ERROR_UNSUPPORTED,
            "ProfTasks: this port reports no tasks; give prof_tick task_name and idle");
    if (tally->cpu_count > 1 && !build_task_table(overall, tally, PROF_ALL_CPUS))
        return PROF_ERROR_MEMORY;

    print_tasks_heading(out, tally);
    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++) {
        if (tables[cpu].count)
            prof_put(out, PROF_BOLD "CPU %u" PROF_PLAIN "\n", cpu);
        print_task_table(out, &tables[cpu]);
    }
    if (overall->count)
        prof_put(out, PROF_BOLD "All CPUs" PROF_PLAIN "\n");
    print_task_table(out, overall);
    if (recording)
        prof_put_recorded_cpus(out, tally);
    if (PROF_WITH_WEIGHTS && prof_is_of_all_time(tally) && tally->busy &&
        !prof_why_irqoff_is_unknown(tally->profile))
        print_irqoff_share(out, tally);
    prof_put_footer_for(out, tally, false,
                        tally->lacks_task_times ? PROF_SHARES_OF_ALL_SAMPLES
                                                : PROF_SHARES_BY_CLOCK);
    return PROF_OK;
}

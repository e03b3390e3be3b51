/* ProfWaits: each task's time on and off the CPU, then the longest waits and locks by caller. */
#include "profiler/profile/stack.h"
#include "profiler/view/page.h"

#define PROF_WAITS_NAME_COLUMNS 20
#define PROF_WAITS_INDENT 10
#define PROF_WAITS_MOST_TASKS 20
#define PROF_WAITS_MOST_SHARED 5
#define PROF_CALLER_SEPARATOR " < "

/* ---- Tasks ---- */

enum {
    TIME_RUNNING = PROF_READY + 1,
    TIMES
};

struct task_times {
    struct prof_hash_entry entry;
    const struct prof_task_entry *task;
    uint64_t ns[TIMES];
};

struct rows {
    struct prof_ranked *ranked;
    size_t count;
};

/* A task that has moved between CPUs has an entry on each. */
static bool add_task_times(struct rows *rows, struct prof_hash *index,
                           const struct prof_tally *tally, uint32_t cpu)
{
    const struct prof_cpu_tally *counts = &tally->cpus[cpu];
    for (uint32_t i = PROF_TASK_OTHER; i < counts->cpu->task_capacity; i++) {
        const struct prof_task_entry *task = &counts->cpu->tasks[i];
        const uint64_t *off = tally->profile->weights->tasks[cpu][i].ns;
        if (!counts->tasks[i].chosen || !(task->cycles || off[PROF_WAITS] || off[PROF_READY]))
            continue;
        struct task_times *times =
            prof_hash_get(index, prof_string_hash(task->name) + task->id, sizeof *times);
        if (!times)
            return false;
        if (!times->task)
            rows->ranked[rows->count++].item = times;
        times->task = task;
        times->ns[PROF_WAITS] += off[PROF_WAITS];
        times->ns[PROF_READY] += off[PROF_READY];
        times->ns[TIME_RUNNING] +=
            off[PROF_IN_TICKS] + prof_cycles_to_ns(&tally->profile->clock, task->cycles);
    }
    return true;
}

static uint64_t lifetime_of(const struct task_times *times)
{
    return times->ns[PROF_WAITS] + times->ns[PROF_READY] + times->ns[TIME_RUNNING];
}

static PROF_NOINLINE bool gather_task_times(struct rows *rows, const struct prof_tally *tally)
{
    size_t most = 0;
    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++)
        most += tally->cpus[cpu].chosen_count;
    struct prof_hash index;
    *rows = (struct rows){prof_alloc(tally->arena, most, sizeof *rows->ranked), 0};
    if (!rows->ranked || !prof_hash_init(&index, tally->arena))
        return false;
    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++) {
        if (tally->cpus[cpu].cpu && !add_task_times(rows, &index, tally, cpu))
            return false;
    }
    for (size_t i = 0; i < rows->count; i++)
        rows->ranked[i].rank = ~lifetime_of(rows->ranked[i].item);
    return prof_sort(tally->arena, rows->ranked, rows->count);
}

static PROF_NOINLINE void print_task_times(struct prof_sink *out, const struct prof_tally *tally,
                                           const struct rows *rows, uint32_t top)
{
    size_t shown = prof_min(rows->count, prof_max(top, PROF_WAITS_MOST_TASKS));
    prof_put(out, PROF_BOLD "Tasks" PROF_PLAIN ": time by the clock, in ms, of a profile of %s\n",
             prof_amount(tally, tally->duration_ns).text);
    prof_put(out,
             PROF_BOLD "  %-*s    Id   Running     Ready   Blocked     Total  Blocked%%" PROF_PLAIN
                       "\n",
             PROF_WAITS_NAME_COLUMNS, "Task");
    for (size_t i = 0; i < shown; i++) {
        const struct task_times *times = rows->ranked[i].item;
        const uint64_t columns[] = {times->ns[TIME_RUNNING], times->ns[PROF_READY],
                                    times->ns[PROF_WAITS], lifetime_of(times)};
        prof_put(out, "  ");
        prof_put_fitted(out, times->task->name, PROF_WAITS_NAME_COLUMNS);
        prof_put(out, " %5s",
                 times->task->id == PROF_NO_TASK_ID ? "-" : prof_decimal(times->task->id, 0).text);
        for (size_t column = 0; column < PROF_COUNT_OF(columns); column++)
            prof_put(out, " %9s", prof_amount(tally, columns[column]).text);
        prof_put(out, " %9s\n", prof_percent(times->ns[PROF_WAITS], lifetime_of(times)).text);
    }
    if (shown < rows->count)
        prof_put(out, PROF_DIM "and %zu more; top=%zu shows all" PROF_PLAIN "\n",
                 rows->count - shown, rows->count);
    if (!tally->profile->weights->saw_all_tasks)
        prof_put_note(out,
                      "a task that was blocked all along is missing: the port has no wake_all");
}

/* ---- Waits and locks ---- */

/* The stacks of the tasks of one name that have the same functions. */
struct wait_row {
    struct prof_hash_entry entry;
    const struct prof_sample *sample;
    const char *task;
    uint64_t ns, events;
    bool is_unfinished;
};

static PROF_NOINLINE bool gather_waits(struct rows *rows, struct prof_stack *stack)
{
    const struct prof_tally *tally = stack->cursor.tally;
    struct prof_hash index;
    *rows = (struct rows){prof_alloc(tally->arena, tally->samples, sizeof *rows->ranked), 0};
    if (!rows->ranked || !prof_hash_init(&index, tally->arena))
        return false;
    while (prof_stacks_next(stack)) {
        const struct prof_sample *sample = stack->cursor.sample;
        const char *task =
            tally->profile->cpus[stack->cursor.cpu].tasks[prof_sample_task(sample)].name;
        uint64_t key = prof_string_hash(task);
        for (uint32_t level = 0; level < stack->levels; level++)
            key = (key + (uintptr_t)prof_function_at(stack, level)) * PROF_HASH_START;
        struct wait_row *row = prof_hash_get(&index, key, sizeof *row);
        if (!row)
            return false;
        if (!row->sample)
            rows->ranked[rows->count++].item = row;
        const struct prof_weight *weight = prof_sample_weight(sample, tally->profile->depth);
        row->sample = sample;
        row->task = task;
        row->ns += weight->amount;
        row->events += weight->events;
        row->is_unfinished |= weight->unfinished > 0;
    }
    for (size_t i = 0; i < rows->count; i++)
        rows->ranked[i].rank = ~((const struct wait_row *)rows->ranked[i].item)->ns;
    return prof_sort(tally->arena, rows->ranked, rows->count);
}

static uint32_t columns_of_frames(const struct prof_stack *stack, uint32_t from, uint32_t to)
{
    uint32_t columns = 0;
    for (uint32_t level = from; level < to; level++)
        columns += prof_string_columns(stack->frames[level]->function->name) +
                   sizeof PROF_CALLER_SEPARATOR - 1;
    return columns;
}

/* As many as fit in `*room`, and at least one. Returns the level after the last. */
static uint32_t print_frames(struct prof_sink *out, const struct prof_stack *stack, uint32_t from,
                             uint32_t to, uint32_t *room)
{
    uint32_t level = from;
    for (; level < to && (level == from || columns_of_frames(stack, level, level + 1) <= *room);
         level++) {
        uint32_t used = level > from ? sizeof PROF_CALLER_SEPARATOR - 1 : 0;
        prof_put(out, "%s", used ? PROF_CALLER_SEPARATOR : "");
        used += prof_put_label_within(out, stack->cursor.tally,
                                      prof_label_of(stack->frames[level]->function, false),
                                      (uint32_t)prof_sub_saturating(*room, used));
        *room = (uint32_t)prof_sub_saturating(*room, used);
    }
    return level;
}

/* A line of the kernel's functions, from the innermost, and one of those of a module or program. */
static PROF_NOINLINE void print_callers(struct prof_sink *out, const struct prof_stack *stack,
                                        uint32_t first)
{
    uint32_t program = first;
    while (program < stack->count &&
           (stack->frames[program]->function->image == stack->frames[first]->function->image))
        program++;
    const uint32_t ends[] = {first, program, stack->count};
    for (size_t part = 0; part < 2; part++) {
        uint32_t room = out->keeps_names_whole
                            ? UINT32_MAX
                            : prof_columns_beside(out, PROF_WAITS_INDENT + sizeof "<  < ...");
        if (ends[part] == ends[part + 1])
            continue;
        prof_put(out, "%*s%s", PROF_WAITS_INDENT, "", part ? "< " : "");
        uint32_t end = print_frames(out, stack, ends[part], ends[part + 1], &room);
        bool goes_on = end < ends[part + 1] || (end == stack->count && stack->levels > end);
        prof_put(out, "%s\n", goes_on ? PROF_CALLER_SEPARATOR "..." : "");
    }
}

static uint32_t tags_of(const struct prof_tally *tally, const struct prof_sample *sample)
{
    uint32_t tags = 0;
    while (tags < prof_sample_pc_count(sample) && prof_tag_at(tally->profile, sample->pcs[tags]))
        tags++;
    return tags;
}

/* Prints the innermost functions that every row has, such as the scheduler's, and returns how many
 * they are. In each row they would fill the line. */
static PROF_NOINLINE uint32_t print_shared_frames(struct prof_sink *out, struct prof_stack *stack,
                                                  const struct rows *rows)
{
    const struct prof_sample *example = NULL;
    const struct prof_function *first[PROF_WAITS_MOST_SHARED];
    uint32_t shared = 0, stacks = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const struct prof_sample *sample = ((const struct wait_row *)rows->ranked[i].item)->sample;
        uint32_t tags = tags_of(stack->cursor.tally, sample), level = 0;
        prof_stack_resolve(stack, sample);
        if (tags == stack->count)
            continue;
        for (uint32_t most = stacks ? shared : PROF_WAITS_MOST_SHARED;
             level < most && tags + level < stack->count; level++) {
            const struct prof_function *function = stack->frames[tags + level]->function;
            if (stacks && first[level] != function)
                break;
            first[level] = function;
        }
        shared = level;
        stacks++;
        example = sample;
    }
    if (stacks < 2 || !shared)
        return 0;
    uint32_t tags = tags_of(stack->cursor.tally, example);
    uint32_t room = prof_columns_beside(out, PROF_WAITS_INDENT);
    prof_stack_resolve(stack, example);
    prof_put(out, PROF_DIM "%-*s", PROF_WAITS_INDENT, "  All in:");
    shared = print_frames(out, stack, tags, tags + shared, &room) - tags;
    prof_put(out, PROF_PLAIN "\n");
    return shared;
}

static PROF_NOINLINE void print_wait(struct prof_sink *out, const struct prof_tally *tally,
                                     const struct wait_row *row)
{
    prof_put_style(out, prof_heat_style(row->ns, tally->weight));
    prof_put(out, "%8s" PROF_PLAIN " %7s %8lu %9s  " PROF_BLUE, prof_amount(tally, row->ns).text,
             prof_percent(row->ns, tally->weight).text, row->events,
             prof_amount(tally, prof_scale(row->ns, 1, row->events)).text);
    prof_put_plain_label(out, row->task, PROF_WAITS_NAME_COLUMNS);
    prof_put(out, PROF_PLAIN);

    for (uint32_t level = 0; level < tags_of(tally, row->sample); level++) {
        const struct prof_tag *tag = prof_tag_at(tally->profile, row->sample->pcs[level]);
        prof_put(out, tag->role == PROF_TAG_HOLDER ? ", held by %s" : ": %s", tag->text);
    }
    prof_put(out, row->is_unfinished ? PROF_YELLOW " (still)" PROF_PLAIN "\n" : "\n");
}

static void print_waits(struct prof_sink *out, struct prof_stack *stack, const struct rows *rows,
                        uint32_t top, const char *what)
{
    const struct prof_tally *tally = stack->cursor.tally;
    uint64_t left = tally->weight;
    size_t shown = prof_min(rows->count, top);
    bool is_any_unfinished = false;
    prof_put(out,
             PROF_BOLD "      ms  Share%%    Count   Mean ms  Task: %s, then callers" PROF_PLAIN
                       "\n",
             what);
    uint32_t shared = print_shared_frames(out, stack, rows);
    for (size_t i = 0; i < shown && !prof_cancelled(out); i++) {
        const struct wait_row *row = rows->ranked[i].item;
        print_wait(out, tally, row);
        prof_stack_resolve(stack, row->sample);
        print_callers(out, stack,
                      (uint32_t)prof_min(tags_of(tally, row->sample) + shared, stack->count));
        left -= row->ns;
        is_any_unfinished |= row->is_unfinished;
    }
    if (shown < rows->count)
        prof_put(out, PROF_DIM "and %zu more, with %s%%; top=%zu shows all" PROF_PLAIN "\n",
                 rows->count - shown, prof_percent(left, tally->weight).text, rows->count);
    if (is_any_unfinished)
        prof_put(out, PROF_DIM "(still) marks a wait that had not ended." PROF_PLAIN "\n");
    prof_put(out,
             PROF_DIM "ProfTree of=%s has the whole stacks, and task= picks a task." PROF_PLAIN
                      "\n",
             tally->kind->name);
    prof_put_sampling_footer(out, tally, true, PROF_SHARES_OF_BUSY_SAMPLES);
}

enum prof_status prof_view_waits(struct prof_tally *tally, struct prof_sink *out, const void *given)
{
    uint32_t top = *(const uint32_t *)given;
    struct prof_stack *stack = prof_stacks_start(tally);
    struct rows tasks, waits;
    if (!stack || !gather_task_times(&tasks, tally) || !gather_waits(&waits, stack))
        return PROF_ERROR_MEMORY;
    print_task_times(out, tally, &tasks, top);
    if (!waits.count) {
        if (!prof_put_why_none_is_kept(out, tally))
            prof_put(out, "No task blocked.\n");
        return PROF_OK;
    }
    prof_put_heading(out, tally, "Longest waits", NULL);
    print_waits(out, stack, &waits, top, "reason");
    return PROF_OK;
}

enum prof_status prof_view_locks(struct prof_tally *tally, struct prof_sink *out, const void *given)
{
    struct prof_stack *stack = prof_stacks_start(tally);
    struct rows locks;
    if (!stack || !gather_waits(&locks, stack))
        return PROF_ERROR_MEMORY;
    if (!locks.count) {
        if (!prof_put_why_none_is_kept(out, tally))
            prof_put(out, "No wait for a lock began during the profile.\n");
        return PROF_OK;
    }
    prof_put_heading(out, tally, "Contended locks", NULL);
    print_waits(out, stack, &locks, *(const uint32_t *)given, "lock");
    return PROF_OK;
}

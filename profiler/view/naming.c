/* Prints a function so that it differs from its namesakes, and a view's heading. */
#include "profiler/view/page.h"

#include "profiler/image/name.h"
#include "profiler/profile/label.h"

/* In less room than this, the mark would crowd out the name. */
#define PROF_LEAST_COLUMNS_FOR_MARK 16

struct prof_label prof_label_of(const struct prof_function *function, bool is_inlined)
{
    return (struct prof_label){function->name,
                               function->name_is_shared ? function->image->name : NULL,
                               function->number, is_inlined};
}

void prof_put_inlined_mark(struct prof_sink *out, const struct prof_tally *tally, bool is_inlined)
{
    if (is_inlined) {
        prof_put_string(out, PROF_INLINED_MARK);
        tally->legend->has_inlined = true;
    }
}

static bool has_twins(const char *name)
{
    struct prof_text rest = prof_name_without_origin(prof_text_of(name));
    struct prof_text first;
    return prof_take_twin(&rest, &first) && rest.length;
}

static void put_console_text(struct prof_sink *out, struct prof_text text)
{
    prof_put_text(out, text, UINT32_MAX);
}

uint32_t prof_put_label_within(struct prof_sink *out, const struct prof_tally *tally,
                               struct prof_label label, uint32_t columns)
{
    uint32_t used = 0;
    if (label.module && *label.module && columns > 2) {
        used = prof_put_text(out, prof_text_of(label.module), columns / 2);
        used += prof_put_text(out, prof_text_of(":"), 1);
    }
    uint32_t needed = prof_string_columns(label.name);
    bool is_marked =
        label.is_inlined &&
        columns - used >= prof_min(needed + PROF_INLINED_MARK_COLUMNS, PROF_LEAST_COLUMNS_FOR_MARK);
    used += is_marked ? PROF_INLINED_MARK_COLUMNS : 0;
    used += needed <= columns - used
                ? prof_put_text(out, prof_text_of(label.name), needed)
                : prof_put_short_name(&(struct prof_name_writer){out, put_console_text, "~"},
                                      label.name, label.number, columns - used);
    prof_put_inlined_mark(out, tally, is_marked);
    tally->legend->has_twins |= has_twins(label.name);
    return used;
}

uint32_t prof_put_label(struct prof_sink *out, const struct prof_tally *tally,
                        struct prof_label label, uint32_t columns)
{
    return prof_put_label_within(out, tally, label, out->keeps_names_whole ? UINT32_MAX : columns);
}

uint32_t prof_put_plain_label(struct prof_sink *out, const char *name, uint32_t columns)
{
    columns = (uint32_t)prof_min(prof_string_columns(name), columns);
    prof_put_fitted(out, name, columns);
    return columns;
}

uint32_t prof_name_columns(const struct prof_sink *out, const struct prof_ranked *functions,
                           size_t count, uint32_t used)
{
    uint64_t name = sizeof "Function" - 1;
    uint64_t module = sizeof "Module" - 1;
    for (size_t i = 0; i < count; i++) {
        const struct prof_function *function = functions[i].item;
        name = prof_max(name, prof_string_columns(function->name));
        module = prof_max(module, prof_string_columns(prof_function_module(function)) +
                                      (function->is_inlined ? PROF_INLINED_MARK_COLUMNS : 0));
    }
    uint64_t room = prof_columns_beside(out, used + 2 + module);
    return (uint32_t)prof_min(name, prof_max(room, 16));
}

void prof_put_name_cell(struct prof_sink *out, const struct prof_tally *tally,
                        const struct prof_function *function, uint32_t columns)
{
    struct prof_label label = {.name = function->name, .number = function->number};
    uint32_t used = prof_put_label(out, tally, label, columns);
    prof_put(out, "%*s", (int)prof_sub_saturating(columns, used), "");
}

struct prof_number prof_margin_of(const struct prof_tally *tally, uint64_t weight)
{
    if (prof_is_weighted(tally))
        return prof_percent(prof_min(2 * tally->kind->error, tally->busy), tally->busy);
    return prof_decimal(prof_margin(weight, tally->busy), 2);
}

/* Its name and module, and its total and own shares of the busy samples. */
static void print_function_summary(struct prof_sink *out, const struct prof_tally *tally,
                                   const struct prof_function *function)
{
    uint64_t busy = tally->busy;
    uint32_t columns = prof_columns_beside(out, sizeof ": total 100.00%, self 100.00%" - 1);

    prof_put(out, PROF_BOLD);
    uint32_t used =
        prof_put_label(out, tally, prof_label_of(function, function->is_inlined), columns);
    prof_put(out, PROF_PLAIN);
    if (function->image && !function->name_is_shared &&
        (out->keeps_names_whole ||
         used + prof_string_columns(function->image->name) + sizeof " in" <= columns))
        prof_put(out, " in " PROF_CYAN "%s" PROF_PLAIN, function->image->name);
    prof_put(out, ":");
    if (tally->profile->depth)
        prof_put(out, " total %s%%,", prof_percent(function->total.weight, busy).text);
    prof_put(out, " self %s%%\n", prof_percent(function->self, busy).text);
}

static PROF_NOINLINE void print_title(struct prof_sink *out, const struct prof_tally *tally,
                                      const char *title)
{
    const struct prof_recording *recording = prof_recording_of(tally->profile);
    prof_put(out, PROF_BOLD "%s" PROF_PLAIN ": shares of ", title);
    if (!prof_is_of_all_time(tally) && tally->filter->task.length)
        prof_put(out, "task %.*s's ", PROF_TEXT_ARGS(tally->filter->task));
    if (prof_is_weighted(tally))
        prof_put(out, "%s, %s %s in all\n", tally->kind->name,
                 prof_amount(tally, tally->weight).text, prof_unit_shown(tally->kind));
    else if (prof_is_of_irqoff(tally))
        prof_put(out, "time with interrupts off, %s%% of all time\n",
                 prof_percent(tally->samples, tally->looked_at).text);
    else if (tally->filter->task.length)
        prof_put(out, "task %.*s, which is %s%% of all %s\n", PROF_TEXT_ARGS(tally->filter->task),
                 prof_percent(tally->samples, tally->looked_at).text,
                 recording ? prof_unit_of(recording).text : "time");
    else if (recording)
        prof_put(out, "%s\n", prof_unit_of(recording).text);
    else if (tally->knows_tasks)
        prof_put(out, "busy time; idle %s%%\n", prof_percent(tally->idle, tally->weight).text);
    else
        prof_put(out, "all time, since this port does not tell idle apart\n");
}

void prof_put_heading(struct prof_sink *out, const struct prof_tally *tally, const char *title,
                      const struct prof_function *focus)
{
    print_title(out, tally, title);
    if (focus)
        print_function_summary(out, tally, focus);
}

/* Sections as spans in trace.json: a track for each task, in real time. */
#include "profiler/base/sort.h"
#include "profiler/export/sections.h"
#include "profiler/export/trace.h"

/* Every CPU has a task 0 of its own. */
static uint64_t track_of_span(const struct prof_section_span *span)
{
    return span->task_id ? (uint64_t)span->task_id + UINT16_MAX : span->cpu;
}

/* The newest come first and the sort is stable, so a parent, which ends last, stays before a child
 * that starts with it. */
bool prof_gather_spans(struct prof_span_list *list, const struct prof_section_profile *profile,
                       uint64_t origin, struct prof_arena *arena)
{
    *list = (struct prof_span_list){.profile = profile, .origin = origin};
    if (!profile)
        return true;
    list->spans = prof_alloc(arena, profile->span_count, sizeof *list->spans);
    if (!list->spans)
        return false;
    for (uint32_t i = 0; i < profile->span_count; i++) {
        const struct prof_section_span *span = &profile->spans[i];
        if (span->ended_at > origin && span->began_at <= span->ended_at)
            list->spans[list->count++] = (struct prof_ranked){span->began_at, span};
    }
    if (!prof_sort(arena, list->spans, list->count))
        return false;
    for (size_t i = 0; i < list->count; i++)
        list->spans[i].rank = track_of_span(list->spans[i].item);
    return prof_sort(arena, list->spans, list->count);
}

static void name_span_track(const struct prof_track *track,
                            const struct prof_section_profile *profile,
                            const struct prof_section_span *span)
{
    const struct prof_task_label *label =
        profile->label_count ? &profile->labels[span->task_id % profile->label_count] : NULL;
    char name[PROF_SECTION_NAME_SIZE + sizeof " 4294967295"];
    if (span->task_id)
        prof_format_string(name, sizeof name, "%s %u",
                           label && label->id == span->task_id ? label->name : "task",
                           span->task_id);
    else
        prof_format_string(name, sizeof name, "CPU %u", span->cpu);
    prof_put_string(track->out, ",\n");
    prof_trace_name(track, "thread_name", name);
}

static uint64_t span_time(const struct prof_span_list *list, uint64_t cycles)
{
    const struct prof_clock *clock = &list->profile->clock;
    cycles = prof_sub_saturating(cycles, list->origin);
    return clock->hz ? prof_cycles_to_ns(clock, cycles) : cycles;
}

void prof_write_spans(const struct prof_span_list *list, struct prof_sink *file)
{
    bool is_cut = list->profile->spans_lost_before > list->origin;
    prof_trace_name(&(struct prof_track){file, PROF_TRACE_SECTIONS, 1}, "process_name",
                    is_cut ? "Sections, the latest calls only" : "Sections");
    struct prof_track track = {file, PROF_TRACE_SECTIONS, 0};
    for (size_t i = 0; i < list->count && !prof_cancelled(file); i++) {
        const struct prof_section_span *span = list->spans[i].item;
        if (i == 0 || list->spans[i].rank != list->spans[i - 1].rank) {
            track.number++;
            name_span_track(&track, list->profile, span);
        }
        prof_trace_span(&track, list->profile->sections[span->section].name,
                        span_time(list, span->began_at), span_time(list, span->ended_at));
    }
}

void prof_export_section_trace(const struct prof_span_list *list, struct prof_sink *file)
{
    prof_put(file, "{\"otherData\":{\"mode\":\"%s\",\"samples\":0},\n\"traceEvents\":[\n",
             prof_clock_name(&list->profile->clock));
    prof_write_spans(list, file);
    prof_put_string(file, "\n]}\n");
}

void prof_put_span_note(struct prof_sink *out, const struct prof_section_profile *profile,
                        uint64_t origin)
{
    if (profile && profile->spans_lost_before > origin)
        prof_put_note(out, "the trace has only each CPU's latest %u calls of sections",
                      profile->limits.spans - 1);
}

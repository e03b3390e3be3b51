/* Sections as spans in trace.json: a track for each task, in real time. */
#include "profiler/core/clock.h"
#include "profiler/core/memory.h"
#include "profiler/core/numbers.h"
#include "profiler/export/sections.h"
#include "profiler/export/trace.h"
#include "profiler/report/index.h"
#include "profiler/sample/session.h"
#include "profiler/section/settings.h"

struct prof_copied_span {
    uint64_t began_at, ended_at;
    uint32_t section, task_id, cpu;
};

/* Newest first, so that a parent, which ends last, stays before a child that starts with it. */
static void copy_spans_of_cpu(struct prof_span_list *list, struct prof_copied_span *copies,
                              uint32_t cpu)
{
    const struct prof_span *ring = prof_sections.cpus[cpu].spans;
    size_t size = prof_sections.limits.spans;
    size_t next = (size_t)(prof_sections.cpus[cpu].next_span - ring);

    /* The oldest is left out: a marker that was under way may be writing over it. */
    for (size_t age = 1; age < size; age++) {
        struct prof_span span = ring[(next + size - age) % size];
        uint32_t section = (uint32_t)span.task_and_section;
        if (span.ended_at <= prof_max(list->origin, prof_sections.reset_at))
            return;
        if (span.ended_at <= prof_sections.sections[section].cleared_at)
            continue;
        struct prof_copied_span *copy = &copies[list->count];
        *copy = (struct prof_copied_span){prof_min(span.began_at, span.ended_at), span.ended_at,
                                          section, (uint32_t)(span.task_and_section >> 32), cpu};
        list->spans[list->count++] = (struct prof_ranked){copy->began_at, copy};
    }
    list->is_cut = true;
}

/* Every CPU has a task 0 of its own: the idle one, or all code where the port names no tasks. */
static uint64_t track_of_span(const struct prof_copied_span *span)
{
    return span->task_id ? (uint64_t)span->task_id + PROF_MAX_CPUS : span->cpu;
}

bool prof_gather_spans(struct prof_span_list *list, uint64_t origin)
{
    *list = (struct prof_span_list){.origin = origin};
    if (!prof_sections.count)
        return true;
    size_t most = (size_t)prof_sections.limits.spans * prof_host.cpu_count;
    struct prof_copied_span *copies = prof_scratch(most, sizeof *copies);
    list->spans = prof_scratch(most, sizeof *list->spans);
    if (!copies || !list->spans)
        return false;

    prof_sections_set_general(PROF_GENERAL_FOR_EXPORT, true);
    for (uint32_t cpu = 0; cpu < prof_host.cpu_count; cpu++)
        copy_spans_of_cpu(list, copies, cpu);
    prof_sections_set_general(PROF_GENERAL_FOR_EXPORT, false);

    if (!prof_sort(list->spans, list->count))
        return false;
    for (size_t i = 0; i < list->count; i++)
        list->spans[i].rank = track_of_span(list->spans[i].item);
    return prof_sort(list->spans, list->count);
}

static void name_span_track(const struct prof_track *track, const struct prof_copied_span *span)
{
    const struct prof_task_label *label =
        &prof_sections.labels[span->task_id % prof_sections.limits.stacks];
    char name[PROF_SECTION_NAME_SIZE + sizeof " 4294967295"];
    if (span->task_id)
        prof_format_string(name, sizeof name, "%s %u",
                           label->id == span->task_id ? label->name : "task", span->task_id);
    else
        prof_format_string(name, sizeof name, "CPU %u", span->cpu);
    prof_trace_name_track(track, name);
}

static uint64_t span_time(const struct prof_span_list *list, uint64_t cycles)
{
    cycles = prof_excess(cycles, list->origin);
    return prof_host.tsc_hz ? prof_cycles_to_ns(cycles) : cycles;
}

static const char *span_group_name(const struct prof_span_list *list)
{
    return list->is_cut ? "Sections, the latest calls only" : "Sections";
}

static void write_span_tracks(const struct prof_span_list *list, struct prof_stream *stream)
{
    struct prof_track track = {stream, PROF_TRACE_SECTIONS, 0};
    for (size_t i = 0; i < list->count && !stream->cancelled; i++) {
        const struct prof_copied_span *span = list->spans[i].item;
        if (i == 0 || list->spans[i].rank != list->spans[i - 1].rank) {
            track.number++;
            name_span_track(&track, span);
        }
        prof_trace_span(&track, prof_sections.sections[span->section].name,
                        span_time(list, span->began_at), span_time(list, span->ended_at));
    }
}

void prof_write_spans(const struct prof_span_list *list, struct prof_stream *stream)
{
    if (!list->count)
        return;
    prof_trace_name_group(&(struct prof_track){stream, PROF_TRACE_SECTIONS, 1},
                          span_group_name(list));
    write_span_tracks(list, stream);
}

void prof_print_span_note(const struct prof_span_list *list)
{
    if (list->is_cut)
        prof_note("the trace has only each CPU's latest %u calls of sections",
                  prof_sections.limits.spans - 1);
}

static enum prof_status write_section_trace(void)
{
    struct prof_span_list list;
    bool is_gathered = prof_gather_spans(&list, prof_sections.reset_at);
    if (is_gathered && !list.count)
        return PROF_ERROR_NO_SAMPLES;
    struct prof_stream *stream = is_gathered ? prof_stream_open("trace.json") : NULL;
    if (!stream)
        return prof_fail(PROF_ERROR_MEMORY, "the profiler's block is too small for this export");

    prof_stream_print(stream,
                      "{\"otherData\":{\"mode\":\"%s\",\"samples\":0},\n\"traceEvents\":[\n"
                      "{\"ph\":\"M\",\"pid\":%u,\"tid\":1,\"ts\":0,\"name\":\"process_name\","
                      "\"args\":{\"name\":\"%s\"}}",
                      prof_clock_name(), PROF_TRACE_SECTIONS, span_group_name(&list));
    write_span_tracks(&list, stream);
    prof_stream_put(stream, "\n]}\n");
    enum prof_status status = prof_stream_close(stream);
    if (status == PROF_OK)
        prof_print_span_note(&list);
    return status;
}

enum prof_status prof_export_section_trace(void)
{
    enum prof_status status = prof_lock_and_pause();
    if (status != PROF_OK)
        return status;
    status = write_section_trace();
    prof_resume_and_unlock();
    return status;
}

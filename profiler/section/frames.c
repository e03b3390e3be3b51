#include "profiler/section/frames.h"

#include "profiler/core/numbers.h"

static uint64_t total_on_all_cpus(uint32_t index)
{
    uint64_t total = 0;
    for (uint32_t cpu = 0; cpu < prof_host.cpu_count; cpu++) {
        const struct prof_figures *figures = prof_current_figures(cpu, index);
        if (figures)
            total += figures->total[0] + figures->total[1];
    }
    return total;
}

static void close_frame_of_section(uint32_t index, bool was_open)
{
    struct prof_section *section = &prof_sections.sections[index];
    uint64_t total = total_on_all_cpus(index);
    if (was_open) {
        section->last_frame = prof_excess(total, section->total_at_frame);
        section->worst_frame = prof_max(section->worst_frame, section->last_frame);
        section->in_frames += section->last_frame;
    }
    section->total_at_frame = total;
}

static void close_frame(struct prof_section_cpu *cpu, struct prof_moment moment)
{
    struct prof_frames *frames = &prof_sections.frames;
    uint64_t own_cost = moment.real - moment.own;

    for (uint32_t index = 0; index < prof_sections.count; index++)
        close_frame_of_section(index, frames->cpu != NULL);
    if (frames->cpu) {
        uint64_t cost_within = frames->cpu == cpu ? own_cost - frames->own_cost_then : 0;
        frames->last = prof_own_time(frames->began_at + cost_within, moment.real);
        frames->worst = prof_max(frames->worst, frames->last);
        frames->total += frames->last;
        frames->count++;
        frames->several_tasks |= frames->task_id != cpu->task_id;
    }
    frames->cpu = cpu;
    frames->task_id = cpu->task_id;
    frames->floor = cpu->stack ? cpu->stack->floor : 0;
    frames->began_at = moment.real;
    frames->own_cost_then = own_cost;
}

static bool task_opened_frame(const struct prof_section_cpu *cpu)
{
    return prof_sections.frames.cpu && prof_sections.frames.task_id == cpu->task_id;
}

void prof_close_frame(struct prof_section_cpu *cpu, struct prof_moment moment,
                      enum prof_frame_closer closer)
{
    struct prof_frames *frames = &prof_sections.frames;
    uint64_t flags = prof_sections_lock();
    if (closer == PROF_FRAME_BY_MARK || !frames->opened_by_mark || !task_opened_frame(cpu))
        close_frame(cpu, moment);
    frames->opened_by_mark = closer == PROF_FRAME_BY_MARK;
    prof_sections_unlock(flags);
}

void prof_leave_out_of_frame(const struct prof_section_cpu *cpu, uint64_t cycles)
{
    uint64_t flags = prof_sections_lock();
    if (task_opened_frame(cpu) && prof_sections.frames.cpu == cpu)
        prof_sections.frames.began_at += cycles;
    prof_sections_unlock(flags);
}

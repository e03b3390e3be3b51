#include "profiler/section/calls.h"

static uint64_t total_on_all_cpus(uint32_t index)
{
    uint64_t total = 0;
    for (uint32_t cpu = 0; cpu < prof_port.cpu_count; cpu++) {
        const struct prof_section_stats *stats = prof_current_stats(cpu, index);
        if (stats)
            total += PROF_LOAD(stats->total[0]) + PROF_LOAD(stats->total[1]);
    }
    return total;
}

static void add_frame_time(struct prof_frame_times *times, uint64_t cycles)
{
    *times =
        (struct prof_frame_times){times->total + cycles, cycles, prof_max(times->worst, cycles)};
}

static void close_frame_of_section(uint32_t index, bool was_open)
{
    struct prof_section *section = &prof_sections.sections[index];
    uint64_t total = total_on_all_cpus(index);
    if (was_open)
        add_frame_time(&section->frames, prof_sub_saturating(total, section->total_at_frame));
    section->total_at_frame = total;
}

static void close_frame(struct prof_section_cpu *cpu, struct prof_timestamp now)
{
    struct prof_display_frames *frames = &prof_sections.frames;
    uint64_t cost_so_far = now.tsc - now.clock;

    for (uint32_t index = 0; index < prof_sections.count; index++)
        close_frame_of_section(index, frames->cpu != NULL);
    if (frames->cpu) {
        uint64_t cost_within = frames->cpu == cpu ? cost_so_far - frames->cost_at_start : 0;
        add_frame_time(&frames->times, prof_time_between(frames->began_at + cost_within, now.tsc));
        frames->count++;
        frames->several_tasks |= frames->task_id != cpu->task_id;
    }
    frames->cpu = cpu;
    frames->task_id = cpu->task_id;
    frames->floor = cpu->stack ? cpu->stack->floor : 0;
    frames->began_at = now.tsc;
    frames->cost_at_start = cost_so_far;
}

static bool task_opened_frame(const struct prof_section_cpu *cpu)
{
    return prof_sections.frames.cpu && prof_sections.frames.task_id == cpu->task_id;
}

void prof_close_frame(struct prof_section_cpu *cpu, struct prof_timestamp now,
                      enum prof_frame_closer closer)
{
    struct prof_display_frames *frames = &prof_sections.frames;
    uint64_t flags = prof_sections_lock();
    if (closer == PROF_FRAME_BY_MARK || !frames->opened_by_mark || !task_opened_frame(cpu))
        close_frame(cpu, now);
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

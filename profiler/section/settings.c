/* What commands change: resets, removals, exclusions and breaks. */
#include "profiler/section/table.h"

static void publish_settings(uint64_t flags)
{
    prof_sections_changed();
    prof_sections_unlock(flags);
}

void prof_sections_reset(void)
{
    uint64_t flags = prof_sections_lock();
    for (uint32_t index = 0; index < prof_sections.count; index++) {
        struct prof_section *section = &prof_sections.sections[index];
        prof_section_clear(section);
        if (section->expecting_task_ended)
            section->expected = 0;
    }
    prof_sections.frames = (struct prof_display_frames){0};
    prof_sections.problem_count = 0;
    prof_sections.unlisted_problems = 0;
    prof_sections.removed_time = 0;
    prof_sections.reset_number++;
    prof_sections.reset_at = prof_cycles();
    publish_settings(flags);
}

static void drop_exclusions_of(uint32_t section)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < prof_sections.exclusion_count; i++) {
        struct prof_exclusion pair = prof_sections.exclusions[i];
        if (pair.inner != section && pair.outer != section)
            prof_sections.exclusions[kept++] = pair;
    }
    prof_sections.exclusion_count = kept;
}

static uint64_t self_time_of(uint32_t index)
{
    uint64_t time = 0;
    for (uint32_t cpu = 0; cpu < prof_port.cpu_count; cpu++) {
        const struct prof_section_stats *stats = prof_current_stats(cpu, index);
        time += stats ? prof_self_time(stats) : 0;
    }
    return time;
}

void prof_section_remove(uint32_t index)
{
    struct prof_section *section = &prof_sections.sections[index];
    uint64_t flags = prof_sections_lock();
    prof_sections.removed_time += self_time_of(index);
    prof_section_clear(section);
    section->breaks = section->probed = section->may_lose_hits = false;
    section->expected = 0;
    drop_exclusions_of(index);
    if (prof_sections.interrupt_section == index)
        prof_sections.interrupt_section = PROF_NO_SECTION;
    publish_settings(flags);
}

bool prof_section_exclude(uint32_t inner, uint32_t outer)
{
    uint64_t flags = prof_sections_lock();
    bool is_set = prof_section_is_excluded(inner, outer);
    if (!is_set && prof_sections.exclusion_count < PROF_MAX_EXCLUSIONS) {
        prof_sections.exclusions[prof_sections.exclusion_count++] =
            (struct prof_exclusion){(uint16_t)inner, (uint16_t)outer};
        is_set = true;
    }
    publish_settings(flags);
    return is_set;
}

void prof_section_set_break(uint32_t section, bool breaks)
{
    struct prof_section_cpu *cpu = prof_sections_enter(); /* a kernel calls this with no lock */
    if (!cpu)
        return;
    uint64_t flags = prof_sections_lock();
    if (section < prof_sections.count)
        prof_sections.sections[section].breaks = breaks;
    publish_settings(flags);
    prof_sections_leave(cpu);
}

void prof_section_set_interrupts(uint32_t section)
{
    uint64_t flags = prof_sections_lock();
    prof_sections.interrupt_section = (uint16_t)section;
    publish_settings(flags);
}

void prof_sections_set_slow(uint32_t reason, bool on)
{
    uint64_t flags = prof_sections_lock();
    prof_sections.slow_reasons &= ~reason;
    prof_sections.slow_reasons |= on ? reason : 0;
    publish_settings(flags);
}

/* What the markers of tickprof.h call. Each stops the CPU's own clock as soon as it can. */
#include "profiler/core/numbers.h"
#include "profiler/core/text.h"
#include "profiler/section/calls.h"
#include "profiler/section/frames.h"
#include "profiler/section/stacks.h"
#include "profiler/section/table.h"

#define PROF_MICROSECONDS_PER_SECOND 1000000U

/* Where the port's CPU number takes a call this is CPU 0, whose fast path then never opens. */
PROF_INLINE struct prof_section_cpu *likely_section_cpu(void)
{
    uint64_t number = prof_sections.cpu_number_at_gs;
    if (PROF_LIKELY(number))
        __asm__ volatile("movl %%gs:(%0), %k0" : "+r"(number));
    return &prof_sections.cpus[number];
}

/* A stack overflow must strike before anything is half done. */
PROF_INLINE void touch_stack_for_marker(void)
{
    __asm__ volatile("cmpb $0, -640(%%rsp)" : : : "cc");
}

/* The right CPU, with `moment` put on its clock. NULL if there are no sections. */
PROF_INLINE struct prof_section_cpu *enter_general_path(struct prof_moment *moment,
                                                        enum prof_cost kind)
{
    if (!prof_sections_exist())
        return NULL;
    touch_stack_for_marker();
    struct prof_section_cpu *cpu = prof_section_cpu();
    if (prof_sections.general_reasons & PROF_GENERAL_FOR_PORT)
        moment->own = moment->real + prof_own_offset(cpu);
    PROF_IF_COUNTING(prof_counters_enter(cpu, moment->own, kind));
    return cpu;
}

static PROF_NOINLINE void begin_marker_generally(struct prof_marker *site, uint64_t flags,
                                                 struct prof_moment moment, void *caller)
{
    struct prof_section_cpu *cpu = enter_general_path(&moment, PROF_COST_GENERAL_BEGIN);
    if (cpu) {
        uint32_t pause_at =
            cpu->rehearses ? PROF_NO_SECTION : prof_begin_general(cpu, site, moment);
        if (pause_at != PROF_NO_SECTION)
            prof_host.sections->pause(pause_at, (uint64_t)caller);
        prof_resume_from(cpu, moment, PROF_COST_GENERAL_BEGIN);
    }
    prof_flags_restore(flags);
}

static PROF_NOINLINE void end_marker_generally(struct prof_marker *site, uint64_t flags,
                                               struct prof_moment moment)
{
    struct prof_section_cpu *cpu = enter_general_path(&moment, PROF_COST_GENERAL_END);
    if (cpu) {
        if (!cpu->rehearses)
            prof_end_general(cpu, site, moment);
        prof_resume_from(cpu, moment, PROF_COST_GENERAL_END);
    }
    prof_flags_restore(flags);
}

PROF_NOINLINE void prof_section_begin(struct prof_marker *site)
{
    uint64_t flags = prof_interrupts_off();
    struct prof_section_cpu *cpu = likely_section_cpu();
    struct prof_moment moment = prof_moment_to_begin(cpu);
    if (!prof_begin_fast(cpu, site, moment)) {
        begin_marker_generally(site, flags, moment, __builtin_return_address(0));
        return;
    }
    prof_add_own_cost(cpu, prof_sections.costs[PROF_COST_BEGIN]);
    prof_flags_restore(flags);
}

PROF_NOINLINE void prof_section_end(struct prof_marker *site)
{
    uint64_t flags = prof_interrupts_off();
    struct prof_section_cpu *cpu = likely_section_cpu();
    struct prof_moment moment = prof_moment_to_end(cpu);
    if (!prof_end_fast(cpu, site, &moment)) {
        end_marker_generally(site, flags, moment);
        return;
    }
    prof_add_own_cost(cpu, prof_sections.costs[PROF_COST_END]);
    prof_flags_restore(flags);
}

static void expect_time(struct prof_section_cpu *cpu, uint32_t index, uint64_t microseconds)
{
    struct prof_section *section = &prof_sections.sections[index];
    uint64_t cycles = prof_scale(microseconds, prof_host.tsc_hz, PROF_MICROSECONDS_PER_SECOND);
    uint64_t flags = prof_sections_lock();
    section->expected_by = cpu->task_id;
    section->expecter_ended = false;
    if (section->expected != cycles) {
        section->expected = cycles;
        cpu->figures[index].usual_range = 0; /* an open call may now be an overrun */
        prof_sections_changed();
    }
    prof_sections_unlock(flags);
}

static uint32_t find_unit(struct prof_section *section, const char *name)
{
    uint32_t unit = 0;
    while (unit < PROF_MAX_UNITS && section->units[unit][0] &&
           !prof_string_equal(section->units[unit], name))
        unit++;
    return unit;
}

static void add_work(struct prof_section_cpu *cpu, uint32_t index, const char *unit_name,
                     uint64_t count)
{
    struct prof_section *section = &prof_sections.sections[index];
    char name[PROF_UNIT_NAME_SIZE];
    prof_string_copy(name, sizeof name, *unit_name ? unit_name : "units");

    uint64_t flags = prof_sections_lock();
    uint32_t unit = find_unit(section, name);
    if (unit < PROF_MAX_UNITS && !section->units[unit][0])
        prof_string_copy(section->units[unit], sizeof section->units[unit], name);
    prof_sections_unlock(flags);

    if (unit == PROF_MAX_UNITS) {
        prof_section_problem(PROF_PROBLEM_TOO_MANY_UNITS, section->name, name);
        return;
    }
    prof_figures_of(cpu, index)->work[unit] += count;
    PROF_IF_COUNTING(prof_counters_add_work(cpu, index, unit, count));
}

static PROF_NOINLINE void take_note(struct prof_section_cpu *cpu, struct prof_marker *site,
                                    const char *unit, uint64_t value, struct prof_moment moment)
{
    if (!site) {
        prof_mark_task(cpu, moment);
        prof_close_frame(cpu, moment, PROF_FRAME_BY_MARK);
        return;
    }
    uint32_t index = prof_section_of_site(site);
    if (index == PROF_NO_SECTION)
        prof_section_problem(PROF_PROBLEM_TOO_MANY, site->name, "");
    else if (unit)
        add_work(cpu, index, unit, value);
    else
        expect_time(cpu, index, value);
}

PROF_NOINLINE void prof_section_note(struct prof_marker *site, const char *unit, uint64_t value)
{
    uint64_t flags = prof_interrupts_off();
    struct prof_moment moment = prof_moment_to_end(likely_section_cpu());
    struct prof_section_cpu *cpu = enter_general_path(&moment, PROF_COST_NOTE);
    if (cpu) {
        if (!cpu->rehearses)
            take_note(cpu, site, unit, value, moment);
        prof_resume_from(cpu, moment, PROF_COST_NOTE);
    }
    prof_flags_restore(flags);
}

/* What the markers of tickprof.h call. Each reads the section clock as soon as it can. */
#include "profiler/section/calls.h"
#include "profiler/section/stacks.h"
#include "profiler/section/table.h"

#define PROF_MICROSECONDS_PER_SECOND 1000000U

PROF_INLINE void enter_slow_path(struct prof_section_cpu *cpu, struct prof_timestamp now,
                                 enum prof_cost kind)
{
    /* A stack overflow must strike before anything is half done. */
    __asm__ volatile("{cmpb $0, -640(%%rsp)|cmp byte ptr [rsp - 640], 0}" : : : "cc");
    PROF_IF_COUNTING(prof_counters_enter(cpu, now.clock, kind));
}

/* `caller` is where a begin returns to, and NULL for an end. */
static PROF_NOINLINE void run_slow_marker(struct prof_marker *marker, uint64_t flags,
                                          struct prof_timestamp now, struct prof_section_cpu *cpu,
                                          void *caller)
{
    enum prof_cost cost = caller ? PROF_COST_SLOW_BEGIN : PROF_COST_SLOW_END;
    enter_slow_path(cpu, now, cost);
    if (caller)
        prof_begin_slow(cpu, marker, now, (uint64_t)caller);
    else
        prof_end_slow(cpu, marker, now);
    prof_resume_clock(cpu, now, cost);
    prof_leave_gate(cpu);
    prof_flags_restore(flags);
}

PROF_INLINE void run_marker_on(struct prof_section_cpu *cpu, struct prof_marker *marker,
                               uint64_t flags, bool is_begin, void *caller)
{
    if (prof_enter_gate(cpu)) {
        struct prof_timestamp now = is_begin ? prof_start_time(cpu) : prof_end_time(cpu);
        if (is_begin ? !prof_begin_fast(cpu, marker, now) : !prof_end_fast(cpu, marker, now)) {
            run_slow_marker(marker, flags, now, cpu, caller);
            return;
        }
        prof_discount(cpu, prof_sections.costs[is_begin ? PROF_COST_BEGIN : PROF_COST_END]);
        prof_leave_gate(cpu);
    }
    prof_flags_restore(flags);
}

/* Kept separate, so that with GS a marker calls nothing and saves no register. */
static PROF_NOINLINE void run_marker_without_gs(struct prof_marker *marker, uint64_t flags,
                                                void *caller)
{
    struct prof_section_cpu *cpu = prof_section_cpu();
    if (cpu)
        run_marker_on(cpu, marker, flags, caller != NULL, caller);
    else
        prof_flags_restore(flags);
}

PROF_INLINE void run_marker(struct prof_marker *marker, bool is_begin, void *caller)
{
    uint64_t flags = prof_interrupts_off(), number = prof_cpu_number_at_gs;
    if (PROF_UNLIKELY(!number)) {
        run_marker_without_gs(marker, flags, caller);
        return;
    }
    __asm__ volatile("{movl %%gs:(%0), %k0|mov %k0, gs:[%0]}" : "+r"(number));
    struct prof_section_cpu *cpu = &prof_section_cpus[number];
    __asm__("" : "+r"(cpu)); /* or gcc keeps the number too, and runs out of registers */
    run_marker_on(cpu, marker, flags, is_begin, caller);
}

PROF_NOINLINE void prof_section_begin(struct prof_marker *marker)
{
    run_marker(marker, true, __builtin_return_address(0));
}

PROF_NOINLINE void prof_section_end(struct prof_marker *marker)
{
    run_marker(marker, false, NULL);
}

static void expect_time(struct prof_section_cpu *cpu, uint32_t index, uint64_t microseconds)
{
    struct prof_section *section = &prof_sections.sections[index];
    uint64_t cycles = prof_scale(microseconds, prof_port.tsc_hz, PROF_MICROSECONDS_PER_SECOND);
    uint64_t flags = prof_sections_lock();
    section->expected_by = cpu->task_id;
    section->expecting_task_ended = false;
    if (section->expected != cycles) {
        section->expected = cycles;
        prof_sections_changed(); /* an open call may now be an overrun */
    }
    prof_sections_unlock(flags);
}

static void add_work(struct prof_section_cpu *cpu, uint32_t index, const char *unit_name,
                     uint64_t count)
{
    struct prof_section *section = &prof_sections.sections[index];
    char name[PROF_UNIT_NAME_SIZE];
    prof_string_copy(name, sizeof name, *unit_name ? unit_name : "units");

    uint64_t flags = prof_sections_lock();
    uint32_t unit = 0;
    while (unit < PROF_MAX_UNITS && section->units[unit][0] &&
           !prof_string_equal(section->units[unit], name))
        unit++;
    if (unit < PROF_MAX_UNITS && !section->units[unit][0])
        prof_string_copy(section->units[unit], sizeof section->units[unit], name);
    prof_sections_unlock(flags);

    if (unit == PROF_MAX_UNITS) {
        prof_section_problem(PROF_PROBLEM_TOO_MANY_UNITS, section->name, name);
        return;
    }
    prof_add_unlocked(&prof_stats_of(cpu, index)->work[unit], count);
    PROF_IF_COUNTING(prof_counters_add_work(cpu, index, unit, count));
}

static PROF_NOINLINE void apply_note(struct prof_section_cpu *cpu, struct prof_marker *marker,
                                     const char *unit, uint64_t value, struct prof_timestamp now)
{
    if (!marker) {
        prof_mark_task(cpu, now);
        prof_close_frame(cpu, now, PROF_FRAME_BY_MARK);
        return;
    }
    uint32_t index = prof_section_of_marker(marker);
    if (index == PROF_NO_SECTION)
        prof_section_problem(PROF_PROBLEM_TOO_MANY, marker->name, "");
    else if (unit)
        add_work(cpu, index, unit, value);
    else
        expect_time(cpu, index, value);
}

PROF_NOINLINE void prof_section_note(struct prof_marker *marker, const char *unit, uint64_t value)
{
    uint64_t flags = prof_interrupts_off();
    struct prof_section_cpu *cpu = prof_section_cpu();
    if (cpu && prof_enter_gate(cpu)) {
        struct prof_timestamp now = prof_end_time(cpu);
        enter_slow_path(cpu, now, PROF_COST_NOTE);
        if (!cpu->calibrating)
            apply_note(cpu, marker, unit, value, now);
        prof_resume_clock(cpu, now, PROF_COST_NOTE);
        prof_leave_gate(cpu);
    }
    prof_flags_restore(flags);
}

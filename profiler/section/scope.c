/* Closes the sections that a program or task leaves open. */
#include "profiler/section/calls.h"
#include "profiler/section/stacks.h"
#include "profiler/section/table.h"

/* What the task does from here on is `Other` only if it meets a marker. */
static void unmark_task(struct prof_section_cpu *cpu, struct prof_timestamp now)
{
    struct prof_call_stack *stack = cpu->stack;
    prof_flush_other(cpu, now);
    cpu->fast_stack = &prof_no_call_stack;
    cpu->switched_at = now.tsc;
    if (cpu->task)
        cpu->task->sections.unmarked = 0;
    if (!stack)
        return;
    stack->counts_other = false;
    stack->root->start = stack->top == stack->root ? now.clock : stack->root[1].start;
    stack->root->children = 0;
    stack->root_reset_number = prof_sections.reset_number;
}

void prof_unmark_task(void)
{
    struct prof_section_cpu *cpu = prof_sections_enter();
    if (!cpu)
        return;
    unmark_task(cpu, prof_start_time(cpu));
    prof_sections_leave(cpu);
}

static void end_program(struct prof_section_cpu *cpu)
{
    struct prof_timestamp now = prof_end_time(cpu);
    struct prof_call_stack *stack = cpu->stack;
    const char *task = cpu->task && cpu->task->name ? cpu->task->name : "its task";
    while (stack && stack->top > stack->root + stack->floor) {
        prof_section_problem(PROF_PROBLEM_LEFT_OPEN, prof_section_name(stack->top->section), task);
        prof_pop_call(cpu, now);
    }
    unmark_task(cpu, now);

    /* Its last display frame is dropped, and its PROF_EXPECT times last until the next reset. */
    uint32_t task_id = cpu->task_id, floor = stack ? stack->floor : 0;
    uint64_t flags = prof_sections_lock();
    if (prof_sections.frames.task_id == task_id && prof_sections.frames.floor >= floor)
        prof_sections.frames.cpu = NULL;
    for (uint32_t index = 0; index < prof_sections.count; index++)
        if (prof_sections.sections[index].expected_by == task_id)
            prof_sections.sections[index].expecting_task_ended = true;
    prof_sections_unlock(flags);
}

uint32_t prof_program_begin(void)
{
    struct prof_section_cpu *cpu = prof_sections_enter();
    if (!cpu)
        return 0;
    struct prof_call_stack *stack = cpu->stack;
    uint32_t outer_floor = 0;
    unmark_task(cpu, prof_start_time(cpu));
    if (stack) {
        outer_floor = stack->floor;
        stack->floor = (uint32_t)(stack->top - stack->root);
        prof_make_call_slow(stack->top);
    }
    prof_sections_leave(cpu);
    return outer_floor;
}

void prof_program_end(uint32_t token)
{
    struct prof_section_cpu *cpu = prof_sections_enter();
    if (!cpu)
        return;
    end_program(cpu);
    if (cpu->stack && token <= cpu->stack->floor)
        cpu->stack->floor = token;
    prof_sections_leave(cpu);
}

void prof_task_end(void)
{
    struct prof_section_cpu *cpu = prof_sections_enter();
    if (!cpu)
        return;
    if (cpu->stack) {
        cpu->stack->floor = 0;
        end_program(cpu);
        uint64_t flags = prof_sections_lock();
        cpu->stack->taken = false;
        prof_sections_unlock(flags);
        cpu->stack = NULL;
    }
    prof_sections_leave(cpu);
}

/* The beginnings and ends of programs and tasks, which no marker's call outlives. */
#include "profiler/section/calls.h"
#include "profiler/section/stacks.h"
#include "profiler/section/table.h"

/* What the task does from here on is `Other` only if it meets a marker. */
static void unmark_task(struct prof_section_cpu *cpu, struct prof_moment moment)
{
    struct prof_call_stack *stack = cpu->stack;
    prof_settle_other(cpu, moment);
    cpu->fast_stack = &prof_no_call_stack;
    cpu->switched_at = moment.real;
    if (cpu->task)
        cpu->task->sections.unmarked = 0;
    if (!stack)
        return;
    stack->counts_other = false;
    stack->root->start = stack->top == stack->root ? moment.own : stack->root[1].start;
    stack->root->children = 0;
    stack->root_reset_number = prof_sections.reset_number;
}

void prof_unmark_task(void)
{
    uint64_t flags = prof_interrupts_off();
    struct prof_section_cpu *cpu = prof_section_cpu();
    unmark_task(cpu, prof_moment_to_begin(cpu));
    prof_interrupts_restore(flags);
}

static void end_calls_above_floor(struct prof_section_cpu *cpu, struct prof_moment moment)
{
    struct prof_call_stack *stack = cpu->stack;
    const char *task = cpu->task && cpu->task->name ? cpu->task->name : "its task";
    while (stack && stack->top > stack->root + stack->floor) {
        prof_section_problem(PROF_PROBLEM_LEFT_OPEN,
                             prof_sections.sections[stack->top->section].name, task);
        prof_pop_call(cpu, moment);
    }
    unmark_task(cpu, moment);
}

/* Its last frame never closes, and the times that it expected last only until the next reset. */
static void forget_task_settings(const struct prof_section_cpu *cpu)
{
    uint32_t task_id = cpu->task_id;
    uint32_t floor = cpu->stack ? cpu->stack->floor : 0;
    uint64_t flags = prof_sections_lock();
    if (prof_sections.frames.task_id == task_id && prof_sections.frames.floor >= floor)
        prof_sections.frames.cpu = NULL;
    for (uint32_t index = 0; index < prof_sections.count; index++)
        if (prof_sections.sections[index].expected_by == task_id)
            prof_sections.sections[index].expecter_ended = true;
    prof_sections_unlock(flags);
}

uint32_t prof_program_begin(void)
{
    if (!prof_sections_exist())
        return 0;
    uint64_t flags = prof_interrupts_off();
    struct prof_section_cpu *cpu = prof_section_cpu();
    struct prof_call_stack *stack = cpu->stack;
    uint32_t outer_floor = 0;
    unmark_task(cpu, prof_moment_to_begin(cpu));
    if (stack) {
        outer_floor = stack->floor;
        stack->floor = (uint32_t)(stack->top - stack->root);
        prof_make_call_general(stack->top);
    }
    prof_interrupts_restore(flags);
    return outer_floor;
}

void prof_program_end(uint32_t token)
{
    if (!prof_sections_exist())
        return;
    uint64_t flags = prof_interrupts_off();
    struct prof_section_cpu *cpu = prof_section_cpu();
    end_calls_above_floor(cpu, prof_moment_to_end(cpu));
    forget_task_settings(cpu);
    if (cpu->stack && token <= cpu->stack->floor)
        cpu->stack->floor = token;
    prof_interrupts_restore(flags);
}

void prof_task_end(void)
{
    if (!prof_sections_exist())
        return;
    uint64_t flags = prof_interrupts_off();
    struct prof_section_cpu *cpu = prof_section_cpu();
    if (cpu->stack) {
        cpu->stack->floor = 0;
        prof_program_end(0);
        uint64_t inner_flags = prof_sections_lock();
        cpu->stack->taken = false;
        prof_sections_unlock(inner_flags);
        cpu->stack = NULL;
    }
    prof_interrupts_restore(flags);
}

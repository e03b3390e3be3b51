#include "profiler/section/stacks.h"

#include "profiler/section/calls.h"
#include "profiler/section/table.h"

/* A free stack, or else that of a task which is off the CPU and in no section. */
static struct prof_call_stack *claim_call_stack(struct prof_task *task)
{
    uint32_t chosen = UINT32_MAX;
    for (uint32_t i = 0; i < prof_sections.limits.stacks; i++) {
        const struct prof_call_stack *stack = prof_sections.stacks[i];
        if (!stack->taken || (!stack->running && stack->top == stack->root && !stack->suspended))
            chosen = i;
        if (!stack->taken)
            break;
    }
    if (chosen == UINT32_MAX)
        return NULL;
    struct prof_call_stack *stack = prof_sections.stacks[chosen];
    stack->taken = stack->running = true;
    stack->owner = task;
    if (task)
        task->sections.stack = chosen + 1;
    return stack;
}

static void restart_root(struct prof_call_stack *stack, uint64_t start)
{
    stack->root->start = start;
    stack->root->children = 0;
    stack->root_reset_number = prof_sections.reset_number;
}

struct prof_call_stack *prof_take_call_stack(struct prof_section_cpu *cpu,
                                             struct prof_timestamp now)
{
    if (cpu->stack)
        return cpu->stack;
    uint64_t flags = prof_sections_lock();
    struct prof_call_stack *stack = cpu->stack = claim_call_stack(cpu->task);
    prof_sections_unlock(flags);
    if (!stack)
        return NULL;

    /* What a task did before its first marker is `Other` too. */
    uint64_t before = 0;
    if (cpu->task) {
        before = cpu->task->sections.unmarked + prof_sub_saturating(now.tsc, cpu->switched_at);
        cpu->task->sections.unmarked = 0;
    }
    stack->floor = 0;
    stack->counts_other = stack->suspended = false;
    before = prof_min(before, prof_sub_saturating(now.tsc, prof_sections.reset_at));
    restart_root(stack, now.clock - before);
    return stack;
}

/* Spans keep a task's id alone. */
static void label_running_task(struct prof_section_cpu *cpu)
{
    const char *name = cpu->task && cpu->task->name ? cpu->task->name : "kernel";
    struct prof_task_label *label =
        &prof_sections.labels[cpu->task_id % prof_sections.limits.stacks];
    uint64_t flags = prof_sections_lock();
    label->id = cpu->task_id;
    prof_string_copy(label->name, sizeof label->name, name);
    prof_sections_unlock(flags);
}

void prof_catch_up_with_reset(struct prof_call_stack *stack)
{
    if (stack->calls_reset_number == prof_sections.reset_number)
        return;
    stack->calls_reset_number = prof_sections.reset_number;
    for (struct prof_call *call = stack->root + 1; call <= stack->top; call++) {
        prof_make_call_slow(call);
        call->before_reset = call->children;
    }
}

void prof_mark_task(struct prof_section_cpu *cpu, struct prof_timestamp now)
{
    struct prof_call_stack *stack = prof_take_call_stack(cpu, now);
    if (stack)
        prof_catch_up_with_reset(stack);
    if (stack && cpu->fast_stack != stack) {
        label_running_task(cpu);
        /* A handler's markers say nothing of the task that it interrupts. */
        if (!cpu->interrupt_depth && !(cpu->task && cpu->task->idle))
            stack->counts_other = true;
        if (stack->counts_other || (cpu->task && cpu->task->idle))
            cpu->fast_stack = stack;
    }
    prof_flush_other(cpu, now);
}

void prof_add_other(struct prof_section_cpu *cpu, uint64_t cycles)
{
    uint32_t reset_number = prof_sections.reset_number;
    PROF_STORE(cpu->other, cycles + (cpu->reset_number == reset_number ? cpu->other : 0));
    PROF_STORE(cpu->reset_number, reset_number);
}

void prof_flush_other(struct prof_section_cpu *cpu, struct prof_timestamp now)
{
    struct prof_call_stack *stack = cpu->stack;
    if (!stack || stack->top != stack->root || !stack->counts_other)
        return;
    if (stack->root_reset_number == prof_sections.reset_number)
        prof_add_other(cpu,
                       prof_time_between(stack->root->start + stack->root->children, now.clock));
    restart_root(stack, now.clock);
}

static void stop_calls(struct prof_section_cpu *cpu, struct prof_timestamp now)
{
    prof_flush_other(cpu, now);
    cpu->stack->left_at = now.tsc;
    cpu->stack->left_at_clock = now.clock;
}

/* The section clock may be another CPU's by now, so each call's start moves over to it. */
static void continue_calls(struct prof_call_stack *stack, struct prof_timestamp now,
                           uint64_t off_cpu)
{
    for (struct prof_call *call = stack->root; call <= stack->top; call++) {
        prof_make_call_slow(call);
        call->start += now.clock - stack->left_at_clock;
        call->off_cpu += off_cpu;
    }
}

static struct prof_call_stack *stack_kept_for(struct prof_task *task)
{
    uint32_t index = task->sections.stack - 1;
    if (index < prof_sections.limits.stacks) {
        struct prof_call_stack *stack = prof_sections.stacks[index];
        if (stack->taken && stack->owner == task)
            return stack;
    }
    task->sections.stack = 0;
    return NULL;
}

static PROF_NOINLINE void exchange_call_stacks(struct prof_section_cpu *cpu, struct prof_task *task)
{
    struct prof_timestamp now = prof_end_time(cpu);
    struct prof_call_stack *before = cpu->stack;
    if (before && !before->suspended)
        stop_calls(cpu, now);

    uint64_t flags = prof_sections_lock();
    if (before)
        before->running = false;
    struct prof_call_stack *stack = cpu->stack = stack_kept_for(task);
    if (stack)
        stack->running = true;
    prof_sections_unlock(flags);

    if (stack && !stack->suspended)
        continue_calls(stack, prof_start_time(cpu), prof_sub_saturating(now.tsc, stack->left_at));
}

void prof_sections_switch(uint32_t cpu_number, struct prof_task *task)
{
    struct prof_section_cpu *cpu = &prof_section_cpus[cpu_number];
    if (!prof_enter_gate(cpu))
        return;
    PROF_IF_COUNTING(prof_counters_leave(cpu, prof_end_time(cpu).clock, PROF_COST_INTERRUPT));
    uint64_t now = prof_cycles();
    if (!cpu->stack && cpu->task)
        cpu->task->sections.unmarked += prof_sub_saturating(now, cpu->switched_at);
    if (task != cpu->task && (cpu->stack || task->sections.stack))
        exchange_call_stacks(cpu, task);
    cpu->switched_at = now;
    cpu->task = task;
    cpu->task_id = task->id;
    cpu->span_task = (uint64_t)task->id << 32;
    cpu->fast_stack = &prof_no_call_stack;
    prof_leave_gate(cpu);
}

void prof_pause_sections(void)
{
    struct prof_section_cpu *cpu = prof_sections_enter();
    if (!cpu)
        return;
    PROF_IF_COUNTING(prof_counters_pause(cpu, prof_end_time(cpu).clock, true));
    if (cpu->stack) {
        stop_calls(cpu, prof_end_time(cpu));
        cpu->stack->suspended = true;
    }
    prof_sections_leave(cpu);
}

void prof_resume_sections(void)
{
    struct prof_section_cpu *cpu = prof_sections_enter();
    if (!cpu)
        return;
    PROF_IF_COUNTING(prof_counters_pause(cpu, prof_end_time(cpu).clock, false));
    if (cpu->stack && cpu->stack->suspended) {
        struct prof_timestamp now = prof_start_time(cpu);
        cpu->stack->suspended = false;
        prof_leave_out_of_frame(cpu, prof_time_between(cpu->stack->left_at_clock, now.clock));
        continue_calls(cpu->stack, now, 0);
    }
    prof_sections_leave(cpu);
}

static PROF_NOINLINE void time_interrupt(struct prof_section_cpu *cpu, bool entering)
{
    struct prof_timestamp now = prof_end_time(cpu);
    PROF_IF_COUNTING(prof_counters_enter(cpu, now.clock, PROF_COST_INTERRUPT));
    if (!entering) {
        prof_end_section(cpu, cpu->interrupt_section, now);
        cpu->interrupt_section = PROF_NO_SECTION;
    } else if (!cpu->stack || !cpu->stack->suspended) {
        cpu->interrupt_section = prof_sections.interrupt_section;
        if (cpu->interrupt_section != PROF_NO_SECTION)
            prof_begin_section(cpu, cpu->interrupt_section, now);
        label_running_task(cpu);
    }
    prof_resume_clock(cpu, now, PROF_COST_INTERRUPT);
}

void prof_sections_interrupt(uint32_t cpu_number, bool entering)
{
    struct prof_section_cpu *cpu = &prof_section_cpus[cpu_number];
    if (!prof_enter_gate(cpu))
        return;
    if (entering) {
        PROF_IF_COUNTING(prof_counters_poll_wrap(cpu, prof_end_time(cpu).clock));
        if (!cpu->interrupt_depth++ && prof_sections.interrupt_section != PROF_NO_SECTION)
            time_interrupt(cpu, true);
    } else if (cpu->interrupt_depth) {
        if (!--cpu->interrupt_depth && cpu->interrupt_section != PROF_NO_SECTION)
            time_interrupt(cpu, false);
    }
    prof_leave_gate(cpu);
}

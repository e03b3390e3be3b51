/* Reserves the sections' tables, since a marker cannot wait for memory. */
#include "profiler/core/memory.h"
#include "profiler/core/numbers.h"
#include "profiler/counter/hooks.h"
#include "profiler/section/overlay.h"
#include "profiler/section/settings.h"
#include "profiler/section/table.h"

#define PROF_SECTIONS_SHARE_OF_BLOCK 8

static struct prof_call no_call = {.section = PROF_NO_SECTION, .flags = PROF_CALL_GENERAL};
struct prof_call_stack prof_no_call_stack = {.top = &no_call, .last = &no_call};

/* What markers find while there are no sections: it lets no key take the fast path. */
static struct prof_section_cpu closed_cpu = {.fast_stack = &prof_no_call_stack};
struct prof_section_state prof_sections = {.cpus = &closed_cpu};

static const struct prof_section_limits section_plans[] = {
    {.sections = 512, .depth = 128, .stacks = 64, .spans = 4096, .problems = 32},
    {.sections = 256, .depth = 64, .stacks = 32, .spans = 1024, .problems = 32},
    {.sections = 64, .depth = 16, .stacks = 8, .spans = 256, .problems = 8},
    {.sections = 16, .depth = 8, .stacks = 2, .spans = 32, .problems = 4},
};

static size_t bytes_for_plan(const struct prof_section_limits *plan)
{
    size_t stack = sizeof(struct prof_call_stack) + sizeof(struct prof_task_label) +
                   (plan->depth + 1) * sizeof(struct prof_call) +
                   plan->sections * (sizeof(bool) + sizeof(uint32_t));
    size_t cpu = sizeof(struct prof_section_cpu) + plan->spans * sizeof(struct prof_span) +
                 plan->sections * sizeof(struct prof_figures);
    return plan->sections * sizeof(struct prof_section) + plan->stacks * stack +
           plan->problems * sizeof(struct prof_problem) + prof_host.cpu_count * cpu;
}

static bool choose_plan(struct prof_section_limits *plan)
{
    for (size_t i = 0; i < PROF_COUNT_OF(section_plans); i++) {
        *plan = section_plans[i];
        plan->stacks += prof_host.cpu_count; /* for the idle tasks */
        if (bytes_for_plan(plan) <= prof_memory_free() / PROF_SECTIONS_SHARE_OF_BLOCK)
            return true;
    }
    return false;
}

static struct prof_call_stack *keep_call_stack(const struct prof_section_limits *plan)
{
    struct prof_call_stack *stack = prof_keep(sizeof *stack + plan->sections * sizeof(bool));
    stack->top = stack->root = prof_keep((plan->depth + 1) * sizeof *stack->root);
    stack->last = stack->root + plan->depth;
    stack->refused = prof_keep(plan->sections * sizeof *stack->refused);
    *stack->root = no_call;
    return stack;
}

static struct prof_section_cpu *keep_section_cpus(const struct prof_section_limits *plan)
{
    size_t alignment = _Alignof(struct prof_section_cpu);
    char *memory = prof_keep(prof_host.cpu_count * sizeof(struct prof_section_cpu) + alignment);
    struct prof_section_cpu *cpus = (void *)(memory + (-(uintptr_t)memory & (alignment - 1)));

    for (struct prof_section_cpu *cpu = cpus; cpu < cpus + prof_host.cpu_count; cpu++) {
        cpu->fast_stack = &prof_no_call_stack;
        cpu->interrupt_section = PROF_NO_SECTION;
        cpu->switched_at = prof_cycles();
        cpu->figures = prof_keep(plan->sections * sizeof *cpu->figures);
        cpu->next_span = cpu->spans = prof_keep(plan->spans * sizeof *cpu->spans);
        for (uint32_t i = 0; i < plan->spans; i++)
            cpu->spans[i].next = &cpu->spans[(i + 1) % plan->spans];
    }
    return cpus;
}

void prof_sections_init(void)
{
    struct prof_section_state *state = &prof_sections;
    struct prof_section_limits plan;
    bool several_cpus = prof_host.cpu_count > 1;
    if ((several_cpus && !prof_host.current_cpu) || !choose_plan(&plan))
        return;

    state->sections = prof_keep(plan.sections * sizeof *state->sections);
    state->problems = prof_keep(plan.problems * sizeof *state->problems);
    state->labels = prof_keep(plan.stacks * sizeof *state->labels);
    state->stacks = prof_keep(plan.stacks * sizeof(void *));
    for (uint32_t i = 0; i < plan.stacks; i++)
        state->stacks[i] = keep_call_stack(&plan);
    state->interrupt_section = PROF_NO_SECTION;
    state->epoch += PROF_EPOCH_STEP;
    if (several_cpus && !prof_host.cpu_number_at_gs)
        state->general_reasons = PROF_GENERAL_FOR_PORT;
    state->cpus = keep_section_cpus(&plan);
    __atomic_store_n(&state->cpu_number_at_gs, prof_host.cpu_number_at_gs, __ATOMIC_RELEASE);
    state->limits = plan;

    state->in_use = true; /* measuring is not yet a use to tell the port of */
    prof_sections_calibrate();
    prof_sections_reset();
    state->count = 0;
    state->in_use = false;
}

void prof_sections_exit(void)
{
    prof_overlay_stop();
#if PROF_WITH_COUNTERS
    prof_counters_exit();
#endif
    /* The epoch goes on, since sites outlive the block. */
    prof_sections = (struct prof_section_state){.cpus = &closed_cpu, .epoch = prof_sections.epoch};
}

/* Reserves the sections' tables, since a marker cannot wait for memory. */
#include "profiler/section/counter_hooks.h"
#include "profiler/section/table.h"

#define PROF_SECTIONS_SHARE_OF_BLOCK 8

static struct prof_call no_call = {.section = PROF_NO_SECTION, .flags = PROF_CALL_SLOW};
struct prof_call_stack prof_no_call_stack = {.top = &no_call, .last = &no_call};

struct prof_section_state prof_sections;
struct prof_section_cpu prof_section_cpus[PROF_MAX_CPUS];

static const struct prof_section_limits section_plans[] = {
    {.sections = PROF_MAX_SECTIONS, .depth = 128, .stacks = 64, .spans = 4096, .problems = 32},
    {.sections = 256, .depth = 64, .stacks = 32, .spans = 1024, .problems = 32},
    {.sections = 64, .depth = 16, .stacks = 8, .spans = 256, .problems = 8},
    {.sections = 16, .depth = 8, .stacks = 2, .spans = 32, .problems = 4},
};

static size_t bytes_for_plan(const struct prof_section_limits *plan)
{
    size_t stack = sizeof(struct prof_call_stack) + sizeof(struct prof_task_label) +
                   (plan->depth + 1) * sizeof(struct prof_call) +
                   plan->sections * (sizeof(bool) + sizeof(uint32_t));
    size_t cpu =
        plan->spans * sizeof(struct prof_span) + plan->sections * sizeof(struct prof_section_stats);
    return plan->sections * sizeof(struct prof_section) + plan->stacks * stack +
           plan->problems * sizeof(struct prof_problem) + prof_port.cpu_count * cpu;
}

static bool choose_plan(struct prof_section_limits *plan)
{
    for (size_t i = 0; i < PROF_COUNT_OF(section_plans); i++) {
        *plan = section_plans[i];
        plan->stacks += prof_port.cpu_count; /* for the idle tasks */
        if (bytes_for_plan(plan) <= prof_arena_room(&prof_block) / PROF_SECTIONS_SHARE_OF_BLOCK)
            return true;
    }
    return false;
}

static struct prof_call_stack *alloc_call_stack(const struct prof_section_limits *plan)
{
    struct prof_call_stack *stack =
        prof_alloc_persistent(&prof_block, sizeof *stack + plan->sections * sizeof(bool));
    stack->top = stack->root =
        prof_alloc_persistent(&prof_block, (plan->depth + 1) * sizeof *stack->root);
    stack->last = stack->root + plan->depth;
    stack->refused = prof_alloc_persistent(&prof_block, plan->sections * sizeof *stack->refused);
    *stack->root = no_call;
    return stack;
}

static void set_up_section_cpu(struct prof_section_cpu *cpu, const struct prof_section_limits *plan)
{
    __builtin_memset((char *)cpu + sizeof cpu->gate, 0, sizeof *cpu - sizeof cpu->gate);
    cpu->fast_epoch = PROF_NO_EPOCH;
    cpu->fast_stack = &prof_no_call_stack;
    cpu->interrupt_section = PROF_NO_SECTION;
    cpu->switched_at = prof_cycles();
    cpu->stats = prof_alloc_persistent(&prof_block, plan->sections * sizeof *cpu->stats);
    cpu->next_span = cpu->spans =
        prof_alloc_persistent(&prof_block, plan->spans * sizeof *cpu->spans);
    for (uint32_t i = 0; i < plan->spans; i++)
        cpu->spans[i].next = &cpu->spans[(i + 1) % plan->spans];
}

static uint32_t only_cpu(void)
{
    return 0;
}

void prof_sections_init(void)
{
    struct prof_section_state *state = &prof_sections;
    struct prof_section_limits plan;
    bool several_cpus = prof_port.cpu_count > 1;
    if ((several_cpus && !prof_port.current_cpu) || !choose_plan(&plan))
        return;

    state->sections = prof_alloc_persistent(&prof_block, plan.sections * sizeof *state->sections);
    state->problems = prof_alloc_persistent(&prof_block, plan.problems * sizeof *state->problems);
    state->labels = prof_alloc_persistent(&prof_block, plan.stacks * sizeof *state->labels);
    state->stacks = prof_alloc_persistent(&prof_block, plan.stacks * sizeof(void *));
    for (uint32_t i = 0; i < plan.stacks; i++)
        state->stacks[i] = alloc_call_stack(&plan);
    state->interrupt_section = PROF_NO_SECTION;
    state->epoch += PROF_EPOCH_STEP;
    state->slow_reasons = several_cpus && !prof_port.cpu_number_at_gs ? PROF_SLOW_FOR_PORT : 0;
    state->limits = plan;
    for (uint32_t cpu = 0; cpu < prof_port.cpu_count; cpu++)
        set_up_section_cpu(&prof_section_cpus[cpu], &plan);
    PROF_STORE(prof_current_cpu, several_cpus ? prof_port.current_cpu : only_cpu);
    prof_cpu_number_at_gs = prof_port.cpu_number_at_gs;

    uint64_t flags = prof_interrupts_off();
    __atomic_fetch_or(&prof_section_cpu()->gate, PROF_SECTIONS_OPEN, __ATOMIC_RELEASE);
    prof_sections_calibrate(prof_section_cpu());
    for (uint32_t cpu = 0; cpu < prof_port.cpu_count; cpu++)
        __atomic_fetch_or(&prof_section_cpus[cpu].gate, PROF_SECTIONS_OPEN, __ATOMIC_RELEASE);
    prof_interrupts_restore(flags);
}

void prof_sections_exit(void)
{
    prof_cpu_number_at_gs = 0;
    PROF_STORE(prof_current_cpu, NULL);
    for (uint32_t cpu = 0; cpu < prof_port.cpu_count; cpu++) {
        __atomic_fetch_and(&prof_section_cpus[cpu].gate, ~PROF_SECTIONS_OPEN, __ATOMIC_RELAXED);
        while (PROF_LOAD(prof_section_cpus[cpu].gate))
            prof_spin_hint();
    }
    if (PROF_WITH_COUNTERS)
        prof_counters_exit();
    /* The epoch goes on, since markers outlive the block. */
    prof_sections = (struct prof_section_state){.epoch = prof_sections.epoch};
}

/* Reads `with=`, and lays out the tables of its kinds after the ticks' arrays. */
#include "profiler/base/port.h"
#include "profiler/record/session.h"
#include "profiler/record/waits.h"

#define PROF_LEAST_WEIGHTS_DEPTH 3 /* two tags, a function and its caller */
#define PROF_USEFUL_WEIGHTS_DEPTH 15
#define PROF_ROOM_FOR_EACH_FRAME 65536
#define PROF_FEWEST_STACKS 4
#define PROF_MOST_STACKS 16384
#define PROF_FEWEST_TAGS 12
#define PROF_LARGEST_WEIGHTS_CACHE 16384
/* Of the memory that the ticks leave. The rest is for reports. */
#define PROF_WEIGHTS_SHARE_DIVISOR 3

static bool plans(const struct prof_weights_plan *plan, enum prof_known_kind kind)
{
    return plan->known_kinds >> kind & 1;
}

/* NULL if the kind can be recorded; else what is missing. */
static const char *missing_for(enum prof_known_kind kind)
{
    if (kind == PROF_ALLOC)
        return prof_port.reports & PROF_REPORTS_ALLOC
                   ? NULL
                   : "call prof_allocated,\nand give the port PROF_REPORTS_ALLOC";
    if (!PROF_WITH_WAITS)
        return "build the library with PROF_WITH_WAITS";
    if (kind == PROF_LOCKS && !(prof_port.reports & PROF_REPORTS_LOCKS))
        return "call prof_lock_wait_begin and prof_lock_wait_end,\n"
               "and give the port PROF_REPORTS_LOCKS";
    if (kind != PROF_LOCKS && !(prof_port.reports & PROF_REPORTS_WAITS))
        return "call prof_task_switch_for and prof_task_wake,\n"
               "and give the port PROF_REPORTS_WAITS";
    return prof_port.tsc_hz ? NULL : "set the port's tsc_hz, as to prof_pit_measure_tsc()";
}

static void note_near_kind(struct prof_text name)
{
    struct prof_nearest nearest = {.wanted = name};
    for (enum prof_known_kind kind = 0; kind < PROF_IRQOFF; kind++)
        prof_nearest_offer(&nearest, prof_known_kinds[kind]);
    if (nearest.count)
        prof_note("with=%.*s records only a PROF_SAMPLE of that name. Did you mean %s?",
                  PROF_TEXT_ARGS(name), nearest.names[0]);
}

static enum prof_status plan_own_kind(struct prof_weights_plan *plan, struct prof_text name)
{
    char copy[PROF_KIND_NAME_SIZE] = "";
    if (!name.length || name.length >= sizeof copy)
        return prof_fail(PROF_ERROR_ARGUMENT,
                         "%s: with= takes names of 1 to %zu bytes, as in with=waits+locks",
                         plan->command, sizeof copy - 1);
    __builtin_memcpy(copy, name.bytes, name.length);
    for (uint32_t i = 0; i < plan->own_count; i++) {
        if (prof_text_is_any_case(plan->own_kinds[i], copy))
            return PROF_OK;
    }
    if (plan->own_count == PROF_MAX_OWN_KINDS)
        return prof_fail(PROF_ERROR_ARGUMENT, "%s: with= takes at most %u names of PROF_SAMPLE",
                         plan->command, PROF_MAX_OWN_KINDS);
    plan->own_kinds[plan->own_count++] = name;
    note_near_kind(name);
    return PROF_OK;
}

static enum prof_status plan_kind(struct prof_weights_plan *plan, struct prof_text name)
{
    enum prof_known_kind kind = prof_known_kind(name);
    if (prof_text_is_any_case(name, "all")) {
        for (kind = 0; kind < PROF_IRQOFF; kind++)
            plan->known_kinds |= (uint32_t)!missing_for(kind) << kind;
        plan->takes_any_kind = true;
    } else if (kind == PROF_KNOWN_KINDS) {
        return plan_own_kind(plan, name);
    } else if (kind < PROF_IRQOFF && missing_for(kind)) {
        prof_print(PROF_ERROR_PREFIX "%s: with=%s: ", plan->command, prof_known_kinds[kind]);
        prof_put_string(&prof_console, missing_for(kind));
        prof_print("\n");
        return PROF_ERROR_UNSUPPORTED;
    } else if (kind == PROF_IRQOFF) {
        prof_note("every profile has irqoff; ProfFuncs of=irqoff shows it");
    } else if (kind < PROF_IRQOFF) {
        /* A task that is woken has the stack at which it blocked. */
        plan->known_kinds |= 1U << kind | (kind == PROF_READY) << PROF_WAITS;
    }
    return PROF_OK;
}

static enum prof_status plan_kinds(struct prof_weights_plan *plan, struct prof_text with)
{
    for (size_t start = 0, end = 0; start <= with.length; start = ++end) {
        while (end < with.length && with.bytes[end] != '+')
            end++;
        enum prof_status status =
            plan_kind(plan, (struct prof_text){with.bytes + start, end - start});
        if (status != PROF_OK)
            return status;
    }
    plan->tables = plan->takes_any_kind ? PROF_MAX_OWN_KINDS : plan->own_count;
    for (enum prof_known_kind kind = 0; kind < PROF_IRQOFF; kind++)
        plan->tables += plans(plan, kind);
    return PROF_OK;
}

/* It follows what prof_weights_start allocates. */
static void plan_memory(struct prof_weights_plan *plan, uint32_t depth, uint32_t sampled)
{
    size_t room = (prof_arena_room(&prof_block) - plan->ticks_size) / PROF_WEIGHTS_SHARE_DIVISOR;
    plan->cache_size = PROF_LARGEST_WEIGHTS_CACHE;
    while (plan->cache_size > 256 && plan->cache_size > room / sampled / 8)
        plan->cache_size /= 2;
    size_t tag_size = sizeof(struct prof_tag) + sizeof *prof_weights.tag_keys;
    if (plans(plan, PROF_WAITS) || plans(plan, PROF_LOCKS))
        plan->tag_capacity =
            (uint32_t)prof_min(prof_max(room / 8 / tag_size, PROF_FEWEST_TAGS), PROF_MAX_TAGS);

    size_t task_size = plans(plan, PROF_WAITS)
                           ? sizeof(struct prof_task_row) + sizeof(struct prof_time_off_cpu)
                           : 0;
    size_t fixed = 32 + plan->tag_capacity * tag_size +
                   prof_live.cpu_count * (sizeof(struct prof_weights_cpu) + sizeof(void *) +
                                          plan->tables * sizeof(struct prof_sample_array)) +
                   sampled * (plan->cache_size + prof_sample_size(depth, false) +
                              prof_recorders[0].task_capacity * task_size +
                              plan->tables * sizeof(struct prof_stack_table));
    size_t each = (size_t)sampled * plan->tables * prof_stack_entry_size(depth);
    plan->capacity = (uint32_t)prof_min(prof_sub_saturating(room, fixed) / each, PROF_MOST_STACKS);
    plan->size = fixed + plan->capacity * each;
}

uint32_t prof_depth_for_weights(uint32_t advised)
{
    size_t room = prof_arena_room(&prof_block) / prof_live.cpu_count;
    while (advised > PROF_USEFUL_WEIGHTS_DEPTH && room / (advised + 1) < PROF_ROOM_FOR_EACH_FRAME)
        advised /= 2;
    return advised;
}

enum prof_status prof_plan_weights(struct prof_weights_plan *plan, const char *command,
                                   const struct prof_text *with, uint32_t depth, uint32_t cpu,
                                   size_t ticks_size)
{
    *plan = (struct prof_weights_plan){.command = command, .ticks_size = ticks_size};
    enum prof_status status = with ? plan_kinds(plan, *with) : PROF_OK;
    if (status != PROF_OK || !plan->tables)
        return status;
    if (depth < PROF_LEAST_WEIGHTS_DEPTH)
        return prof_fail(PROF_ERROR_ARGUMENT, "%s: with= needs callers: give depth=%u or more",
                         command, PROF_LEAST_WEIGHTS_DEPTH);
    if (prof_live.cpu_count > 1 && !prof_port.current_cpu)
        return prof_fail(PROF_ERROR_UNSUPPORTED, "%s: with= needs the port's current_cpu", command);
    plan_memory(plan, depth, cpu == PROF_ALL_CPUS ? prof_live.cpu_count : 1);
    if (plan->capacity < PROF_FEWEST_STACKS)
        return prof_fail(PROF_ERROR_MEMORY,
                         "%s: the block is too small; give fewer kinds in with=, or less depth",
                         command);
    return PROF_OK;
}

static void start_cpu(uint32_t cpu, const struct prof_weights_plan *plan, struct prof_arena *arena,
                      char *cache)
{
    struct prof_weights_cpu *state = &prof_weights.cpus[cpu];
    uint32_t depth = prof_live.depth;
    state->walker.cache = (struct prof_unwind_cache){
        .map = &prof_live.map, .entries = cache, .size = plan->cache_size};
    prof_unwind_cache_clear(&state->walker.cache);
    state->draft.sample = prof_alloc(arena, 1, prof_sample_size(depth, false));
    state->walker.depth = depth;
    state->tables = prof_alloc(arena, plan->tables, sizeof *state->tables);
    for (uint32_t i = 0; i < plan->tables; i++)
        prof_stack_table_init(&state->tables[i], arena, plan->capacity, depth);
    if (!plans(plan, PROF_WAITS))
        return;
    uint32_t tasks = prof_recorders[cpu].task_capacity;
    state->off_cpu_tables[PROF_WAITS] = &state->tables[0];
    state->off_cpu_tables[PROF_READY] = plans(plan, PROF_READY) ? &state->tables[1] : NULL;
    state->rows = prof_alloc(arena, tasks, sizeof *state->rows);
    prof_weights.profile.tasks[cpu] = prof_alloc(arena, tasks, sizeof(struct prof_time_off_cpu));
}

static void start_kinds(const struct prof_weights_plan *plan, struct prof_arena *arena)
{
    for (uint32_t index = 1; index <= plan->tables; index++) {
        prof_live.kinds[index] = (struct prof_kind){
            .is_weighted = true,
            .capacity = plan->capacity,
            .arrays = prof_alloc(arena, prof_live.cpu_count, sizeof(struct prof_sample_array))};
        prof_weights.totals[index] = 0;
    }
    for (enum prof_known_kind known = 0; known < PROF_IRQOFF; known++) {
        if (!plans(plan, known))
            continue;
        struct prof_kind *kind = &prof_live.kinds[prof_live.kind_count];
        prof_string_copy(kind->name, sizeof kind->name, prof_known_kinds[known]);
        prof_string_copy(kind->unit, sizeof kind->unit,
                         known == PROF_ALLOC ? "bytes" : PROF_NANOSECONDS);
        __atomic_store_n(&prof_weights.table_of[known], prof_live.kind_count++, __ATOMIC_RELAXED);
    }
    prof_weights.first_own_kind = prof_live.kind_count;
    PROF_STORE(prof_weights.has_own_kinds, plan->tables >= prof_live.kind_count);
    for (uint32_t i = 0; i < plan->own_count; i++)
        __builtin_memcpy(prof_live.kinds[prof_live.kind_count++].name, plan->own_kinds[i].bytes,
                         plan->own_kinds[i].length);
}

void prof_weights_start(const struct prof_weights_plan *plan)
{
    prof_live.kind_count = 1;
    prof_live.weights = plan->tables ? &prof_weights.profile : NULL;
    if (!plan->tables)
        return;
    char *reserved = prof_arena_reserve(&prof_block, plan->ticks_size + plan->size);
    struct prof_arena arena;
    prof_arena_init(&arena, reserved + plan->ticks_size, plan->size);
    /* The caches come first, for their alignment. */
    char *caches = prof_alloc(
        &arena, prof_live.sampled_cpu == PROF_ALL_CPUS ? prof_live.cpu_count : 1, plan->cache_size);

    prof_weights.profile = (struct prof_weights_profile){
        .tags = prof_alloc(&arena, plan->tag_capacity, sizeof(struct prof_tag)),
        .saw_all_tasks = prof_port.wake_all != NULL};
    if (plans(plan, PROF_WAITS))
        prof_weights.profile.tasks = prof_alloc(&arena, prof_live.cpu_count, sizeof(void *));
    prof_weights.tag_keys = prof_alloc(&arena, plan->tag_capacity, sizeof *prof_weights.tag_keys);
    prof_weights.cpus = prof_alloc(&arena, prof_live.cpu_count, sizeof *prof_weights.cpus);
    for (uint32_t cpu = 0; cpu < prof_live.cpu_count; cpu++) {
        if (prof_cpu_is_sampled(&prof_live, cpu)) {
            start_cpu(cpu, plan, &arena, caches);
            caches += plan->cache_size;
        }
    }
    start_kinds(plan, &arena);

    PROF_STORE(prof_weights.number, prof_weights.number + 1);
    prof_weights.tables = plan->tables;
    prof_weights.takes_any_kind = plan->takes_any_kind;
    prof_weights.tag_capacity = plan->tag_capacity;
    prof_weights.clock.now = 0;
    PROF_STORE(prof_weights.home_cpu,
               prof_live.sampled_cpu == PROF_ALL_CPUS ? 0 : prof_live.sampled_cpu);
    prof_weights.has_run = false;
    PROF_STORE(prof_weights.dropped, 0);
    PROF_STORE(prof_weights.current_cpu, prof_live.cpu_count > 1 ? prof_port.current_cpu : NULL);
    PROF_STORE(prof_weights.cpu_count, prof_live.cpu_count);
    __atomic_store_n(&prof_weights.mode, PROF_WEIGHTS_PAUSED, __ATOMIC_SEQ_CST);
    if (PROF_WITH_WAITS && plans(plan, PROF_WAITS))
        prof_waits_start();
}

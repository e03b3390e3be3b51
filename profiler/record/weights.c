#include "profiler/record/weights.h"

#include "profiler/record/session.h"
#include "profiler/record/waits.h"

struct prof_weights prof_weights;

/* ---- From a call to an entry ---- */

void prof_draft_caller(const struct prof_weights_call *call, const uint64_t *frame)
{
    const struct prof_recorder *recorder = &prof_recorders[call->cpu];
    uint32_t task = PROF_LOAD(recorder->task) ? PROF_LOAD(recorder->task_index) : PROF_TASK_OTHER;
    struct prof_walker *walker = &call->state->walker;
    prof_draft_stack(&call->state->draft, task, walker,
                     prof_context_of_caller(walker, prof_running_task(call->cpu), frame));
}

/* The last few stand for all that come after the table is full, one for each role. */
static uint64_t address_of_tag(enum prof_tag_role role, const char *text)
{
    struct prof_weights_profile *profile = &prof_weights.profile;
    for (;; text = "others") {
        uint64_t key = prof_add_text_to_key(role, text);
        for (uint32_t index = 0; index < profile->tag_count; index++) {
            if (prof_weights.tag_keys[index] == key)
                return PROF_ADDRESS_TAGS + index;
        }
        if (profile->tag_count + PROF_TAG_ROLES < prof_weights.tag_capacity ||
            prof_string_equal(text, "others")) {
            struct prof_tag *tag = &profile->tags[profile->tag_count];
            tag->role = (uint8_t)role;
            prof_string_copy(tag->text, sizeof tag->text, text);
            prof_weights.tag_keys[profile->tag_count] = key;
            return PROF_ADDRESS_TAGS + profile->tag_count++;
        }
    }
}

struct prof_stack_entry *prof_new_entry_for(struct prof_stack_table *table,
                                            const struct prof_draft *draft)
{
    struct prof_stack_entry *entry = prof_add_stack(table, draft->key, draft->sample);
    if (!entry) {
        prof_drop_event(PROF_DROP_ROOM);
        return NULL;
    }
    for (uint32_t i = 0; i < draft->tag_count; i++)
        entry->sample->pcs[i] = address_of_tag(draft->first_role + i, draft->tags[i]);
    entry->events = 1;
    return entry;
}

uint64_t prof_add_unseen(struct prof_weights_cpu *cpu, struct prof_stack_table *table,
                         uint32_t task, struct prof_sum *sum, uint64_t now)
{
    uint64_t cycles = prof_sum_at(sum, now);
    sum->total -= cycles;
    if (!cycles || !table)
        return cycles;
    prof_begin_draft(&cpu->draft, prof_weights.salt, 0);
    prof_tag_draft(&cpu->draft, PROF_TAG_REASON, "stack not seen");
    prof_draft_stack(&cpu->draft, task, &cpu->walker, NULL);
    struct prof_stack_entry *entry = prof_entry_for(table, &cpu->draft);
    if (entry)
        entry->weight.total += cycles;
    return cycles;
}

/* ---- Pausing and stopping ---- */

static bool weights_are(enum prof_weights_mode mode)
{
    return __atomic_load_n(&prof_weights.mode, __ATOMIC_RELAXED) == mode;
}

static void set_mode(enum prof_weights_mode mode)
{
    __atomic_store_n(&prof_weights.mode, mode, __ATOMIC_SEQ_CST);
}

static void wait_for_calls(void)
{
    for (uint32_t cpu = 0; cpu < prof_weights.cpu_count; cpu++) {
        while (__atomic_load_n(&prof_recorders[cpu].is_in_weights, __ATOMIC_SEQ_CST))
            prof_spin_hint();
    }
}

/* The session goes inside too, or an NMI on its CPU could wait for the lock that it holds. */
static bool lock_for_session(struct prof_weights_call *call)
{
    if (weights_are(PROF_WEIGHTS_STOPPED) || !prof_weights_enter(call))
        return false;
    prof_weights_lock();
    return true;
}

static void unlock_for_session(const struct prof_weights_call *call)
{
    prof_weights_unlock();
    prof_weights_leave(call);
}

void prof_weights_pause(void)
{
    struct prof_weights_call call;
    if (!lock_for_session(&call))
        return;
    prof_weights_now();
    set_mode(PROF_WEIGHTS_PAUSED);
    unlock_for_session(&call);
    wait_for_calls();
}

bool prof_weights_resume(void)
{
    struct prof_weights_call call;
    if (!lock_for_session(&call))
        return false;
    bool is_first = !prof_weights.has_run;
    prof_weights.has_run = true;
    prof_resume_run_clock(&prof_weights.clock, prof_cycles());
    set_mode(PROF_WEIGHTS_RUNNING);
    unlock_for_session(&call);
    return PROF_WITH_WAITS && prof_table_of(PROF_WAITS) && (prof_waits_lack_stacks() || is_first);
}

void prof_weights_stop(void)
{
    if (PROF_WITH_WAITS && prof_table_of(PROF_WAITS))
        prof_waits_stop();
    __atomic_store_n(&prof_weights.has_own_kinds, false, __ATOMIC_RELAXED);
    for (enum prof_known_kind kind = 0; kind < PROF_IRQOFF; kind++)
        __atomic_store_n(&prof_weights.table_of[kind], 0, __ATOMIC_RELAXED);
    set_mode(PROF_WEIGHTS_STOPPED);
    wait_for_calls();
}

/* In the kind's unit. */
static uint64_t error_of_kind(uint32_t index, const struct prof_clock *clock)
{
    __extension__ unsigned __int128 variance = 0;
    for (uint32_t cpu = 0; cpu < prof_live.cpu_count; cpu++) {
        if (prof_weights.cpus[cpu].tables)
            variance += prof_weights.cpus[cpu].tables[index - 1].variance;
    }
    uint32_t halvings = 0;
    for (; variance >> 62; variance >>= 2)
        halvings++;
    uint64_t error = variance ? (prof_square_root((uint64_t)variance) + 1) << halvings : 0;
    return prof_min(clock ? prof_cycles_to_ns(clock, error) : error, PROF_MOST_WEIGHT);
}

static void publish_kind(uint32_t index)
{
    struct prof_kind *kind = &prof_live.kinds[index];
    bool is_of_switches = index == prof_table_of(PROF_WAITS) || index == prof_table_of(PROF_READY);
    bool is_of_locks = index == prof_table_of(PROF_LOCKS);
    const struct prof_clock *clock = is_of_switches || is_of_locks ? &prof_live.clock : NULL;
    for (uint32_t cpu = 0; cpu < prof_live.cpu_count && !is_of_switches; cpu++) {
        struct prof_weights_cpu *state = &prof_weights.cpus[cpu];
        if (state->tables && is_of_locks)
            prof_add_unseen(state, &state->tables[index - 1], PROF_TASK_OTHER,
                            &state->unseen_locks.weight, prof_weights.clock.now);
        if (state->tables)
            prof_publish_stacks(&state->tables[index - 1], prof_weights.clock.now, clock,
                                &kind->arrays[cpu]);
    }
    kind->error = error_of_kind(index, clock);
}

void prof_weights_publish(void)
{
    struct prof_weights_call call;
    if (weights_are(PROF_WEIGHTS_STOPPED) || !prof_weights_enter(&call))
        return;
    if (PROF_WITH_WAITS && prof_table_of(PROF_WAITS))
        prof_waits_publish();
    prof_weights_lock();
    for (uint32_t index = PROF_KIND_TIME + 1; index < prof_live.kind_count; index++)
        publish_kind(index);
    struct prof_weights_profile *profile = &prof_weights.profile;
    for (uint32_t cpu = 0; cpu < prof_live.cpu_count; cpu++)
        profile->lacked_stack_bounds |= prof_weights.cpus[cpu].walker.cache.lacked_bounds;
    profile->dropped = __atomic_load_n(&prof_weights.dropped, __ATOMIC_RELAXED);
    profile->why_dropped = __atomic_load_n(&prof_weights.why_dropped, __ATOMIC_RELAXED);
    unlock_for_session(&call);
}

void prof_weights_clear_caches(void)
{
    for (uint32_t cpu = 0; weights_are(PROF_WEIGHTS_PAUSED) && cpu < prof_live.cpu_count; cpu++)
        prof_unwind_cache_clear(&prof_weights.cpus[cpu].walker.cache);
}

void prof_weights_forget_addresses(void)
{
    prof_weights.salt = (prof_weights.salt + 1) * PROF_KEY_MULTIPLIER;
}

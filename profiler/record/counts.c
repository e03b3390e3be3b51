/* The kinds whose weight the caller gives: allocations, and PROF_SAMPLE's. */
#include "profiler/record/session.h"
#include "profiler/record/weights.h"

static void add_count(const struct prof_weights_call *call, uint32_t kind, uint64_t count,
                      const uint64_t *frame, uint64_t first)
{
    struct prof_draft *draft = &call->state->draft;
    prof_begin_draft(draft, prof_weights.salt, first);
    prof_draft_caller(call, frame);

    prof_weights_lock();
    struct prof_stack_entry *entry = NULL;
    if (count <= PROF_MOST_WEIGHT - prof_weights.totals[kind])
        entry = prof_entry_for(&call->state->tables[kind - 1], draft);
    else
        prof_drop_event(PROF_DROP_SIZE);
    if (entry) {
        entry->weight.total += count;
        prof_weights.totals[kind] += count;
    }
    prof_weights_unlock();
}

PROF_NOINLINE void prof_allocated(uint64_t bytes, const void *caller)
{
    struct prof_weights_call call;
    if (PROF_LIKELY(!prof_table_of(PROF_ALLOC)) || !prof_weights_enter(&call))
        return;
    uint32_t kind = prof_table_of(PROF_ALLOC);
    if (call.state && kind)
        add_count(&call, kind, bytes, __builtin_frame_address(0), (uintptr_t)caller);
    prof_weights_leave(&call);
}

/* For with=all, which takes kinds as they come. NULL if this one cannot be had. */
static struct prof_kind *add_own_kind(struct prof_text name)
{
    if (!name.length || name.length >= PROF_KIND_NAME_SIZE ||
        prof_known_kind(name) != PROF_KNOWN_KINDS) {
        prof_drop_event(PROF_DROP_NAME);
        return NULL;
    }
    if (prof_live.kind_count > prof_weights.tables) {
        prof_weights.profile.lacked_kinds = true;
        return NULL;
    }
    struct prof_kind *kind = &prof_live.kinds[prof_live.kind_count++];
    prof_string_copy(kind->name, sizeof kind->name, name.bytes);
    return kind;
}

/* 0 if it is not recorded. The first call gives a kind its unit. */
static uint32_t index_of_own_kind(struct prof_text name, struct prof_text unit)
{
    struct prof_kind *kind = &prof_live.kinds[prof_weights.first_own_kind];
    while (kind < prof_live.kinds + prof_live.kind_count && !prof_text_is(name, kind->name))
        kind++;
    if (kind == prof_live.kinds + prof_live.kind_count) {
        kind = (struct prof_kind *)prof_find_kind(&prof_live, name);
        if (!kind || kind < &prof_live.kinds[prof_weights.first_own_kind])
            kind = prof_weights.takes_any_kind ? add_own_kind(name) : NULL;
    }
    if (!kind)
        return 0;
    if (!kind->unit[0] && unit.length < sizeof kind->unit)
        prof_string_copy(kind->unit, sizeof kind->unit, unit.bytes);
    if (unit.length && prof_text_is(unit, kind->unit))
        return (uint32_t)(kind - prof_live.kinds);
    prof_drop_event(PROF_DROP_UNIT);
    return 0;
}

PROF_NOINLINE void prof_sample_add(const char *kind, const char *unit, uint64_t count)
{
    if (PROF_LIKELY(!__atomic_load_n(&prof_weights.has_own_kinds, __ATOMIC_RELAXED)) || !kind ||
        !unit)
        return;
    /* Outside, so that a bad pointer is the caller's fault, and leaves no lock held. */
    struct prof_text name = prof_text_of(kind), unit_text = prof_text_of(unit);
    struct prof_weights_call call;
    if (!prof_weights_enter(&call))
        return;
    if (call.state) {
        prof_weights_lock();
        uint32_t index = index_of_own_kind(name, unit_text);
        prof_weights_unlock();
        if (index)
            add_count(&call, index, count, __builtin_frame_address(0), 0);
    }
    prof_weights_leave(&call);
}

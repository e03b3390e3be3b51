/* A function's name depends on the rest of its build: code that never runs can turn f into f(int),
 * "f (a.c)", "f (#2)" or "f or g". So a name matches itself only if both sides have it, and it
 * holds no line or ordinal; and a bare f only if all its namesakes match too. All other functions
 * match by family: those that have one plain name, or are twins, make one row. */
#include "profiler/profile/diff.h"

#include "profiler/image/name.h"
#include "profiler/profile/times.h"

#define PROF_MERGE_DEVIATIONS 3

const char *const prof_time_kind_names[] = {"self", "total", NULL};

/* How the two sides use one name, or one family. */
struct name_use {
    struct prof_hash_entry entry;
    const char *modules[2]; /* the first seen, by enum prof_side */
    bool is_shared;         /* by several modules */
    bool is_unstable;       /* a family whose names may have changed places */
    bool has_unmatched;     /* a family with a name that only one side has */
    struct name_use *twin;  /* a family that this one has joined */
};

struct diff_builder {
    struct prof_diff *diff;
    const struct prof_function_times *sides[2];
    struct prof_hash names, families, changes;
};

/* An address means nothing in another build, so a module's addresses are one row. */
static bool is_bare_address(const char *name)
{
    return name[0] == '0' && name[1] == 'x';
}

static const char *name_to_compare(const char *name)
{
    return is_bare_address(name) ? PROF_NO_SYMBOL : name;
}

bool prof_gather_times(const struct prof_tally *tally, struct prof_function_times *times)
{
    const struct prof_function_ns *ns = prof_time_functions(tally);
    *times = (struct prof_function_times){
        prof_alloc(tally->arena, tally->function_hash.count, sizeof *times->functions),
        0,
        {tally->looked_at, prof_all_ns(tally)},
        prof_is_weighted(tally),
        tally->kind->error};
    if (!ns || !times->functions)
        return false;
    for (const struct prof_function *at = tally->functions; at; at = at->next) {
        if (at != tally->idle_function)
            times->functions[times->count++] =
                (struct prof_function_time){at->name,
                                            prof_function_module(at),
                                            {(uint32_t)at->self, (uint32_t)at->total.weight},
                                            {ns[at->index].self, ns[at->index].total.weight},
                                            0};
    }
    return true;
}

/* The family of one twin. NULL if scratch memory has run out. */
static struct name_use *family_of_twin(struct diff_builder *builder, struct prof_text twin)
{
    struct name_use *family =
        prof_hash_get(&builder->families, prof_plain_name_hash(twin), sizeof *family);
    while (family && family->twin)
        family = family->twin;
    return family;
}

/* It joins the families of the name's twins. */
static struct name_use *family_of(struct diff_builder *builder, const char *name)
{
    struct prof_text rest = prof_text_of(name);
    struct prof_text twin;
    prof_take_twin(&rest, &twin);
    struct name_use *family = family_of_twin(builder, twin);
    while (family && prof_take_twin(&rest, &twin) && !prof_text_is(twin, PROF_UNKNOWN_TWIN)) {
        struct name_use *other = family_of_twin(builder, twin);
        if (!other)
            return NULL;
        family->is_unstable |= other->is_unstable;
        other->twin = other == family ? NULL : family;
    }
    return family;
}

static bool has_line_or_ordinal(const char *name)
{
    for (name += prof_name_without_origin(prof_text_of(name)).length; *name; name++) {
        if (*name == ':' || *name == '#')
            return true;
    }
    return false;
}

/* Returns whether the same module had it on that side already. */
static bool note_module(struct name_use *use, const char *module, enum prof_side side)
{
    bool is_repeated = use->modules[side] && prof_string_equal(use->modules[side], module);
    use->is_shared |= use->modules[side] && !is_repeated;
    if (!use->modules[side])
        use->modules[side] = module;
    return is_repeated;
}

static bool note_name_use(struct diff_builder *builder, const struct prof_function_time *function,
                          enum prof_side side)
{
    const char *name = name_to_compare(function->name);
    struct name_use *use = prof_hash_get(&builder->names, prof_string_hash(name), sizeof *use);
    struct name_use *family = family_of(builder, name);
    if (!use || !family)
        return false;
    family->is_unstable |= note_module(use, function->module, side) || has_line_or_ordinal(name);
    return true;
}

static bool is_on_both_sides(const struct diff_builder *builder, const char *name)
{
    const struct name_use *use = prof_hash_find(&builder->names, prof_string_hash(name));
    return use->modules[PROF_BEFORE] && use->modules[PROF_AFTER];
}

static bool note_unmatched(struct diff_builder *builder, const struct prof_function_time *function,
                           enum prof_side side)
{
    (void)side;
    const char *name = name_to_compare(function->name);
    family_of(builder, name)->has_unmatched |= !is_on_both_sides(builder, name);
    return true;
}

/* The use of the function's own name, or else of its family. Both exist by now. */
static struct name_use *row_use(struct diff_builder *builder, const char *name)
{
    struct name_use *family = family_of(builder, name);
    uint64_t hash = prof_string_hash(name);
    bool is_bare = hash == prof_plain_name_hash(prof_text_of(name));
    if (!is_on_both_sides(builder, name) || family->is_unstable ||
        (is_bare && family->has_unmatched))
        return family;
    return prof_hash_find(&builder->names, hash);
}

static bool note_row_use(struct diff_builder *builder, const struct prof_function_time *function,
                         enum prof_side side)
{
    note_module(row_use(builder, name_to_compare(function->name)), function->module, side);
    return true;
}

/* A row of several names gets the longest of their plain names, which lists any twins. */
static bool rename_row(struct prof_arena *arena, struct prof_change *change, const char *name)
{
    if (prof_string_equal(change->name, name))
        return true;
    const char *plain[] = {prof_copy_plain_name(arena, change->name),
                           prof_copy_plain_name(arena, name)};
    if (!plain[0] || !plain[1])
        return false;
    change->name = plain[prof_text_of(plain[1]).length > prof_text_of(plain[0]).length];
    return true;
}

static bool add_to_change(struct diff_builder *builder, const struct prof_function_time *function,
                          enum prof_side side)
{
    struct prof_diff *diff = builder->diff;
    diff->all.samples[side] += function->samples[PROF_TIME_SELF];
    diff->all.ns[side] += function->ns[PROF_TIME_SELF];
    /* One stack may hold many bare addresses, so their totals cannot be added up. */
    if (diff->time == PROF_TIME_TOTAL && is_bare_address(function->name))
        return true;

    const char *name = name_to_compare(function->name);
    const struct name_use *use = row_use(builder, name);
    uint64_t key = (uintptr_t)use + (use->is_shared ? prof_string_hash(function->module) : 0);
    struct prof_change *change = prof_hash_get(&builder->changes, key, sizeof *change);
    if (!change)
        return false;
    if (!change->name) {
        change->name = name;
        change->name_is_shared = use->is_shared;
        diff->changes[diff->count++].item = change;
    }
    change->module = function->module;
    change->is_sum |= change->is_present[side];
    change->is_present[side] = true;
    change->samples[side] += function->samples[diff->time];
    change->ns[side] += function->ns[diff->time];
    change->calls[side] += function->calls;
    return rename_row(builder->changes.arena, change, name);
}

static bool visit_functions(struct diff_builder *builder,
                            bool (*visit)(struct diff_builder *, const struct prof_function_time *,
                                          enum prof_side))
{
    for (enum prof_side side = PROF_BEFORE; side <= PROF_AFTER; side++) {
        for (size_t i = 0; i < builder->sides[side]->count; i++) {
            if (!visit(builder, &builder->sides[side]->functions[i], side))
                return false;
        }
    }
    return true;
}

/* Where ticks were lost, one row's samples may each stand for more time than another's. */
static void weigh_as_row(struct prof_extent *extent, uint64_t samples, uint64_t ns)
{
    if (samples)
        extent->ns = prof_scale(ns, extent->samples, samples);
}

/* Returns how far apart its times are. */
static uint64_t judge_change(const struct prof_diff *diff, struct prof_change *change,
                             struct prof_comparison comparison)
{
    const uint64_t *samples = change->samples;
    const uint64_t *ns = change->ns;
    weigh_as_row(&comparison.before, samples[PROF_BEFORE], ns[PROF_BEFORE]);
    weigh_as_row(&comparison.after, samples[PROF_AFTER], ns[PROF_AFTER]);
    bool is_exact = diff->is_counted && (diff->time == PROF_TIME_SELF || change == &diff->all);
    change->noise_ns =
        is_exact
            ? 0
            : prof_noise_ns(&comparison,
                            (uint32_t)prof_min(samples[PROF_BEFORE], comparison.before.samples),
                            (uint32_t)prof_min(samples[PROF_AFTER], comparison.after.samples));
    enum prof_side longer = ns[PROF_AFTER] > ns[PROF_BEFORE] ? PROF_AFTER : PROF_BEFORE;
    if (change->noise_ns != UINT64_MAX)
        change->noise_ns += prof_scale(ns[longer], diff->overhead[longer], 10000);
    uint64_t difference = ns[longer] - ns[!longer];
    change->is_marked = difference > change->noise_ns;
    return difference;
}

/* Sums of weights have no sampling noise but that of merging. How far the work itself differs from
 * run to run is unknown, so small changes pass. */
static uint64_t judge_weights(const struct diff_builder *builder, struct prof_change *change)
{
    const uint64_t *weights = change->ns;
    change->noise_ns =
        PROF_MERGE_DEVIATIONS *
            (builder->sides[PROF_BEFORE]->error + builder->sides[PROF_AFTER]->error) +
        prof_max(weights[PROF_BEFORE] / 100, builder->diff->all.ns[PROF_BEFORE] / 1000);
    uint64_t difference = prof_max(weights[0], weights[1]) - prof_min(weights[0], weights[1]);
    change->is_marked = difference > change->noise_ns;
    return difference;
}

static uint64_t judge_row(const struct diff_builder *builder, struct prof_change *change,
                          struct prof_comparison comparison)
{
    return builder->sides[PROF_BEFORE]->is_weighted
               ? judge_weights(builder, change)
               : judge_change(builder->diff, change, comparison);
}

static void judge_changes(const struct diff_builder *builder, struct prof_comparison comparison)
{
    struct prof_diff *diff = builder->diff;
    size_t count = 0;
    for (size_t i = 0; i < diff->count; i++) {
        const struct prof_change *change = diff->changes[i].item;
        /* One of a sum's functions may call another. */
        if (change->is_sum && diff->time == PROF_TIME_TOTAL) {
            diff->left_out++;
            continue;
        }
        comparison.tests += prof_is_testable(change->samples[0], change->samples[1]);
        if (change->samples[0] || change->samples[1] || change->ns[0] || change->ns[1])
            diff->changes[count++].item = change;
    }
    diff->count = count;

    /* Ten times the odds is the same as ten times the rows. */
    comparison.tests *= diff->is_gate ? 10 : 1;
    judge_row(builder, &diff->all, comparison);
    for (size_t i = 0; i < count; i++) {
        struct prof_change *change = (struct prof_change *)diff->changes[i].item;
        uint64_t difference = judge_row(builder, change, comparison);
        diff->changes[i].rank = ~((uint64_t)change->is_marked << 63 | difference);
        diff->marked += change->is_marked;
    }
}

bool prof_compare(struct prof_arena *arena, const struct prof_function_times *before,
                  const struct prof_function_times *after, struct prof_diff *diff)
{
    struct diff_builder builder = {.diff = diff, .sides = {before, after}};
    diff->changes = prof_alloc(arena, before->count + after->count, sizeof *diff->changes);
    if (!diff->changes || !prof_hash_init(&builder.names, arena) ||
        !prof_hash_init(&builder.families, arena) || !prof_hash_init(&builder.changes, arena) ||
        !visit_functions(&builder, note_name_use) || !visit_functions(&builder, note_unmatched) ||
        !visit_functions(&builder, note_row_use) || !visit_functions(&builder, add_to_change))
        return false;
    judge_changes(&builder,
                  (struct prof_comparison){before->extent, after->extent, 1, diff->has_no_floor});
    return prof_sort(arena, diff->changes, diff->count);
}

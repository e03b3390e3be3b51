/* What a profile has in addition if it was taken `with=` weighted kinds, and what `of=` chooses. */
#ifndef PROF_PROFILE_WEIGHTS_H
#define PROF_PROFILE_WEIGHTS_H

#include "profiler/profile/tally.h"

#define PROF_NANOSECONDS "nanoseconds"

/* Of one CPU's array, so that no sum of them overflows. */
#define PROF_MOST_WEIGHT ((uint64_t)1 << 55)

/* The kinds that are not PROF_SAMPLE's. The first four are weighted. */
enum prof_known_kind {
    PROF_WAITS,
    PROF_READY,
    PROF_LOCKS,
    PROF_ALLOC,
    PROF_IRQOFF,
    PROF_TIME,
    PROF_KNOWN_KINDS
};

extern const char prof_known_kinds[PROF_KNOWN_KINDS][8];

/* PROF_KNOWN_KINDS for any other name. */
enum prof_known_kind prof_known_kind(struct prof_text name);

/* NULL if it was not recorded. */
const struct prof_kind *prof_find_kind(const struct prof_profile *profile, struct prof_text name);

enum prof_tag_role {
    PROF_TAG_REASON,
    PROF_TAG_LOCK,
    PROF_TAG_HOLDER,
    PROF_TAG_ROLES
};

#define PROF_MAX_TAGS 256

/* A text that stands in a stack like a function, inside the innermost one. So every view shows it.
 * A wait has its reason there. A lock's wait has the lock, and outside that any holder. */
struct prof_tag {
    uint8_t role;
    char text[55];
};

/* What a task's own cycles leave out: PROF_WAITS, PROF_READY, and the ticks that interrupted it. */
#define PROF_IN_TICKS 2
#define PROF_OFF_CPU_PARTS 3

/* They are exact, even where the samples are not. */
struct prof_time_off_cpu {
    uint64_t ns[PROF_OFF_CPU_PARTS];
};

enum prof_drop_cause {
    PROF_DROP_NESTED,
    PROF_DROP_ROOM,
    PROF_DROP_NAME,
    PROF_DROP_UNIT,
    PROF_DROP_SIZE,
    PROF_DROP_CAUSES
};

struct prof_weights_profile {
    struct prof_tag *tags;
    uint32_t tag_count;
    bool lacked_stack_bounds;
    bool lacked_kinds;   /* with=all met more of PROF_SAMPLE's than it has room for */
    bool saw_all_tasks;  /* those that were blocked at the start too */
    uint64_t dropped;    /* events that could not be recorded */
    uint8_t why_dropped; /* the last one's enum prof_drop_cause */
    /* By CPU, then beside its table of tasks. NULL without waits, as is a CPU's if not sampled. */
    struct prof_time_off_cpu **tasks;
};

/* NULL unless the address is a tag's. */
PROF_INLINE const struct prof_tag *prof_tag_at(const struct prof_profile *profile, uint64_t address)
{
    const struct prof_weights_profile *weights = profile->weights;
    uint64_t index = address - PROF_ADDRESS_TAGS;
    return weights && index < weights->tag_count ? &weights->tags[index] : NULL;
}

/* As in "[lock console]". NULL if scratch memory has run out. */
const char *prof_name_of_tag(struct prof_arena *arena, const struct prof_tag *tag);

/* Sets the tally's kind by its filter, or prints why it cannot. */
enum prof_status prof_choose_kind(struct prof_tally *tally, struct prof_sink *out);

/* NULL if the ticks tell when interrupts were off; else what the port must do. */
const char *prof_why_irqoff_is_unknown(const struct prof_profile *profile);

/* For a tally that has no samples: true, with notes, if there may have been some. */
bool prof_put_why_none_is_kept(struct prof_sink *out, const struct prof_tally *tally);

/* A note for a tally of another kind than time that has no samples. */
void prof_put_why_none(struct prof_sink *out, const struct prof_tally *tally);

PROF_INLINE bool prof_is_in_nanoseconds(const struct prof_kind *kind)
{
    return prof_string_equal(kind->unit, PROF_NANOSECONDS);
}

/* A weight in at most eight columns, in the unit of prof_unit_shown. */
struct prof_number prof_weight_shown(const struct prof_kind *kind, uint64_t weight);
const char *prof_unit_shown(const struct prof_kind *kind);

/* The same for any tally: a number of ticks is as it is. */
PROF_INLINE struct prof_number prof_amount(const struct prof_tally *tally, uint64_t weight)
{
    return prof_is_weighted(tally) ? prof_weight_shown(tally->kind, weight)
                                   : prof_decimal(weight, 0);
}

/* What follows it in a sentence. */
PROF_INLINE const char *prof_amount_unit(const struct prof_tally *tally, uint64_t weight)
{
    if (prof_is_weighted(tally))
        return prof_unit_shown(tally->kind);
    return weight == 1 ? "sample" : "samples";
}

/* The heading of a column of them, for "%.8s". */
PROF_INLINE const char *prof_amount_heading(const struct prof_tally *tally, const char *of_ticks)
{
    return prof_is_weighted(tally) ? prof_unit_shown(tally->kind) : of_ticks;
}

/* The name that `of=` took. */
PROF_INLINE const char *prof_kind_name(const struct prof_tally *tally)
{
    return prof_is_of_irqoff(tally) ? "irqoff" : tally->kind->name;
}

/* Other bytes than letters, digits, "-" and "_" become "_", and a hash then keeps names apart. */
struct prof_plain_name {
    char text[PROF_KIND_NAME_SIZE + sizeof "-FFFF"];
};
struct prof_plain_name prof_kind_in_file_name(const char *name);

#endif

/* Suggestions for a mistyped name. */
#include "profiler/base/numbers.h"
#include "profiler/base/sink.h"

#define PROF_MOST_SLIPS 6
#define PROF_UNREACHED INT16_MIN

static bool letters_match(struct prof_text left, int64_t i, struct prof_text right, int64_t j)
{
    return (size_t)i < left.length && (size_t)j < right.length &&
           prof_same_letter(left.bytes[i], right.bytes[j]);
}

/* Insertions, deletions, changes and swaps of neighbours, in any case; UINT32_MAX if over `most`.
 * Ukkonen's method follows only the few diagonals of the usual table that so many slips can reach,
 * which keeps a search of 50,000 names quick. */
static uint32_t edit_distance(struct prof_text left, struct prof_text right, int32_t most)
{
    int64_t last = (int64_t)right.length - (int64_t)left.length;
    if (last > most || last < -most)
        return UINT32_MAX;
    /* reach[d] letters of `left` become reach[d] + d of `right`, with the slips so far. */
    int32_t diagonals[2 * PROF_MOST_SLIPS + 2], *reach = diagonals + PROF_MOST_SLIPS;
    for (size_t i = 0; i < PROF_COUNT_OF(diagonals); i++)
        diagonals[i] = PROF_UNREACHED;
    reach[0] = -1;

    for (int32_t slips = 0; slips <= most; slips++) {
        int32_t inserted = PROF_UNREACHED;
        for (int32_t d = -slips; d <= slips; d++) {
            int32_t from = reach[d], deleted = reach[d + 1] + 1;
            bool is_swap = letters_match(left, from, right, from + d + 1) &&
                           letters_match(left, from + 1, right, from + d);
            int32_t at = from + 1 + is_swap;
            at = at > inserted ? at : inserted;
            at = at > deleted ? at : deleted;
            while (letters_match(left, at, right, at + d))
                at++;
            if (d == last && at >= (int64_t)left.length)
                return (uint32_t)slips;
            inserted = from;
            reach[d] = at;
        }
    }
    return UINT32_MAX;
}

static bool holds_part(struct prof_text whole, struct prof_text part)
{
    for (size_t start = 0; start + part.length <= whole.length; start++) {
        size_t at = 0;
        while (at < part.length && prof_same_letter(whole.bytes[start + at], part.bytes[at]))
            at++;
        if (at == part.length)
            return true;
    }
    return false;
}

/* UINT32_MAX if the name is not worth suggesting. */
static uint32_t distance_to(const struct prof_nearest *nearest, struct prof_text name)
{
    struct prof_text wanted = nearest->wanted;
    if (wanted.length >= 3 && holds_part(name, wanted))
        return (uint32_t)(name.length - wanted.length);
    uint64_t most = prof_min(1 + wanted.length / 3, PROF_MOST_SLIPS);
    if (nearest->count == PROF_COUNT_OF(nearest->names))
        most = prof_min(most, nearest->distances[nearest->count - 1]);
    return edit_distance(wanted, name, (int32_t)most);
}

void prof_nearest_offer(void *context, const char *name)
{
    struct prof_nearest *nearest = context;
    if (nearest->sink && prof_cancelled(nearest->sink))
        return;
    uint32_t distance = distance_to(nearest, prof_text_of(name));
    if (distance == UINT32_MAX)
        return;
    for (uint32_t i = 0; i < nearest->count; i++) {
        if (prof_string_equal(nearest->names[i], name))
            return;
    }

    uint32_t room = PROF_COUNT_OF(nearest->names);
    uint32_t at = nearest->count;
    for (; at > 0 && nearest->distances[at - 1] > distance; at--) {
        if (at < room) {
            nearest->names[at] = nearest->names[at - 1];
            nearest->distances[at] = nearest->distances[at - 1];
        }
    }
    if (at < room) {
        nearest->names[at] = name;
        nearest->distances[at] = distance;
    }
    nearest->count += nearest->count < room;
}

void prof_put_nearest(struct prof_sink *sink, const struct prof_nearest *nearest)
{
    /* Beside a name that is one slip away, those further off are only noise. */
    uint32_t count = nearest->count;
    while (count > 1 && nearest->distances[0] <= 1 &&
           nearest->distances[count - 1] > nearest->distances[0])
        count--;

    const char *start = nearest->starts_line ? "\nDid you mean " : " Did you mean ";
    for (uint32_t i = 0; i < count; i++) {
        const char *before = i == 0 ? start : i + 1 < count ? ", " : " or ";
        prof_put_string(sink, before);
        prof_put(sink, "%s%s", nearest->names[i], i + 1 == count ? "?" : "");
    }
}

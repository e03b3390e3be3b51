/* Suggestions for a mistyped name. */
#include "profiler/core/numbers.h"
#include "profiler/core/print.h"

#define PROF_NEAREST_LETTERS 40 /* longer names are compared by their start */

/* Insertions, deletions, changes and swaps of neighbours, in any case. */
static uint32_t edit_distance(struct prof_text left, struct prof_text right)
{
    size_t height = prof_min(left.length, PROF_NEAREST_LETTERS);
    size_t width = prof_min(right.length, PROF_NEAREST_LETTERS);
    uint8_t rows[3][PROF_NEAREST_LETTERS + 1] = {{0}};

    for (size_t i = 0; i <= height; i++) {
        uint8_t *row = rows[i % 3];
        const uint8_t *above = rows[(i + 2) % 3];
        const uint8_t *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= width; j++) {
            uint64_t cost = i + j;
            if (i > 0 && j > 0) {
                bool same = prof_same_letter(left.bytes[i - 1], right.bytes[j - 1]);
                cost = prof_min(prof_min(above[j], row[j - 1]) + 1, above[j - 1] + !same);
            }
            if (i > 1 && j > 1 && prof_same_letter(left.bytes[i - 1], right.bytes[j - 2]) &&
                prof_same_letter(left.bytes[i - 2], right.bytes[j - 1]))
                cost = prof_min(cost, two_above[j - 2] + 1U);
            row[j] = (uint8_t)cost;
        }
    }
    return rows[height % 3][width];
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

void prof_nearest_offer(struct prof_nearest *nearest, const char *name)
{
    struct prof_text offered = prof_text_of(name);
    uint32_t distance = edit_distance(nearest->wanted, offered);
    bool is_part = nearest->wanted.length >= 3 && holds_part(offered, nearest->wanted);
    if (!is_part && distance > 1 + prof_min(nearest->wanted.length, 16) / 3)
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

void prof_nearest_print(const struct prof_nearest *nearest)
{
    /* Beside a name that is one slip away, those further off are only noise. */
    uint32_t count = nearest->count;
    while (count > 1 && nearest->distances[0] <= 1 &&
           nearest->distances[count - 1] > nearest->distances[0])
        count--;

    for (uint32_t i = 0; i < count; i++) {
        const char *before = i == 0 ? " Did you mean " : i + 1 < count ? ", " : " or ";
        prof_print("%s%s%s", before, nearest->names[i], i + 1 == count ? "?" : "");
    }
}

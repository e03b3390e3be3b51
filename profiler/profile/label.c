#include "profiler/profile/label.h"

#include "profiler/base/numbers.h"
#include "profiler/image/name.h"

/* Every short name keeps this much of its end, unless its room is too small for any use. */
#define PROF_ENDING_BYTES 8

struct name_ending {
    struct prof_hash_entry entry;
    uint32_t *first_number;
    uint32_t count;
};

bool prof_number_name(struct prof_hash *endings, const char *name, uint32_t *number)
{
    struct prof_text end = prof_name_tail(name);
    size_t skipped = prof_sub_saturating(end.length, PROF_ENDING_BYTES);
    end = (struct prof_text){end.bytes + skipped, end.length - skipped};
    struct name_ending *ending =
        prof_hash_get(endings, prof_hash_text(PROF_HASH_START, end), sizeof *ending);
    if (!ending)
        return false;
    if (ending->count++) {
        *ending->first_number = 1;
        *number = ending->count;
    } else {
        ending->first_number = number;
    }
    return true;
}

/* Writes the characters of the plain name that lie in the columns from `first` up to `end`. Returns
 * how many columns they take. With no `writer`, it only measures. */
static uint32_t put_plain_columns(const struct prof_name_writer *writer, const char *name,
                                  uint32_t first, uint32_t end)
{
    uint32_t column = 0;
    uint32_t used = 0;
    struct prof_text rest = prof_name_without_origin(prof_text_of(name));
    for (struct prof_text piece; column < end && prof_take_plain_piece(&rest, &piece);) {
        while (piece.length) {
            struct prof_text character = {piece.bytes, prof_max(prof_character_length(piece), 1)};
            uint32_t width = prof_text_columns(character);
            bool is_wanted = column >= first && column + width <= end;
            if (is_wanted && writer)
                writer->put(writer->out, character);
            used += is_wanted ? width : 0;
            column += width;
            piece =
                (struct prof_text){piece.bytes + character.length, piece.length - character.length};
        }
    }
    return used;
}

/* The end gets two thirds of the room, or more if the whole tail then fits. */
static uint32_t columns_for_end(const char *name, uint32_t room)
{
    uint32_t tail = prof_text_columns(prof_name_tail(name));
    uint64_t wanted = prof_max(room - room / 3, tail <= room ? tail : PROF_ENDING_BYTES);
    /* A letter or two of the start would say nothing. */
    return wanted + 3 > room ? room : (uint32_t)wanted;
}

uint32_t prof_put_short_name(const struct prof_name_writer *writer, const char *name,
                             uint32_t number, uint32_t columns)
{
    struct prof_number digits = prof_decimal(number, 0);
    struct prof_text suffix = prof_text_of(digits.text);
    uint32_t used =
        number && columns > suffix.length + PROF_ENDING_BYTES ? (uint32_t)suffix.length + 1 : 0;
    uint32_t room = columns - used;
    if (!room)
        return 0;

    uint32_t plain = put_plain_columns(NULL, name, 0, UINT32_MAX);
    uint32_t end = plain <= room ? plain : columns_for_end(name, room - 1);
    if (plain > room) {
        used += put_plain_columns(writer, name, 0, room - 1 - end) + 1;
        prof_put_string(writer->out, writer->cut_mark);
    }
    used += put_plain_columns(writer, name, plain - end, plain);
    if (room < columns) {
        prof_put_bytes(writer->out, &(char){PROF_LABEL_NUMBER_MARK}, 1);
        prof_put_string(writer->out, digits.text);
    }
    return used;
}

/* Reads profile.csv: RFC 4180, with the columns found by name. */
#include "profiler/host/function_times.h"

#include <stdlib.h>
#include <string.h>

#include "profiler/host/encoding.h"

enum {
    MAX_DIGITS = 20 /* of a 64-bit number */
};

enum column {
    COLUMN_FUNCTION,
    COLUMN_MODULE,
    COLUMN_SAMPLES,
    COLUMN_NANOSECONDS,
    COLUMN_COUNT
};

static const char *const column_names[] = {"function", "module", "self_samples", "self_ns"};

static const char *read_field(const char *at, struct words *fields)
{
    struct buffer field = {0};
    buffer_clear(&field);
    for (bool is_quoted = false; *at && (is_quoted || !strchr(",\r\n", *at)); at++) {
        if (*at != '"')
            buffer_add(&field, at, 1);
        else if (is_quoted && at[1] == '"')
            buffer_add(&field, at++, 1);
        else
            is_quoted = !is_quoted;
    }
    words_add(fields, field.bytes);
    buffer_free(&field);
    return at;
}

static const char *read_record(const char *at, struct words *fields)
{
    words_free(fields);
    at = read_field(at, fields);
    while (*at == ',')
        at = read_field(at + 1, fields);
    return at + strspn(at, "\r\n");
}

static char *find_columns(const struct words *header, size_t *places)
{
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        size_t at = 0;
        while (at < header->count && strcmp(header->items[at], column_names[column]) != 0)
            at++;
        if (at == header->count)
            return format_text("it has no column \"%s\"", column_names[column]);
        places[column] = at;
    }
    return NULL;
}

static bool read_count(const char *text, double *value)
{
    size_t digits = strspn(text, "0123456789");
    *value = strtod(text, NULL);
    return digits && digits <= MAX_DIGITS && !text[digits];
}

static bool add_row(struct function_times *times, char *const *fields, const size_t *places)
{
    const char *function = fields[places[COLUMN_FUNCTION]], *module = fields[places[COLUMN_MODULE]];
    double samples, nanoseconds;
    if (!read_count(fields[places[COLUMN_SAMPLES]], &samples) ||
        !read_count(fields[places[COLUMN_NANOSECONDS]], &nanoseconds))
        return false;
    if (strcmp(function, "idle") == 0 && !*module) {
        times->idle_samples += samples;
        return true;
    }
    times->busy_samples += samples;
    times->busy_nanoseconds += nanoseconds;
    times->rows = resize_array(times->rows, times->count + 1, sizeof *times->rows);
    times->rows[times->count++] = (struct function_time){
        format_text("%s", function), format_text("%s", module), samples, nanoseconds};
    return true;
}

static int by_name(const void *left, const void *right)
{
    const struct function_time *a = left, *b = right;
    int order = strcmp(a->function, b->function);
    return order ? order : strcmp(a->module, b->module);
}

char *function_times_parse(const struct buffer *csv, struct function_times *times)
{
    struct buffer text = {0};
    decode_whole(csv, &text);
    struct words fields = {0};
    const char *at = read_record(text.bytes, &fields);
    size_t places[COLUMN_COUNT] = {0}, width = fields.count;
    char *fault = find_columns(&fields, places);
    for (size_t row = 2; !fault && *at; row++) {
        at = read_record(at, &fields);
        if (fields.count != width)
            fault = format_text("row %zu has %zu fields, not %zu", row, fields.count, width);
        else if (!add_row(times, fields.items, places))
            fault = format_text("in row %zu, self_samples or self_ns is not a whole number", row);
    }
    if (times->count)
        qsort(times->rows, times->count, sizeof *times->rows, by_name);
    words_free(&fields);
    buffer_free(&text);
    return fault;
}

void function_times_free(struct function_times *times)
{
    for (size_t i = 0; i < times->count; i++) {
        free(times->rows[i].function);
        free(times->rows[i].module);
    }
    free(times->rows);
    *times = (struct function_times){0};
}

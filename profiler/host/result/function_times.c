/* Reads profile.csv: RFC 4180, with the columns found by name. */
#include "profiler/host/result/function_times.h"

enum column {
    COLUMN_FUNCTION,
    COLUMN_MODULE,
    COLUMN_SAMPLES,
    COLUMN_NANOSECONDS,
    COLUMN_TOTAL, /* these two may be missing */
    COLUMN_TOTAL_NANOSECONDS,
    COLUMN_CALLS, /* only a recording has it */
    COLUMN_COUNT
};

static const char *const column_names[] = {"function",      "module",   "self_samples", "self_ns",
                                           "total_samples", "total_ns", "calls"};

#define SIMULATED_PREFIX "simulated_"

/* A spreadsheet writes one as separators alone. */
static void skip_empty_rows(const char **text)
{
    for (size_t length; (*text)[length = strspn(*text, ",;\t ")] == '\n';)
        *text += length + 1;
}

/* Reads the fields of the row at `*text`, and moves on to the next row. */
static GPtrArray *read_row(const char **text, char separator)
{
    GPtrArray *fields = g_ptr_array_new_with_free_func(g_free);
    const char *at = *text;
    for (bool has_more = true; has_more; at += has_more) {
        GString *field = g_string_new("");
        for (bool is_quoted = false; *at && (is_quoted || (*at != separator && *at != '\n')); at++)
            if (*at != '"')
                g_string_append_c(field, *at);
            else if (is_quoted && at[1] == '"')
                g_string_append_c(field, *at++);
            else
                is_quoted = !is_quoted;
        g_ptr_array_add(fields, g_string_free(field, false));
        has_more = *at == separator;
    }
    *text = at;
    skip_empty_rows(text);
    return fields;
}

static void append_as_exported(GString *text, const GPtrArray *fields)
{
    for (guint i = 0; i < fields->len; i++) {
        const char *quote = strpbrk(fields->pdata[i], ",\"; ") ? "\"" : "";
        g_autoptr(GString) field = g_string_new(fields->pdata[i]);
        g_string_replace(field, "\"", "\"\"", 0);
        g_string_append_printf(text, "%s%s%s%s", i ? "," : "", quote, field->str, quote);
    }
}

static bool read_number(const char *text, uint64_t most, uint64_t *number)
{
    return g_ascii_string_to_unsigned(text, 10, 0, most, number, NULL);
}

/* The firmware and the boot loader mostly wait for devices, for as long as the host takes. */
static bool is_left_out(const struct function_times *times, const char *function)
{
    if (!times->unit)
        return strcmp(function, "idle") == 0;
    return strcmp(function, PROF_FIRMWARE) == 0 || strcmp(function, PROF_BOOT_CODE) == 0;
}

static bool add_row(struct function_times *times, void *const *fields, const guint *columns)
{
    const char *function = fields[columns[COLUMN_FUNCTION]],
               *module = fields[columns[COLUMN_MODULE]];
    uint64_t samples, ns, total = 0, total_ns = 0, calls = 0;
    if (!read_number(fields[columns[COLUMN_SAMPLES]],
                     UINT32_MAX - times->busy_samples - times->idle_samples, &samples) ||
        !read_number(fields[columns[COLUMN_NANOSECONDS]], UINT64_MAX - times->busy_ns, &ns))
        return false;
    if (is_left_out(times, function) && !*module) {
        times->idle_samples += samples;
        return true;
    }
    times->busy_samples += samples;
    times->busy_ns += ns;
    times->has_totals =
        times->has_totals && read_number(fields[columns[COLUMN_TOTAL]], UINT32_MAX, &total) &&
        (times->unit ||
         read_number(fields[columns[COLUMN_TOTAL_NANOSECONDS]], UINT64_MAX, &total_ns));
    if (times->unit && columns[COLUMN_CALLS] != G_MAXUINT)
        read_number(fields[columns[COLUMN_CALLS]], INT64_MAX, &calls);
    struct prof_function_time row = {g_strdup(function),
                                     g_strdup(module),
                                     {(uint32_t)samples, (uint32_t)total},
                                     {ns, total_ns},
                                     calls};
    g_array_append_val(times->functions, row);
    return true;
}

/* A recording's exact count takes the place of the time: that of a simulated event, if any. */
static void find_unit(struct function_times *times, const GPtrArray *header, guint *columns)
{
    for (guint i = 0; i < header->len; i++) {
        const char *name = header->pdata[i];
        if (!g_str_has_prefix(name, SIMULATED_PREFIX) &&
            (times->unit || strcmp(name, "instructions") != 0))
            continue;
        g_free(times->unit);
        times->unit = g_strdelimit(g_strdup(name), "_", '-');
        if (g_str_has_prefix(name, SIMULATED_PREFIX))
            times->unit[strlen(SIMULATED_PREFIX) - 1] = ' ';
        columns[COLUMN_NANOSECONDS] = i;
    }
}

/* Only samples tell what a function's callees add. */
static void estimate_totals(struct function_times *times)
{
    struct prof_function_time *rows = (void *)times->functions->data;
    for (guint i = 0; i < times->functions->len; i++)
        rows[i].ns[PROF_TIME_TOTAL] =
            prof_scale(times->busy_ns, rows[i].samples[PROF_TIME_TOTAL], times->busy_samples);
}

/* A sum that was added in a spreadsheet would double every time. Of our own rows with no module,
 * none has such a name. */
static bool ends_in_a_sum(const struct function_times *times)
{
    guint count = times->functions->len;
    if (count < 2)
        return false;
    const struct prof_function_time *last =
        &g_array_index(times->functions, struct prof_function_time, count - 1);
    return !*last->module && *last->name != '[' && !g_str_has_prefix(last->name, "0x") &&
           2 * (uint64_t)last->samples[PROF_TIME_SELF] >= times->busy_samples;
}

char *function_times_parse(const char *csv, struct function_times *times)
{
    skip_empty_rows(&csv);
    const char *first_separator = strpbrk(csv, ",;\t"); /* a spreadsheet may have saved it again */
    char separator = *(first_separator ? first_separator : ",");
    g_autoptr(GPtrArray) header = read_row(&csv, separator);
    guint columns[COLUMN_COUNT];
    times->functions = g_array_new(false, false, sizeof(struct prof_function_time));
    times->as_exported = g_string_new("");
    append_as_exported(times->as_exported, header);
    times->has_totals = true;
    for (size_t i = 0; i < COLUMN_CALLS; i++) {
        times->has_totals &=
            g_ptr_array_find_with_equal_func(header, column_names[i], g_str_equal, &columns[i]);
        if (!times->has_totals && i < COLUMN_TOTAL)
            return g_strdup_printf("its first row has no column \"%s\"", column_names[i]);
    }
    if (!g_ptr_array_find_with_equal_func(header, column_names[COLUMN_CALLS], g_str_equal,
                                          &columns[COLUMN_CALLS]))
        columns[COLUMN_CALLS] = G_MAXUINT;
    find_unit(times, header, columns);
    for (size_t row = 2; *csv; row++) {
        g_autoptr(GPtrArray) fields = read_row(&csv, separator);
        append_as_exported(times->as_exported, fields);
        if (fields->len != header->len)
            return g_strdup_printf("row %zu has %u fields, not %u", row, fields->len, header->len);
        if (!add_row(times, fields->pdata, columns))
            return g_strdup_printf(
                "in row %zu, self_samples (%s) or %s (%s) is not a whole number in range", row,
                (char *)fields->pdata[columns[COLUMN_SAMPLES]],
                (char *)header->pdata[columns[COLUMN_NANOSECONDS]],
                (char *)fields->pdata[columns[COLUMN_NANOSECONDS]]);
    }
    if (times->unit)
        estimate_totals(times);
    return ends_in_a_sum(times) ? g_strdup("its last row is a sum of the others; delete it") : NULL;
}

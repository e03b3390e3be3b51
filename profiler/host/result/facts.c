#include "profiler/host/result/facts.h"

#include <zlib.h>

enum {
    FACTS_VERSION = 1
};

/* Adds the first group of each match that `found` lacks. */
static void collect_matches(const GString *lines, const char *pattern, GPtrArray *found)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, lines->str, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *text = g_match_info_fetch(match, 1);
        if (!g_ptr_array_find_with_equal_func(found, text, g_str_equal, NULL))
            g_ptr_array_add(found, g_steal_pointer(&text));
    }
}

void facts_collect(const GString *lines, const char *prefix, GPtrArray *found)
{
    g_autofree char *pattern = g_strdup_printf("^\\h*%s(.*?)\\h*$", prefix);
    collect_matches(lines, pattern, found);
}

/* "" if the key has no value, or has several, as after a merge of two files. */
static char *find_value(const GString *lines, const char *key)
{
    g_autofree char *prefix = g_strdup_printf("%s\\h*=\\h*", key);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    facts_collect(lines, prefix, values);
    return g_strdup(values->len == 1 ? values->pdata[0] : "");
}

int64_t facts_number(const GString *lines, const char *key)
{
    g_autofree char *text = find_value(lines, key);
    gint64 number;
    return g_ascii_string_to_signed(text, 10, 0, INT64_MAX, &number, NULL) ? number : -1;
}

/* The checksum comes last, so a file that was cut short is never taken for a whole one. */
GString *facts_format(const struct run_facts *facts, const GString *comments, uint32_t checksum)
{
    GString *lines = g_string_new("");
    g_string_printf(lines,
                    "tickprof-result=%d\nmode=%s\nrate=%u\ndepth=%u\nrepeats=%u\n"
                    "status=%d\ncomplete=%d\nloader=%d\n",
                    FACTS_VERSION, facts->mode, facts->rate, facts->depth, facts->repeats,
                    facts->status, facts->is_complete, facts->has_loader);
    if (facts->cycles)
        g_string_append_printf(lines, "cycles=%lu\n", facts->cycles);
    if (facts->period)
        g_string_append_printf(lines, "period=%u\nplugin-api=%u\n", facts->period,
                               facts->plugin_api);
    if (facts->kinds)
        g_string_append_printf(lines, "kinds=%s\n", facts->kinds + 1);
    if (*facts->caches)
        g_string_append_printf(lines, "caches=%s\n", facts->caches);
    g_auto(GStrv) each = g_strsplit(comments->str, "\n", -1);
    for (char **comment = each; *comment; comment++)
        if (g_str_has_prefix(*comment, FACT_WARNING) ||
            g_str_has_prefix(*comment, FACT_PROFILER_TIME))
            g_string_append_printf(lines, "%s\n", *comment);
    g_string_append_printf(lines, "csv-checksum=%u\n", checksum);
    return lines;
}

void facts_parse_clock(const GString *lines, struct run_facts *facts)
{
    g_autofree char *mode = find_value(lines, "mode");
    snprintf(facts->mode, sizeof facts->mode, "%.*s", (int)strspn(mode, G_CSET_a_2_z), mode);
    int64_t rate = facts_number(lines, "rate");
    facts->rate = (uint32_t)MAX(rate, 0);
}

bool facts_parse(const GString *lines, struct run_facts *facts)
{
    int64_t repeats = facts_number(lines, "repeats"), status = facts_number(lines, "status");
    int64_t complete = facts_number(lines, "complete"), cycles = facts_number(lines, "cycles");
    g_autofree char *caches = find_value(lines, "caches");
    *facts = (struct run_facts){.depth = (uint32_t)facts_number(lines, "depth"),
                                .repeats = (uint32_t)repeats,
                                .status = (int)status,
                                .is_complete = complete,
                                .has_loader = facts_number(lines, "loader") != 0,
                                .cycles = (uint64_t)MAX(cycles, 0),
                                .period = (uint32_t)MAX(facts_number(lines, "period"), 0),
                                .plugin_api = (uint32_t)MAX(facts_number(lines, "plugin-api"), 0)};
    g_strlcpy(facts->caches, caches, sizeof facts->caches);
    facts_parse_clock(lines, facts);
    return facts_number(lines, "tickprof-result") == FACTS_VERSION && *facts->mode &&
           repeats >= 1 && repeats <= UINT32_MAX && status >= 0 && complete >= 0 &&
           (facts->period || (cycles > 0) == (*caches != '\0')) &&
           facts_number(lines, "csv-checksum") >= 0;
}

uint32_t facts_checksum(const GString *csv)
{
    uLong sum = 0;
    for (size_t i = 0; i < csv->len; i++)
        if (csv->str[i] != '\r' && csv->str[i] != '\n')
            sum = crc32(sum, (const Bytef *)&csv->str[i], 1);
    return (uint32_t)sum;
}

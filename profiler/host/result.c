/* Saves and loads results. */
#include "profiler/host/result.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "profiler/host/pprof_comments.h"
#include "profiler/host/status.h"

#define RESULT_FACTS "result.txt"
#define RESULT_PPROF "profile.pb"

enum {
    FACTS_VERSION = 1
};

static const char *const result_files[] = {"profile.folded", RESULT_PPROF, RESULT_SVG,  RESULT_CSV,
                                           "trace.json",     SECTIONS_CSV, RESULT_FACTS};

/* What follows "key=" at the start of a line, or "". */
static const char *find_value(const struct buffer *lines, const char *key)
{
    for (const char *line = lines->bytes; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (starts_with(line, key) && line[strlen(key)] == '=')
            return line + strlen(key) + 1;
    }
    return "";
}

static long long find_number(const struct buffer *lines, const char *key)
{
    return strtoll(find_value(lines, key), NULL, 10);
}

static void read_mode_and_rate(const struct buffer *lines, struct run_facts *facts)
{
    const char *mode = find_value(lines, "mode");
    int length = (int)strspn(mode, "abcdefghijklmnopqrstuvwxyz");
    if (length)
        snprintf(facts->mode, sizeof facts->mode, "%.*s", length, mode);
    facts->rate = (uint32_t)find_number(lines, "rate");
}

/* Line ends are left out, since a checkout on Windows may change them. */
static long long checksum(const struct buffer *csv)
{
    uLong sum = 0;
    for (size_t i = 0; i < csv->length; i++)
        if (csv->bytes[i] != '\r' && csv->bytes[i] != '\n')
            sum = crc32(sum, (const Bytef *)&csv->bytes[i], 1);
    return (long long)sum;
}

static void add_facts(struct file_set *exports, struct run_facts facts)
{
    struct buffer lines = {0};
    /* The guest knows its clock best: the user's words for QEMU may have changed it. */
    pprof_read_comments(file_set_find(exports, RESULT_PPROF), &lines);
    read_mode_and_rate(&lines, &facts);
    buffer_clear(&lines);
    buffer_format(&lines, "tickprof-result=%d\nmode=%s\nrate=%u\nrepeats=%u\n", FACTS_VERSION,
                  facts.mode, facts.rate, facts.repeats);
    buffer_format(&lines, "status=%d\ncomplete=%d\ncsv-checksum=%lld\n", facts.status,
                  facts.is_complete, checksum(file_set_find(exports, RESULT_CSV)));
    file_set_put(exports, RESULT_FACTS, &lines);
    buffer_free(&lines);
}

static bool holds_good_result(const char *folder)
{
    struct buffer lines = {0};
    bool has_failed = folder_read(folder, RESULT_FACTS, &lines) && find_number(&lines, "status");
    buffer_free(&lines);
    return !has_failed && (folder_has(folder, RESULT_CSV) || folder_has(folder, RESULT_SVG));
}

static void remove_all_but(const char *folder, const struct file_set *kept)
{
    for (size_t i = 0; i < sizeof result_files / sizeof *result_files; i++)
        if (!file_set_find(kept, result_files[i]))
            folder_remove(folder, result_files[i]);
}

char *result_save(const char *folder, struct file_set *exports, struct run_facts facts)
{
    if (!file_set_find(exports, RESULT_CSV) || !file_set_find(exports, RESULT_PPROF))
        return NULL;
    add_facts(exports, facts);
    char *partial = format_text("%s/" PARTIAL_FOLDER, folder);
    bool goes_aside = facts.status != STATUS_OK && holds_good_result(folder);
    const char *target = goes_aside ? partial : folder;
    char *written = folder_write(target, exports) ? format_text("%s", target) : NULL;
    if (written)
        remove_all_but(target, exports);
    if (written && !goes_aside && folder_has(partial, RESULT_FACTS)) {
        remove_all_but(partial, &(struct file_set){0});
        folder_remove(folder, PARTIAL_FOLDER);
    }
    free(partial);
    return written;
}

/* Returns false if there are none that belong to this profile.csv. */
static bool load_facts(struct result *result, const struct buffer *csv)
{
    struct buffer lines = {0};
    if (!folder_read(result->folder, RESULT_FACTS, &lines) ||
        !*find_value(&lines, "tickprof-result")) {
        buffer_free(&lines);
        return false;
    }
    long long repeats = find_number(&lines, "repeats");
    if (find_number(&lines, "tickprof-result") != FACTS_VERSION || repeats < 1 ||
        repeats > UINT32_MAX)
        fail(STATUS_FAILURE, "%s/" RESULT_FACTS " is damaged, or from a newer tickprof",
             result->folder);
    bool belongs = find_number(&lines, "csv-checksum") == checksum(csv);
    if (belongs) {
        read_mode_and_rate(&lines, &result->facts);
        result->facts.repeats = (uint32_t)repeats;
        result->facts.status = (int)find_number(&lines, "status");
        result->facts.is_complete = find_number(&lines, "complete");
    } else {
        print_note("%s/" RESULT_CSV " has changed since " RESULT_FACTS " was written;\n"
                   "it is taken for a single run.",
                   result->folder);
    }
    buffer_free(&lines);
    return belongs;
}

/* Exports are saved one at a time, so a profile.pb beside the CSV may be of another profile. */
static void load_pprof_facts(struct result *result)
{
    struct buffer file = {0}, lines = {0};
    if (folder_read(result->folder, RESULT_PPROF, &file))
        pprof_read_comments(&file, &lines);
    double samples = result->times.busy_samples + result->times.idle_samples;
    if (samples == (double)find_number(&lines, "kept") ||
        samples == (double)find_number(&lines, "seen"))
        read_mode_and_rate(&lines, &result->facts);
    buffer_free(&file);
    buffer_free(&lines);
}

void result_load(const char *folder, struct result *result)
{
    *result = (struct result){.folder = folder, .facts = {.repeats = 1, .is_complete = true}};
    struct buffer csv = {0};
    if (!folder_read(folder, RESULT_CSV, &csv))
        fail(STATUS_FAILURE,
             "cannot read %s/" RESULT_CSV ": %s.\n"
             "Give a folder made by tickprof run --out, or one with a saved ProfExport csv",
             folder, strerror(errno));
    char *fault = function_times_parse(&csv, &result->times);
    if (fault)
        fail(STATUS_FAILURE, "%s/" RESULT_CSV " is not a profile: %s", folder, fault);
    if (!load_facts(result, &csv))
        load_pprof_facts(result);
    buffer_free(&csv);
}

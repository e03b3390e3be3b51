/* profile.pb, in pprof's format. Fields may come in any order, so each string is written just
 * before its first use and no table of them is kept. */
#include "profiler/core/clock.h"
#include "profiler/core/memory.h"
#include "profiler/export/export.h"
#include "profiler/export/pprof_fields.h"
#include "profiler/export/protobuf.h"
#include "profiler/export/stacks.h"
#include "profiler/report/cursor.h"
#include "profiler/report/place.h"
#include "profiler/report/times.h"
#include "profiler/report/tree.h"

enum pprof_word {
    PPROF_EMPTY,
    PPROF_SAMPLES,
    PPROF_COUNT,
    PPROF_CPU,
    PPROF_NANOSECONDS,
    PPROF_TASK,
    PPROF_TASK_ID,
    PPROF_ID,
    PPROF_WORD_COUNT
};
static const char pprof_words[PPROF_WORD_COUNT][12] = {
    "", "samples", "count", "cpu", "nanoseconds", "task", "task_id", "id"};

/* pprof keeps the file with the function, so code inlined from another file needs another. */
struct pprof_function {
    const char *file;
    uint32_t id; /* 0 until one is written */
    uint32_t name;
};

struct pprof_writer {
    const struct prof_tally *tally;
    struct prof_stream *stream;
    struct pprof_function *functions; /* by the function's index: the one last written */
    uint32_t *task_names;             /* by CPU and row; 0 until written */
    uint32_t string_count, function_count;
    struct prof_message message;
};

static uint32_t pprof_string(struct pprof_writer *writer, const char *string)
{
    prof_message_send_string(&writer->message, writer->stream, PROF_PB_STRING, string);
    return writer->string_count++;
}

static void pprof_finish(struct pprof_writer *writer, uint32_t mark)
{
    prof_message_end(&writer->message, mark);
    prof_message_send(&writer->message, writer->stream);
}

static void pprof_number(struct pprof_writer *writer, uint32_t field, uint64_t value)
{
    prof_message_number(&writer->message, field, value);
    prof_message_send(&writer->message, writer->stream);
}

static void pprof_value_type(struct pprof_writer *writer, uint32_t field, uint32_t name,
                             uint32_t unit)
{
    uint32_t mark = prof_message_begin(&writer->message, field);
    prof_message_number(&writer->message, PROF_PB_TYPE_NAME, name);
    prof_message_number(&writer->message, PROF_PB_TYPE_UNIT, unit);
    pprof_finish(writer, mark);
}

static void pprof_comment(struct pprof_writer *writer, const char *key, const char *value)
{
    char comment[32];
    prof_format_string(comment, sizeof comment, "%s=%s", key, value);
    pprof_number(writer, PROF_PB_COMMENT, pprof_string(writer, comment));
}

static void pprof_header(struct pprof_writer *writer)
{
    const struct prof_tally *tally = writer->tally;
    for (uint32_t word = 0; word < PPROF_WORD_COUNT; word++)
        pprof_string(writer, pprof_words[word]);
    pprof_value_type(writer, PROF_PB_SAMPLE_TYPE, PPROF_SAMPLES, PPROF_COUNT);
    /* Where the port cannot tell the time, pprof would show a profile of zeroes. */
    if (tally->duration_ns)
        pprof_value_type(writer, PROF_PB_SAMPLE_TYPE, PPROF_CPU, PPROF_NANOSECONDS);
    pprof_value_type(writer, PROF_PB_PERIOD_TYPE, PPROF_CPU, PPROF_NANOSECONDS);
    pprof_number(writer, PROF_PB_PERIOD, prof_samples_to_ns(tally, 1));
    pprof_number(writer, PROF_PB_DURATION, tally->duration_ns);

    pprof_comment(writer, "mode", prof_clock_name());
    pprof_comment(writer, "rate", prof_decimal(prof_session.rate_hz, 0).text);
    pprof_comment(writer, "depth", prof_decimal(prof_session.depth, 0).text);
    pprof_comment(writer, "seen", prof_decimal(tally->seen, 0).text);
    pprof_comment(writer, "kept", prof_decimal(tally->looked_at, 0).text);
    pprof_comment(writer, "missed", prof_decimal(tally->missed, 0).text);
}

static void pprof_mapping(struct pprof_writer *writer, const struct prof_image *image)
{
    struct prof_message *message = &writer->message;
    bool has_lines = prof_tables_summarize(image->tables).line_count > 0;
    uint32_t name = pprof_string(writer, image->name);
    uint32_t mark = prof_message_begin(message, PROF_PB_MAPPING);
    prof_message_number(message, PROF_PB_ID, image->index + 1);
    prof_message_number(message, PROF_PB_MAPPING_START, image->code_address);
    prof_message_number(message, PROF_PB_MAPPING_LIMIT, image->code_address + image->code_size);
    prof_message_number(message, PROF_PB_MAPPING_FILE, name);
    prof_message_number(message, PROF_PB_MAPPING_HAS_FUNCTIONS, true);
    prof_message_number(message, PROF_PB_MAPPING_HAS_FILES, has_lines);
    prof_message_number(message, PROF_PB_MAPPING_HAS_LINES, has_lines);
    pprof_finish(writer, mark);
}

/* Where `pprof -list` starts: the function's first line, if that is in this file and earlier. */
static uint32_t pprof_start_line(const struct prof_place *place, const struct prof_line *line)
{
    struct prof_line first;
    if (!line->file || !place->symbol.name ||
        !prof_tables_find_line(place->image->tables, place->symbol.start, &first))
        return 0;
    return first.file == line->file && first.line <= line->line ? first.line : 0;
}

static void pprof_new_function(struct pprof_writer *writer, struct pprof_function *function,
                               const char *name, const char *file, uint32_t start_line)
{
    struct prof_message *message = &writer->message;
    if (!function->id)
        function->name = pprof_string(writer, name);
    function->id = ++writer->function_count;
    function->file = file;

    uint32_t file_name = file ? pprof_string(writer, file) : PPROF_EMPTY;
    uint32_t mark = prof_message_begin(message, PROF_PB_FUNCTION);
    prof_message_number(message, PROF_PB_ID, function->id);
    prof_message_number(message, PROF_PB_FUNCTION_NAME, function->name);
    prof_message_number(message, PROF_PB_FUNCTION_FILE, file_name);
    prof_message_number(message, PROF_PB_FUNCTION_START_LINE, start_line);
    pprof_finish(writer, mark);
}

static void pprof_location(struct pprof_writer *writer, uint32_t id, const struct prof_place *place,
                           uint32_t function_id, uint32_t line)
{
    struct prof_message *message = &writer->message;
    uint32_t mark = prof_message_begin(message, PROF_PB_LOCATION);
    prof_message_number(message, PROF_PB_ID, id);
    /* An image may have run at several places; its link address stands for them all. */
    if (place && place->image) {
        prof_message_number(message, PROF_PB_LOCATION_MAPPING, place->image->index + 1);
        prof_message_number(message, PROF_PB_LOCATION_ADDRESS,
                            place->image->code_address + place->offset);
    }
    uint32_t line_mark = prof_message_begin(message, PROF_PB_LOCATION_LINE);
    prof_message_number(message, PROF_PB_LINE_FUNCTION, function_id);
    prof_message_number(message, PROF_PB_LINE_NUMBER, line);
    prof_message_end(message, line_mark);
    pprof_finish(writer, mark);
}

static void pprof_site(struct pprof_writer *writer, const struct prof_site *site)
{
    struct prof_place place;
    prof_locate(site->entry.key, &place);
    struct prof_line line = prof_line_at(&place);
    struct pprof_function *function = &writer->functions[site->function->index];
    if (!function->id || function->file != line.file)
        pprof_new_function(writer, function, site->function->name, line.file,
                           pprof_start_line(&place, &line));
    pprof_location(writer, site->index + 1, &place, function->id, line.line);
}

static uint32_t pprof_truncated_id(const struct prof_tally *tally)
{
    return tally->site_index.count + 1;
}

static void pprof_truncated_location(struct pprof_writer *writer)
{
    struct pprof_function function = {0};
    pprof_new_function(writer, &function, PROF_TRUNCATED, NULL, 0);
    pprof_location(writer, pprof_truncated_id(writer->tally), NULL, function.id, 0);
}

/* A number needs a unit, or pprof drops it when it is 0. */
static void pprof_label(struct prof_message *message, uint32_t key, uint32_t value, uint32_t unit)
{
    uint32_t mark = prof_message_begin(message, PROF_PB_SAMPLE_LABEL);
    prof_message_number(message, PROF_PB_LABEL_KEY, key);
    prof_message_number(message, unit ? PROF_PB_LABEL_NUMBER : PROF_PB_LABEL_STRING, value);
    prof_message_number(message, PROF_PB_LABEL_UNIT, unit);
    prof_message_end(message, mark);
}

static void pprof_sample(struct pprof_writer *writer, const struct prof_stack *stack, uint64_t ns)
{
    struct prof_message *message = &writer->message;
    const struct prof_recorder *recorder = &prof_recorders[stack->cpu];
    uint32_t row = prof_sample_task_row(stack->slot);
    uint32_t *task_name = &writer->task_names[stack->cpu * recorder->row_capacity + row];
    if (!*task_name)
        *task_name = pprof_string(writer, recorder->rows[row].name);

    uint32_t mark = prof_message_begin(message, PROF_PB_SAMPLE);
    uint32_t list = prof_message_begin(message, PROF_PB_SAMPLE_LOCATIONS);
    for (uint32_t level = 0; level < prof_sample_frame_count(stack->slot); level++)
        prof_message_varint(
            message,
            prof_site_of(writer->tally, prof_sample_frames(stack->slot)[level])->index + 1);
    if (prof_sample_end(stack->slot) != PROF_STACK_COMPLETE)
        prof_message_varint(message, pprof_truncated_id(writer->tally));
    prof_message_end(message, list);

    list = prof_message_begin(message, PROF_PB_SAMPLE_VALUES);
    prof_message_varint(message, stack->samples);
    if (writer->tally->duration_ns)
        prof_message_varint(message, ns);
    prof_message_end(message, list);

    pprof_label(message, PPROF_CPU, stack->cpu, PPROF_ID);
    pprof_label(message, PPROF_TASK, *task_name, PPROF_EMPTY);
    if (recorder->rows[row].id != PROF_NO_TASK_ID)
        pprof_label(message, PPROF_TASK_ID, recorder->rows[row].id, PPROF_ID);
    pprof_finish(writer, mark);
}

/* Times are differences of a running sum, so that rounding does not change their total. */
static void pprof_samples(struct pprof_writer *writer, const struct prof_stack *stack)
{
    uint64_t busy_so_far = 0;
    uint64_t idle_so_far = 0;
    for (; stack && !writer->stream->cancelled; stack = stack->next) {
        bool idle = prof_sample_task_row(stack->slot) == PROF_ROW_IDLE;
        const struct prof_worth *worth =
            idle ? &writer->tally->idle_worth : &writer->tally->busy_worth;
        uint64_t *so_far = idle ? &idle_so_far : &busy_so_far;
        uint64_t ns_before = prof_worth_ns(worth, *so_far);
        *so_far += stack->samples;
        pprof_sample(writer, stack, prof_worth_ns(worth, *so_far) - ns_before);
    }
}

enum prof_status prof_export_pprof(struct prof_tally *tally, const void *options)
{
    (void)options;
    const struct prof_stack *stacks = prof_distinct_stacks(tally);
    struct pprof_writer *writer = prof_scratch(1, sizeof *writer);
    if (!stacks || !writer)
        return PROF_ERROR_MEMORY;
    writer->tally = tally;
    writer->functions = prof_scratch(tally->function_index.count, sizeof *writer->functions);
    writer->task_names = prof_scratch((size_t)prof_recorder_count * prof_recorders->row_capacity,
                                      sizeof *writer->task_names);
    if (writer->functions && writer->task_names)
        writer->stream = prof_stream_open("profile.pb");
    if (!writer->stream)
        return PROF_ERROR_MEMORY;

    pprof_header(writer);
    for (const struct prof_image *image = prof_images(); image; image = image->next)
        pprof_mapping(writer, image);
    for (const struct prof_site *site = tally->sites; site; site = site->next)
        pprof_site(writer, site);
    if (tally->too_deep || tally->lost)
        pprof_truncated_location(writer);
    pprof_samples(writer, stacks);
    return prof_stream_close(writer->stream);
}

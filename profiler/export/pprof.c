/* profile.pb, in pprof's format. Fields may come in any order, so each string is written just
 * before its first use and no table of them is kept. */
#include "profiler/export/export.h"
#include "profiler/export/protobuf.h"
#include "profiler/image/name.h"
#include "profiler/profile/stack.h"
#include "profiler/profile/times.h"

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
    uint32_t name, linkage_name;
};

struct pprof_writer {
    const struct prof_tally *tally;
    struct pprof_function *functions; /* by the function's index: the one last written */
    uint32_t *function_ids;           /* of one location's frames */
    struct prof_stack *stack;
    uint32_t string_count, function_count;
    uint64_t whole; /* the amount that all samples stand for */
    struct prof_message message;
    char comment[sizeof(struct prof_warnings)];
    uint32_t *task_names[]; /* by CPU and task; 0 until written */
};

static uint32_t pprof_string(struct pprof_writer *writer, const char *string)
{
    prof_message_send_string(&writer->message, PROF_PB_STRING, string);
    return writer->string_count++;
}

static void pprof_finish(struct pprof_writer *writer, uint32_t mark)
{
    prof_message_end(&writer->message, mark);
    prof_message_send(&writer->message);
}

static void pprof_number(struct pprof_writer *writer, uint32_t field, uint64_t value)
{
    prof_message_number(&writer->message, field, value);
    prof_message_send(&writer->message);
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
    prof_format_string(writer->comment, sizeof writer->comment, "%s%s", key, value);
    pprof_number(writer, PROF_PB_COMMENT, pprof_string(writer, writer->comment));
}

/* Times, weights or a recording's events, beside the numbers of samples. */
static bool pprof_has_amounts(const struct prof_tally *tally)
{
    return tally->duration_ns || prof_is_weighted(tally) || prof_recording_of(tally->profile);
}

static void pprof_header(struct pprof_writer *writer)
{
    const struct prof_tally *tally = writer->tally;
    for (uint32_t word = 0; word < PPROF_WORD_COUNT; word++)
        pprof_string(writer, pprof_words[word]);
    uint32_t name = prof_is_weighted(tally) ? pprof_string(writer, "events") : PPROF_SAMPLES;
    pprof_value_type(writer, PROF_PB_SAMPLE_TYPE, name, PPROF_COUNT);
    name = prof_is_of_all_time(tally) ? PPROF_CPU : pprof_string(writer, prof_kind_name(tally));
    uint32_t unit =
        prof_is_weighted(tally) ? pprof_string(writer, tally->kind->unit) : PPROF_NANOSECONDS;
    writer->whole = prof_all_ns(tally);
    if (prof_recording_of(tally->profile)) {
        name = pprof_string(writer, prof_unit_of(tally->profile->recording).text);
        unit = PPROF_COUNT;
        writer->whole = prof_all_events(tally);
    }
    /* Where the port cannot tell the time, pprof would show a profile of zeroes. */
    if (pprof_has_amounts(tally))
        pprof_value_type(writer, PROF_PB_SAMPLE_TYPE, name, unit);
    pprof_value_type(writer, PROF_PB_PERIOD_TYPE, name, unit);
    pprof_number(writer, PROF_PB_PERIOD,
                 prof_is_weighted(tally) ? 1 : prof_scale(writer->whole, 1, tally->looked_at));
    pprof_number(writer, PROF_PB_DURATION, tally->duration_ns);

    pprof_comment(writer, "mode=", prof_clock_name(&tally->profile->clock));
    pprof_comment(writer, "rate=", prof_decimal(tally->profile->rate_hz, 0).text);
    pprof_comment(writer, "depth=", prof_decimal(tally->profile->depth, 0).text);
    if (!prof_is_weighted(tally)) {
        pprof_comment(writer, "seen=", prof_decimal(tally->seen, 0).text);
        pprof_comment(writer, "kept=", prof_decimal(tally->looked_at, 0).text);
        pprof_comment(writer, "missed=", prof_decimal(tally->missed, 0).text);
    }
    char own[48];
    if (tally->own_cycles) /* a capture of version 1 has none */
        pprof_comment(
            writer, "profiler time: ",
            prof_format_string(own, sizeof own, "%s%%, left out", prof_own_percent(tally).text));
    for (enum prof_warning warning = 0; warning < PROF_WARNINGS; warning++) {
        if (tally->warnings.texts[warning][0])
            pprof_comment(writer, "warning: ", tally->warnings.texts[warning]);
    }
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
    prof_message_number(message, PROF_PB_MAPPING_HAS_INLINED,
                        prof_tables_have_parts(image->tables) && has_lines);
    pprof_finish(writer, mark);
}

/* Where `pprof -list` starts: the function's first line, if that is in this file and earlier. */
static uint32_t pprof_start_line(const struct prof_place *place, const struct prof_line *line)
{
    if (!line->file || !place->symbol.name)
        return 0;
    struct prof_line first = prof_tables_find_line(place->image->tables, place->symbol.start);
    return first.file == line->file && first.line <= line->line ? first.line : 0;
}

static void pprof_new_function(struct pprof_writer *writer, struct pprof_function *function,
                               const char *file, uint32_t start_line)
{
    struct prof_message *message = &writer->message;
    function->id = ++writer->function_count;
    function->file = file;

    uint32_t file_name = file ? pprof_string(writer, file) : PPROF_EMPTY;
    uint32_t mark = prof_message_begin(message, PROF_PB_FUNCTION);
    prof_message_number(message, PROF_PB_ID, function->id);
    prof_message_number(message, PROF_PB_FUNCTION_NAME, function->name);
    prof_message_number(message, PROF_PB_FUNCTION_SYSTEM_NAME, function->linkage_name);
    prof_message_number(message, PROF_PB_FUNCTION_FILE, file_name);
    prof_message_number(message, PROF_PB_FUNCTION_START_LINE, start_line);
    pprof_finish(writer, mark);
}

/* Given one name for both, pprof would strip what looks like C++ arguments from it. */
static void pprof_names(struct pprof_writer *writer, struct pprof_function *written,
                        const struct prof_function *function)
{
    const char *linkage_name = prof_linkage_name(function);
    written->name = pprof_string(writer, function->name);
    if (!prof_string_equal(linkage_name, function->name))
        written->linkage_name = pprof_string(writer, linkage_name);
    else if (prof_name_is_simple(linkage_name))
        written->linkage_name = written->name;
}

/* Makes the frame's function, in the line's file, the one last written. */
static uint32_t pprof_function_for(struct pprof_writer *writer, const struct prof_place *place,
                                   const struct prof_frame *frame)
{
    struct prof_line line = prof_frame_line(place, frame);
    struct pprof_function *function = &writer->functions[frame->function->index];
    if (!function->id)
        pprof_names(writer, function, frame->function);
    if (!function->id || function->file != line.file)
        pprof_new_function(writer, function, line.file,
                           frame->outer ? 0 : pprof_start_line(place, &line));
    return function->id;
}

static void pprof_line(struct prof_message *message, uint32_t function_id, uint32_t line)
{
    uint32_t mark = prof_message_begin(message, PROF_PB_LOCATION_LINE);
    prof_message_number(message, PROF_PB_LINE_FUNCTION, function_id);
    prof_message_number(message, PROF_PB_LINE_NUMBER, line);
    prof_message_end(message, mark);
}

/* Its id is its innermost frame's index, plus 1. */
static void pprof_location(struct pprof_writer *writer, const struct prof_location *location)
{
    struct prof_message *message = &writer->message;
    struct prof_place place = prof_place_of(writer->tally, location);
    uint32_t *id = writer->function_ids;
    for (const struct prof_frame *frame = &location->frame; frame; frame = frame->outer)
        *id++ = pprof_function_for(writer, &place, frame);

    uint32_t mark = prof_message_begin(message, PROF_PB_LOCATION);
    prof_message_number(message, PROF_PB_ID, location->frame.index + 1);
    /* An image may have run at several places; its link address stands for them all. */
    if (place.image) {
        prof_message_number(message, PROF_PB_LOCATION_MAPPING, place.image->index + 1);
        prof_message_number(message, PROF_PB_LOCATION_ADDRESS,
                            place.image->code_address + place.offset);
    }
    id = writer->function_ids;
    for (const struct prof_frame *frame = &location->frame; frame; frame = frame->outer)
        pprof_line(message, *id++, prof_frame_line(&place, frame).line);
    pprof_finish(writer, mark);
}

static void pprof_truncated_location(struct pprof_writer *writer)
{
    struct pprof_function function = {.name = pprof_string(writer, PROF_TRUNCATED)};
    pprof_new_function(writer, &function, NULL, 0);
    uint32_t mark = prof_message_begin(&writer->message, PROF_PB_LOCATION);
    prof_message_number(&writer->message, PROF_PB_ID, writer->tally->frame_count + 1);
    pprof_line(&writer->message, function.id, 0);
    pprof_finish(writer, mark);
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

static void pprof_sample(struct pprof_writer *writer, const struct prof_distinct_stack *stack,
                         uint64_t amount)
{
    struct prof_message *message = &writer->message;
    uint32_t index = prof_sample_task(stack->sample);
    const struct prof_task_entry *task = &writer->tally->profile->cpus[stack->cpu].tasks[index];
    uint32_t *task_name = &writer->task_names[stack->cpu][index];
    if (!*task_name)
        *task_name = pprof_string(writer, task->name);

    uint32_t mark = prof_message_begin(message, PROF_PB_SAMPLE);
    uint32_t list = prof_message_begin(message, PROF_PB_SAMPLE_LOCATIONS);
    prof_stack_resolve(writer->stack, stack->sample);
    for (uint32_t level = 0; level < writer->stack->levels; level++) {
        const struct prof_frame *frame = writer->stack->frames[level];
        if (!frame || !frame->inlined_call)
            prof_message_varint(message, (frame ? frame->index : writer->tally->frame_count) + 1);
    }
    prof_message_end(message, list);

    list = prof_message_begin(message, PROF_PB_SAMPLE_VALUES);
    prof_message_varint(message, stack->samples);
    if (pprof_has_amounts(writer->tally))
        prof_message_varint(message, amount);
    prof_message_end(message, list);

    pprof_label(message, PPROF_CPU, stack->cpu, PPROF_ID);
    pprof_label(message, PPROF_TASK, *task_name, PPROF_EMPTY);
    if (task->id != PROF_NO_TASK_ID)
        pprof_label(message, PPROF_TASK_ID, task->id, PPROF_ID);
    pprof_finish(writer, mark);
}

/* Amounts are differences of a running sum, so that rounding does not change their total. */
static void pprof_samples(struct pprof_writer *writer, const struct prof_distinct_stack *stack)
{
    const struct prof_tally *tally = writer->tally;
    uint64_t parts = 0;
    for (; stack && !prof_cancelled(writer->message.out); stack = stack->next) {
        if (prof_is_weighted(tally)) {
            pprof_sample(writer, stack, stack->weight);
            continue;
        }
        uint64_t before = prof_whole_ns(parts);
        parts += prof_recording_of(tally->profile)
                     ? prof_scale(writer->whole, stack->weight * PROF_NS_PARTS, tally->looked_at)
                     : prof_task_ns_parts(tally, stack->cpu, prof_sample_task(stack->sample),
                                          stack->samples);
        pprof_sample(writer, stack, prof_whole_ns(parts) - before);
    }
}

/* NULL if scratch memory has run out. */
static struct pprof_writer *new_pprof_writer(const struct prof_tally *tally)
{
    struct prof_arena *arena = tally->arena;
    struct pprof_writer *writer =
        prof_alloc(arena, 1, sizeof *writer + tally->profile->cpu_count * sizeof(uint32_t *));
    if (!writer)
        return NULL;
    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++) {
        writer->task_names[cpu] =
            prof_alloc(arena, tally->profile->cpus[cpu].task_capacity, sizeof(uint32_t));
        if (!writer->task_names[cpu])
            return NULL;
    }
    writer->tally = tally;
    writer->stack = prof_stacks_start(tally);
    writer->functions = prof_alloc(arena, tally->function_hash.count, sizeof *writer->functions);
    writer->function_ids = prof_alloc(arena, tally->most_inlined + 1, sizeof(uint32_t));
    return writer->stack && writer->functions && writer->function_ids ? writer : NULL;
}

enum prof_status prof_export_pprof(struct prof_tally *tally, struct prof_sink *out,
                                   const void *options)
{
    (void)options;
    const struct prof_distinct_stack *stacks = prof_distinct_stacks(tally);
    struct pprof_writer *writer = new_pprof_writer(tally);
    if (!stacks || !writer)
        return PROF_ERROR_MEMORY;

    writer->message.out = out;
    pprof_header(writer);
    for (const struct prof_image *image = tally->profile->map.images; image; image = image->next)
        pprof_mapping(writer, image);
    for (const struct prof_location *location = tally->locations; location;
         location = location->next)
        pprof_location(writer, location);
    if (tally->too_deep || tally->lost)
        pprof_truncated_location(writer);
    pprof_samples(writer, stacks);
    return PROF_OK;
}

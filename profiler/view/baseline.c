/* ProfKeep. */
#include "profiler/view/baseline.h"

#include "profiler/core/memory.h"
#include "profiler/core/numbers.h"
#include "profiler/core/print.h"
#include "profiler/report/footer.h"
#include "profiler/report/times.h"
#include "profiler/view/view.h"

static struct prof_baseline kept_baseline;

const struct prof_baseline *prof_baseline(void)
{
    bool exists = kept_baseline.attachment == prof_attachments && kept_baseline.extent.samples;
    return exists ? &kept_baseline : NULL;
}

struct prof_baseline_row prof_baseline_row_of(const struct prof_function *function)
{
    /* An address means nothing in another build, and its name lives in scratch memory. */
    bool is_address = function->name[0] == '0' && function->name[1] == 'x';
    return (struct prof_baseline_row){function->image, is_address ? "[no symbol]" : function->name,
                                      function->self};
}

struct prof_extent prof_extent_of(const struct prof_tally *tally)
{
    return (struct prof_extent){tally->looked_at, prof_samples_to_ns(tally, tally->looked_at)};
}

uint64_t prof_scope_of(const struct prof_tally *tally)
{
    uint64_t scope = 0;
    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++)
        scope = scope * 31 + (tally->cpus[cpu].recorder != NULL);
    for (size_t i = 0; i < tally->filter->task.length; i++)
        scope = scope * 257 + (uint8_t)tally->filter->task.bytes[i];
    return scope;
}

static bool belongs_in_baseline(const struct prof_tally *tally,
                                const struct prof_function *function)
{
    return function->self && function != tally->idle_function;
}

/* Takes all that is missing or nothing, since what it takes is lost to the reports for good. */
static bool make_room_in_baseline(const struct prof_tally *tally)
{
    size_t rows = 0;
    for (const struct prof_function *at = tally->functions; at; at = at->next)
        rows += belongs_in_baseline(tally, at);
    size_t missing = (rows + PROF_BASELINE_CHUNK_ROWS - 1) / PROF_BASELINE_CHUNK_ROWS;
    struct prof_baseline_chunk **link = &kept_baseline.chunks;
    for (; *link && missing; link = &(*link)->next)
        missing--;
    if (missing == 0)
        return true;

    /* ProfDiff needs several times as much again, in scratch memory. */
    size_t size = missing * sizeof **link;
    struct prof_baseline_chunk *chunks = size <= prof_scratch_left() / 8 ? prof_keep(size) : NULL;
    for (size_t i = 0; chunks && i < missing; link = &(*link)->next)
        *link = &chunks[i++];
    return chunks;
}

static void fill_baseline(const struct prof_tally *tally)
{
    struct prof_baseline_chunk *chunk = kept_baseline.chunks;
    uint32_t count = 0;
    for (const struct prof_function *at = tally->functions; at; at = at->next) {
        if (!belongs_in_baseline(tally, at))
            continue;
        chunk->rows[count++ % PROF_BASELINE_CHUNK_ROWS] = prof_baseline_row_of(at);
        if (count % PROF_BASELINE_CHUNK_ROWS == 0)
            chunk = chunk->next;
    }
    kept_baseline.row_count = count;
    kept_baseline.extent = prof_extent_of(tally);
    kept_baseline.busy = tally->samples - tally->idle;
    kept_baseline.depth = prof_session.depth;
    kept_baseline.rate_hz = prof_session.rate_hz;
    kept_baseline.session_number = prof_session.number;
    kept_baseline.scope = prof_scope_of(tally);
}

enum prof_status prof_view_keep(struct prof_tally *tally, const void *options)
{
    (void)options;
    if (!tally->duration_ns)
        return prof_fail(PROF_ERROR_UNSUPPORTED,
                         "ProfKeep: times need the port's tsc_hz or tick_hz, and it has neither");
    if (kept_baseline.attachment != prof_attachments)
        kept_baseline = (struct prof_baseline){.attachment = prof_attachments};
    if (!make_room_in_baseline(tally))
        return PROF_ERROR_MEMORY;

    fill_baseline(tally);
    prof_print(
        "Kept a baseline of %s ms of busy time. Profile again, then ProfDiff.\n",
        prof_decimal(prof_scale(prof_samples_to_ns(tally, kept_baseline.busy), 1, 10000), 2).text);
    prof_print_footer(tally, false);
    return PROF_OK;
}

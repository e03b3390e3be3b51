/* ProfRep: one row for each function and offset, hottest last. */
#include "profiler/core/memory.h"
#include "profiler/core/numbers.h"
#include "profiler/core/print.h"
#include "profiler/report/footer.h"
#include "profiler/report/place.h"
#include "profiler/report/report.h"
#include "profiler/sample/frame.h"

#define PROF_ADDRESS_HEADING PROF_BOLD " %%Time Hits:    &Function+Offset" PROF_PLAIN "\n"

static void print_hits(const struct prof_tally *tally, uint32_t hits)
{
    prof_print_style(prof_heat_style(hits, tally->samples));
    prof_print("%6s %08X:", prof_percent(hits, tally->samples).text, hits);
}

static void print_symbol_name(const struct prof_function *function, const char *name)
{
    if (function->name_is_shared)
        prof_print("&%s (%s)", name, function->image->name);
    else
        prof_print("&%s", name);
}

static void end_row(const struct prof_tally *tally, uint32_t hits)
{
    prof_print(*prof_heat_style(hits, tally->samples) ? PROF_PLAIN "\n" : "\n");
}

static void print_address_row(const struct prof_tally *tally, const struct prof_site *site)
{
    struct prof_place place;
    prof_locate(site->entry.key, &place);
    print_hits(tally, site->row_total.samples);
    if (place.symbol.name) {
        print_symbol_name(site->function, place.symbol.name);
        prof_print("+0x%04X", place.offset - place.symbol.start);
    } else {
        bool is_idle = site->function == tally->idle_function;
        prof_print("%s", is_idle ? "SYS_IDLE_PT+0x0000" : site->function->name);
    }
    end_row(tally, site->row_total.samples);
}

/* Idle and addresses with no symbol are rows that stand alone, and need no subtotal. */
static bool has_subtotal(const struct prof_site *site)
{
    struct prof_place place;
    prof_locate(site->entry.key, &place);
    return place.symbol.name != NULL;
}

static void print_subtotal(const struct prof_tally *tally, const struct prof_function *function)
{
    prof_print_style(PROF_BOLD);
    print_hits(tally, function->total.samples);
    print_symbol_name(function, function->name);
    prof_print(" (subtotal)" PROF_PLAIN "\n");
}

enum address_order {
    BY_ADDRESS,
    BY_HITS,
    BY_FUNCTION
};

static bool sort_address_rows(struct prof_ranked *rows, size_t count, enum address_order order)
{
    for (size_t i = 0; i < count; i++) {
        const struct prof_site *site = rows[i].item;
        if (order == BY_ADDRESS)
            rows[i].rank = prof_frame_address(site->entry.key);
        else if (order == BY_HITS)
            rows[i].rank = site->row_total.samples;
        else
            rows[i].rank = (uint64_t)site->function->total.samples << 32 | site->function->index;
    }
    return prof_sort(rows, count);
}

static void print_total_time(const struct prof_tally *tally)
{
    if (tally->duration_ns)
        prof_print("Total Time:%ss\n",
                   prof_decimal(prof_scale(tally->duration_ns, 1, 1000), 6).text);
    else
        prof_print("Total Time:unknown, since the port gives neither tsc_hz nor tick_hz\n");
}

static enum prof_status view_addresses(struct prof_tally *tally, const void *given)
{
    const struct prof_address_options *options = given;
    struct prof_ranked *rows = prof_scratch(tally->site_index.count, sizeof *rows);
    if (!rows)
        return PROF_ERROR_MEMORY;

    size_t count = 0;
    for (const struct prof_site *site = tally->sites; site; site = site->next) {
        if (site->row == site)
            rows[count++].item = site;
    }
    if (!sort_address_rows(rows, count, BY_ADDRESS) || !sort_address_rows(rows, count, BY_HITS) ||
        (options->group && !sort_address_rows(rows, count, BY_FUNCTION)))
        return PROF_ERROR_MEMORY;

    prof_print(PROF_ADDRESS_HEADING);
    for (size_t i = 0; i < count; i++) {
        if (prof_cancelled())
            return PROF_ERROR_CANCELLED;
        const struct prof_site *site = rows[i].item;
        if (site->row_total.samples >= options->least_hits)
            print_address_row(tally, site);
        bool ends_group = options->group && (i + 1 == count || rows[i + 1].rank != rows[i].rank);
        if (ends_group && site->function->total.samples >= options->least_hits &&
            has_subtotal(site))
            print_subtotal(tally, site->function);
    }
    prof_print(PROF_ADDRESS_HEADING);
    print_total_time(tally);
    prof_print_cpu_lines(tally);
    prof_print_footer_for(tally, prof_session.depth > 0, PROF_SHARES_OF_ALL_SAMPLES);
    return PROF_OK;
}

enum prof_status prof_report_addresses(const struct prof_address_options *options)
{
    enum prof_status status = prof_lock_and_pause();
    if (status != PROF_OK)
        return status;
    if (!prof_session.active)
        prof_print("Profiler Not Active\n");
    if (!options->leave_running)
        prof_session.active = false;

    status = prof_show_paused(NULL, view_addresses, options);
    if (status == PROF_ERROR_NO_SAMPLES)
        prof_print(PROF_NO_SAMPLES_MESSAGE);
    prof_resume_and_unlock();
    return status;
}

/* ProfTop: where its samples come from, and when it draws.
 *
 * A profile that is running is only watched. With none, ProfTop runs one of its own, but it
 * replaces the samples of a stopped one only when it is given a command, and then says so. */
#include "profiler/library/library.h"
#include "profiler/library/report.h"
#include "profiler/profile/weights.h"
#include "profiler/record/session.h"
#include "profiler/x86/instructions.h"

#define PROF_TOP_WINDOW_MS 1000
#define PROF_TOP_SHORTEST_WINDOW_PART 5
#define PROF_TOP_JUST_STARTED_MS 100
#define PROF_TOP_REFRESH_MS 500
/* A profile that is only for watching starts afresh at this age, which keeps each picture cheap. */
#define PROF_TOP_RENEWAL_PICTURES 120
#define PROF_NS_PER_MS 1000000

enum top_source {
    TOP_RUNNING_PROFILE,
    TOP_STOPPED_PROFILE,
    TOP_NOTHING_TO_KEEP
};

/* Only the task that has the keys is live, so there is one at a time. NULL if none is. */
static const struct prof_filter *live_filter;

static enum top_source find_top_source(const struct prof_profile *profile)
{
    if (profile->is_running)
        return TOP_RUNNING_PROFILE;
    bool is_worth_keeping = profile->number && profile->number != prof_view_state.watched_profile;
    return is_worth_keeping ? TOP_STOPPED_PROFILE : TOP_NOTHING_TO_KEEP;
}

static uint64_t profile_age(const struct prof_profile *profile)
{
    return prof_sub_saturating(prof_cycles(), profile->started_at);
}

/* A full array keeps only part of each second, so the window grows to hold as many samples. But it
 * cannot reach back to idle spans that have been forgotten. 0 if that leaves too few samples. */
static uint64_t recent_window_ms(const struct prof_profile *profile)
{
    const struct prof_kind *ticks = &profile->kinds[PROF_KIND_TIME];
    uint64_t ms = PROF_TOP_WINDOW_MS;
    uint64_t known_from = 0;
    for (uint32_t cpu = 0; cpu < profile->cpu_count; cpu++) {
        ms = prof_max(ms, prof_scale(PROF_TOP_WINDOW_MS, ticks->arrays[cpu].seen, ticks->capacity));
        known_from = prof_max(known_from, prof_idle_known_from(&profile->cpus[cpu].idle));
    }
    uint64_t known = prof_sub_saturating(profile_age(profile), known_from);
    uint64_t known_ms = prof_cycles_to_ns(&profile->clock, known) / PROF_NS_PER_MS + 1;
    return known_from && known_ms * PROF_TOP_SHORTEST_WINDOW_PART < ms ? 0 : prof_min(ms, known_ms);
}

/* Their sums have no times. */
static bool is_of_weights(const struct prof_filter *filter)
{
    if (!PROF_WITH_WEIGHTS || !filter->of.length)
        return false;
    enum prof_known_kind kind = prof_known_kind(filter->of);
    return kind != PROF_TIME && kind != PROF_IRQOFF;
}

static enum prof_status draw_top(const struct prof_filter *whole, enum prof_panel_user place,
                                 bool recent)
{
    struct prof_report report;
    enum prof_status status = prof_report_begin(&report);
    if (status != PROF_OK)
        return status;

    const struct prof_profile *profile = report.profile;
    struct prof_filter filter = *whole;
    struct prof_top_options options = {&prof_view_state.pinned, place, 0};
    options.window_ms =
        recent && profile->clock.hz && !is_of_weights(whole) ? recent_window_ms(profile) : 0;
    if (options.window_ms) {
        filter.since = prof_sub_saturating(profile_age(profile),
                                           prof_scale(options.window_ms, profile->clock.hz, 1000));
    }
    /* While it is live, a task that has yet to run is no error. */
    filter.task_may_be_absent = place != PROF_PANEL_IN_LINE;
    status = prof_run_view(&report, &filter, prof_view_top, &options);

    if (status == PROF_ERROR_NO_SAMPLES && place == PROF_PANEL_IN_LINE) {
        /* The last picture stays, so where the window is empty it shows what there is. */
        options.window_ms = 0;
        status = prof_run_view(&report, whole, prof_view_top, &options);
        if (status == PROF_ERROR_NO_SAMPLES)
            prof_print(PROF_NO_SAMPLES_MESSAGE);
    } else if (status == PROF_ERROR_NO_SAMPLES) {
        struct prof_panel *panel =
            prof_panel_begin(report.arena, report.out, options.pinned, place, 1);
        if (panel) {
            prof_put(&panel->sink, PROF_BOLD "Top" PROF_PLAIN ": no samples" PROF_DIM
                                             "; any key ends it" PROF_PLAIN "\n");
            prof_panel_show(panel);
        }
    }
    prof_report_end();
    return status;
}

static void draw_live_top(void)
{
    draw_top(live_filter, PROF_PANEL_TOP, true);
}

static bool begin_live_top(const struct prof_filter *filter)
{
    /* A ProfTop inside another leaves the console to the outer one. */
    if (live_filter || !prof_port.cancel_by_any_key || !prof_port.cancel_by_any_key(true))
        return false;
    live_filter = filter;
    return true;
}

static void end_live_top(void)
{
    live_filter = NULL;
    prof_port.cancel_by_any_key(false);
    if (prof_lock() == PROF_OK) {
        prof_panel_remove(&prof_console, &prof_view_state.pinned, PROF_PANEL_TOP);
        prof_unlock();
    }
}

/* Starts a profile only to watch it, and gives its number. */
static enum prof_status start_watching(const struct prof_filter *filter, uint64_t *number)
{
    enum prof_status status =
        is_of_weights(filter)
            ? prof_start_numbered("ProfTop", NULL, PROF_ALL_CPUS, 0, &filter->of, number)
            : prof_start_numbered("ProfTop", &(uint32_t){0}, PROF_ALL_CPUS, 0, NULL, number);
    if (status == PROF_OK && prof_lock() == PROF_OK) {
        prof_view_state.watched_profile = *number;
        prof_unlock();
    }
    return status;
}

/* Redraws until a key. `*own_profile` is the number of ProfTop's own profile, or 0. */
static void watch_until_key(uint64_t *own_profile)
{
    for (uint32_t pictures = 1;; pictures++) {
        prof_port.sleep(PROF_TOP_REFRESH_MS);
        if (prof_cancelled(&prof_console))
            break;
        draw_live_top();
        if (*own_profile && pictures % PROF_TOP_RENEWAL_PICTURES == 0 &&
            !is_of_weights(live_filter) && prof_stop_numbered(*own_profile))
            start_watching(live_filter, own_profile);
    }
    end_live_top();
}

static enum prof_status top_without_command(const struct prof_filter *filter,
                                            enum top_source source, bool has_just_started)
{
    if (source == TOP_STOPPED_PROFILE) {
        enum prof_status status = draw_top(filter, PROF_PANEL_IN_LINE, false);
        prof_note(PROF_NOT_LIVE_NOTE);
        return status;
    }
    if (source == TOP_NOTHING_TO_KEEP && !prof_port.sleep)
        return prof_fail(PROF_ERROR_UNSUPPORTED,
                         "ProfTop: this port cannot wait; give it a command, or start with Prof");

    uint64_t own_profile = 0;
    enum prof_status status =
        source == TOP_NOTHING_TO_KEEP ? start_watching(filter, &own_profile) : PROF_OK;
    if (status != PROF_OK)
        return status;
    /* With nobody at the keys, it only gives a new profile time to fill. */
    if (prof_port.sleep && begin_live_top(filter))
        watch_until_key(&own_profile);
    else if (prof_port.sleep && (own_profile || has_just_started))
        prof_port.sleep(PROF_TOP_WINDOW_MS);
    status = draw_top(filter, PROF_PANEL_IN_LINE, true);
    if (own_profile)
        prof_stop_numbered(own_profile);
    return status;
}

static enum prof_status run_under_live_top(const struct prof_filter *filter,
                                           const struct prof_top_command *command)
{
    if (!prof_port.start_periodic || !prof_port.lock || !begin_live_top(filter))
        return command->run(command);
    bool repeats = prof_port.start_periodic("ProfTop", draw_live_top, PROF_TOP_REFRESH_MS);
    enum prof_status status = command->run(command);
    if (repeats)
        prof_port.stop_periodic(draw_live_top);
    bool was_cancelled = prof_cancelled(&prof_console);
    end_live_top();
    /* A key is the ordinary way out, unlike Ctrl-C. */
    return was_cancelled && !prof_cancelled(&prof_console) ? PROF_OK : status;
}

static enum prof_status top_with_command(const struct prof_filter *filter, enum top_source source,
                                         const struct prof_top_command *command)
{
    uint64_t own_profile = 0;
    enum prof_status status =
        source == TOP_RUNNING_PROFILE
            ? PROF_OK
            : prof_start_numbered("ProfTop", NULL, PROF_ALL_CPUS, 0,
                                  is_of_weights(filter) ? &filter->of : NULL, &own_profile);
    if (status != PROF_OK)
        return status;
    if (source == TOP_STOPPED_PROFILE)
        prof_note("ProfTop has started a new profile, in place of the earlier samples");

    status = run_under_live_top(filter, command);
    if (own_profile)
        prof_stop_numbered(own_profile);
    if (status == PROF_ERROR_NOT_FOUND || status == PROF_ERROR_ARGUMENT)
        return status;
    enum prof_status shown = draw_top(filter, PROF_PANEL_IN_LINE, false);
    return status != PROF_OK ? status : shown;
}

enum prof_status prof_show_top(const struct prof_filter *filter,
                               const struct prof_top_command *command)
{
    enum prof_status status = prof_lock();
    if (status != PROF_OK)
        return status;
    enum top_source source = find_top_source(&prof_live);
    bool has_just_started =
        prof_cycles_to_ns(&prof_live.clock, profile_age(&prof_live)) / PROF_NS_PER_MS <
        PROF_TOP_JUST_STARTED_MS;
    bool lacks_cpu = source == TOP_RUNNING_PROFILE && filter->cpu != PROF_ALL_CPUS &&
                     !prof_cpu_is_sampled(&prof_live, filter->cpu);
    bool lacks_kind = PROF_WITH_WEIGHTS && source == TOP_RUNNING_PROFILE && is_of_weights(filter) &&
                      !prof_find_kind(&prof_live, filter->of);
    prof_unlock();

    if (lacks_cpu || lacks_kind) /* one picture gives the error that every picture would give */
        return draw_top(filter, PROF_PANEL_IN_LINE, false);
    return command ? top_with_command(filter, source, command)
                   : top_without_command(filter, source, has_just_started);
}

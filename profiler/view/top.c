/* ProfTop: where its samples come from, and when it draws.
 *
 * A profile that is running is only watched. With none, ProfTop runs one of its own, but it
 * replaces the samples of a stopped one only when it is given a command, and then says so. */
#include "profiler/core/clock.h"
#include "profiler/core/numbers.h"
#include "profiler/view/top_frame.h"
#include "profiler/view/view.h"

#define PROF_TOP_WINDOW_MS 1000
#define PROF_TOP_NEWBORN_MS 100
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

/* The last profile that ProfTop ran just to watch; its samples are not worth keeping. */
static struct {
    uint32_t attachment;
    uint64_t number;
} watching_session;

static bool profile_is_only_for_watching(void)
{
    return watching_session.attachment == prof_attachments &&
           watching_session.number == prof_session.number;
}

static enum top_source find_top_source(void)
{
    if (prof_session.active)
        return TOP_RUNNING_PROFILE;
    bool is_worth_keeping = prof_session.number && !profile_is_only_for_watching();
    return is_worth_keeping ? TOP_STOPPED_PROFILE : TOP_NOTHING_TO_KEEP;
}

/* A full array keeps only part of each second, so the window grows to hold as many samples. */
static uint64_t recent_window_ms(void)
{
    const struct prof_recorder *recorder =
        &prof_recorders[prof_session.cpu == PROF_ALL_CPUS ? 0 : prof_session.cpu];
    return prof_max(PROF_TOP_WINDOW_MS, prof_scale(PROF_TOP_WINDOW_MS, prof_samples_seen(recorder),
                                                   prof_samples_kept(recorder)));
}

static enum prof_status draw_top(const struct prof_filter *whole, enum prof_panel_user place,
                                 bool recent)
{
    enum prof_status status = prof_lock_and_pause();
    if (status != PROF_OK)
        return status;
    struct prof_filter filter = *whole;
    struct prof_top_frame frame = {.place = place};
    if (recent && prof_host.tsc_hz) {
        uint64_t age = prof_excess(prof_cycles(), prof_session.started_at);
        frame.window_ms = prof_min(recent_window_ms(), prof_cycles_to_ns(age) / PROF_NS_PER_MS + 1);
        filter.since = prof_excess(age, prof_scale(frame.window_ms, prof_host.tsc_hz, 1000));
    }
    /* While it is live, a task that has yet to run is no error. */
    filter.task_may_be_absent = place != PROF_PANEL_IN_LINE;
    status = prof_show_paused(&filter, prof_view_top_frame, &frame);
    if (status == PROF_ERROR_NO_SAMPLES && place == PROF_PANEL_IN_LINE) {
        /* The last picture stays, so where the window is empty it shows what there is. */
        frame.window_ms = 0;
        status = prof_show_paused(whole, prof_view_top_frame, &frame);
        if (status == PROF_ERROR_NO_SAMPLES)
            prof_print(PROF_NO_SAMPLES_MESSAGE);
    } else if (status == PROF_ERROR_NO_SAMPLES) {
        struct prof_panel *panel = prof_panel_begin(place, 1);
        if (panel) {
            prof_panel_print(panel, PROF_BOLD "Top" PROF_PLAIN ": no samples" PROF_DIM
                                              "; any key ends it" PROF_PLAIN "\n");
            prof_panel_show(panel);
        }
    }
    prof_resume_and_unlock();
    return status;
}

static void draw_live_top(void)
{
    draw_top(live_filter, PROF_PANEL_TOP, true);
}

static bool begin_live_top(const struct prof_filter *filter)
{
    /* A ProfTop inside another leaves the console to the outer one. */
    if (live_filter || !prof_host.cancel_by_any_key || !prof_host.cancel_by_any_key(true))
        return false;
    live_filter = filter;
    return true;
}

static void end_live_top(void)
{
    live_filter = NULL;
    prof_host.cancel_by_any_key(false);
    if (prof_lock() == PROF_OK) {
        prof_panel_remove(PROF_PANEL_TOP);
        prof_unlock();
    }
}

/* Another task may have started a profile since, which is then not ProfTop's to end. */
static void stop_own_profile(uint64_t number)
{
    if (prof_lock() != PROF_OK)
        return;
    if (prof_session.number == number)
        prof_session_stop();
    prof_unlock();
}

static enum prof_status start_watching(void)
{
    enum prof_status status = prof_start(0, PROF_ALL_CPUS, 0);
    watching_session.attachment = prof_attachments;
    watching_session.number = status == PROF_OK ? prof_session.number : 0;
    return status;
}

/* Redraws until a key; with nobody at the keys, it only gives a new profile time to fill. */
static void watch_until_key(const struct prof_filter *filter, bool is_own_profile)
{
    if (!begin_live_top(filter)) {
        uint64_t age = prof_excess(prof_cycles(), prof_session.started_at);
        if (is_own_profile || prof_cycles_to_ns(age) / PROF_NS_PER_MS < PROF_TOP_NEWBORN_MS)
            prof_host.sleep(PROF_TOP_WINDOW_MS);
        return;
    }
    for (uint32_t pictures = 1;; pictures++) {
        prof_host.sleep(PROF_TOP_REFRESH_MS);
        if (prof_cancelled())
            break;
        draw_live_top();
        if (is_own_profile && pictures % PROF_TOP_RENEWAL_PICTURES == 0 &&
            profile_is_only_for_watching())
            start_watching();
    }
    end_live_top();
}

static enum prof_status top_without_command(const struct prof_filter *filter,
                                            enum top_source source)
{
    if (source == TOP_STOPPED_PROFILE) {
        enum prof_status status = draw_top(filter, PROF_PANEL_IN_LINE, false);
        prof_note("not live, since that would replace these samples; Prof cpu=all starts anew");
        return status;
    }
    bool is_own_profile = source == TOP_NOTHING_TO_KEEP;
    if (is_own_profile && !prof_host.sleep)
        return prof_fail(PROF_ERROR_UNSUPPORTED,
                         "ProfTop: this port cannot wait; give it a command, or start with Prof");
    enum prof_status status = is_own_profile ? start_watching() : PROF_OK;
    if (status != PROF_OK)
        return status;
    if (prof_host.sleep)
        watch_until_key(filter, is_own_profile);
    status = draw_top(filter, PROF_PANEL_IN_LINE, true);
    if (is_own_profile)
        stop_own_profile(watching_session.number);
    return status;
}

static enum prof_status run_under_live_top(const struct prof_filter *filter,
                                           const struct prof_top_command *command)
{
    if (!prof_host.start_periodic || !prof_host.lock || !begin_live_top(filter))
        return command->run(command);
    bool repeats = prof_host.start_periodic("ProfTop", draw_live_top, PROF_TOP_REFRESH_MS);
    enum prof_status status = command->run(command);
    if (repeats)
        prof_host.stop_periodic(draw_live_top);
    bool was_cancelled = prof_cancelled();
    end_live_top();
    /* A key is the ordinary way out, unlike Ctrl-C. */
    return was_cancelled && !prof_cancelled() ? PROF_OK : status;
}

static enum prof_status top_with_command(const struct prof_filter *filter, enum top_source source,
                                         uint32_t depth, const struct prof_top_command *command)
{
    bool is_own_profile = source != TOP_RUNNING_PROFILE;
    enum prof_status status = is_own_profile ? prof_start(depth, PROF_ALL_CPUS, 0) : PROF_OK;
    if (status != PROF_OK)
        return status;
    uint64_t number = prof_session.number;
    if (source == TOP_STOPPED_PROFILE)
        prof_note("ProfTop has started a new profile, in place of the earlier samples");

    status = run_under_live_top(filter, command);
    if (is_own_profile)
        stop_own_profile(number);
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
    enum top_source source = find_top_source();
    uint32_t depth = prof_default_depth();
    bool lacks_cpu = source == TOP_RUNNING_PROFILE && filter->cpu != PROF_ALL_CPUS &&
                     !prof_session_covers(filter->cpu);
    prof_unlock();

    if (lacks_cpu) /* one picture gives the error that every picture would give */
        return draw_top(filter, PROF_PANEL_IN_LINE, false);
    return command ? top_with_command(filter, source, depth, command)
                   : top_without_command(filter, source);
}

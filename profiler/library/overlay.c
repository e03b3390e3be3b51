/* SectionOsd: live bars, pinned over the console. */
#include "profiler/library/sections.h"

#include "profiler/library/library.h"
#include "profiler/library/report.h"
#include "profiler/section/table.h"

#define PROF_OVERLAY_REFRESH_MS 200
/* Unchanged bars are drawn again only this seldom, in case the screen was cleared. */
#define PROF_OVERLAY_STILL_REFRESHES 10
/* A section counts as live for this long after it last ran, so that rows do not flicker. */
#define PROF_OVERLAY_LIVE_REFRESHES 10

/* Guarded by the library's lock. */
static struct {
    bool is_on, is_live;
    enum prof_time_unit unit;
    uint32_t still_refreshes;
    uint64_t drawn_total;
    uint32_t seen_figures[PROF_MAX_SECTIONS];
    uint8_t live_refreshes[PROF_MAX_SECTIONS]; /* that are left */
} overlay;

/* The first look cannot tell what ran lately, apart from what is open. NULL if memory is short. */
static const struct prof_section_profile *look_at_sections(void)
{
    const struct prof_section_profile *profile = prof_sections_snapshot(&prof_block, false);
    for (uint32_t index = 0; profile && index < profile->section_count; index++) {
        const struct prof_section_totals *totals = &profile->sections[index];
        uint32_t figures = (uint32_t)(totals->total + totals->calls);
        uint8_t *left = &overlay.live_refreshes[index];
        bool has_run = overlay.is_on && figures && figures != overlay.seen_figures[index];
        if (has_run || totals->flags & PROF_SECTION_OPEN)
            *left = PROF_OVERLAY_LIVE_REFRESHES;
        else
            *left = overlay.is_on && *left ? *left - 1 : 0;
        overlay.seen_figures[index] = figures;
    }
    return profile;
}

static bool draw_overlay(const struct prof_section_profile *profile)
{
    struct prof_section_tree *tree = profile ? prof_section_tree(profile, &prof_block) : NULL;
    enum prof_panel_user user = overlay.is_live ? PROF_PANEL_SECTIONS : PROF_PANEL_IN_LINE;
    return tree &&
           prof_view_section_bars(tree, overlay.live_refreshes, overlay.unit,
                                  &prof_view_state.pinned, user, &prof_block, &prof_console);
}

static void refresh_overlay(void)
{
    if (prof_lock() != PROF_OK)
        return;
    const struct prof_section_profile *profile = overlay.is_live ? look_at_sections() : NULL;
    if (profile && (profile->total != overlay.drawn_total || !overlay.still_refreshes--)) {
        overlay.drawn_total = profile->total;
        overlay.still_refreshes = PROF_OVERLAY_STILL_REFRESHES;
        draw_overlay(profile);
    }
    prof_unlock();
}

static enum prof_status draw_overlay_now(void)
{
    if (draw_overlay(look_at_sections()))
        return PROF_OK;
    return prof_fail(PROF_ERROR_MEMORY,
                     "SectionOsd: the profiler's block is too small for the bars");
}

enum prof_status prof_overlay_start(enum prof_time_unit unit)
{
    overlay.unit = unit;
    if (!overlay.is_live && prof_port.start_periodic && prof_port.lock)
        overlay.is_live =
            prof_port.start_periodic("SectionOsd", refresh_overlay, PROF_OVERLAY_REFRESH_MS);
    enum prof_status status = draw_overlay_now();
    overlay.is_on = true;
    if (status == PROF_OK && !overlay.is_live)
        prof_note("the bars cannot be live here; SectionOsd OFF prints them once more");
    return status;
}

void prof_overlay_stop(void)
{
    if (prof_lock() != PROF_OK)
        return;
    void (*stop_periodic)(void (*)(void)) = overlay.is_live ? prof_port.stop_periodic : NULL;
    if (overlay.is_live)
        prof_panel_remove(&prof_console, &prof_view_state.pinned, PROF_PANEL_SECTIONS);
    else if (overlay.is_on)
        draw_overlay_now();
    overlay.is_on = overlay.is_live = false;
    prof_unlock();
    /* It waits for a refresh, which may be waiting for the lock. */
    if (stop_periodic)
        stop_periodic(refresh_overlay);
}

/* A bar is a section's share of the last frame, or of the total while there are no frames. */
#include "profiler/section/overlay.h"

#include "profiler/core/numbers.h"
#include "profiler/core/panel.h"

#define PROF_OVERLAY_REFRESH_MS 200
/* Unchanged bars are drawn again only this seldom, in case the screen was cleared. */
#define PROF_OVERLAY_STILL_REFRESHES 10
#define PROF_OVERLAY_NAME_COLUMNS 18U
#define PROF_OVERLAY_FIGURE_COLUMNS 34U
#define PROF_OVERLAY_MOST_INDENT 8U
#define PROF_OVERLAY_FIXED_ROWS 2 /* the heading and the rule */

static struct {
    bool is_on, is_live;
    enum prof_time_unit unit;
    uint32_t still_refreshes;
    uint64_t drawn_total;
} overlay;

static const char *overlay_style(const struct prof_section_row *row)
{
    if (!row->overruns)
        return PROF_GREEN;
    return row->section.last_frame > row->section.expected ? PROF_RED : PROF_YELLOW;
}

static void draw_overlay_row(struct prof_panel *panel, const struct prof_section_row *row,
                             const struct prof_time_scale *scale, bool per_frame)
{
    uint32_t indent = (uint32_t)prof_min(2 * (uint64_t)row->depth, PROF_OVERLAY_MOST_INDENT);
    uint64_t time = per_frame ? row->section.last_frame : row->total;
    uint64_t worst = per_frame ? row->section.worst_frame : row->longest;
    uint64_t bar_columns = prof_excess(prof_console_columns(),
                                       PROF_OVERLAY_NAME_COLUMNS + PROF_OVERLAY_FIGURE_COLUMNS);

    prof_panel_print(panel, "%*s", (int)indent, "");
    prof_output_fitted(&panel->output, row->section.name, PROF_OVERLAY_NAME_COLUMNS - indent);
    prof_panel_print(panel, " %11.11s %11.11s %6.6s%% ", prof_time_text(scale, time).text,
                     prof_time_text(scale, worst).text, prof_percent(time, scale->whole).text);
    prof_panel_style(panel, overlay_style(row));
    prof_output_bar(&panel->output, prof_min(time, scale->whole), scale->whole,
                    (uint32_t)bar_columns);
    prof_panel_print(panel, PROF_PLAIN "\n");
}

static void draw_overlay_heading(struct prof_panel *panel, const struct prof_frames *frames,
                                 const struct prof_time_scale *scale, uint32_t hidden_rows)
{
    char text[112];
    size_t length = prof_text_of(prof_format_string(text, sizeof text, "Sections, %-8s %11s %11s  ",
                                                    prof_time_unit_names[scale->unit],
                                                    frames->count ? "last frame" : "total",
                                                    frames->count ? "worst" : "max"))
                        .length;
    if (hidden_rows)
        length += prof_text_of(prof_format_string(text + length, sizeof text - length, "%u more; ",
                                                  hidden_rows))
                      .length;
    if (frames->count)
        prof_format_string(text + length, sizeof text - length, "frame %lu took %s", frames->count,
                           prof_time_text(scale, frames->last).text);
    else
        prof_format_string(text + length, sizeof text - length, "no frames yet");
    prof_panel_print(panel, PROF_BOLD);
    prof_output_fitted(&panel->output, text, prof_console_columns() - 1);
    prof_panel_print(panel, PROF_PLAIN "\n");
}

static enum prof_status draw_overlay(const struct prof_section_summary *summary,
                                     enum prof_panel_user user)
{
    const struct prof_frames *frames = &summary->frames;
    struct prof_time_scale scale = {overlay.unit, frames->count ? frames->last : summary->total,
                                    false};
    uint32_t shown = 0;
    for (uint32_t i = 0; i < summary->count; i++)
        shown += summary->rows[i]->shown;
    uint32_t rows =
        (uint32_t)prof_min(shown, prof_excess(prof_console_rows() / 2, PROF_OVERLAY_FIXED_ROWS));
    struct prof_panel *panel = prof_panel_begin(user, rows + PROF_OVERLAY_FIXED_ROWS);
    if (!panel)
        return PROF_ERROR_MEMORY;

    draw_overlay_heading(panel, frames, &scale, shown - rows);
    for (uint32_t i = 0; rows; i++) {
        if (summary->rows[i]->shown) {
            draw_overlay_row(panel, summary->rows[i], &scale, frames->count);
            rows--;
        }
    }
    prof_panel_rule(panel);
    prof_panel_show(panel);
    return PROF_OK;
}

static void refresh_overlay(void)
{
    if (prof_lock() != PROF_OK)
        return;
    const struct prof_section_summary *summary = prof_summarize_sections();
    if (summary && (summary->total != overlay.drawn_total || !overlay.still_refreshes--)) {
        overlay.drawn_total = summary->total;
        overlay.still_refreshes = PROF_OVERLAY_STILL_REFRESHES;
        draw_overlay(summary, PROF_PANEL_SECTIONS);
    }
    prof_unlock();
}

static enum prof_status draw_overlay_now(void)
{
    enum prof_status status = prof_lock();
    if (status != PROF_OK)
        return status;
    const struct prof_section_summary *summary = prof_summarize_sections();
    enum prof_panel_user user = overlay.is_live ? PROF_PANEL_SECTIONS : PROF_PANEL_IN_LINE;
    status = summary ? draw_overlay(summary, user) : PROF_ERROR_MEMORY;
    prof_unlock();
    return status == PROF_OK ? status
                             : prof_fail(status, "the profiler's block is too small for the bars");
}

enum prof_status prof_overlay_start(enum prof_time_unit unit)
{
    overlay.unit = unit;
    overlay.is_on = true;
    if (!overlay.is_live && prof_host.start_periodic && prof_host.lock)
        overlay.is_live =
            prof_host.start_periodic("SectionOsd", refresh_overlay, PROF_OVERLAY_REFRESH_MS);
    enum prof_status status = draw_overlay_now();
    if (status == PROF_OK && !overlay.is_live)
        prof_note("the bars cannot be live here; SectionOsd OFF prints them once more");
    return status;
}

void prof_overlay_stop(void)
{
    if (overlay.is_live) {
        prof_host.stop_periodic(refresh_overlay);
        if (prof_lock() == PROF_OK) {
            prof_panel_remove(PROF_PANEL_SECTIONS);
            prof_unlock();
        }
    } else if (overlay.is_on) {
        draw_overlay_now();
    }
    overlay.is_on = overlay.is_live = false;
}

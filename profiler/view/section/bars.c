/* A bar is a section's share of the last frame, or of the total while there are no frames. */
#include "profiler/view/section/view.h"

#define PROF_BARS_NAME_COLUMNS 18U
#define PROF_BARS_FIGURE_COLUMNS 34U
#define PROF_BARS_MOST_INDENT 8U
#define PROF_BARS_FIXED_ROWS 2 /* the heading and the rule */

static const char *section_bar_style(const struct prof_section_totals *totals)
{
    if (!totals->overruns)
        return PROF_GREEN;
    return totals->frames.last > totals->expected ? PROF_RED : PROF_YELLOW;
}

static void put_section_bar(struct prof_sink *out, const struct prof_section_node *node,
                            const struct prof_time_scale *scale, bool per_frame)
{
    const struct prof_section_totals *totals = node->totals;
    uint32_t indent = (uint32_t)prof_min(2 * (uint64_t)node->depth, PROF_BARS_MOST_INDENT);
    uint64_t time = per_frame ? totals->frames.last : totals->total;
    uint64_t worst = per_frame ? totals->frames.worst : totals->longest;
    uint32_t bar_columns =
        prof_columns_beside(out, PROF_BARS_NAME_COLUMNS + PROF_BARS_FIGURE_COLUMNS);

    prof_put(out, "%*s", (int)indent, "");
    prof_put_fitted(out, totals->name, PROF_BARS_NAME_COLUMNS - indent);
    prof_put(out, " %11.11s %11.11s %6.6s%% ", prof_time_text(scale, time).text,
             prof_time_text(scale, worst).text, prof_percent(time, scale->whole).text);
    prof_put_style(out, section_bar_style(totals));
    prof_put_bar(out, time, scale->whole, bar_columns);
    prof_put(out, PROF_PLAIN "\n");
}

static void put_bars_heading(struct prof_sink *out, uint64_t frames,
                             const struct prof_time_scale *scale, uint32_t hidden_rows)
{
    char text[112], hidden[24] = "", latest[56] = "no frames yet";
    if (hidden_rows)
        prof_format_string(hidden, sizeof hidden, "%u more; ", hidden_rows);
    if (frames)
        prof_format_string(latest, sizeof latest, "frame %lu took %s", frames,
                           prof_time_text(scale, scale->whole).text);
    prof_format_string(text, sizeof text, "Sections, %-8s %11s %11s  %s%s",
                       prof_time_unit_names[scale->unit], frames ? "last frame" : "total",
                       frames ? "worst" : "max", hidden, latest);
    prof_put(out, PROF_BOLD);
    prof_put_fitted(out, text, prof_columns(out) - 1);
    prof_put(out, PROF_PLAIN "\n");
}

bool prof_view_section_bars(const struct prof_section_tree *tree, enum prof_time_unit unit,
                            struct prof_pinned *pinned, enum prof_panel_user user,
                            struct prof_arena *arena, struct prof_sink *out)
{
    const struct prof_section_profile *profile = tree->profile;
    const struct prof_section_node *node = NULL;
    struct prof_time_scale scale = {
        &profile->clock, unit, profile->frame_count ? profile->frames.last : profile->total, false};
    uint32_t shown = 0;
    while ((node = prof_next_shown(tree, node)))
        shown++;
    uint32_t rows =
        (uint32_t)prof_min(shown, prof_sub_saturating(prof_rows(out) / 2, PROF_BARS_FIXED_ROWS));
    struct prof_panel *panel =
        prof_panel_begin(arena, out, pinned, user, rows + PROF_BARS_FIXED_ROWS);
    if (!panel)
        return false;

    put_bars_heading(&panel->sink, profile->frame_count, &scale, shown - rows);
    for (; rows && (node = prof_next_shown(tree, node)); rows--)
        put_section_bar(&panel->sink, node, &scale, profile->frame_count);
    prof_panel_rule(panel);
    prof_panel_show(panel);
    return true;
}

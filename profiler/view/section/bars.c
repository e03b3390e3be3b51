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

static uint64_t bar_time(const struct prof_section_node *node, bool per_frame)
{
    return per_frame ? node->totals->frames.last : node->totals->total;
}

/* Leaves `rows` of the shown sections: the live ones first, and among equals the longest bars.
 * Returns how many it hides. */
static uint32_t choose_bars(struct prof_section_tree *tree, const uint8_t *live, uint32_t rows)
{
    bool per_frame = tree->profile->frame_count;
    for (uint32_t hidden = 0;; hidden++) {
        struct prof_section_node *least = NULL;
        uint64_t least_rank = UINT64_MAX;
        uint32_t shown = 0;
        for (struct prof_section_node *node = tree->first; node; node = node->next) {
            uint64_t rank =
                (uint64_t)(live[node - tree->nodes] != 0) << 63 | bar_time(node, per_frame);
            shown += node->shown;
            if (node->shown && rank <= least_rank) {
                least = node;
                least_rank = rank;
            }
        }
        if (shown <= rows || !least)
            return hidden;
        least->shown = false;
    }
}

static void put_section_bar(struct prof_sink *out, const struct prof_section_node *node,
                            const struct prof_time_scale *scale, bool per_frame)
{
    const struct prof_section_totals *totals = node->totals;
    uint32_t indent = 0;
    for (const struct prof_section_node *above = node->parent;
         above && indent < PROF_BARS_MOST_INDENT; above = above->parent)
        indent += above->shown ? 2 : 0;
    uint64_t time = bar_time(node, per_frame);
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

bool prof_view_section_bars(struct prof_section_tree *tree, const uint8_t *live,
                            enum prof_time_unit unit, struct prof_pinned *pinned,
                            enum prof_panel_user user, struct prof_arena *arena,
                            struct prof_sink *out)
{
    const struct prof_section_profile *profile = tree->profile;
    const struct prof_section_node *node = NULL;
    struct prof_time_scale scale = {
        &profile->clock, unit, profile->frame_count ? profile->frames.last : profile->total, false};
    uint32_t hidden = choose_bars(
        tree, live, (uint32_t)prof_sub_saturating(prof_rows(out) / 2, PROF_BARS_FIXED_ROWS));
    uint32_t rows = 0;
    while ((node = prof_next_shown(tree, node)))
        rows++;
    struct prof_panel *panel =
        prof_panel_begin(arena, out, pinned, user, rows + PROF_BARS_FIXED_ROWS);
    if (!panel)
        return false;

    put_bars_heading(&panel->sink, profile->frame_count, &scale, hidden);
    while ((node = prof_next_shown(tree, node)))
        put_section_bar(&panel->sink, node, &scale, profile->frame_count);
    prof_panel_rule(panel);
    prof_panel_show(panel);
    return true;
}

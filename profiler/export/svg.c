/* profile.svg: a flame graph that needs no other file. Idle time is set apart in a strip at the
 * bottom, so that the stacks have the whole width. Lengths are in tenths of a pixel.
 * The picture is whole without its script, which is in svg_script.c. */
#include "profiler/export/escape.h"
#include "profiler/export/export.h"
#include "profiler/image/name.h"
#include "profiler/profile/label.h"
#include "profiler/profile/tree.h"

#define PROF_SVG_WIDTH 12000
#define PROF_SVG_NARROWEST 5
#define PROF_SVG_CHARACTER 73 /* of a monospaced font of 12 pixels */
#define PROF_SVG_PADDING 30
#define PROF_SVG_FEWEST_CHARACTERS 3
#define PROF_SVG_SHADES 5
#define PROF_SVG_NAMED_TASKS 3
#define PROF_SVG_NAMED_PERCENT 5
/* In whole pixels. */
#define PROF_SVG_MARGIN 12
#define PROF_SVG_ROW 18
#define PROF_SVG_HEADING 62 /* and a row for each warning */
#define PROF_SVG_FOOT 34

/* Classes: k the first image, m the others, t a task, i idle, a a sum, u of unknown origin. */
static const char svg_style[] =
    "<style>text{font:12px Menlo,Consolas,'DejaVu Sans Mono',monospace;fill:#1c1917;"
    "pointer-events:none}\n"
    ".h{font:bold 17px sans-serif}.s{font:12px sans-serif;fill:#57534e}"
    ".w{font:bold 12px sans-serif;fill:#b91c1c}\n"
    "g rect{stroke:#fffdf9;stroke-width:.5}g:hover>rect{stroke:#1c1917;stroke-width:1}\n"
    ".live g{cursor:pointer}\n"
    ".m0{fill:#f4845f}.m1{fill:#f79d65}.m2{fill:#f2766b}.m3{fill:#f8ad7a}.m4{fill:#f69070}\n"
    ".k0{fill:#f6cd61}.k1{fill:#f9dc85}.k2{fill:#eec04f}.k3{fill:#f3d574}.k4{fill:#fae39a}\n"
    ".t{fill:#9cc5e8}.i{fill:#cfe8d5}.a{fill:#e2ded8}.u{fill:#c4c0ba}.f{fill:#f1eee9}</style>\n";

struct svg_box {
    const char *name, *module;
    char color[3];
    uint64_t start, samples, whole; /* its place in a row of `whole` samples */
    uint32_t y;
    uint64_t narrow_start, narrow; /* the same of its callees that are too narrow to draw */
    const struct prof_node *node;  /* NULL in a sum */
};

static uint64_t svg_length(uint64_t samples, uint64_t whole)
{
    return prof_scale(samples, PROF_SVG_WIDTH, whole);
}

static struct prof_number svg_x(uint64_t tenths)
{
    return prof_decimal(tenths + (uint64_t)PROF_SVG_MARGIN * 10, 1);
}

static void svg_put_text(struct prof_sink *out, struct prof_text text)
{
    prof_put_escaped(out, text, PROF_SYNTAX_XML);
}

static void svg_short_name(struct prof_sink *out, const struct svg_box *box, uint32_t characters)
{
    uint32_t number = box->node && box->node->function ? box->node->function->number : 0;
    prof_put_short_name(&(struct prof_name_writer){out, svg_put_text, "…"}, box->name, number,
                        characters);
}

static void svg_label(struct prof_sink *out, const struct svg_box *box, uint64_t x, uint64_t width)
{
    uint64_t room = prof_sub_saturating(width, (uint64_t)2 * PROF_SVG_PADDING) / PROF_SVG_CHARACTER;
    uint32_t needed = prof_string_columns(box->name);
    if (needed > room && room < PROF_SVG_FEWEST_CHARACTERS)
        return;

    prof_put(out, "<text x=\"%s\" y=\"%u\">", svg_x(x + PROF_SVG_PADDING).text,
             box->y + PROF_SVG_ROW - 5);
    if (needed > room)
        svg_short_name(out, box, (uint32_t)room);
    else
        prof_put_name(out, box->name, PROF_SYNTAX_XML);
    if (needed + sizeof " 100.00%" <= room)
        prof_put(out, " <tspan opacity=\".6\">%s%%</tspan>",
                 prof_percent(box->samples, box->whole).text);
    prof_put_string(out, "</text>");
}

static void svg_draw_box(struct prof_sink *out, const struct prof_tally *tally,
                         const struct svg_box *box)
{
    uint64_t x = svg_length(box->start, box->whole);
    uint64_t width = svg_length(box->start + box->samples, box->whole) - x;

    prof_put_string(out, "<g><title>");
    prof_put_name(out, box->name, PROF_SYNTAX_XML);
    prof_put(out, " (%s ", prof_amount(tally, box->samples).text);
    prof_put_name(out, prof_amount_unit(tally, box->samples), PROF_SYNTAX_XML);
    prof_put(out, ", %s%%)", prof_percent(box->samples, box->whole).text);
    if (box->module && *box->module) {
        prof_put_string(out, " in ");
        prof_put_name(out, box->module, PROF_SYNTAX_XML);
    }
    prof_put_string(out, box->node && box->node->is_inlined ? ", inlined</title>" : "</title>");
    /* For the script, which fits labels again at each zoom. */
    if (box->node && box->node->function &&
        (box->node->function->number || !prof_name_is_simple(box->name))) {
        prof_put_string(out, "<desc>");
        svg_short_name(out, box, UINT32_MAX);
        prof_put_string(out, "</desc>");
    }
    prof_put(out,
             "<rect x=\"%s\" y=\"%u\" width=\"%s\" height=\"%u\" rx=\"2\" "
             "class=\"%s\" ",
             svg_x(x).text, box->y, prof_decimal(width, 1).text, PROF_SVG_ROW - 1, box->color);
    prof_put(out, "data-box=\"%lu %lu %lu", box->start, box->samples, box->whole);
    if (box->narrow)
        prof_put(out, " %lu %lu", box->narrow_start, box->narrow);
    prof_put_string(out, "\"/>");
    svg_label(out, box, x, width);
    prof_put_string(out, "</g>\n");
}

static PROF_NOINLINE void svg_draw_sum(struct prof_sink *out, const struct prof_tally *tally,
                                       const char *name, char color, uint64_t start,
                                       uint64_t samples, uint32_t y)
{
    svg_draw_box(
        out, tally,
        &(struct svg_box){name, NULL, {color}, start, samples, tally->weight, y, 0, 0, NULL});
}

static bool svg_shows(const struct prof_node *node, uint64_t busy)
{
    return svg_length(node->total, busy) >= PROF_SVG_NARROWEST;
}

static void svg_draw_node(struct prof_sink *out, const struct prof_tally *tally,
                          const struct prof_node *node, uint64_t start, uint32_t y)
{
    uint64_t busy = tally->busy;
    struct svg_box box = {node->name, NULL, "u", start, node->total, busy, y, 0, 0, node};
    for (const struct prof_node *child = node->first_child; child; child = child->next_sibling)
        box.narrow += svg_shows(child, busy) ? 0 : child->total;
    box.narrow_start = start + node->total - node->self - box.narrow;
    if (node->depth == 1)
        box.color[0] = 't';
    if (node->function && node->function->image) {
        box.module = node->function->image->name;
        box.color[0] = node->function->image->index == 0 ? 'k' : 'm';
        box.color[1] = (char)('0' + prof_string_hash(node->name) % PROF_SVG_SHADES);
    }
    svg_draw_box(out, tally, &box);
}

/* Draws the boxes that are wide enough, unless `out` is NULL. Returns how many rows they take,
 * with that of their narrow callees. */
static uint32_t svg_walk_stacks(struct prof_sink *out, const struct prof_tally *tally,
                                const struct prof_node *root, uint32_t bottom)
{
    uint32_t rows = 0;
    uint64_t start = 0;
    for (const struct prof_node *node = root->first_child; node && !(out && prof_cancelled(out));) {
        bool shown = svg_shows(node, root->total);
        if (node->depth > rows)
            rows = node->depth;
        if (shown && out)
            svg_draw_node(out, tally, node, start, bottom - node->depth * PROF_SVG_ROW);
        node = prof_next_box(node, shown, &start);
    }
    return rows;
}

/* Busy and idle to scale, below a funnel that widens the busy part to the stacks above. */
static void svg_draw_idle(struct prof_sink *out, const struct prof_tally *tally, uint32_t top)
{
    uint64_t busy = tally->busy;
    uint32_t y = top + PROF_SVG_ROW;
    if (busy) {
        prof_put(out, "<path class=\"f\" d=\"M%u %uh%uL%s %uH%uz\"/>\n", PROF_SVG_MARGIN, top,
                 PROF_SVG_WIDTH / 10, svg_x(svg_length(busy, tally->weight)).text, y,
                 PROF_SVG_MARGIN);
        svg_draw_sum(out, tally, "busy", 'a', 0, busy, y);
    }
    svg_draw_sum(out, tally, "idle", 'i', busy, tally->idle, y);
}

static void svg_name_busiest_tasks(struct prof_sink *out, const struct prof_node *root)
{
    uint32_t named = 0;
    for (const struct prof_node *task = root->first_child;
         task && task->total * 100 >= root->total * PROF_SVG_NAMED_PERCENT;
         task = task->next_sibling) {
        prof_put_string(out, named ? ", " : " of ");
        if (named++ == PROF_SVG_NAMED_TASKS) {
            prof_put_string(out, "…");
            return;
        }
        prof_put_name(out, task->name, PROF_SYNTAX_XML);
    }
}

static void svg_draw_heading(struct prof_sink *out, const struct prof_tally *tally,
                             const struct prof_node *root)
{
    prof_put(out, "<text class=\"h\" x=\"%u\" y=\"26\">Flame graph", PROF_SVG_MARGIN);
    if (tally->filter->task.length) {
        prof_put_string(out, " of task ");
        prof_put_escaped(out, tally->filter->task, PROF_SYNTAX_XML);
    } else {
        svg_name_busiest_tasks(out, root);
    }
    if (!prof_is_of_all_time(tally)) {
        prof_put_string(out, ": ");
        prof_put_name(out, prof_kind_name(tally), PROF_SYNTAX_XML);
    }
    prof_put(out, "</text>\n<text class=\"s\" x=\"%u\" y=\"46\">%s ", PROF_SVG_MARGIN,
             prof_amount(tally, tally->weight).text);
    prof_put_name(out, prof_amount_heading(tally, "samples"), PROF_SYNTAX_XML);
    const struct prof_recording *recording = prof_recording_of(tally->profile);
    if (recording)
        prof_put(out, " of %lu %s", prof_all_events(tally), prof_unit_of(recording).text);
    if (tally->looked_at < tally->seen)
        prof_put(out, " · thinned to %u of %lu", tally->looked_at, tally->seen);
    if (tally->profile->rate_hz && !prof_is_weighted(tally))
        prof_put(out, " · %u Hz", tally->profile->rate_hz);
    if (tally->duration_ns)
        prof_put(out, " · %s s", prof_decimal(tally->duration_ns / 1000000, 3).text);
    prof_put(out, " · %u of %u CPU%s · ", tally->cpu_count, tally->profile->cpu_count,
             tally->profile->cpu_count == 1 ? "" : "s");
    if (recording)
        prof_put_string(out, "recorded by the emulator, with address spaces for tasks");
    else
        prof_put(out, "%s clock", prof_clock_name(&tally->profile->clock));
    if (tally->missed)
        prof_put(out, " · %lu ticks missed", tally->missed);
    if (tally->profile->depth == 0 && recording)
        prof_put_string(out, " · it has no callers");
    else if (tally->profile->depth == 0)
        prof_put(out, " · depth 0 records no callers; start with Prof depth=%u",
                 tally->profile->advised_depth);
    prof_put_string(out, "</text>\n");
}

/* Returns where they end. With no `out`, it only measures. */
static uint32_t svg_draw_warnings(struct prof_sink *out, const struct prof_tally *tally)
{
    uint32_t y = PROF_SVG_HEADING;
    for (enum prof_warning warning = 0; warning < PROF_WARNINGS; warning++) {
        if (!tally->warnings.texts[warning][0])
            continue;
        if (out) {
            prof_put(out, "<text class=\"w\" x=\"%u\" y=\"%u\">Warning: ", PROF_SVG_MARGIN, y + 2);
            prof_put_name(out, tally->warnings.texts[warning], PROF_SYNTAX_XML);
            prof_put_string(out, "</text>\n");
        }
        y += PROF_SVG_ROW;
    }
    return y;
}

static void svg_draw_key(struct prof_sink *out, const struct prof_tally *tally, uint32_t y)
{
    const struct prof_recording *recording = prof_recording_of(tally->profile);
    prof_put(out,
             "<text class=\"s\" x=\"%u\" y=\"%u\">Callers are below their callees. Width "
             "is a share of ",
             PROF_SVG_MARGIN, y);
    prof_put_name(out,
                  recording                  ? prof_unit_of(recording).text
                  : prof_is_weighted(tally)  ? tally->kind->name
                  : prof_is_of_irqoff(tally) ? "time with interrupts off"
                  : tally->idle              ? "busy time"
                                             : "sampled time",
                  PROF_SYNTAX_XML);
    prof_put_string(out, ", and left to right is not order. Blue: tasks. ");
    if (tally->profile->map.images) {
        prof_put_string(out, "Yellow: ");
        prof_put_name(out, tally->profile->map.images->name, PROF_SYNTAX_XML);
        prof_put_string(out, tally->profile->map.images->next ? ". Orange: other modules." : ".");
    }
    prof_put_string(out, "</text>\n");
}

enum prof_status prof_export_svg(struct prof_tally *tally, struct prof_sink *out,
                                 const void *options)
{
    (void)options;
    const struct prof_node *root = prof_build_tree(
        tally,
        &(struct prof_tree_options){.by_task = true, .without_idle = true, .from_main = true});
    if (!root)
        return PROF_ERROR_MEMORY;

    uint32_t stacks_bottom =
        svg_draw_warnings(NULL, tally) + svg_walk_stacks(NULL, tally, root, 0) * PROF_SVG_ROW;
    uint32_t root_y = stacks_bottom + (tally->idle ? 2 * PROF_SVG_ROW : 0);
    uint32_t width = PROF_SVG_WIDTH / 10 + 2 * PROF_SVG_MARGIN;
    uint32_t height = root_y + PROF_SVG_ROW + PROF_SVG_FOOT;

    prof_put(out,
             "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
             "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%u\" "
             "viewBox=\"0 0 %u %u\">\n",
             width, height, width, height);
    prof_put_string(out, svg_style);
    prof_put_string(out, "<rect width=\"100%\" height=\"100%\" fill=\"#fffdf9\"/>\n");
    svg_draw_heading(out, tally, root);
    svg_draw_warnings(out, tally);
    svg_draw_sum(out, tally, "all", 'a', 0, tally->weight, root_y);
    if (tally->idle)
        svg_draw_idle(out, tally, stacks_bottom);
    svg_walk_stacks(out, tally, root, stacks_bottom);
    svg_draw_key(out, tally, height - PROF_SVG_MARGIN);
    prof_put_svg_script(out);
    prof_put_string(out, "</svg>\n");
    return PROF_OK;
}

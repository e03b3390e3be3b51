/* profile.svg: a flame graph that needs no other file. Idle time is set apart in a strip at the
 * bottom, so that the stacks have the whole width. Lengths are in tenths of a pixel. */
#include "profiler/core/clock.h"
#include "profiler/core/memory.h"
#include "profiler/core/numbers.h"
#include "profiler/export/export.h"
#include "profiler/export/names.h"
#include "profiler/report/tree.h"

#define PROF_SVG_WIDTH 12000
#define PROF_SVG_NARROWEST 5
#define PROF_SVG_CHARACTER 73 /* of a monospaced font of 12 pixels */
#define PROF_SVG_PADDING 30
#define PROF_SVG_FEWEST_CHARACTERS 3
#define PROF_SVG_SHADES 5
/* In whole pixels. */
#define PROF_SVG_MARGIN 12
#define PROF_SVG_ROW 18
#define PROF_SVG_HEADING 62
#define PROF_SVG_FOOT 34

/* Classes: k the first image, m the others, t a task, i idle, a a sum, u of unknown origin. */
static const char svg_style[] =
    "<style>text{font:12px Menlo,Consolas,'DejaVu Sans Mono',monospace;fill:#1c1917;"
    "pointer-events:none}\n"
    ".h{font:bold 17px sans-serif}.s{font:12px sans-serif;fill:#57534e}\n"
    "g rect{stroke:#fffdf9;stroke-width:.5}g:hover>rect{stroke:#1c1917;stroke-width:1}\n"
    ".m0{fill:#f4845f}.m1{fill:#f79d65}.m2{fill:#f2766b}.m3{fill:#f8ad7a}.m4{fill:#f69070}\n"
    ".k0{fill:#f6cd61}.k1{fill:#f9dc85}.k2{fill:#eec04f}.k3{fill:#f3d574}.k4{fill:#fae39a}\n"
    ".t{fill:#9cc5e8}.i{fill:#cfe8d5}.a{fill:#e2ded8}.u{fill:#c4c0ba}.f{fill:#f1eee9}</style>\n";

struct svg_box {
    const char *name, *module;
    char color[3];
    uint32_t start, samples, whole; /* its place in a row of `whole` samples */
    uint32_t y;
};

static uint64_t svg_length(uint64_t samples, uint64_t whole)
{
    return prof_scale(samples, PROF_SVG_WIDTH, whole);
}

static struct prof_number svg_x(uint64_t tenths)
{
    return prof_decimal(tenths + (uint64_t)PROF_SVG_MARGIN * 10, 1);
}

/* The longest start of the text that takes at most so many characters. */
static struct prof_text svg_text_within(struct prof_text text, uint64_t characters)
{
    size_t length = 0;
    for (uint64_t used = 0; length < text.length;) {
        struct prof_text next = {text.bytes + length, text.length - length};
        next.length = prof_max(prof_character_length(next), 1);
        used += prof_text_columns(next);
        if (used > characters)
            break;
        length += next.length;
    }
    return (struct prof_text){text.bytes, length};
}

static void svg_label(struct prof_stream *stream, const struct svg_box *box, uint64_t x,
                      uint64_t width)
{
    struct prof_text name = prof_text_of(box->name);
    uint64_t room = prof_excess(width, (uint64_t)2 * PROF_SVG_PADDING) / PROF_SVG_CHARACTER;
    uint32_t needed = prof_text_columns(name);
    if (needed > room && room < PROF_SVG_FEWEST_CHARACTERS)
        return;

    prof_stream_print(stream, "<text x=\"%s\" y=\"%u\">", svg_x(x + PROF_SVG_PADDING).text,
                      box->y + PROF_SVG_ROW - 5);
    prof_stream_text(stream, needed > room ? svg_text_within(name, room - 1) : name,
                     PROF_SYNTAX_XML);
    if (needed > room)
        prof_stream_put(stream, "…");
    else if (needed + sizeof " 100.00%" <= room)
        prof_stream_print(stream, " <tspan opacity=\".6\">%s%%</tspan>",
                          prof_percent(box->samples, box->whole).text);
    prof_stream_put(stream, "</text>");
}

static void svg_draw_box(struct prof_stream *stream, const struct svg_box *box)
{
    uint64_t x = svg_length(box->start, box->whole);
    uint64_t width = svg_length(box->start + box->samples, box->whole) - x;

    prof_stream_put(stream, "<g><title>");
    prof_stream_name(stream, box->name, PROF_SYNTAX_XML);
    prof_stream_print(stream, " (%u sample%s, %s%%)", box->samples, box->samples == 1 ? "" : "s",
                      prof_percent(box->samples, box->whole).text);
    if (box->module && *box->module) {
        prof_stream_put(stream, " in ");
        prof_stream_name(stream, box->module, PROF_SYNTAX_XML);
    }
    prof_stream_print(stream,
                      "</title><rect x=\"%s\" y=\"%u\" width=\"%s\" height=\"%u\" rx=\"2\" "
                      "class=\"%s\"/>",
                      svg_x(x).text, box->y, prof_decimal(width, 1).text, PROF_SVG_ROW - 1,
                      box->color);
    svg_label(stream, box, x, width);
    prof_stream_put(stream, "</g>\n");
}

static void svg_draw_node(struct prof_stream *stream, const struct prof_node *node, uint32_t start,
                          uint32_t busy, uint32_t y)
{
    struct svg_box box = {node->name, NULL, {node->depth == 1 ? 't' : 'u'}, start, node->total,
                          busy,       y};
    if (node->function && node->function->image) {
        box.module = node->function->image->name;
        box.color[0] = node->function->image->index == 0 ? 'k' : 'm';
        box.color[1] = (char)('0' + prof_string_hash(node->name) % PROF_SVG_SHADES);
    }
    svg_draw_box(stream, &box);
}

static bool svg_shows(const struct prof_node *node, uint32_t busy)
{
    return svg_length(node->total, busy) >= PROF_SVG_NARROWEST;
}

/* `starts` holds, for each depth, where the next box goes. */
static void svg_draw_stacks(struct prof_stream *stream, const struct prof_node *root,
                            uint32_t *starts, uint32_t bottom)
{
    for (const struct prof_node *node = root->first_child; node && !stream->cancelled;
         node = prof_next_node(node, svg_shows(node, root->total))) {
        uint32_t start = starts[node->depth + 1] = starts[node->depth];
        starts[node->depth] += node->total;
        if (svg_shows(node, root->total))
            svg_draw_node(stream, node, start, root->total, bottom - node->depth * PROF_SVG_ROW);
    }
}

/* Busy and idle to scale, below a funnel that widens the busy part to the stacks above. */
static void svg_draw_idle(struct prof_stream *stream, const struct prof_tally *tally, uint32_t top)
{
    uint32_t busy = tally->samples - tally->idle;
    uint32_t y = top + PROF_SVG_ROW;
    if (busy) {
        prof_stream_print(stream, "<path class=\"f\" d=\"M%u %uh%uL%s %uH%uz\"/>\n",
                          PROF_SVG_MARGIN, top, PROF_SVG_WIDTH / 10,
                          svg_x(svg_length(busy, tally->samples)).text, y, PROF_SVG_MARGIN);
        svg_draw_box(stream, &(struct svg_box){"busy", NULL, "a", 0, busy, tally->samples, y});
    }
    svg_draw_box(stream,
                 &(struct svg_box){"idle", NULL, "i", busy, tally->idle, tally->samples, y});
}

static void svg_draw_heading(struct prof_stream *stream, const struct prof_tally *tally)
{
    prof_stream_print(stream, "<text class=\"h\" x=\"%u\" y=\"26\">Flame graph", PROF_SVG_MARGIN);
    if (tally->filter->task.length) {
        prof_stream_put(stream, " of task ");
        prof_stream_text(stream, tally->filter->task, PROF_SYNTAX_XML);
    }
    prof_stream_print(stream, "</text>\n<text class=\"s\" x=\"%u\" y=\"46\">%u samples",
                      PROF_SVG_MARGIN, tally->samples);
    if (tally->looked_at < tally->seen)
        prof_stream_print(stream, " · thinned to %u of %lu", tally->looked_at, tally->seen);
    if (prof_session.rate_hz)
        prof_stream_print(stream, " · %u Hz", prof_session.rate_hz);
    if (tally->duration_ns)
        prof_stream_print(stream, " · %s s", prof_decimal(tally->duration_ns / 1000000, 3).text);
    prof_stream_print(stream, " · %u of %u CPU%s · %s clock", tally->cpu_count, prof_recorder_count,
                      prof_recorder_count == 1 ? "" : "s", prof_clock_name());
    if (tally->missed)
        prof_stream_print(stream, " · %lu ticks missed", tally->missed);
    if (prof_session.depth == 0)
        prof_stream_print(stream, " · depth 0 records no callers; start with Prof depth=%u",
                          prof_default_depth());
    prof_stream_put(stream, "</text>\n");
}

static void svg_draw_key(struct prof_stream *stream, const struct prof_tally *tally, uint32_t y)
{
    prof_stream_print(stream,
                      "<text class=\"s\" x=\"%u\" y=\"%u\">Callers are below their callees. Width "
                      "is a share of %s time, and left to right is not order. Blue: tasks. ",
                      PROF_SVG_MARGIN, y, tally->idle ? "busy" : "sampled");
    if (prof_images()) {
        prof_stream_put(stream, "Yellow: ");
        prof_stream_name(stream, prof_images()->name, PROF_SYNTAX_XML);
        prof_stream_put(stream, prof_images()->next ? ". Orange: other modules." : ".");
    }
    prof_stream_put(stream, "</text>\n");
}

static uint32_t svg_stack_rows(const struct prof_node *root)
{
    uint32_t rows = 0;
    for (const struct prof_node *node = root->first_child; node;
         node = prof_next_node(node, svg_shows(node, root->total))) {
        if (svg_shows(node, root->total) && node->depth > rows)
            rows = node->depth;
    }
    return rows;
}

enum prof_status prof_export_svg(struct prof_tally *tally, const void *options)
{
    (void)options;
    const struct prof_node *root =
        prof_build_tree(tally, &(struct prof_tree_options){.by_task = true, .without_idle = true});
    uint32_t *starts = prof_scratch(PROF_MAX_TREE_DEPTH + 2, sizeof *starts);
    struct prof_stream *stream = root && starts ? prof_stream_open("profile.svg") : NULL;
    if (!stream)
        return PROF_ERROR_MEMORY;

    uint32_t stacks_bottom = PROF_SVG_HEADING + svg_stack_rows(root) * PROF_SVG_ROW;
    uint32_t root_y = stacks_bottom + (tally->idle ? 2 * PROF_SVG_ROW : 0);
    uint32_t width = PROF_SVG_WIDTH / 10 + 2 * PROF_SVG_MARGIN;
    uint32_t height = root_y + PROF_SVG_ROW + PROF_SVG_FOOT;

    prof_stream_print(stream,
                      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%u\" "
                      "viewBox=\"0 0 %u %u\">\n",
                      width, height, width, height);
    prof_stream_put(stream, svg_style);
    prof_stream_put(stream, "<rect width=\"100%\" height=\"100%\" fill=\"#fffdf9\"/>\n");
    svg_draw_heading(stream, tally);
    svg_draw_box(stream,
                 &(struct svg_box){"all", NULL, "a", 0, tally->samples, tally->samples, root_y});
    if (tally->idle)
        svg_draw_idle(stream, tally, stacks_bottom);
    svg_draw_stacks(stream, root, starts, stacks_bottom);
    svg_draw_key(stream, tally, height - PROF_SVG_MARGIN);
    prof_stream_put(stream, "</svg>\n");
    return prof_stream_close(stream);
}

/* Any bytes as a capture with a right checksum. Every view and export then runs on what was read,
 * and writing it again must give a capture that is read. */
#include "profiler/base/hash.h"
#include "profiler/export/export.h"
#include "profiler/export/sections.h"
#include "profiler/profile/capture.h"
#include "profiler/profile/weights.h"
#include "profiler/view/section/view.h"
#include "profiler/view/view.h"
#include "tests/unit/support/collector.h"

#include <assert.h>

static void discard(struct prof_sink *sink, const char *bytes, size_t count)
{
    (void)sink, (void)bytes, (void)count;
}

static void show_samples(const struct prof_report *report, const char *kind)
{
    struct prof_view_state state = {0};
    const struct prof_function_view_options function = {prof_text_of("[user]"), 20};
    const struct prof_diff_options diff = {&state.baseline, PROF_TIME_SELF, 10};
    const struct {
        prof_view *view;
        const void *options;
    } views[] = {
        {prof_view_addresses, &(struct prof_address_options){1, true}},
        {prof_view_functions, &(struct prof_function_options)PROF_SUMMARY_OPTIONS},
        {prof_view_tasks, NULL},
        {prof_view_tree, &(struct prof_tree_view_options){100, false}},
        {prof_view_callers, &function},
        {prof_view_lines, &(struct prof_function_view_options){.top = 20}},
        {prof_view_flame, &(struct prof_function_view_options){.top = 20}},
        {prof_view_slots, &(struct prof_slots_options){.zoom = &state.zoom}},
        {prof_view_who, &(struct prof_slots_options){&state.zoom, .action = PROF_SLOTS_WHO}},
        {prof_view_keep, &diff},
        {prof_view_diff, &diff},
        {prof_view_top, &(struct prof_top_options){.pinned = &state.pinned}},
        {prof_export_folded, NULL},
        {prof_export_pprof, NULL},
        {prof_export_svg, NULL},
        {prof_export_csv, NULL},
        {prof_export_trace, NULL},
    };
    struct prof_filter filter = {.cpu = PROF_ALL_CPUS, .of = prof_text_of(kind)};
    for (size_t i = 0; i < PROF_COUNT_OF(views); i++)
        prof_run_view(report, &filter, views[i].view, views[i].options);
    enum prof_known_kind known = prof_known_kind(filter.of);
    if (known == PROF_LOCKS || (known == PROF_WAITS && report->profile->weights->tasks))
        prof_run_view(report, &filter, known == PROF_LOCKS ? prof_view_locks : prof_view_waits,
                      &(uint32_t){5});
}

static void show_kinds(const struct prof_report *report)
{
    prof_view_status(report->profile, report->out);
    show_samples(report, "");
    show_samples(report, "irqoff");
    for (uint32_t i = 1; i < report->profile->kind_count; i++)
        show_samples(report, report->profile->kinds[i].name);
    struct prof_filter exact = {PROF_ALL_CPUS, .by_symbol = true, .may_choose_no_sample = true};
    prof_run_view(report, &exact, prof_view_counts, &(struct prof_counts_options){20, false});
    prof_run_view(report, &exact, prof_export_csv, NULL);
}

static void show_sections(const struct prof_report *report)
{
    const struct prof_section_profile *sections = report->profile->sections;
    struct prof_section_tree *tree = sections ? prof_section_tree(sections, report->arena) : NULL;
    if (tree)
        prof_view_sections(tree, sections->clock.hz ? PROF_UNIT_MS : PROF_UNIT_CYCLES,
                           report->arena, report->out);
    if (tree && sections->clock.hz)
        prof_export_sections(tree, report->out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static _Alignas(16) char memory[4 << 20];
    struct prof_arena arena;
    prof_arena_init(&arena, memory, sizeof memory);
    uint8_t *file = memcpy(malloc(size), data, size);
    if (size >= 8)
        memcpy(file + size - 8, &(uint32_t){prof_crc32(0, file, size - 8)}, 4);

    struct prof_profile profile;
    if (!prof_read_capture(file, size, &arena, &profile)) {
        struct prof_report report = {&profile, &arena, &(struct prof_sink){.write = discard}};
        show_kinds(&report);
        show_sections(&report);

        struct collector again = new_collector();
        if (prof_write_capture(&profile, &arena, &again.sink) == PROF_OK) {
            prof_arena_init(&arena, memory, sizeof memory);
            assert(!prof_read_capture(again.bytes, again.size, &arena, &profile));
        }
        free(again.bytes);
    }
    free(file);
    return 0;
}

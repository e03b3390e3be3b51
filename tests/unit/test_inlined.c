/* Tables whose optional parts give one address several frames.
 *
 * main calls draw. In draw, clip is inlined at a.c:10, and min is inlined in clip at a.c:20.
 * min has a symbol of its own as well. */
#include "profiler/export/export.h"
#include "profiler/image/format.h"
#include "profiler/library/report.h"
#include "tests/unit/support/collector.h"
#include "tests/unit/support/samples.h"

enum {
    MAIN = 0x1000,
    DRAW = MAIN + FAKE_FUNCTION_SIZE,
    MIN = DRAW + FAKE_FUNCTION_SIZE,
    IN_CLIP = DRAW + 0x20,
    IN_MIN = DRAW + 0x30
};

static struct {
    _Alignas(8) char version_1[1024];
    struct prof_stored_function functions[4];
    struct prof_stored_symbol_name symbols[3];
    struct prof_stored_call calls[2];
    struct prof_stored_call_range ranges[3];
    struct prof_stored_line lines[2];
    uint32_t files[1];
    char main[8], draw[8], clip[8], min[4], file[4];
    struct prof_stored_part parts[5];
    struct prof_tables_trailer trailer;
    char end[];
} blob;

#define AT(field) (uint32_t)((char *)&blob.field - (char *)&blob)

static int make_tables(void **state)
{
    (void)state;
    const struct prof_tables *plain =
        fake_tables(MAIN, (const char *[]){"main", "draw", "min", NULL});
    blob = (__typeof__(blob)){
        .functions = {{AT(main), AT(main)},
                      {AT(draw), AT(draw)},
                      {AT(min), AT(min)},
                      {AT(clip), AT(clip)}},
        .symbols = {{AT(main), 0}, {AT(draw), 1}, {AT(min), 2}},
        .calls = {{3, 0, 1, 10}, {2, 1, 2, 20}},
        .ranges = {{IN_CLIP - MAIN, 1}, {IN_MIN - MAIN, 2}, {IN_MIN - MAIN + 0x10, 0}},
        .lines = {{0, 1}, {IN_MIN - MAIN, 30}},
        .files = {AT(file)},
        .main = "main",
        .draw = "draw",
        .clip = "clip",
        .min = "min",
        .file = "a.c",
        .parts = {{77, {UINT32_MAX, UINT32_MAX}}, /* of a later release */
                  {PROF_PART_CALLS, {AT(calls), 2}},
                  {PROF_PART_CALL_RANGES, {AT(ranges), 3}},
                  {PROF_PART_FUNCTIONS, {AT(functions), 4}},
                  {PROF_PART_SYMBOL_NAMES, {AT(symbols), 3}}},
        .trailer = {{AT(parts), 5}, PROF_PARTS_VERSION}};
    struct prof_tables *tables = memcpy(&blob, plain, plain->size);
    tables->flags |= PROF_TABLES_HAVE_PARTS;
    tables->size = AT(end);
    tables->files = (struct prof_array){AT(files), 1};
    tables->lines = (struct prof_array){AT(lines), 2};
    return 0;
}

static void take_samples(uint32_t depth)
{
    assert_int_equal(host_attach(host_port(1, 1 << 20)), PROF_OK);
    assert_int_equal(prof_attach_tables("app", &blob, 0), PROF_OK);
    assert_int_equal(prof_start(depth, 0, 0), PROF_OK);
    FAKE_TICKS(500, .frames = {IN_MIN, MAIN + 8});
    FAKE_TICKS(300, .frames = {MIN, IN_CLIP + 5, MAIN + 8});
    FAKE_TICKS(200, .frames = {DRAW, MAIN + 8});
}

static void expect_export(prof_view *export, bool by_symbol, const char *part)
{
    struct collector file = new_collector();
    struct prof_report report;
    assert_int_equal(prof_report_begin(&report), PROF_OK);
    report.out = &file.sink;
    struct prof_filter filter = {.cpu = PROF_ALL_CPUS, .by_symbol = by_symbol};
    assert_int_equal(prof_run_view(&report, &filter, export, NULL), PROF_OK);
    prof_report_end();
    assert_contains(file.bytes, part);
    free(file.bytes);
}

static void every_reader_of_stacks_sees_the_inlined_frames(void **state)
{
    (void)state;
    take_samples(5);
    expect_export(prof_export_folded, false,
                  "kernel;main;draw 200\nkernel;main;draw;clip;min 800\n");
    expect_export(prof_export_folded, true, "kernel;main;draw 700\nkernel;main;draw;min 300\n");
    expect_export(prof_export_svg, false, "clip (800 samples, 80.00%)");
    expect_export(prof_export_trace, false, "\"dur\":800000,\"name\":\"clip\"");

    const char *report = output_of("ProfFuncs top=9");
    assert_contains(report, "  80.00       800  min ");
    assert_contains(report, " 100.00       200  draw ");
    assert_contains(report, "  80.00         0  clip ");
    assert_contains(output_of("ProfCallers min"),
                    " 100.00   80.00      800  ########## clip [i]\n");
    assert_contains(output_of("ProfLines draw"), "   0.00   80.00        0  a.c:10\n");
    assert_contains(output_of("ProfLines clip"), "   0.00   50.00        0  a.c:20\n");
    assert_contains(output_of("ProfRep"), " 50.00 000001F4:&draw+0x0030\n");
}

static void at_depth_0_one_address_is_still_several_frames(void **state)
{
    (void)state;
    take_samples(0);
    expect_export(prof_export_folded, false, "kernel;[truncated];draw;clip;min 500\n");
    assert_contains(output_of("ProfFuncs"), "      -       800  min ");
}

static void unsound_parts_are_refused(void **state)
{
    uint32_t *fields[] = {&blob.calls[0].outer,
                          &blob.calls[1].depth,
                          &blob.calls[1].function,
                          &blob.functions[3].name,
                          &blob.functions[0].linkage_name,
                          &blob.symbols[2].name,
                          &blob.symbols[0].function,
                          &blob.parts[4].entries.count,
                          &blob.parts[1].entries.count,
                          &blob.parts[2].entries.offset,
                          &blob.trailer.parts.count,
                          &((struct prof_tables *)&blob)->version};
    for (size_t i = 0; i < PROF_COUNT_OF(fields); i++) {
        make_tables(state);
        assert_non_null(prof_tables_open(&blob));
        *fields[i] += 4000;
        assert_null(prof_tables_open(&blob));
    }
}

static void parts_of_a_later_version_are_skipped(void **state)
{
    make_tables(state);
    blob.trailer.version++;
    take_samples(5);
    expect_export(prof_export_folded, false, "kernel;main;draw 700\nkernel;main;draw;min 300\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_reader_of_stacks_sees_the_inlined_frames),
        cmocka_unit_test(at_depth_0_one_address_is_still_several_frames),
        cmocka_unit_test(unsound_parts_are_refused),
        cmocka_unit_test(parts_of_a_later_version_are_skipped),
    };
    return cmocka_run_group_tests(tests, make_tables, NULL);
}

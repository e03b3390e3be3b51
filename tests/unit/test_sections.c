/* Sections on a clock that the test moves by hand: one cycle is one nanosecond. */
#include "profiler/include/tickprof_shell.h"
#include "profiler/section/stacks.h"
#include "tests/unit/support/samples.h"

#include <string.h>

#define BLOCK_SIZE (32 << 20)
#define KIB ((size_t)1024)

static struct prof_task tasks[3];

static int attach(void **cpu_count)
{
    host_cpu = 0;
    for (uint32_t i = 0; i < PROF_COUNT_OF(tasks); i++)
        tasks[i] = (struct prof_task){.id = i, .name = i ? "worker" : "idle", .idle = !i};
    return host_attach(host_port(*cpu_count ? 2 : 1, BLOCK_SIZE));
}

static int detach(void **unused)
{
    (void)unused;
    host_detach();
    return 0;
}

static void call_of(uint64_t cycles)
{
    PROF_SCOPE("call");
    host_cycles += cycles;
}

static void a_clock_that_steps_back_adds_nothing(void **unused)
{
    (void)unused;
    call_of(1000);
    call_of(1000);
    call_of((uint64_t)-500);
    struct prof_section_totals row = totals_of("call", NULL);
    assert_int_equal(row.calls, 3);
    assert_int_equal(row.total, 2000);
    assert_int_equal(row.elapsed, 2000);
    assert_int_equal(row.shortest, 0);
}

static void a_section_follows_its_task_to_another_cpu(void **unused)
{
    (void)unused;
    prof_task_switch(0, &tasks[1]);
    PROF_BEGIN("call");
    host_cycles += 100;
    prof_task_switch(0, &tasks[2]);
    call_of(7);
    host_cycles += 1000;
    prof_task_switch(host_cpu = 1, &tasks[1]);
    host_cycles += 20;
    PROF_END("call");

    struct prof_section_totals row = totals_of("call", NULL);
    assert_int_equal(row.total, 127);
    assert_int_equal(row.elapsed, 1134);
    assert_int_equal(row.recursive_calls, 0);
}

static void markers_work_in_an_interrupt_handler(void **unused)
{
    (void)unused;
    prof_task_switch(0, &tasks[1]);
    output_of("SectionIrq irq; SectionExclude irq job");
    PROF_BEGIN("job");
    host_cycles += 100;
    prof_interrupt_begin(0);
    host_cycles += 5;
    call_of(30);
    prof_interrupt_end(0);
    PROF_END("job");
    assert_int_equal(totals_of("job", NULL).total, 100);
    assert_int_equal(totals_of("irq", NULL).total, 35);
    assert_int_equal(totals_of("irq", NULL).self, 5);
}

static void nested_exclusions_are_taken_out_once(void **unused)
{
    (void)unused;
    output_of("SectionExclude wait job; SectionExclude call job");
    PROF_BEGIN("all");
    PROF_BEGIN("job");
    host_cycles += 1;
    PROF_BEGIN("wait");
    host_cycles += 10;
    call_of(100);
    PROF_END("wait");
    call_of(1000);
    PROF_END("job");
    PROF_END("all");
    assert_int_equal(totals_of("job", NULL).total, 1);
    assert_int_equal(totals_of("all", NULL).total, 1111);
}

static void an_exclusion_holds_for_the_open_call(void **unused)
{
    (void)unused;
    PROF_BEGIN("job");
    for (uint32_t call = 0; call < 3; call++) {
        PROF_SCOPE("wait");
        host_cycles += 10;
        if (call == 2)
            output_of("SectionExclude wait job");
    }
    PROF_END("job");
    assert_int_equal(totals_of("job", NULL).total, 20);
}

static void the_report_has_frames_overruns_and_work(void **unused)
{
    (void)unused;
    static const uint64_t times[] = {2000, 6000, 1000};
    PROF_EXPECT("call", 2);
    PROF_FRAME();
    for (size_t i = 0; i < PROF_COUNT_OF(times); i++) {
        call_of(times[i]);
        PROF_WORK("call", "bytes", 1500);
        host_cycles += 1000;
        PROF_FRAME();
    }
    const char *report = output_of("Sections unit=us");
    assert_contains(report, "Sections in us, on a clock of 1000.000 MHz; 3 frames, 250000.0 a");
    assert_contains(report, "call            3   9.000  9.000    9.000        -   75.00\n"
                            "Other               3.000                            25.00\n"
                            "Total              12.000                           100.00\n");
    assert_contains(report, "call        1.000  3.000  6.000     2.000         1\n");
    assert_contains(report, "call         1.000  3.000  6.000   75.00\n"
                            "Whole frame  2.000  4.000  7.000  100.00\n");
    assert_contains(report, "call        bytes   4500    1500.0    2.000  500.00\n");
    assert_contains(output_of("Sections unit=percent"), "3   75.00  75.00    75.00");
    assert_contains(output_of("Sections unit=cycles"), "3   9000  9000     9000");
    assert_contains(output_of("Sections"), "3  0.009000  0.009000");
    assert_contains(output_of("SectionOsd ON ns"), "1000        6000  50.00%");
    assert_contains(output_of("SectionOsd OFF"), "frame 3 took 2000");
    assert_contains(output_of("ProfExport trace"), "Sent trace.json");
}

static struct prof_marker many[12] = {{"a0", 0}, {"a1", 0}, {"a2", 0}, {"a3", 0},
                                      {"a4", 0}, {"a5", 0}, {"a6", 0}, {"a7", 0},
                                      {"a8", 0}, {"a9", 0}, {"b0", 0}, {"b1", 0}};

static void fill_the_overlay(void)
{
    for (size_t i = 0; i < PROF_COUNT_OF(many); i++) {
        prof_section_begin(&many[i]);
        host_cycles += 1000000 - i;
        prof_section_end(&many[i]);
    }
}

static void the_overlay_gives_its_rows_to_live_sections_first(void **unused)
{
    (void)unused;
    fill_the_overlay();
    call_of(10);
    const char *bars = output_of("SectionOsd ON");
    assert_contains(bars, "3 more");
    assert_null(strstr(bars, "\ncall "));
    call_of(10);
    bars = output_of("SectionOsd OFF");
    assert_contains(bars, "\ncall ");
    assert_contains(bars, "\na8 ");
    assert_null(strstr(bars, "\na9 "));
}

static void the_overlay_ranks_by_the_last_frame(void **unused)
{
    (void)unused;
    fill_the_overlay();
    PROF_FRAME();
    call_of(10);
    PROF_FRAME();
    assert_contains(output_of("SectionOsd ON"), "\ncall ");
}

static void an_expected_time_holds_for_the_open_call(void **unused)
{
    (void)unused;
    for (uint32_t call = 0; call < 100; call++) {
        PROF_BEGIN("call");
        PROF_EXPECT("call", call % 10 == 9 ? 1 : 3);
        host_cycles += 2000;
        PROF_END("call");
    }
    assert_int_equal(totals_of("call", NULL).overruns, 10);
}

static void a_loop_with_both_frame_marks_has_one_frame_a_round(void **unused)
{
    (void)unused;
    for (uint32_t round = 0; round < 10; round++) {
        PROF_BEGIN("frame");
        call_of(900);
        PROF_END("frame");
        host_cycles += 100;
        PROF_FRAME();
    }
    const char *report = output_of("Sections unit=ns");
    assert_contains(report, "; 10 frames");
    assert_contains(report, "Whole frame  1000  1000   1000  100.00\n");
}

static void a_pause_is_no_part_of_a_frame(void **unused)
{
    (void)unused;
    PROF_FRAME();
    host_cycles += 1000;
    prof_pause_sections();
    host_cycles += 5000;
    prof_resume_sections();
    PROF_FRAME();
    assert_contains(output_of("Sections unit=ns"), "Whole frame  1000  1000   1000  100.00\n");
}

static void the_total_holds_a_call_that_was_open_at_a_reset(void **unused)
{
    (void)unused;
    PROF_BEGIN("job");
    for (uint32_t call = 0; call < 10; call++) {
        if (call == 3 || call == 8)
            output_of("SectionReset");
        call_of(100);
    }
    assert_contains(output_of("Sections unit=ns"), "Total                200 ");
    PROF_END("job");
    assert_contains(output_of("Sections unit=ns"),
                    "job             1   1000     0     1000        -  100.00\n"
                    "  call          2    200   200      200    20.00   20.00\n"
                    "Other                800                           80.00\n");
}

static void the_time_of_a_removed_section_becomes_other(void **unused)
{
    (void)unused;
    PROF_BEGIN("job");
    host_cycles += 100;
    call_of(900);
    PROF_END("job");
    assert_contains(output_of("SectionRemove call; Sections unit=ns"),
                    "job             1   1000   100     1000        -  100.00\n"
                    "Other                900                           90.00\n");
    output_of("SectionReset");
    call_of(5);
    assert_contains(output_of("Sections unit=ns"), "Total                  5 ");
}

static void time_excluded_from_a_parent_is_no_share_of_it(void **unused)
{
    (void)unused;
    output_of("SectionExclude call job");
    PROF_BEGIN("job");
    host_cycles += 800;
    PROF_BEGIN("show");
    host_cycles += 100;
    call_of(100);
    PROF_END("show");
    PROF_END("job");
    assert_contains(output_of("Sections unit=ns"),
                    "  show          1    200   100      200        -   20.00\n"
                    "    call        1    100   100      100    50.00   10.00\n");
}

static void a_cached_section_survives_reset_removal_and_exit(void **unused)
{
    call_of(5);
    output_of("SectionReset");
    call_of(7);
    assert_int_equal(totals_of("call", NULL).total, 7);
    output_of("SectionRemove call");
    call_of(11);
    assert_int_equal(totals_of("call", NULL).total, 11);

    host_detach();
    call_of(13);
    PROF_FRAME();
    attach(unused);
    PROF_BEGIN("newer");
    PROF_END("newer");
    call_of(17);
    assert_int_equal(totals_of("call", NULL).total, 17);
    assert_int_equal(totals_of("newer", NULL).calls, 1);
}

static void long_names_that_start_alike_stay_apart(void **unused)
{
    (void)unused;
#define LONG "0123456789012345678901234567890123456789012345678901234567890123456789"
    PROF_BEGIN(LONG "a");
    PROF_END(LONG "b");
    assert_contains(output_of("Sections"), "ended without a begin");
    assert_int_equal(prof_command("Section " LONG " Sections"), PROF_ERROR_ARGUMENT);
}

static void small_blocks_have_small_tables_or_none(void **unused)
{
    (void)unused;
    assert_int_equal(host_attach(host_port(1, 64 * KIB)), PROF_OK);
    call_of(5);
    assert_int_equal(prof_command("Sections"), PROF_ERROR_MEMORY);
    assert_contains(host_output(), "sections need a larger block; 128 KiB a CPU would do");
    assert_int_equal(host_attach(host_port(1, 128 * KIB)), PROF_OK);
    call_of(5);
    assert_int_equal(totals_of("call", NULL).total, 5);
}

#define RANDOM_SECTIONS 6
#define RANDOM_DEPTH 20

/* What a task should be charged, worked out a step at a time. */
struct model {
    uint32_t open[RANDOM_DEPTH], depth;
};
static uint64_t model_total[RANDOM_SECTIONS], model_self[RANDOM_SECTIONS];
static uint64_t model_elapsed[RANDOM_SECTIONS], model_calls[RANDOM_SECTIONS];
static struct prof_marker random_markers[RANDOM_SECTIONS] = {{"a", 0}, {"b", 0}, {"c", 0},
                                                             {"d", 0}, {"e", 0}, {"f", 0}};

static void pass_time(const struct model *model, bool running, uint64_t cycles)
{
    bool counted[RANDOM_SECTIONS] = {0};
    for (uint32_t i = 0; i < model->depth; i++) {
        uint32_t section = model->open[i];
        model_elapsed[section] += counted[section] ? 0 : cycles;
        model_total[section] += counted[section] || !running ? 0 : cycles;
        model_self[section] += running && i + 1 == model->depth ? cycles : 0;
        counted[section] = true;
    }
}

static void end_innermost(struct model *model)
{
    uint32_t section = model->open[--model->depth];
    model_calls[section]++;
    prof_section_end(&random_markers[section]);
}

static void random_programs_match_a_model(void **unused)
{
    (void)unused;
    struct model models[2] = {0};
    uint32_t running = 0;
    uint64_t seed = 1;
    prof_task_switch(0, &tasks[1]);
    for (uint32_t step = 0; step < 200000; step++) {
        seed = seed * 6364136223846793005U + 1;
        uint32_t choice = (uint32_t)(seed >> 40) % 100, cycles = (uint32_t)(seed >> 20) % 50;
        struct model *model = &models[running];
        if (choice < 3) {
            running ^= 1;
            prof_task_switch(0, &tasks[1 + running]);
        } else if (choice < 42 && model->depth < RANDOM_DEPTH) {
            model->open[model->depth++] = choice % RANDOM_SECTIONS;
            prof_section_begin(&random_markers[choice % RANDOM_SECTIONS]);
        } else if (model->depth) {
            end_innermost(model);
        }
        host_cycles += cycles;
        pass_time(&models[0], running == 0, cycles);
        pass_time(&models[1], running == 1, cycles);
    }
    for (running = 0; running < 2; running++)
        for (prof_task_switch(0, &tasks[1 + running]); models[running].depth;)
            end_innermost(&models[running]);

    for (uint32_t section = 0; section < RANDOM_SECTIONS; section++) {
        struct prof_section_totals row = totals_of(random_markers[section].name, NULL);
        assert_int_equal(row.calls, model_calls[section]);
        assert_int_equal(row.total, model_total[section]);
        assert_int_equal(row.self, model_self[section]);
        assert_int_equal(row.elapsed, model_elapsed[section]);
    }
}

#define ON_ONE_CPU(test) cmocka_unit_test_setup_teardown(test, attach, detach)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_ONE_CPU(a_clock_that_steps_back_adds_nothing),
        cmocka_unit_test_prestate_setup_teardown(a_section_follows_its_task_to_another_cpu, attach,
                                                 detach, tasks),
        ON_ONE_CPU(markers_work_in_an_interrupt_handler),
        ON_ONE_CPU(nested_exclusions_are_taken_out_once),
        ON_ONE_CPU(an_exclusion_holds_for_the_open_call),
        ON_ONE_CPU(the_report_has_frames_overruns_and_work),
        ON_ONE_CPU(the_overlay_gives_its_rows_to_live_sections_first),
        ON_ONE_CPU(the_overlay_ranks_by_the_last_frame),
        ON_ONE_CPU(an_expected_time_holds_for_the_open_call),
        ON_ONE_CPU(a_loop_with_both_frame_marks_has_one_frame_a_round),
        ON_ONE_CPU(a_pause_is_no_part_of_a_frame),
        ON_ONE_CPU(the_total_holds_a_call_that_was_open_at_a_reset),
        ON_ONE_CPU(the_time_of_a_removed_section_becomes_other),
        ON_ONE_CPU(time_excluded_from_a_parent_is_no_share_of_it),
        ON_ONE_CPU(a_cached_section_survives_reset_removal_and_exit),
        ON_ONE_CPU(long_names_that_start_alike_stay_apart),
        ON_ONE_CPU(small_blocks_have_small_tables_or_none),
        ON_ONE_CPU(random_programs_match_a_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

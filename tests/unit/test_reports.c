/* ProfRep, ProfFuncs, ProfTasks and ProfStatus, on samples whose answers are known. */
#include "profiler/record/session.h"
#include "tests/unit/support/samples.h"

#include "profiler/include/tickprof_shell.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAIN = 0x1000,
    SLOW = 0x1100,
    MATCH = 0x1200,
    COLD = 0x1300,
    CODE_END = 0x1400
};
static const char *const names[] = {"main", "deflate_slow", "longest_match", "longest_match.cold",
                                    NULL};

#define ZLIB .task_id = 7, .task_name = "zlib"

static void attach(uint32_t cpus, size_t memory, size_t max_addresses)
{
    struct prof_port port = host_port(cpus, memory);
    port.max_addresses = max_addresses;
    assert_int_equal(host_attach(port), PROF_OK);
    fake_image("zlib", MAIN, names);
}

/* The number that starts the line which holds `part`. */
static double share_of(const char *output, const char *part)
{
    assert_contains(output, part);
    const char *at = strstr(output, part);
    while (at > output && at[-1] != '\n')
        at--;
    return atof(at);
}

static void functions_leave_out_only_the_kernels_way_to_a_module(void **state)
{
    (void)state;
    enum {
        START = 0x9000,
        QSORT = 0x9100
    };
    assert_int_equal(host_attach(host_port(1, 1 << 20)), PROF_OK);
    fake_image("kernel", START, (const char *const[]){"start_up", "qsort", NULL});
    fake_image("zlib", MAIN, names);
    output_of("Prof 7");
    FAKE_TICKS(10, ZLIB, .frames = {MATCH + 1, QSORT + 9, MAIN + 9, START + 9});

    const char *brief = output_of("ProfFuncs");
    assert_contains(brief, " main ");
    assert_contains(brief, " qsort ");
    assert_contains(brief, "and 1 more, with 0.00% (0 samples); top=4 shows all");
    assert_null(strstr(brief, "start_up"));
    assert_contains(output_of("ProfFuncs top=4"), "start_up");
    assert_contains(output_of("ProfFuncs sort=total"), "start_up");
}

static void report_has_the_documented_form(void **state)
{
    (void)state;
    attach(1, 1 << 20, 0);
    assert_string_equal(output_of("ProfRep"), "Profiler Not Active\nNo Profiler Statistic\n");
    assert_string_equal(output_of("Prof"), "");
    FAKE_TICKS(1500, .idle = true);
    FAKE_TICKS(438, ZLIB, .frames = {MATCH + 0xC9});
    FAKE_TICKS(62, ZLIB, .frames = {SLOW + 0xA4});

    const char *expected =
        "Profiler Not Active\n"
        " %Time Hits:    &Function+Offset\n"
        "  3.10 0000003E:&deflate_slow+0x00A4\n"
        " 21.90 000001B6:&longest_match+0x00C9\n"
        " 75.00 000005DC:SYS_IDLE_PT+0x0000\n"
        " %Time Hits:    &Function+Offset\n"
        "Total Time:2.000000s\n"
        "CPU 0: idle 75.00%, tasks 25.00% (zlib 25.00%)\n"
        "2000 samples at 1000 Hz, 0 missed\n"
        "A fixed tick misplaces work that is in step with it, or has interrupts off.\n"
        "Clock: hardware. Real time.\n";
    assert_string_equal(output_of("ProfRep"), strchr(expected, '\n') + 1);
    FAKE_TICKS(100, .idle = true);
    assert_string_equal(output_of("ProfRep"), expected);
    assert_null(strstr(output_of("ProfRep 63"), "deflate_slow"));
    assert_contains(output_of("ProfRep 62"), "deflate_slow");
}

static void leave_it_and_a_wrong_cpu_keep_the_profile_running(void **state)
{
    (void)state;
    attach(2, 1 << 20, 0);
    output_of("Prof");
    FAKE_TICKS(10, .idle = true);
    assert_contains(output_of("ProfRep(,ON)"), "Note: too few samples (10)");
    assert_int_equal(prof_start(0, 2, 0), PROF_ERROR_CPU);
    assert_string_equal(host_output(), "ERROR: Invalid CPU for prof_start: the last is 1\n");
    assert_int_equal(prof_start(0, 0, 500), PROF_ERROR_UNSUPPORTED);
    FAKE_TICKS(10, .idle = true);
    FAKE_TICKS(10, .idle = true, .cpu = 1);
    const char *output = output_of("ProfRep");
    assert_contains(output, "\n20 samples at");
    assert_contains(output, "CPU 0 of 2; use cpu=all");
}

static void each_address_and_function_counts_once_a_sample(void **state)
{
    (void)state;
    attach(1, 1 << 20, 0);
    output_of("Prof 7");
    /* Recursion, interrupted at the very address that its calls return to. */
    FAKE_TICKS(100, ZLIB, .frames = {SLOW + 9, SLOW + 9, SLOW + 9, SLOW + 9, SLOW + 9, MAIN + 5});
    FAKE_TICKS(300, ZLIB, .frames = {COLD, MATCH + 4, MAIN + 5});
    FAKE_TICKS(600, .idle = true);

    const char *output = output_of("ProfRep");
    assert_contains(output, "Offset\n 10.00 00000064:&deflate_slow+0x0009\n 30.00");
    assert_contains(output, " 30.00 0000012C:&longest_match.cold+0x0000\n");
    assert_contains(output, " 40.00 00000190:&main+0x0005\n 60.00 00000258:SYS_IDLE_PT+0x0000\n %");
    assert_contains(output_of("ProfRep group=ON"), " 30.00 0000012C:&longest_match+0x0004\n"
                                                   " 30.00 0000012C:&longest_match.cold+0x0000\n"
                                                   " 30.00 0000012C:&longest_match (subtotal)\n");
    assert_contains(output_of("ProfFuncs"),
                    "Functions: shares of busy time; idle 60.00%\n"
                    "  Self%  +/-95%  Total%   Samples  Function       Module\n"
                    "  75.00    4.24   75.00       300  longest_match  zlib\n"
                    "  25.00    4.24   25.00       100  deflate_slow   zlib\n"
                    "   0.00    0.68  100.00         0  main           zlib\n");
    assert_contains(output_of("ProfFuncs 1 total"), "main      zlib\nand 2 more, with 100.00%");
}

static void a_call_at_a_functions_end_is_named_after_it(void **state)
{
    (void)state;
    attach(1, 1 << 20, 0);
    output_of("Prof 1");
    FAKE_TICKS(1, ZLIB, .frames = {SLOW, SLOW});
    FAKE_TICKS(2, ZLIB, .frames = {CODE_END, CODE_END});
    const char *output = output_of("ProfRep");
    assert_contains(output, "00000001:&deflate_slow+0x0000\n");
    assert_contains(output, "00000001:&main+0x0100\n");
    assert_contains(output, "00000002:&longest_match.cold+0x0100\n");
    assert_contains(output, "00000002:0x0000000000001400\n");
}

static void cut_stacks_are_counted(void **state)
{
    (void)state;
    attach(1, 1 << 20, 0);
    output_of("Prof 1");
    FAKE_TICKS(10, ZLIB, .frames = {MATCH, SLOW + 1, MAIN + 1});
    FAKE_TICKS(30, ZLIB, .frames = {MATCH}, .lost = true);
    FAKE_TICKS(60, ZLIB, .frames = {SLOW, MAIN + 1});
    const char *output = output_of("ProfFuncs");
    assert_contains(output, "10 stacks (10.00%) are [truncated] at depth 1");
    assert_contains(output, "30 stacks (30.00%) are [truncated]: they could not be followed");
}

static void interrupts_on_an_idle_cpu_and_ring_3_have_their_own_names(void **state)
{
    (void)state;
    attach(1, 1 << 20, 0);
    output_of("Prof 3");
    FAKE_TICKS(50, .idle = true);
    FAKE_TICKS(30, .idle = true, .in_interrupt = true, .frames = {MATCH});
    FAKE_TICKS(20, ZLIB, .user = true, .frames = {MATCH, MAIN + 1});
    const char *output = output_of("ProfRep");
    assert_contains(output, "Offset\n 20.00 00000014:[user]\n 30.00 0000001E:&longest_match");
    assert_contains(output, "idle 50.00%, tasks 50.00% ([interrupts] 30.00%, zlib 20.00%)");
}

static void samples_keep_their_names_when_other_code_takes_the_address(void **state)
{
    (void)state;
    attach(1, 1 << 20, 0);
    const void *other = fake_tables(MAIN, (const char *const[]){"main", "decode", NULL});
    output_of("Prof 1");
    FAKE_TICKS(30, ZLIB, .frames = {SLOW + 2, MAIN + 1});
    assert_int_equal(prof_attach_tables("stb", other, 0), PROF_OK);
    FAKE_TICKS(50, ZLIB, .frames = {SLOW + 2, MAIN + 1});
    assert_int_equal(prof_attach_tables("stb", other, 0x8000), PROF_OK);
    FAKE_TICKS(20, ZLIB, .frames = {0x8000 + SLOW + 2, 0x8000 + MAIN + 1});

    const char *output = output_of("ProfRep");
    assert_contains(output, " 30.00 0000001E:&deflate_slow+0x0002\n");
    assert_contains(output, " 30.00 0000001E:&main (zlib)+0x0001\n");
    assert_contains(output, " 70.00 00000046:&decode+0x0002\n");
    assert_contains(output, " 70.00 00000046:&main (stb)+0x0001\n");
}

static void a_full_array_covers_the_whole_run(void **state)
{
    (void)state;
    attach(1, 4 << 20, 20000);
    output_of("Prof");
    FAKE_TICKS(50000, ZLIB, .frames = {MAIN});
    FAKE_TICKS(50000, ZLIB, .frames = {SLOW});
    FAKE_TICKS(100000, ZLIB, .frames = {MATCH});
    const char *output = output_of("ProfRep");
    assert_float_equal(share_of(output, "&main"), 25, 1.3);
    assert_float_equal(share_of(output, "&deflate_slow"), 25, 1.3);
    assert_contains(output, "200000 samples at 1000 Hz, 0 missed; 20000 kept");
}

static void each_cpu_is_weighted_by_what_it_saw(void **state)
{
    (void)state;
    attach(2, 4 << 20, 1000);
    output_of("Prof cpu=all");
    FAKE_TICKS(9000, ZLIB, .frames = {MAIN});
    FAKE_TICKS(1000, ZLIB, .frames = {SLOW}, .cpu = 1);
    const char *output = output_of("ProfRep");
    assert_float_equal(share_of(output, "&main"), 90, 0.1);
    assert_contains(output, "88.89% of a CPU's ticks were missed");
    assert_float_equal(share_of(output_of("ProfFuncs cpu=1"), "deflate_slow"), 100, 0);
}

static void a_small_block_reports_on_fewer_samples_and_says_so(void **state)
{
    (void)state;
    attach(1, 64 << 10, 0);
    output_of("Prof");
    for (uint64_t i = 0; i < 800; i++) {
        FAKE_TICKS(1, ZLIB, .frames = {0x900000 + i});
        FAKE_TICKS(1, ZLIB, .frames = {MAIN});
    }
    const char *output = output_of("ProfRep");
    assert_contains(output, "Note: memory is short");
    assert_float_equal(share_of(output, "&main"), 50, 15);
}

static void task_times_come_from_the_clock_despite_lost_ticks(void **state)
{
    (void)state;
    static struct prof_task idle = {.idle = true}, first = {.id = 3, .name = "zlib"},
                            second = {.id = 4, .name = "zlib"};
    attach(1, 1 << 20, 0);
    prof_task_switch(0, &idle);
    output_of("Prof");
    FAKE_TICKS(50, .frames = {MAIN});
    prof_interrupt_begin(0);
    host_cycles += 5000000;
    prof_interrupt_end(0);
    prof_task_switch(0, &first);
    host_cycles += 30000000;
    prof_task_switch(0, &second);
    FAKE_TICKS(15, .frames = {MAIN});

    const char *output = output_of("ProfTasks");
    assert_contains(output, "by the clock");
    assert_contains(output, "  idle                 -   50.00      50.000       50 #");
    assert_contains(output, "  zlib                 3   30.00      30.000        0 #");
    assert_contains(output, "  zlib                 4   15.00      15.000       15 #");
    assert_contains(output, "  [interrupts]         -    5.00       5.000        0 #");
    assert_null(strstr(output, "were missed"));
    assert_contains(output, "zlib is 0.00% of the samples, but 30.00% of the time by the clock");
    assert_contains(output_of("ProfTasks task=3"), "  zlib                 3   30.00      30.000");
    assert_contains(output_of("ProfFuncs task=4"), "task 4, which is 23.08% of all");
    assert_int_equal(prof_command("ProfFuncs task=5"), PROF_ERROR_NOT_FOUND);
}

static void times_come_from_the_clock_when_busy_ticks_are_lost(void **state)
{
    (void)state;
    static struct prof_task idle = {.idle = true}, busy = {.id = 3, .name = "zlib"};
    attach(1, 1 << 20, 0);
    prof_task_switch(0, &idle);
    output_of("Prof");
    FAKE_TICKS(1000, .frames = {MAIN});
    prof_task_switch(0, &busy);
    FAKE_TICKS(250, .frames = {MAIN});
    host_cycles += 750000000;

    assert_contains(output_of("ProfRep"), "1250 samples at 1000 Hz, 749 missed\n");
    assert_contains(output_of("ProfRep"), "idle is 80.00% of the samples, but 50.00% of the time");
    assert_contains(output_of("ProfKeep"), " 1000.00 ms of busy time");
    assert_contains(output_of("ProfKeep task=zlib"), " 1000.00 ms of busy time");
}

static void one_cpus_lost_ticks_show_among_many_cpus(void **state)
{
    (void)state;
    attach(16, 4 << 20, 0);
    output_of("Prof cpu=all");
    for (uint32_t cpu = 0; cpu < 15; cpu++)
        FAKE_TICKS(1000, .idle = true, .cpu = cpu);
    FAKE_TICKS(333, ZLIB, .frames = {MAIN}, .cpu = 15);
    assert_contains(output_of("ProfRep"), "66.67% of a CPU's ticks were missed");
    assert_contains(output_of("ProfStatus"), "many ticks were missed");
    assert_null(strstr(output_of("ProfTasks cpu=0"), "were missed"));
}

static void few_busy_samples_are_noted_where_shares_are_of_busy_time(void **state)
{
    (void)state;
    attach(1, 1 << 20, 0);
    output_of("Prof 1");
    FAKE_TICKS(10000, .idle = true);
    FAKE_TICKS(7, ZLIB, .frames = {MAIN});
    assert_contains(output_of("ProfFuncs"), "too few busy samples (7)");
    assert_contains(output_of("ProfTree"), "too few busy samples (7)");
    assert_null(strstr(output_of("ProfTasks; ProfRep"), "too few"));
}

static void a_busy_task_named_idle_is_not_idle(void **state)
{
    (void)state;
    attach(1, 1 << 20, 0);
    output_of("Prof");
    FAKE_TICKS(30, .task_id = 2, .task_name = "idle", .frames = {MAIN});
    FAKE_TICKS(70, .idle = true);
    assert_contains(output_of("ProfRep"), "idle 70.00%, tasks 30.00% (idle (task) 30.00%)");
}

static void profile_says_when_its_samples_were_replaced(void **state)
{
    (void)state;
    attach(1, 1 << 20, 0);
    assert_null(strstr(output_of("Profile Help Prof"), "a new profile"));
    assert_contains(output_of("Profile Prof"), "Note: a new profile began meanwhile");
}

static void a_flood_of_tasks_keeps_its_names(void **state)
{
    (void)state;
    attach(1, 1 << 20, 0);
    output_of("Prof");
    for (uint32_t id = 1; id <= 4000; id++)
        FAKE_TICKS(1, .task_id = id, .task_name = id % 4 ? "many" : "few", .frames = {MAIN});
    assert_contains(output_of("ProfRep"), "(many 75.00%, few 25.00%)");
    assert_contains(output_of("ProfTasks"),
                    "  few               many   25.00    1000.000     1000");
    assert_contains(output_of("ProfTasks task=few"), "[the rest]");
}

static void status_diagnoses_a_bare_port(void **state)
{
    (void)state;
    struct prof_port port = host_port(1, 64 << 10);
    port.tsc_hz = port.tick_hz = 0;
    assert_int_equal(host_attach(port), PROF_OK);
    assert_contains(output_of("ProfStatus"), "no ticks have arrived\n  Remedy: call prof_tick");
    output_of("Prof 3");
    assert_int_equal(prof_tick(&(struct prof_context){.rip = MAIN}), PROF_OK);

    const char *output = output_of("ProfStatus");
    assert_null(strstr(output, "no ticks"));
    const char *problems[] = {"no symbols",        "no stack bounds", "interrupts off",
                              "scheduler's timer", "no clock",        "idle is not told"};
    for (size_t i = 0; i < sizeof problems / sizeof *problems; i++)
        assert_contains(output, problems[i]);
    output = output_of("ProfRep");
    assert_contains(output, "Total Time:unknown");
    assert_contains(
        output, "CPU 0: this port does not tell idle from tasks\n1 sample at an unknown rate\n");
}

static void misuse_returns_an_error_code(void **state)
{
    (void)state;
    host_detach();
    struct prof_context on_cpu_1 = {.cpu = 1};
    assert_int_equal(prof_tick(&on_cpu_1), PROF_ERROR_NOT_READY);
    assert_int_equal(prof_start(0, 0, 0), PROF_ERROR_NOT_READY);
    assert_int_equal(prof_stop(), PROF_ERROR_NOT_READY);
    assert_int_equal(prof_task_switch(0, &(struct prof_task){0}), PROF_ERROR_NOT_READY);
    assert_int_equal(prof_command("Prof"), PROF_ERROR_NOT_READY);
    assert_int_equal(prof_init(NULL), PROF_ERROR_ARGUMENT);
    assert_int_equal(host_attach(host_port(1000, 1 << 20)), PROF_ERROR_CPU);
    for (size_t size = 1; size < 8192; size += 97)
        assert_int_equal(host_attach(host_port(1, size)), PROF_ERROR_MEMORY);

    assert_int_equal(host_attach(host_port(1, 64 << 10)), PROF_OK);
    assert_int_equal(prof_tick(&on_cpu_1), PROF_ERROR_CPU);
    assert_int_equal(prof_interrupt_begin(1), PROF_ERROR_CPU);
    assert_int_equal(prof_start(128, 0, 0), PROF_ERROR_ARGUMENT);
}

static void the_block_that_is_asked_for_gives_the_whole_array(void **state)
{
    (void)state;
    for (uint32_t cpus = 1; cpus <= 16; cpus *= 4) {
        attach(cpus, prof_memory_needed(cpus, 0x100000), 0x100000);
        assert_contains(output_of("Prof cpu=all; ProfStatus"), "1048576 samples at depth 0");
        assert_contains(output_of("Prof 63; ProfStatus"), "16384 samples at depth 63");
    }
}

/* Exact mode's clock races ahead only while every CPU is halted. */
static void a_wait_beside_a_cpu_that_never_halts_stretches_nothing(void **state)
{
    (void)state;
    for (int is_busy = 0; is_busy <= 1; is_busy++) {
        assert_int_equal(host_attach(host_port(2, 1 << 20)), PROF_OK);
        output_of("Prof cpu=all");
        prof_live.clock.kind = PROF_CLOCK_EXACT;
        FAKE_TICKS(500, .idle = true, .frames = {0x1000});
        FAKE_TICKS(500, .cpu = 1, .task_name = "work", .idle = !is_busy, .frames = {0x1000});
        assert_int_equal(!strstr(output_of("ProfRep"), "Idle includes any wait"), is_busy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_beside_a_cpu_that_never_halts_stretches_nothing),
        cmocka_unit_test(report_has_the_documented_form),
        cmocka_unit_test(functions_leave_out_only_the_kernels_way_to_a_module),
        cmocka_unit_test(leave_it_and_a_wrong_cpu_keep_the_profile_running),
        cmocka_unit_test(each_address_and_function_counts_once_a_sample),
        cmocka_unit_test(a_call_at_a_functions_end_is_named_after_it),
        cmocka_unit_test(cut_stacks_are_counted),
        cmocka_unit_test(interrupts_on_an_idle_cpu_and_ring_3_have_their_own_names),
        cmocka_unit_test(samples_keep_their_names_when_other_code_takes_the_address),
        cmocka_unit_test(a_full_array_covers_the_whole_run),
        cmocka_unit_test(each_cpu_is_weighted_by_what_it_saw),
        cmocka_unit_test(a_small_block_reports_on_fewer_samples_and_says_so),
        cmocka_unit_test(task_times_come_from_the_clock_despite_lost_ticks),
        cmocka_unit_test(times_come_from_the_clock_when_busy_ticks_are_lost),
        cmocka_unit_test(one_cpus_lost_ticks_show_among_many_cpus),
        cmocka_unit_test(few_busy_samples_are_noted_where_shares_are_of_busy_time),
        cmocka_unit_test(a_busy_task_named_idle_is_not_idle),
        cmocka_unit_test(profile_says_when_its_samples_were_replaced),
        cmocka_unit_test(a_flood_of_tasks_keeps_its_names),
        cmocka_unit_test(status_diagnoses_a_bare_port),
        cmocka_unit_test(misuse_returns_an_error_code),
        cmocka_unit_test(the_block_that_is_asked_for_gives_the_whole_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

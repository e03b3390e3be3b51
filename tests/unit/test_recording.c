/* The recorder's edges: a lagging clock, an interrupt as it pauses, and the tick's own time. */
#include "profiler/record/recorder.h"
#include "profiler/record/session.h"
#include "tests/unit/support/samples.h"

#include <string.h>

#define MAIN 0x100010
#define MS 1000000

static struct prof_task first = {.id = 1, .name = "first"}, second = {.id = 2, .name = "second"};

static int attach(void **state)
{
    (void)state;
    host_read_clock = NULL;
    host_cycles = 1000 * MS;
    host_attach(host_port(2, 1 << 20));
    fake_image("kernel", 0x100000, (const char *[]){"main", NULL});
    return 0;
}

static void time_saturates_on_a_cpu_whose_clock_lags(void **state)
{
    (void)state;
    output_of("Prof cpu=all");
    host_cycles -= 5000;
    FAKE_TICKS(1, .cpu = 1, .frames = {MAIN});
    FAKE_TICKS(1, .cpu = 1, .idle = true);
    host_cycles += 5000 + 2 * MS;
    FAKE_TICKS(1, .cpu = 1, .frames = {MAIN});
    prof_stop();

    const struct prof_kind *ticks = &prof_live.kinds[PROF_KIND_TIME];
    assert_int_equal(prof_sample_time(prof_sample_at(&prof_live, ticks, 1, 0)), 0);
    assert_int_equal(prof_live.cpus[1].idle.spans[0].first, 0);
    assert_in_range(prof_sample_time(prof_sample_at(&prof_live, ticks, 1, 1)), 2 * MS - 256,
                    2 * MS);
}

static void preempt(void)
{
    host_interrupt = NULL;
    prof_task_switch(0, &second);
    FAKE_TICKS(10, .frames = {MAIN});
    prof_task_switch(0, &first);
}

/* The interrupt comes at each point in turn at which the library turns interrupts on. */
static uint32_t chances_to_pass;

static void preempt_in_turn(void)
{
    if (chances_to_pass-- == 0)
        preempt();
}

static void an_interrupt_as_it_pauses_moves_no_ticks_to_another_task(void **state)
{
    (void)state;
    prof_task_switch(0, &first);
    uint32_t chance = 0;
    for (; !host_interrupt; chance++) {
        output_of("Prof");
        FAKE_TICKS(100, .frames = {MAIN});
        chances_to_pass = chance;
        host_interrupt = preempt_in_turn;
        prof_stop();
        void (*pending)(void) = host_interrupt;
        host_interrupt = NULL;
        assert_contains(output_of("ProfFuncs task=first"), "       100  main ");
        host_interrupt = pending;
    }
    host_interrupt = NULL;
    assert_true(chance > 1);
}

/* Each tick reads the clock as it begins and as it ends, and so takes 0.1 ms. */
static uint64_t slow_clock(void)
{
    static bool is_end;
    is_end = !is_end;
    return is_end ? host_cycles : host_cycles + MS / 10;
}

static void the_ticks_own_time_is_shown_apart(void **state)
{
    (void)state;
    prof_task_switch(0, &first);
    output_of("Prof");
    host_read_clock = slow_clock;
    FAKE_TICKS(1000, .frames = {MAIN});
    host_read_clock = NULL;
    prof_stop();
    const char *tasks = output_of("ProfTasks");
    assert_contains(tasks, "  first                1  100.00     900.000     1000 ");
    assert_contains(tasks,
                    "Profiler: at least 10.00% of the time, which is in the samples' shares.\n");
    assert_contains(output_of("ProfKeep"), " 900.00 ms of busy time");
}

static bool has_keys(bool on)
{
    return on;
}

static uint32_t waits;

static void lose_most_ticks(uint32_t ms)
{
    FAKE_TICKS(ms / 10, .frames = {MAIN});
    host_cycles += (uint64_t)ms * MS;
    waits++;
}

static bool key_after_one_picture(void)
{
    return waits == 2 && waits++;
}

static void a_live_top_says_that_it_is_in_doubt(void **state)
{
    (void)state;
    struct prof_port port = host_port(1, 1 << 20);
    port.cancel_by_any_key = has_keys;
    port.sleep = lose_most_ticks;
    port.cancelled = key_after_one_picture;
    host_attach(port);
    const char *output = output_of("ProfTop");
    assert_contains(output, "samples, which are in doubt; any key ends it");
    assert_contains(output, "of the ticks were missed");
}

static void a_first_switch_after_the_profile_gives_it_no_times(void **state)
{
    (void)state;
    output_of("Prof");
    FAKE_TICKS(10, .task_name = "boot", .frames = {MAIN});
    prof_stop();
    prof_task_switch(0, &first);
    assert_null(strstr(output_of("ProfTasks"), "by the clock"));
}

static void a_tick_inside_its_own_interrupts_bracket_is_named(void **state)
{
    (void)state;
    static struct prof_task idle = {.name = "idle", .idle = true};
    prof_task_switch(0, &idle);
    output_of("Prof");
    prof_interrupt_begin(0);
    FAKE_TICKS(10, .frames = {MAIN});
    prof_interrupt_end(0);
    assert_contains(output_of("ProfStatus"), "call prof_tick before prof_interrupt_begin");
    FAKE_TICKS(1, .frames = {MAIN});
    assert_null(strstr(output_of("ProfStatus"), "prof_interrupt_begin"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_first_switch_after_the_profile_gives_it_no_times, attach),
        cmocka_unit_test_setup(a_tick_inside_its_own_interrupts_bracket_is_named, attach),
        cmocka_unit_test_setup(time_saturates_on_a_cpu_whose_clock_lags, attach),
        cmocka_unit_test_setup(an_interrupt_as_it_pauses_moves_no_ticks_to_another_task, attach),
        cmocka_unit_test_setup(the_ticks_own_time_is_shown_apart, attach),
        cmocka_unit_test_setup(a_live_top_says_that_it_is_in_doubt, attach),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    host_detach();
    return failures;
}

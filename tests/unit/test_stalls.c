/* A host stalls one CPU as another starts or stops the profile. No CPU may get more time than the
 * profile has. */
#include "profiler/x86/pit.h"
#include "tests/unit/support/samples.h"

#define MAIN 0x100010
#define MS 1000000

static struct prof_task first = {.id = 1, .name = "first"}, second = {.id = 2, .name = "second"};
static void (*as_it_stops)(void);

static void start_timer(uint32_t hz)
{
    (void)hz;
}

static void stop_timer(void)
{
    if (as_it_stops)
        as_it_stops();
    as_it_stops = NULL;
}

static int attach(void **state)
{
    (void)state;
    static const struct prof_timer timer = {
        .start = start_timer, .stop = stop_timer, .min_hz = 1000, .max_hz = 1000};
    struct prof_port port = host_port(2, 1 << 20);
    port.timer = &timer;
    host_attach(port);
    fake_image("kernel", 0x100000, (const char *[]){"main", NULL});
    prof_task_switch(0, &first);
    prof_task_switch(1, &second);
    return 0;
}

static void claim_tick(void)
{
    host_cycles++;
    prof_pit_claims[1] = (struct prof_tick_time){.due = host_cycles, .arrived = host_cycles};
}

static void end_tick_after(uint64_t ms)
{
    host_cycles += ms * MS;
    FAKE_TICKS(1, .cpu = 1, .frames = {MAIN});
}

static void long_tick(void)
{
    claim_tick();
    end_tick_after(30);
}

static void late_switch(void)
{
    host_cycles += 30 * MS;
    prof_task_switch(1, &second);
}

static const char *tasks_after_10_ms_and(void (*stall)(void))
{
    host_cycles += 10 * MS;
    as_it_stops = stall;
    prof_stop();
    return output_of("ProfTasks");
}

static void a_tick_that_holds_up_the_end_is_inside_the_profile(void **state)
{
    (void)state;
    output_of("Prof cpu=all");
    const char *tasks = tasks_after_10_ms_and(long_tick);
    assert_contains(tasks, "  second               2  100.00      10.000 ");
    assert_contains(tasks, "Profiler: at least 37.50% of the time");
}

static void a_late_switch_gives_its_cpu_no_more_time_than_the_others(void **state)
{
    (void)state;
    output_of("Prof cpu=all");
    FAKE_TICKS(1, .cpu = 1, .frames = {MAIN});
    assert_contains(tasks_after_10_ms_and(late_switch),
                    "  second               2   50.00      40.000 ");
}

static void a_tick_that_was_claimed_before_the_start_counts_from_there(void **state)
{
    (void)state;
    claim_tick();
    host_cycles += 30 * MS;
    output_of("Prof cpu=all");
    end_tick_after(0);
    assert_contains(tasks_after_10_ms_and(NULL), "  second               2  100.00      10.000 ");
}

static void a_task_with_a_sample_but_no_time_has_a_row(void **state)
{
    (void)state;
    output_of("Prof cpu=all");
    FAKE_TICKS(1, .cpu = 1, .frames = {MAIN});
    prof_task_switch(1, &first);
    assert_contains(tasks_after_10_ms_and(NULL),
                    "  second               2    0.00       0.000        1 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_tick_that_holds_up_the_end_is_inside_the_profile, attach),
        cmocka_unit_test_setup(a_late_switch_gives_its_cpu_no_more_time_than_the_others, attach),
        cmocka_unit_test_setup(a_tick_that_was_claimed_before_the_start_counts_from_there, attach),
        cmocka_unit_test_setup(a_task_with_a_sample_but_no_time_has_a_row, attach),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    host_detach();
    return failures;
}

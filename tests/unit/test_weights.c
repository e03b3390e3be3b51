/* Allocations and PROF_SAMPLE: known splits, full tables, and calls that are wrong. */
#include "profiler/include/tickprof.h"
#include "profiler/profile/weights.h"
#include "profiler/record/session.h"
#include "tests/unit/support/samples.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGE = 0x100010,
    SMALL = LARGE + FAKE_FUNCTION_SIZE,
    RARE = SMALL + FAKE_FUNCTION_SIZE,
    HELPER = RARE + FAKE_FUNCTION_SIZE
};

static void attach_with(size_t memory, uint32_t reports)
{
    struct prof_port port = host_port(2, memory);
    port.reports = reports;
    host_cpu = 0;
    host_read_clock = NULL;
    assert_int_equal(host_attach(port), PROF_OK);
    fake_image("kernel", 0x100000, (const char *[]){"large", "small", "rare", "helper", NULL});
}

static int attach(void **state)
{
    (void)state;
    attach_with(4 << 20, PROF_REPORTS_WAITS | PROF_REPORTS_LOCKS | PROF_REPORTS_ALLOC);
    return 0;
}

/* Each `variant` is another stack under the same function. */
static void allocate(uint64_t function, uint32_t variant, uint64_t bytes)
{
    FAKE_CALLERS(HELPER + variant % 200, HELPER + variant / 200 % 200, HELPER + variant / 40000,
                 function);
    prof_allocated(bytes, NULL);
}

static void few_large_and_many_small_are_exact_while_they_fit(void **state)
{
    (void)state;
    output_of("Prof 8 all with=alloc");
    for (uint32_t i = 0; i < 100000; i++) {
        host_cpu = i % 2;
        allocate(SMALL, i % 7, 10);
        if (i % 40000 == 0)
            allocate(LARGE, 0, 1000000);
    }
    assert_true(total_share_of("large", "of=alloc") == 75);
    assert_true(total_share_of("small", "of=alloc") == 25);
    assert_contains(output_of("ProfFuncs of=alloc"), "4000000 bytes in all");
    assert_contains(output_of("ProfFuncs of=alloc"), "100003 events in");
    assert_contains(output_of("ProfFuncs of=alloc"), "every one is counted");
    assert_true(total_share_of("small", "of=alloc cpu=1") == 100);
}

static void shares_hold_when_the_table_has_filled_many_times(void **state)
{
    (void)state;
    for (uint32_t seed = 1; seed <= 10; seed++) {
        srand(seed);
        output_of("Prof 8 with=alloc");
        uint32_t count = (seed < 10 ? 10 : 100) * prof_live.kinds[1].capacity;
        uint64_t bytes[3] = {0};
        for (uint32_t i = 0; i < count; i++) {
            /* In phases too, which would show a table that prefers the early or the late. */
            uint32_t which = seed % 2 ? rand() % 3 == 0 : i > count / 3;
            uint64_t size = which ? 1 + rand() % 100 : 1 << rand() % 10;
            if (i % (count / 3) == 5)
                which = 2, size = 5 * count;
            allocate(LARGE + which * FAKE_FUNCTION_SIZE, i, size);
            bytes[which] += size;
        }
        prof_stop();
        uint64_t total = bytes[0] + bytes[1] + bytes[2];
        assert_int_equal(weight_of_kind("alloc"), total);
        double margin = 0;
        const char *warning = strstr(output_of("ProfFuncs of=alloc"), "shares may be off by");
        assert_true(warning && sscanf(warning, "shares may be off by %lf", &margin) == 1);
        static const char *const names[] = {"large", "small", "rare"};
        for (uint32_t i = 0; i < 3; i++) {
            double error = fabs(total_share_of(names[i], "of=alloc") - 100.0 * bytes[i] / total);
            if (error > 2 || error > margin)
                fail_msg("seed %u: %s is off by %.2f of %.2f", seed, names[i], error, margin);
        }
    }
}

static void the_ticks_keep_their_room_and_their_samples(void **state)
{
    (void)state;
    output_of("Prof 8");
    uint64_t capacity = prof_live.kinds[PROF_KIND_TIME].capacity;
    output_of("Prof 8 with=all");
    assert_int_equal(prof_live.kinds[PROF_KIND_TIME].capacity, capacity);
    FAKE_TICKS(capacity, .frames = {RARE, RARE + 1, RARE + 2, RARE + 3, RARE + 4, RARE + 5,
                                    RARE + 6, RARE + 7, RARE + 8});
    for (uint32_t i = 0; i < 10 * prof_live.kinds[1].capacity; i++)
        allocate(SMALL, i, 1);
    assert_true(total_share_of("rare", "") == 100);
    assert_true(total_share_of("small", "") == 0);
    assert_int_equal(prof_samples_kept(&prof_live.kinds[PROF_KIND_TIME], 0), capacity);
}

static void a_stack_starts_at_the_allocators_caller(void **state)
{
    (void)state;
    output_of("Prof 8 with=alloc");
    FAKE_CALLERS(HELPER, SMALL, LARGE);
    prof_allocated(48, (const void *)SMALL);
    assert_contains(output_of("ProfFuncs of=alloc"), "100.00    0.00  100.00        48  small");
    assert_true(total_share_of("helper", "of=alloc") == 0);
    assert_true(total_share_of("large", "of=alloc") == 100);
}

static void own_kinds_have_their_units(void **state)
{
    (void)state;
    output_of("Prof 8 with=faults+\"disk \\x72eads\"");
    FAKE_CALLERS(LARGE);
    PROF_SAMPLE("faults", "pages", 9);
    PROF_SAMPLE("disk reads", "blocks", 5);
    PROF_SAMPLE("unasked", "things", 1);
    FAKE_CALLERS(SMALL);
    PROF_SAMPLE("faults", "pages", 1);
    assert_true(total_share_of("large", "of=faults") == 90);
    assert_contains(output_of("ProfFuncs of=faults"), "10 pages in all");
    assert_contains(output_of("ProfTree of='disk reads'"), "5 blocks in all");
    assert_contains(error_of("ProfFuncs of=unasked"), "add with=unasked");
    assert_null(strstr(output_of("ProfFuncs of=faults"), "dropped"));

    PROF_SAMPLE("faults", "bytes", 4096);
    PROF_SAMPLE("faults", "pages", -1);
    assert_contains(output_of("ProfFuncs of=faults"), "10 pages in all");
    assert_contains(output_of("ProfFuncs of=faults"), "2 events were dropped: a count is negative");
}

static void all_takes_own_kinds_as_they_come_and_says_when_it_cannot(void **state)
{
    (void)state;
    output_of("Prof 8 with=all");
    for (const char *name = "a\0b\0c\0d\0e\0"; *name; name += 2)
        prof_sample_add(name, "things", 3);
    prof_sample_add(NULL, "things", 3);
    prof_sample_add("a", NULL, 3);
    assert_contains(output_of("ProfFuncs of=d"), "3 things in all");
    assert_contains(error_of("ProfFuncs of=e"), "add with=e");
    assert_contains(output_of("ProfFuncs of=a"), "met more kinds of PROF_SAMPLE");
}

static uint64_t read_clock_in_an_nmi(void)
{
    host_read_clock = NULL;
    prof_allocated(1000, NULL);
    prof_lock_wait_begin("inner", NULL);
    prof_lock_wait_end();
    return host_cycles;
}

static void a_call_from_inside_another_is_dropped_and_said_to_be(void **state)
{
    (void)state;
    output_of("Prof 8 with=alloc+locks");
    allocate(SMALL, 0, 7);
    host_read_clock = read_clock_in_an_nmi;
    prof_lock_wait_begin("outer", NULL);
    host_cycles += 500;
    prof_lock_wait_end();
    prof_stop();
    assert_int_equal(weight_of_kind("alloc"), 7);
    assert_int_equal(weight_of_kind("locks"), 500);
    assert_contains(output_of("ProfFuncs of=alloc"), "3 events were dropped");
}

static void nothing_is_recorded_when_stopped_paused_or_on_another_cpu(void **state)
{
    (void)state;
    allocate(SMALL, 0, 1);
    output_of("Prof 8 0 with=alloc");
    allocate(SMALL, 0, 2);
    prof_pause_sampling();
    allocate(SMALL, 0, 4);
    prof_resume_sampling();
    host_cpu = 1;
    allocate(SMALL, 0, 8);
    host_cpu = 200;
    allocate(SMALL, 0, 16);
    host_cpu = 0;
    prof_stop();
    allocate(SMALL, 0, 32);
    assert_int_equal(weight_of_kind("alloc"), 2);
    host_detach();
    allocate(SMALL, 0, 64);
}

static void a_module_at_an_earlier_ones_address_gets_its_own_sums(void **state)
{
    (void)state;
    output_of("Prof 8 with=alloc");
    fake_image("first", 0x900000, (const char *[]){"early", NULL});
    allocate(0x900010, 0, 30);
    assert_int_equal(prof_detach_image("first"), PROF_OK);
    fake_image("second", 0x900000, (const char *[]){"late", NULL});
    allocate(0x900010, 0, 70);
    assert_true(total_share_of("late", "of=alloc") == 70);
}

static void each_mistake_says_what_to_add(void **state)
{
    (void)state;
    output_of("Prof 8 with=alloc");
    allocate(SMALL, 0, 1);
    assert_contains(error_of("ProfFuncs of=waits"), "add with=waits");
    assert_contains(error_of("ProfFuncs of=aloc"), "alloc?");
    assert_contains(error_of("ProfFuncs of=alloc+time"), "takes one kind");
    assert_contains(error_of("ProfWaits"), "add with=waits");
    assert_contains(error_of("ProfExport raw of=alloc"), "leave out of=");
    assert_contains(error_of("Prof 1 with=alloc"), "depth=3 or more");
    assert_contains(error_of("Prof with=alloc+"), "as in with=waits+locks");
    assert_contains(error_of("Prof with=a+b+c+d+e"), "at most 4");
    assert_contains(output_of("ProfFuncs of=alloc"), "1 bytes in all"); /* none of them ended it */
    assert_contains(output_of("Prof with=wait"), "Did you mean waits?");
    FAKE_TICKS(1, .frames = {SMALL});
    assert_contains(error_of("ProfFuncs of=irqoff"), "`flags`");
    output_of("Prof"); /* in release 1.0 that field was padding, which a port need not clear */
    prof_tick(&(struct prof_context){.rip = SMALL, .flags = 0x12121012});
    assert_contains(error_of("ProfFuncs of=irqoff"), "`flags`");

    attach_with(1 << 20, 0);
    assert_contains(error_of("Prof with=waits"), "PROF_REPORTS_WAITS");
    assert_contains(error_of("Prof with=ready"), "prof_task_wake");
    assert_contains(error_of("Prof with=locks"), "prof_lock_wait_begin");
    assert_contains(error_of("Prof with=alloc"), "prof_allocated");
    output_of("Prof with=all");
}

static void the_smallest_block_records_a_kind_or_says_why_not(void **state)
{
    (void)state;
    attach_with(64 << 10, PROF_REPORTS_WAITS | PROF_REPORTS_LOCKS | PROF_REPORTS_ALLOC);
    assert_contains(error_of("Prof 60 all with=all"), "the block is too small");
    output_of("Prof 6 with=alloc");
    for (uint32_t i = 0; i < 5000; i++)
        allocate(SMALL, i, i == 77 ? 1000000 : 1);
    assert_contains(output_of("ProfFuncs of=alloc"), "1004999 bytes in all");
    assert_contains(output_of("ProfExport raw"), "TICKPROF-END");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(few_large_and_many_small_are_exact_while_they_fit, attach),
        cmocka_unit_test_setup(shares_hold_when_the_table_has_filled_many_times, attach),
        cmocka_unit_test_setup(the_ticks_keep_their_room_and_their_samples, attach),
        cmocka_unit_test_setup(a_stack_starts_at_the_allocators_caller, attach),
        cmocka_unit_test_setup(own_kinds_have_their_units, attach),
        cmocka_unit_test_setup(all_takes_own_kinds_as_they_come_and_says_when_it_cannot, attach),
        cmocka_unit_test_setup(a_call_from_inside_another_is_dropped_and_said_to_be, attach),
        cmocka_unit_test_setup(nothing_is_recorded_when_stopped_paused_or_on_another_cpu, attach),
        cmocka_unit_test_setup(a_module_at_an_earlier_ones_address_gets_its_own_sums, attach),
        cmocka_unit_test_setup(each_mistake_says_what_to_add, attach),
        cmocka_unit_test(the_smallest_block_records_a_kind_or_says_why_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

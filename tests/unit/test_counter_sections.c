/* How events add up in sections and tasks, with a source that the test moves by hand. */
#include "tests/unit/support/samples.h"

#include "profiler/section/counter/counters.h"
#include "profiler/section/table.h"
#include "profiler/x86/pmu/shared_counts.h"

#include <string.h>

#define EVENTS_PER_READ 7 /* the profiler's own */

static uint64_t so_far[2];
static uint32_t working[2];
static struct prof_task first_task, second_task;

static uint32_t start_by_hand(uint32_t cpu, const enum prof_event events[PROF_COUNTERS])
{
    (void)events;
    assert_int_equal(cpu, host_cpu);
    so_far[cpu] += 123456789;
    return working[cpu];
}

/* Counter i runs at 1/2^i of the first. */
static void read_by_hand(uint32_t cpu, uint64_t values[PROF_COUNTERS])
{
    assert_int_equal(cpu, host_cpu);
    so_far[cpu] += EVENTS_PER_READ;
    for (uint32_t i = 0; i < PROF_COUNTERS; i++)
        values[i] = so_far[cpu] << (PROF_COUNTERS - 1 - i);
}

static void spend(uint64_t events)
{
    so_far[host_cpu] += events;
    host_cycles += events;
}

static int attach(void **state)
{
    (void)state;
    static const struct prof_counter_source source = {"by hand", true, 64, start_by_hand,
                                                      read_by_hand};
    struct prof_port port = host_port(2, 16 << 20);
    port.counters = &source;
    host_cpu = 0;
    working[0] = working[1] = 0x1F;
    first_task = (struct prof_task){.id = 1, .name = "first"};
    second_task = (struct prof_task){.id = 2, .name = "second"};
    return host_attach(port) || prof_task_switch(0, &first_task) ||
           prof_counters_choose(PROF_PRESET_BRANCH);
}

static struct prof_event_counts counts_of(const char *name)
{
    return totals_of(name, NULL).counts;
}

#define LAST_EVENT_OF(name) counts_of(name).events[PROF_COUNTERS - 1]

static void nested_and_recursive_calls_count_once_and_markers_not_at_all(void **state)
{
    (void)state;
    PROF_BEGIN("outer");
    spend(100);
    for (int i = 0; i < 10; i++) {
        PROF_BEGIN("inner");
        PROF_BEGIN("inner");
        spend(30);
        PROF_END("inner");
        PROF_WORK("inner", "things", 3);
        PROF_END("inner");
    }
    PROF_END("outer");
    assert_int_equal(LAST_EVENT_OF("outer"), 400);
    assert_int_equal(LAST_EVENT_OF("inner"), 300);
    assert_int_equal(counts_of("inner").calls, 10);
    assert_int_equal(counts_of("inner").work[0], 30);
}

static void an_excluded_section_takes_its_events_with_it(void **state)
{
    (void)state;
    output_of("SectionExclude wait draw");
    PROF_BEGIN("frame");
    PROF_BEGIN("draw");
    spend(10);
    PROF_BEGIN("wait");
    spend(500);
    PROF_END("wait");
    PROF_END("draw");
    PROF_END("frame");
    assert_int_equal(LAST_EVENT_OF("draw"), 10);
    assert_int_equal(LAST_EVENT_OF("wait"), 500);
    assert_int_equal(LAST_EVENT_OF("frame"), 510);
}

static void counts_follow_a_task_to_another_cpu(void **state)
{
    (void)state;
    PROF_BEGIN("mine");
    spend(1000);
    prof_task_switch(0, &second_task);
    spend(50000);
    host_cpu = 1;
    spend(50000);
    prof_task_switch(1, &first_task);
    spend(2000);
    PROF_END("mine");
    assert_in_range(LAST_EVENT_OF("mine"), 3000, 3000 + 2 * EVENTS_PER_READ);
}

static void a_call_that_outlives_its_preset_has_no_counts(void **state)
{
    (void)state;
    static const char *const changes[] = {"Counters cache", "Counters off; Counters cache"};
    for (size_t i = 0; i < PROF_COUNT_OF(changes); i++) {
        PROF_BEGIN("long");
        spend(100);
        output_of(changes[i]);
        spend(100);
        PROF_END("long");
        assert_int_equal(counts_of("long").calls, 0);
        assert_int_equal(LAST_EVENT_OF("long"), 0);
    }
    assert_contains(output_of("Sections"), "long                     n/a          n/a");
    assert_contains(output_of("Counters branch Counters cache"), "the preset was changed");
}

static void a_preset_adds_up_until_another_or_a_reset(void **state)
{
    (void)state;
    for (int i = 0; i < 2; i++) {
        output_of("Counters branch");
        PROF_BEGIN("again");
        spend(5);
        PROF_END("again");
    }
    assert_int_equal(LAST_EVENT_OF("again"), 10);
    output_of("Counters cache");
    PROF_BEGIN("again");
    spend(5);
    PROF_END("again");
    assert_int_equal(LAST_EVENT_OF("again"), 5);
    assert_contains(output_of("Sections"), "1 of its 3 calls");
    output_of("SectionReset");
    assert_int_equal(LAST_EVENT_OF("again"), 0);
}

static void rows_give_ratios_and_what_one_cpu_lacks_is_unknown(void **state)
{
    (void)state;
    working[1] = 0x17;
    for (host_cpu = 0; host_cpu < 2; host_cpu++) {
        PROF_BEGIN("draw");
        spend(1000);
        PROF_END("draw");
        PROF_WORK("draw", "vertices", 250);
    }
    host_cpu = 0;
    assert_contains(
        output_of("Sections"),
        "draw                   32000        16000         8000          n/a         2000\n"
        "  ratio                           800.00%       50.00%          n/a        0.063\n"
        "  per call             16000      8000.00      4000.00          n/a      1000.00\n"
        "  per vertices         64.00        32.00        16.00          n/a         4.00\n");
}

static void markers_take_the_fast_path_again_once_counters_are_off(void **state)
{
    (void)state;
    struct prof_port port = host_port(1, 8 << 20);
    assert_int_equal(host_attach(port), PROF_OK);
    for (int is_off = 0; is_off < 2; is_off++) {
        output_of(is_off ? "Counters off" : "Counters cache");
        PROF_BEGIN("quick");
        PROF_END("quick");
        assert_int_equal(prof_section_cpus[0].fast_epoch != PROF_NO_EPOCH, is_off);
    }
}

static struct prof_shared_counts shared;
static uint32_t running_qemu_cpu;

/* APIC id 5 with three CPUs a socket is QEMU's CPU 4. */
static struct prof_cpuid simulated_cpuid(uint32_t leaf, uint32_t subleaf)
{
    (void)subleaf;
    shared.cpus[running_qemu_cpu].events[PROF_EVENT_INSTRUCTIONS]++;
    return (struct prof_cpuid){.ebx = leaf == 1 ? 5 << 24 | 3 << 16 : 0};
}

static void shared_memory_is_a_source_only_while_our_plugin_writes_it(void **state)
{
    (void)state;
    host_cpuid = simulated_cpuid;
    shared = (struct prof_shared_counts){
        .cpu_count = 6, .icache = {512, 1, 16}, .dcache = {49152, 12, 64}};
    running_qemu_cpu = 4;
    assert_null(prof_simulated_counters(&shared));
    memcpy(&shared.magic, "Tickpro1", sizeof shared.magic);
    assert_string_equal(prof_simulated_counters(&shared)->name,
                        "simulated in QEMU (I-cache 512,1,16; D-cache 48K,12,64)");
    running_qemu_cpu = 5;
    assert_null(prof_simulated_counters(&shared));
    host_cpuid = NULL;
}

#define COUNTING_TEST(name) cmocka_unit_test_setup(name, attach)

int main(void)
{
    const struct CMUnitTest tests[] = {
        COUNTING_TEST(nested_and_recursive_calls_count_once_and_markers_not_at_all),
        COUNTING_TEST(an_excluded_section_takes_its_events_with_it),
        COUNTING_TEST(counts_follow_a_task_to_another_cpu),
        COUNTING_TEST(a_call_that_outlives_its_preset_has_no_counts),
        COUNTING_TEST(a_preset_adds_up_until_another_or_a_reset),
        COUNTING_TEST(rows_give_ratios_and_what_one_cpu_lacks_is_unknown),
        cmocka_unit_test(markers_take_the_fast_path_again_once_counters_are_off),
        cmocka_unit_test(shared_memory_is_a_source_only_while_our_plugin_writes_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

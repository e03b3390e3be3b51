/* Markers, traps and task switches on other CPUs, while CPU 0 reports, changes settings, detaches
 * and attaches. */
#include "profiler/include/tickprof_probe.h"
#include "profiler/include/tickprof_shell.h"
#include "profiler/section/gate.h"
#include "profiler/section/stacks.h"
#include "tests/threads/cpus.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define BLOCK_SIZE (2 << 20)

static struct prof_task tasks[MAX_TEST_CPUS][2];

static void spend(uint64_t cycles)
{
    __atomic_fetch_add(&host_cycles, cycles, __ATOMIC_RELAXED);
}

static uint32_t start_events(uint32_t cpu, const enum prof_event events[PROF_COUNTERS])
{
    (void)cpu;
    (void)events;
    return (1U << PROF_COUNTERS) - 1;
}

static void read_events(uint32_t cpu, uint64_t values[PROF_COUNTERS])
{
    (void)cpu;
    for (uint32_t i = 0; i < PROF_COUNTERS; i++)
        values[i] = prof_cycles();
}

static struct prof_port counting_port(bool uses_gs)
{
    static const struct prof_counter_source source = {"the clock", true, 64, start_events,
                                                      read_events};
    struct prof_port port = host_port(MAX_TEST_CPUS, BLOCK_SIZE);
    port.counters = &source;
    port.cpu_number_at_gs = uses_gs ? CPU_NUMBER_AT_GS : 0;
    return port;
}

static void mark_a_call(void)
{
    PROF_SCOPE("outer");
    PROF_BEGIN("inner");
    spend(10);
    PROF_END("inner");
    PROF_WORK("outer", "things", 3);
}

static void take_a_trap(void (*marker_call)(const struct prof_trap *, struct prof_marker *))
{
    static struct prof_marker probe = {"probe", 0};
    struct prof_trap trap;
    prof_trap_enter(&trap, host_cpu, PROF_TRAP_BREAKPOINT);
    prof_probe_report(&probe, PROF_PROBE_MAY_LOSE_HITS, "");
    marker_call(&trap, &probe);
    prof_trap_leave(&trap, PROF_TRAP_BREAKPOINT);
}

static void interrupt(void *unused)
{
    (void)unused;
    prof_interrupt_begin(host_cpu);
    mark_a_call();
    prof_interrupt_end(host_cpu);
}

static void use_every_entry(void)
{
    prof_task_switch(host_cpu, &tasks[host_cpu][0]);
    uint32_t token = prof_program_begin();
    PROF_EXPECT("outer", host_cpu);
    PROF_FRAME();
    take_a_trap(prof_trap_begin);
    for (uint32_t call = 0; call < 4; call++)
        mark_a_call();
    prof_run_delayed_interrupt(host_cpu, interrupt, NULL, 0);
    take_a_trap(prof_trap_end);
    prof_probe_report(&(struct prof_marker){"probe", 0}, PROF_PROBE_JUMPED_OUT, "");
    prof_section_set_break(0, false);
    prof_pause_sections();
    prof_resume_sections();
    PROF_BEGIN("left open");
    prof_task_switch(host_cpu, &tasks[host_cpu][1]);
    mark_a_call();
    prof_task_end();
    prof_task_switch(host_cpu, &tasks[host_cpu][0]);
    prof_program_end(token);
}

static int name_tasks(void **unused)
{
    (void)unused;
    for (uint32_t i = 0; i < 2 * MAX_TEST_CPUS; i++)
        tasks[i / 2][i % 2] = (struct prof_task){.id = 1 + i, .name = "worker"};
    return 0;
}

static void every_call_on_every_cpu_is_counted(void **unused)
{
    (void)unused;
    for (int uses_gs = 0; uses_gs < 2; uses_gs++) {
        assert_int_equal(host_attach(counting_port(uses_gs)), PROF_OK);
        start_cpus(MAX_TEST_CPUS, mark_a_call);
        await_rounds(200);
        uint64_t rounds = stop_cpus();
        assert_int_equal(totals_of("inner", NULL).calls, rounds);
        assert_int_equal(totals_of("outer", NULL).work[0], 3 * rounds);
        assert_true(totals_of("inner", NULL).shortest >= 10);
    }
}

/* Only the sections' lock orders one CPU's rounds with another's. */
static void report_a_problem(void)
{
    PROF_END("never begun");
}

static void problems_of_several_cpus_add_up(void **unused)
{
    (void)unused;
    assert_int_equal(host_attach(counting_port(false)), PROF_OK);
    start_cpus(MAX_TEST_CPUS, report_a_problem);
    await_rounds(50);
    char expected[64];
    prof_format_string(expected, sizeof expected, "without a begin (%lu times)", stop_cpus());
    assert_contains(output_of("Sections"), expected);
}

static void commands_run_beside_markers(void **unused)
{
    (void)unused;
    static const char *const commands[] = {"Counters cache",
                                           "SectionIrq irq",
                                           "SectionExclude inner outer",
                                           "Counters branch Sections",
                                           "ProfExport trace",
                                           "SectionReset",
                                           "ProfExport sections",
                                           "SectionRemove inner",
                                           "Counters off",
                                           "SectionOsd ON; SectionOsd OFF",
                                           "SectionRemove irq"};
    for (int uses_gs = 0; uses_gs < 2; uses_gs++) {
        assert_int_equal(host_attach(counting_port(uses_gs)), PROF_OK);
        start_cpus(MAX_TEST_CPUS, use_every_entry);
        for (size_t i = 0; i < 3 * PROF_COUNT_OF(commands); i++) {
            await_rounds(2);
            assert_int_equal(prof_command(commands[i % PROF_COUNT_OF(commands)]), PROF_OK);
        }
        stop_cpus();
    }
}

static void the_same_block_is_detached_and_attached_beside_markers(void **unused)
{
    (void)unused;
    host_detach();
    void *block = malloc(BLOCK_SIZE);
    start_cpus(MAX_TEST_CPUS, use_every_entry);
    for (uint32_t round = 0; round < 24; round++) {
        struct prof_port port = counting_port(round & 1);
        port.memory = memset(block, 0xA5, BLOCK_SIZE);
        assert_int_equal(prof_init(&port), PROF_OK);
        output_of(round & 2 ? "Counters cache" : "SectionIrq irq");
        await_rounds(2);
        struct prof_section_totals inner = totals_of("inner", NULL);
        assert_true(inner.calls >= MAX_TEST_CPUS - 1 && inner.total >= 10);
        assert_int_equal(prof_exit(), PROF_OK);
    }
    free(block);
    await_rounds(2);
    stop_cpus();
}

static bool marker_is_held, marker_has_gone_on;

/* Holds CPU 1 in its first marker until prof_exit has closed its gate. If prof_exit did not
 * wait, the rest of the marker would race with it, whichever of the two went on first. */
static void hold_marker(void)
{
    raise_flag(&marker_is_held);
    while (__atomic_load_n(&prof_section_cpus[1].gate, __ATOMIC_RELAXED) & PROF_SECTIONS_OPEN)
        sched_yield();
    raise_flag(&marker_has_gone_on);
}

static void exit_waits_for_a_marker_under_way(void **unused)
{
    (void)unused;
    struct prof_port port = counting_port(false);
    port.sections = &(struct prof_section_hooks){.first_use = hold_marker};
    assert_int_equal(host_attach(port), PROF_OK);
    start_cpus(2, mark_a_call);
    await_flag(&marker_is_held);
    host_detach();
    assert_true(flag_is_raised(&marker_has_gone_on));
    stop_cpus();
}

static jmp_buf after_fault;

static void fault_in_marker(void)
{
    longjmp(after_fault, 1);
}

static void exit_does_not_wait_for_the_marker_of_a_program_that_died(void **unused)
{
    (void)unused;
    struct prof_port port = counting_port(false);
    port.sections = &(struct prof_section_hooks){.first_use = fault_in_marker};
    assert_int_equal(host_attach(port), PROF_OK);
    if (!setjmp(after_fault))
        mark_a_call();
    assert_true(prof_section_cpus[0].gate & PROF_SECTIONS_INSIDE);
    prof_program_end(0);
    assert_false(prof_section_cpus[0].gate & PROF_SECTIONS_INSIDE);
    assert_int_equal(prof_exit(), PROF_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_call_on_every_cpu_is_counted),
        cmocka_unit_test(problems_of_several_cpus_add_up),
        cmocka_unit_test_setup(commands_run_beside_markers, name_tasks),
        cmocka_unit_test_setup(the_same_block_is_detached_and_attached_beside_markers, name_tasks),
        cmocka_unit_test(exit_waits_for_a_marker_under_way),
        cmocka_unit_test(exit_does_not_wait_for_the_marker_of_a_program_that_died),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

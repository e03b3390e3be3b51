/* Ticks, task switches and commands on other CPUs, while CPU 0 reports, restarts and detaches. */
#include "profiler/base/sink.h"
#include "profiler/include/tickprof_shell.h"
#include "tests/threads/cpus.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define BLOCK_SIZE (1 << 20)
#define CODE 0x100000

static struct prof_task tasks[MAX_TEST_CPUS][2];

/* As a kernel does it, whether or not the library is attached. */
static void tick(void)
{
    static _Thread_local uint64_t stack[4] = {0, CODE + 0x110};
    prof_tick(&(struct prof_context){.rip = CODE + 0x10,
                                     .rsp = (uintptr_t)stack,
                                     .rbp = (uintptr_t)stack,
                                     .stack_low = (uintptr_t)stack,
                                     .stack_high = (uintptr_t)(stack + 4),
                                     .cpu = host_cpu,
                                     .task_name = "worker"});
}

static void switch_and_tick(void)
{
    for (uint32_t i = 0; i < 2; i++) {
        __atomic_fetch_add(&host_cycles, 1000, __ATOMIC_RELAXED);
        prof_task_switch(host_cpu, &tasks[host_cpu][i]);
        tick();
        prof_interrupt_begin(host_cpu);
        prof_interrupt_end(host_cpu);
    }
}

static int name_tasks(void **unused)
{
    (void)unused;
    for (uint32_t i = 0; i < 2 * MAX_TEST_CPUS; i++)
        tasks[i / 2][i % 2] = (struct prof_task){.id = 1 + i, .name = "worker", .idle = i % 2};
    return 0;
}

static void every_tick_of_every_cpu_is_counted(void **unused)
{
    (void)unused;
    assert_int_equal(host_attach(host_port(MAX_TEST_CPUS, BLOCK_SIZE)), PROF_OK);
    output_of("Prof depth=3 cpu=all");
    start_cpus(MAX_TEST_CPUS, tick);
    await_rounds(200);
    char expected[32];
    prof_format_string(expected, sizeof expected, "\n%lu samples at", stop_cpus());
    assert_contains(output_of("ProfRep"), expected);
}

static void reports_and_images_come_and_go_beside_ticks_and_switches(void **unused)
{
    (void)unused;
    assert_int_equal(host_attach(host_port(MAX_TEST_CPUS, BLOCK_SIZE)), PROF_OK);
    const void *tables = fake_tables(CODE, (const char *[]){"leaf", "root", NULL});
    start_cpus(MAX_TEST_CPUS, switch_and_tick);
    for (uint32_t round = 0; round < 20; round++) {
        output_of(round % 2 ? "Prof depth=3 cpu=all" : "Prof cpu=all");
        assert_int_equal(prof_attach_tables("code", tables, 0), PROF_OK);
        await_rounds(2);
        assert_contains(output_of("ProfFuncs; ProfTasks; ProfStatus"), "leaf");
        await_rounds(1);
        assert_int_equal(prof_detach_image("code"), PROF_OK);
    }
    stop_cpus();
}

static bool tick_is_held, pause_has_begun;

static uint64_t read_clock_and_hold(void)
{
    if (host_cpu == 1 && !flag_is_raised(&tick_is_held)) {
        raise_flag(&tick_is_held);
        await_flag(&pause_has_begun);
        for (int i = 0; i < 100; i++)
            sched_yield();
    }
    return 1;
}

static void note_pause(void)
{
    raise_flag(&pause_has_begun);
}

static void start_nothing(uint32_t hz)
{
    (void)hz;
}

/* If the report did not wait, it would race with the rest of the tick, whichever went on first. */
static void a_report_waits_for_a_tick_under_way(void **unused)
{
    (void)unused;
    static const struct prof_timer timer = {50, 1000, true, start_nothing, note_pause, NULL};
    struct prof_port port = host_port(2, BLOCK_SIZE);
    port.timer = &timer;
    assert_int_equal(host_attach(port), PROF_OK);
    output_of("Prof cpu=all");
    host_read_clock = read_clock_and_hold;
    start_cpus(2, tick);
    await_flag(&tick_is_held);
    assert_contains(output_of("ProfRep"), ":0x0000000000100010\n");
    stop_cpus();
    host_read_clock = NULL;
}

static void the_block_may_be_freed_beside_ticks_and_switches(void **unused)
{
    (void)unused;
    host_detach();
    start_cpus(MAX_TEST_CPUS, switch_and_tick);
    for (uint32_t round = 0; round < 20; round++) {
        assert_int_equal(host_attach(host_port(MAX_TEST_CPUS, BLOCK_SIZE)), PROF_OK);
        output_of("Prof depth=3 cpu=all");
        await_rounds(2);
        assert_contains(output_of("ProfTasks cpu=1"), "by the clock");
    }
    host_detach();
    await_rounds(2);
    stop_cpus();
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool command_is_held, command_may_go_on;
static uint32_t odd_results;

static void lock_mutex(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock_mutex(void)
{
    pthread_mutex_unlock(&mutex);
}

static void drop_output(const char *bytes, size_t count)
{
    (void)bytes, (void)count;
}

static void hold_output(const char *bytes, size_t count)
{
    (void)bytes, (void)count;
    raise_flag(&command_is_held);
    await_flag(&command_may_go_on);
}

static void run_commands(void)
{
    enum prof_status status = prof_command("Help; ProfStatus; Prof cpu=all; ProfFuncs; ProfStop");
    if (status != PROF_OK && status != PROF_ERROR_NOT_READY && status != PROF_ERROR_BUSY)
        __atomic_fetch_add(&odd_results, 1, __ATOMIC_RELAXED);
}

static struct prof_port port_with(void (*write)(const char *, size_t), bool has_lock)
{
    struct prof_port port = host_port(MAX_TEST_CPUS, BLOCK_SIZE);
    port.write = write;
    port.lock = has_lock ? lock_mutex : NULL;
    port.unlock = has_lock ? unlock_mutex : NULL;
    return port;
}

static void exit_is_refused_while_a_command_runs(void **unused)
{
    (void)unused;
    assert_int_equal(host_attach(port_with(hold_output, true)), PROF_OK);
    start_cpus(2, run_commands);
    await_flag(&command_is_held);
    assert_int_equal(prof_exit(), PROF_ERROR_BUSY);
    raise_flag(&command_may_go_on);
    stop_cpus();
    assert_int_equal(prof_exit(), PROF_OK);
    assert_int_equal(prof_exit(), PROF_ERROR_NOT_READY);
    assert_int_equal(prof_command("ProfStatus"), PROF_ERROR_NOT_READY);
}

static bool commands_are_wanted;

static void run_wanted_commands(void)
{
    if (flag_is_raised(&commands_are_wanted))
        run_commands();
}

static void exit_and_init_race_with_commands(void **unused)
{
    (void)unused;
    host_detach();
    start_cpus(MAX_TEST_CPUS, run_wanted_commands);
    for (uint32_t round = 0; round < 20; round++) {
        raise_flag(&commands_are_wanted);
        assert_int_equal(host_attach(port_with(drop_output, round % 2)), PROF_OK);
        await_rounds(2);
        /* Else the commands could overlap for ever. */
        __atomic_store_n(&commands_are_wanted, false, __ATOMIC_RELAXED);
        while (prof_exit() != PROF_OK)
            sched_yield();
        assert_int_equal(pthread_mutex_trylock(&mutex), 0);
        unlock_mutex();
    }
    stop_cpus();
    assert_int_equal(odd_results, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_tick_of_every_cpu_is_counted),
        cmocka_unit_test_setup(reports_and_images_come_and_go_beside_ticks_and_switches,
                               name_tasks),
        cmocka_unit_test(a_report_waits_for_a_tick_under_way),
        cmocka_unit_test_setup(the_block_may_be_freed_beside_ticks_and_switches, name_tasks),
        cmocka_unit_test(exit_is_refused_while_a_command_runs),
        cmocka_unit_test(exit_and_init_race_with_commands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Waits, locks and allocations on other CPUs, while CPU 0 reports, restarts and detaches. */
#include "profiler/include/tickprof.h"
#include "tests/threads/cpus.h"

#define CODE 0x100000
#define TASKS 5

static struct prof_task idle[MAX_TEST_CPUS], tasks[TASKS];
static bool is_taken[TASKS];

static void pass_time(void)
{
    __atomic_fetch_add(&host_cycles, 1000, __ATOMIC_RELAXED);
}

/* Any CPU runs any task that is free, and wakes another at any moment. */
static void run_a_task(void)
{
    static _Thread_local uint32_t turn;
    uint32_t task = (turn++ + host_cpu) % TASKS;
    FAKE_CALLERS(CODE + 0x10 + turn % 50, CODE + 0x110);
    prof_allocated(3, NULL);
    prof_task_wake(&tasks[(task + 2) % TASKS]);
    if (__atomic_exchange_n(&is_taken[task], true, __ATOMIC_ACQUIRE))
        return;
    prof_task_switch(host_cpu, &tasks[task]);
    prof_lock_wait_begin("cache", "someone");
    pass_time();
    prof_lock_wait_end();
    PROF_SAMPLE("faults", "pages", 1);
    prof_task_switch_for(host_cpu, &idle[host_cpu], turn % 3 ? "disk" : NULL, NULL);
    __atomic_store_n(&is_taken[task], false, __ATOMIC_RELEASE);
    pass_time();
}

static void attach(void)
{
    struct prof_port port = host_port(MAX_TEST_CPUS, 4 << 20);
    port.reports = PROF_REPORTS_WAITS | PROF_REPORTS_LOCKS | PROF_REPORTS_ALLOC;
    assert_int_equal(host_attach(port), PROF_OK);
}

static int name_tasks(void **unused)
{
    (void)unused;
    for (uint32_t i = 0; i < MAX_TEST_CPUS; i++)
        idle[i] = (struct prof_task){.name = "idle", .idle = true};
    for (uint32_t i = 0; i < TASKS; i++)
        tasks[i] = (struct prof_task){.id = 1 + i, .name = "worker"};
    return 0;
}

static void every_byte_of_every_cpu_is_counted(void **unused)
{
    (void)unused;
    attach();
    output_of("Prof 8 all with=all");
    start_cpus(MAX_TEST_CPUS, run_a_task);
    await_rounds(500);
    uint64_t rounds = stop_cpus();
    prof_stop();
    assert_int_equal(weight_of_kind("alloc"), 3 * rounds);
}

static void reports_restarts_and_images_come_and_go_beside_them(void **unused)
{
    (void)unused;
    attach();
    const void *tables = fake_tables(CODE, (const char *[]){"leaf", "root", NULL});
    start_cpus(MAX_TEST_CPUS, run_a_task);
    for (uint32_t round = 0; round < 20; round++) {
        output_of(round % 2 ? "Prof 8 all with=all" : "Prof 5 1 with=ready+alloc");
        assert_int_equal(prof_attach_tables("code", tables, 0), PROF_OK);
        await_rounds(5);
        assert_contains(output_of("ProfWaits; ProfFuncs of=alloc; ProfStatus"), "leaf");
        await_rounds(1);
        assert_int_equal(prof_detach_image("code"), PROF_OK);
    }
    stop_cpus();
}

static void the_block_may_be_freed_beside_them(void **unused)
{
    (void)unused;
    host_detach();
    start_cpus(MAX_TEST_CPUS, run_a_task);
    for (uint32_t round = 0; round < 20; round++) {
        attach();
        output_of("Prof 8 all with=all");
        await_rounds(3);
        assert_contains(output_of("ProfFuncs of=alloc"), "bytes in all");
    }
    host_detach();
    await_rounds(2);
    stop_cpus();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_byte_of_every_cpu_is_counted, name_tasks),
        cmocka_unit_test_setup(reports_restarts_and_images_come_and_go_beside_them, name_tasks),
        cmocka_unit_test_setup(the_block_may_be_freed_beside_them, name_tasks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

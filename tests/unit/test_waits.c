/* Waits, ready time and locks, against a scheduler that keeps its own accounts. A cycle is 1 ns. */
#define _POSIX_C_SOURCE 200809L
#include "profiler/profile/weights.h"
#include "profiler/record/session.h"
#include "tests/unit/support/samples.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MS 1000000

enum {
    READ = 0x100010,
    LOG = READ + FAKE_FUNCTION_SIZE,
    HELPER = LOG + FAKE_FUNCTION_SIZE,
    CPUS = 4,
    TASKS = 7
};

enum state {
    BLOCKED,
    READY,
    RUNNING,
    IN_TICKS
};

static struct prof_task idle[CPUS], tasks[TASKS];

static void attach_with(struct prof_port port)
{
    static const char names[TASKS][2] = {"a", "b", "c", "d", "e", "f", "g"};
    port.reports = PROF_REPORTS_WAITS | PROF_REPORTS_LOCKS;
    host_cpu = 0;
    assert_int_equal(host_attach(port), PROF_OK);
    fake_image("kernel", 0x100000, (const char *[]){"read", "log", "helper", NULL});
    for (uint32_t i = 0; i < TASKS; i++)
        tasks[i] = (struct prof_task){.id = i + 1, .name = names[i], .stack_high = 1};
    for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
        idle[cpu] = (struct prof_task){.name = "idle", .idle = true};
        prof_task_switch(cpu, cpu ? &idle[cpu] : &tasks[0]);
    }
}

static int attach(void **state)
{
    (void)state;
    attach_with(host_port(CPUS, 8 << 20));
    return 0;
}

/* Task a blocks, is woken, and runs again. Each `variant` is another stack. */
static void wait_in(uint64_t function, uint32_t variant, uint64_t blocked, uint64_t ready)
{
    FAKE_CALLERS(HELPER + variant % 200, HELPER + variant / 200, function);
    prof_task_switch_for(0, &idle[0], "disk", NULL);
    host_cycles += blocked;
    prof_task_wake(&tasks[0]);
    host_cycles += ready;
    prof_task_switch(0, &tasks[0]);
}

static void spin_in(uint64_t function, uint32_t variant, uint64_t cycles)
{
    FAKE_CALLERS(HELPER + variant % 200, HELPER + variant / 200, function);
    prof_lock_wait_begin("cache", "b");
    host_cycles += cycles;
    prof_lock_wait_end();
}

static void assert_near(double share, double expected, double margin)
{
    if (fabs(share - expected) > margin)
        fail_msg("%.2f for %.2f", share, expected);
}

/* Two long ones stand against many short ones, with few stacks and with ten tables full. */
static void known_splits_hold(void **state)
{
    (void)state;
    for (uint32_t overflows = 0; overflows < 2; overflows++) {
        output_of("Prof 8 with=ready+locks");
        uint64_t count = 10 * prof_live.kinds[1].capacity;
        for (uint32_t i = 0; i < count; i++) {
            wait_in(LOG, overflows ? i : i % 5, 300, 90);
            spin_in(LOG, overflows ? i : i % 5, 50);
            if (i % (count / 2) == 9) {
                wait_in(READ, 0, 350 * count, 5 * count);
                spin_in(READ, 0, 100 * count);
            }
        }
        prof_stop();
        assert_near(total_share_of("read", "of=waits"), 70, 2 * overflows);
        assert_near(total_share_of("read", "of=ready"), 10, 2 * overflows);
        assert_near(total_share_of("read", "of=locks"), 80, 2 * overflows);
        assert_int_equal(weight_of_kind("waits"), 1000 * count);
        assert_int_equal(weight_of_kind("ready"), 100 * count);
        assert_int_equal(weight_of_kind("locks"), 250 * count);
        assert_int_equal(strstr(output_of("ProfWaits"), "were merged") != NULL, overflows);
        assert_contains(output_of("ProfWaits"), "a: cache, held by b");
    }
}

/* ---- A random scheduler ---- */

static struct {
    enum state states[TASKS];
    int running[CPUS]; /* or -1 */
    uint64_t ns[TASKS][3];
    bool is_paused, switches_plainly;
} model;

static void switch_at_random(uint32_t cpu)
{
    int previous = model.running[cpu], next = rand() % TASKS;
    next = model.states[next] == READY ? next : -1;
    struct prof_task *task = next < 0 ? &idle[cpu] : &tasks[next];
    int how = model.switches_plainly ? rand() % 5 : 1 + rand() % 4;
    host_cpu = cpu;
    FAKE_CALLERS(HELPER + rand() % 3, READ);
    if (how == 0)
        prof_task_switch(cpu, task);
    else
        prof_task_switch_for(cpu, task, how == 1 ? NULL : "disk",
                             how == 2 ? &(struct prof_context){.rip = LOG, .cs = 8} : NULL);
    if (previous >= 0)
        model.states[previous] = how < 2 ? READY : BLOCKED;
    if (next >= 0)
        model.states[next] = RUNNING;
    model.running[cpu] = next;
}

static void step_at_random(void)
{
    int task = rand() % TASKS, what = rand() % 100;
    if (what < 55) {
        switch_at_random(rand() % CPUS);
    } else if (what < 97) {
        /* A needless one does nothing, once the library knows the task's state. */
        if (model.states[task] != READY || model.ns[task][RUNNING])
            prof_task_wake(&tasks[task]);
        model.states[task] = model.states[task] == BLOCKED ? READY : model.states[task];
    } else if (model.is_paused ^= true) {
        prof_pause_sampling();
    } else {
        prof_resume_sampling();
    }
    uint64_t passed = rand() % 1000;
    host_cycles += passed;
    for (int i = 0; i < TASKS && !model.is_paused; i++)
        model.ns[i][model.states[i]] += passed;
}

/* After a plain switch a task may have ended, so its time counts only once it runs again. */
static void run_every_task(void)
{
    for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
        prof_task_switch(cpu, &idle[cpu]);
        model.running[cpu] = -1;
    }
    for (int i = 0; i < TASKS; i++) {
        if (model.states[i] == BLOCKED)
            prof_task_wake(&tasks[i]);
        prof_task_switch(0, &tasks[i]);
        model.states[i] = READY;
    }
    prof_task_switch(0, &idle[0]);
}

static uint64_t recorded_ns(int task, enum state state)
{
    uint64_t ns = 0;
    for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
        for (uint32_t i = 0; i < prof_live.cpus[cpu].task_capacity; i++) {
            const struct prof_task_entry *entry = &prof_live.cpus[cpu].tasks[i];
            const uint64_t *others = prof_live.weights->tasks[cpu][i].ns;
            if (entry->name[0] && entry->id == tasks[task].id)
                ns += state == RUNNING ? entry->cycles
                                       : others[state == IN_TICKS ? PROF_IN_TICKS : state];
        }
    }
    return ns;
}

/* Each profile begins in the midst of things, with what the one before left in the tasks. */
static void every_tasks_times_equal_the_schedulers_own(void **state)
{
    (void)state;
    run_every_task();
    for (uint32_t seed = 1; seed <= 30; seed++) {
        srand(seed);
        model.switches_plainly = seed % 2;
        for (int i = 0; i < 20; i++)
            switch_at_random(rand() % CPUS);
        output_of("Prof 8 all with=ready");
        memset(model.ns, 0, sizeof model.ns);
        for (int i = 0; i < 2000; i++)
            step_at_random();
        if (model.is_paused)
            prof_resume_sampling();
        model.is_paused = false;
        if (model.switches_plainly)
            run_every_task();
        prof_stop();

        uint64_t all[3] = {0};
        for (int task = 0; task < TASKS; task++) {
            for (enum state each = BLOCKED; each <= RUNNING; each++) {
                assert_int_equal(recorded_ns(task, each), model.ns[task][each]);
                all[each] += model.ns[task][each];
            }
        }
        assert_int_equal(weight_of_kind("waits"), all[BLOCKED]);
        assert_int_equal(weight_of_kind("ready"), all[READY]);
    }
}

/* A host may stall a CPU after any reading of its clock, and a tick may come there. */
static uint64_t read_clock_and_stall(void)
{
    uint64_t now = host_cycles, stall = rand() % 5000;
    host_cycles += stall;
    if (prof_recorders[host_cpu].gate == PROF_GATE_OPEN && rand() % 4 == 0)
        prof_recorders[host_cpu].own_cycles += stall;
    return now;
}

static void each_tasks_times_add_up_whatever_comes_between_two_readings(void **state)
{
    (void)state;
    srand(1);
    memset(&model, 0, sizeof model);
    run_every_task();
    output_of("Prof 8 all with=ready");
    host_read_clock = read_clock_and_stall;
    for (int i = 0; i < 2000; i++)
        step_at_random();
    if (model.is_paused)
        prof_resume_sampling();
    prof_stop();
    host_read_clock = NULL;

    for (int task = 0; task < TASKS; task++)
        assert_int_equal(recorded_ns(task, BLOCKED) + recorded_ns(task, READY) +
                             recorded_ns(task, RUNNING) + recorded_ns(task, IN_TICKS),
                         prof_live.cycles);
}

static uint64_t read_clock_and_tick(void)
{
    uint64_t now = host_cycles;
    if (prof_recorders[0].gate == PROF_GATE_OPEN && rand() % 4 == 0) {
        host_cycles += 700;
        prof_recorders[0].own_cycles += 700;
    }
    return now;
}

static void a_tick_within_a_switch_moves_no_time_to_the_next_task(void **state)
{
    (void)state;
    static const char *const commands[] = {"Prof", "Prof 8 with=waits"};
    srand(1);
    for (size_t command = 0; command < PROF_COUNT_OF(commands); command++) {
        output_of(commands[command]);
        host_read_clock = read_clock_and_tick;
        for (int i = 0; i < 100; i++) {
            host_cycles += 1000;
            prof_task_switch(0, &idle[0]);
            host_cycles += 3000;
            prof_interrupt_begin(0);
            host_cycles += 200;
            prof_interrupt_end(0);
            prof_task_switch(0, &tasks[0]);
        }
        prof_stop();
        host_read_clock = NULL;
        const struct prof_task_entry *entries = prof_live.cpus[0].tasks;
        assert_int_equal(entries[prof_recorders[0].task_index].cycles, 100 * 1000);
        assert_int_equal(entries[PROF_TASK_IDLE].cycles, 100 * 3000);
        assert_int_equal(entries[PROF_TASK_INTERRUPTS].cycles, 100 * 200);
    }
}

/* ---- Edges ---- */

static void a_task_that_is_still_blocked_counts(void **state)
{
    (void)state;
    output_of("Prof 8 with=waits");
    wait_in(LOG, 0, 10 * MS, 0);
    FAKE_CALLERS(READ);
    prof_task_switch_for(0, &idle[0], "pipe", NULL);
    host_cycles += 30 * MS;
    assert_true(total_share_of("read", "of=waits") == 75);
    host_cycles += 60 * MS;
    prof_stop();
    host_cycles += 500 * MS;
    assert_contains(output_of("ProfWaits"), "90.000   90.00        1    90.000  a: pipe (still)");
}

static void views_of_addresses_refuse_waits(void **state)
{
    (void)state;
    output_of("Prof 8 with=ready+locks");
    wait_in(LOG, 0, MS, MS);
    spin_in(LOG, 0, MS);
    assert_contains(error_of("ProfSlots of=waits"), "ProfSlots: a wait ends in no address");
    assert_contains(error_of("ProfZoomIn 0 of=ready"), "try ProfLines of=ready");
    assert_contains(error_of("ProfWho 0 of=locks"), "try ProfLines of=locks");
}

static void a_task_that_dies_while_it_waits_may_be_freed(void **state)
{
    (void)state;
    for (int is_reported = 0; is_reported < 2; is_reported++) {
        output_of("Prof 8 with=ready+locks");
        struct prof_task *doomed = calloc(1, sizeof *doomed);
        *doomed = (struct prof_task){.id = 99, .name = strdup("doomed")};
        char *reason = strdup("pipe");
        prof_task_switch(0, doomed);
        FAKE_CALLERS(READ);
        prof_lock_wait_begin(reason, doomed->name);
        prof_task_switch_for(0, &idle[0], reason, NULL);
        host_cycles += 3 * MS;
        if (is_reported)
            prof_task_killed(doomed);
        free(reason), free((char *)doomed->name), free(doomed);
        host_cycles += 4 * MS;
        prof_stop();
        assert_int_equal(weight_of_kind("waits"), (is_reported ? 3 : 7) * MS);
        assert_int_equal(weight_of_kind("locks"), (is_reported ? 3 : 7) * MS);
        assert_contains(output_of("ProfWaits"), "doomed: pipe, held by doomed");
    }
}

static void lock_calls_that_do_not_match_spoil_no_other_wait(void **state)
{
    (void)state;
    output_of("Prof 8 with=locks");
    prof_lock_wait_begin("of the profile before", NULL);
    output_of("Prof 8 with=locks");
    host_cycles += MS;
    for (int i = 0; i < 3; i++)
        prof_lock_wait_end();
    spin_in(READ, 0, 6 * MS);

    FAKE_CALLERS(LOG);
    for (int i = 0; i < 5; i++) /* as from interrupts; two are too many */
        prof_lock_wait_begin(i ? "" : NULL, NULL);
    host_cycles += MS;
    for (int i = 0; i < 5; i++)
        prof_lock_wait_end();
    prof_lock_wait_begin("never ended", NULL);
    host_cycles += MS;
    assert_true(total_share_of("read", "of=locks") == 60);
    assert_true(total_share_of("[lock with no name]", "of=locks") == 30);
    assert_contains(output_of("ProfWaits"), "never ended (still)");
    assert_contains(output_of("ProfWaits"), "2 events were dropped: too many waits");
}

static void a_lock_wait_follows_its_task_to_another_cpu(void **state)
{
    (void)state;
    output_of("Prof 8 all with=locks");
    FAKE_CALLERS(READ);
    prof_lock_wait_begin("inode", NULL);
    prof_task_switch_for(0, &tasks[1], "lock", NULL);
    spin_in(LOG, 0, MS);
    host_cycles += 3 * MS;
    host_cpu = 2;
    prof_task_switch(2, &tasks[0]);
    prof_lock_wait_end();
    host_cycles += 50 * MS;
    assert_true(total_share_of("[lock inode]", "of=locks") == 80);
}

static void time_on_a_cpu_that_is_not_sampled_is_no_wait(void **state)
{
    (void)state;
    output_of("Prof 8 0 with=ready");
    FAKE_CALLERS(READ);
    prof_task_switch_for(0, &idle[0], NULL, NULL);
    host_cycles += MS;
    prof_task_switch(1, &tasks[0]);
    host_cycles += 50 * MS;
    prof_stop();
    assert_int_equal(weight_of_kind("ready"), MS);
}

static void reasons_past_the_limit_keep_their_time(void **state)
{
    (void)state;
    output_of("Prof 8 with=waits");
    FAKE_CALLERS(READ);
    for (int i = 0; i < 1000; i++) {
        char reason[200];
        snprintf(reason, sizeof reason, "%d %0100d", i, 0);
        prof_task_switch_for(0, &idle[0], reason, NULL);
        host_cycles += MS;
        prof_task_switch(0, &tasks[0]);
    }
    assert_contains(output_of("ProfWaits"), "1000.000 ms in all");
    assert_true(total_share_of("[others]", "of=waits") > 70);
}

static void names_that_differ_by_one_letter_or_role_stay_apart(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"q", "p"}, {"log", "A"}, {"B", NULL}, {"ab", "c"}, {"a", "ad"}};
    output_of("Prof 8 with=locks");
    FAKE_CALLERS(READ);
    for (size_t i = 0; i < 5; i++) {
        prof_lock_wait_begin(pairs[i][0], pairs[i][1]);
        host_cycles += MS;
        prof_lock_wait_end();
    }
    for (size_t i = 0; i < 5; i++) {
        char row[40];
        snprintf(row, sizeof row, pairs[i][1] ? "a: %s, held by %s\n" : "a: %s\n", pairs[i][0],
                 pairs[i][1]);
        assert_contains(output_of("ProfWaits"), row);
    }
}

static void waits_that_begin_in_a_pause_and_never_end_count(void **state)
{
    (void)state;
    output_of("Prof 8 with=ready+locks");
    spin_in(LOG, 0, MS);
    prof_pause_sampling();
    prof_lock_wait_begin("big", NULL);
    prof_task_switch_for(0, &tasks[1], "lock", NULL);
    prof_resume_sampling();
    prof_task_wake(&tasks[2]); /* it is new, and starves */
    prof_task_wake(&idle[0]);
    for (int report = 0; report < 3; report++) {
        host_cycles += 33 * MS;
        output_of("ProfWaits");
    }
    prof_stop();
    assert_true(total_share_of("[stack not seen]", "of=locks") == 99);
    assert_int_equal(recorded_ns(0, BLOCKED), 99 * MS);
    assert_int_equal(recorded_ns(2, READY), 99 * MS);
    assert_int_equal(weight_of_kind("waits"), 99 * MS);
    assert_int_equal(weight_of_kind("ready"), 99 * MS);
}

static void a_wait_from_before_the_profile_counts_on_any_cpu(void **state)
{
    for (uint32_t cpu = 0; cpu < 2; cpu++) {
        attach(state);
        host_cpu = cpu;
        prof_task_switch(cpu, &tasks[1]);
        prof_task_switch_for(cpu, &idle[cpu], "pipe", NULL);
        output_of(cpu ? "Prof 8 1 with=ready" : "Prof 8 0 with=ready");
        host_cycles += 80 * MS;
        prof_task_wake(&tasks[1]);
        host_cycles += 10 * MS;
        prof_pause_sampling();
        prof_task_switch(cpu, &tasks[1]);
        prof_resume_sampling();
        host_cycles += 10 * MS;
        assert_contains(output_of("ProfWaits"), "10.000    10.000    80.000   100.000");
    }
}

static void a_task_whose_waits_were_merged_away_is_not_said_to_have_none(void **state)
{
    (void)state;
    attach_with(host_port(CPUS, 2 << 20));
    output_of("Prof 8 0 with=waits");
    prof_task_switch(0, &tasks[1]);
    prof_task_switch_for(0, &idle[0], "pipe", NULL);
    host_cycles += 1;
    prof_task_switch(0, &tasks[1]);
    prof_task_switch(0, &tasks[0]);
    for (uint32_t i = 0; i < 20000; i++)
        wait_in(LOG, i, MS, 0);
    assert_contains(output_of("ProfWaits task=b"), "merged into others");
    assert_null(strstr(output_of("ProfWaits task=b"), "No task blocked"));
}

/* ---- User code ---- */

static uint64_t (*user_memory)(uint64_t address);
static uint32_t user_reads;

static bool user_entry(struct prof_user_registers *registers)
{
    *registers = (struct prof_user_registers){.rip = 0x400000, .rsp = 0x7000, .rbp = 0x7100};
    return true;
}

static bool read_user(uint64_t address, uint64_t *word)
{
    user_reads++;
    return user_memory && (*word = user_memory(address), true);
}

static uint64_t a_frame_that_links_to_itself(uint64_t address)
{
    return address & ~(uint64_t)0xFF;
}

static uint64_t endless_frames(uint64_t address)
{
    return address + 16;
}

static uint64_t all_ones(uint64_t address)
{
    return address | ~(uint64_t)7;
}

static void a_user_stack_that_is_unmapped_or_wild_ends_the_walk(void **state)
{
    (void)state;
    uint64_t (*const memories[])(uint64_t) = {NULL, a_frame_that_links_to_itself, endless_frames,
                                              all_ones};
    struct prof_port port = host_port(CPUS, 8 << 20);
    port.user_entry = user_entry;
    port.read_user = read_user;
    attach_with(port);
    for (size_t i = 0; i < sizeof memories / sizeof *memories; i++) {
        user_memory = memories[i];
        output_of("Prof 8 with=waits");
        user_reads = 0;
        wait_in(READ, 0, MS, 0);
        prof_tick(&(struct prof_context){.rip = ~(uint64_t)0, .cs = 3, .rsp = 8, .rbp = 16});
        assert_in_range(user_reads, 2, 2 * 2 * 9);
        assert_true(total_share_of("read", "of=waits") == 100);
        assert_true(total_share_of("[user]", "of=waits") == 100);
        assert_true(total_share_of("[user]", "") == 100);
        assert_contains(output_of("ProfExport raw"), "TICKPROF-END");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(known_splits_hold, attach),
        cmocka_unit_test_setup(every_tasks_times_equal_the_schedulers_own, attach),
        cmocka_unit_test_setup(each_tasks_times_add_up_whatever_comes_between_two_readings, attach),
        cmocka_unit_test_setup(a_tick_within_a_switch_moves_no_time_to_the_next_task, attach),
        cmocka_unit_test_setup(a_task_that_is_still_blocked_counts, attach),
        cmocka_unit_test_setup(views_of_addresses_refuse_waits, attach),
        cmocka_unit_test_setup(a_task_that_dies_while_it_waits_may_be_freed, attach),
        cmocka_unit_test_setup(lock_calls_that_do_not_match_spoil_no_other_wait, attach),
        cmocka_unit_test_setup(a_lock_wait_follows_its_task_to_another_cpu, attach),
        cmocka_unit_test_setup(time_on_a_cpu_that_is_not_sampled_is_no_wait, attach),
        cmocka_unit_test_setup(reasons_past_the_limit_keep_their_time, attach),
        cmocka_unit_test_setup(names_that_differ_by_one_letter_or_role_stay_apart, attach),
        cmocka_unit_test_setup(waits_that_begin_in_a_pause_and_never_end_count, attach),
        cmocka_unit_test(a_wait_from_before_the_profile_counts_on_any_cpu),
        cmocka_unit_test(a_task_whose_waits_were_merged_away_is_not_said_to_have_none),
        cmocka_unit_test(a_user_stack_that_is_unmapped_or_wild_ends_the_walk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

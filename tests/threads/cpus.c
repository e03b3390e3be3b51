#define _GNU_SOURCE
#include "tests/threads/cpus.h"

#include <asm/prctl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct test_cpu {
    uint32_t gs[2];
    pthread_t thread;
    uint64_t rounds;
} cpus[MAX_TEST_CPUS];

static uint32_t cpu_count;
static void (*cpu_round)(void);
static bool stopping;

void raise_flag(bool *flag)
{
    __atomic_store_n(flag, true, __ATOMIC_RELAXED);
}

bool flag_is_raised(const bool *flag)
{
    return __atomic_load_n(flag, __ATOMIC_RELAXED);
}

void await_flag(const bool *flag)
{
    while (!flag_is_raised(flag))
        sched_yield();
}

static void become_cpu(struct test_cpu *cpu)
{
    host_cpu = cpu->gs[CPU_NUMBER_AT_GS / sizeof *cpu->gs] = (uint32_t)(cpu - cpus);
    syscall(SYS_arch_prctl, ARCH_SET_GS, cpu->gs);
}

static __attribute__((constructor)) void become_first_cpu(void)
{
    become_cpu(cpus);
}

static void *run_cpu(void *argument)
{
    struct test_cpu *cpu = argument;
    become_cpu(cpu);
    while (!flag_is_raised(&stopping)) {
        cpu_round();
        __atomic_fetch_add(&cpu->rounds, 1, __ATOMIC_RELAXED);
        sched_yield(); /* the host may have fewer cores than there are threads */
    }
    return NULL;
}

void start_cpus(uint32_t count, void (*round)(void))
{
    assert_in_range(count, 2, MAX_TEST_CPUS);
    cpu_count = count;
    cpu_round = round;
    stopping = false;
    for (struct test_cpu *cpu = cpus + 1; cpu < cpus + count; cpu++) {
        cpu->rounds = 0;
        assert_int_equal(pthread_create(&cpu->thread, NULL, run_cpu, cpu), 0);
    }
}

void await_rounds(uint64_t rounds)
{
    uint64_t began[MAX_TEST_CPUS];
    for (uint32_t cpu = 1; cpu < cpu_count; cpu++)
        began[cpu] = __atomic_load_n(&cpus[cpu].rounds, __ATOMIC_RELAXED);
    for (uint32_t cpu = 1; cpu < cpu_count; cpu++)
        while (__atomic_load_n(&cpus[cpu].rounds, __ATOMIC_RELAXED) <= began[cpu] + rounds)
            sched_yield();
}

uint64_t stop_cpus(void)
{
    uint64_t rounds = 0;
    raise_flag(&stopping);
    for (struct test_cpu *cpu = cpus + 1; cpu < cpus + cpu_count; cpu++) {
        assert_int_equal(pthread_join(cpu->thread, NULL), 0);
        rounds += cpu->rounds;
    }
    return rounds;
}

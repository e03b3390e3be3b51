/* The kernel's periodic callbacks, on one thread: a wait runs what other tasks would do meanwhile.
 */
#include "kernel/cpu/clock.h"
#include "kernel/task/lock.h"
#include "kernel/task/periodic.h"
#include "kernel/task/thread.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static struct thread only_thread;
static void (*thread_function)(void *);
static void *thread_argument;

void mutex_lock(struct mutex *mutex)
{
    assert_null(mutex->owner); /* in the kernel, a deadlock */
    mutex->owner = &only_thread;
}

void mutex_unlock(struct mutex *mutex)
{
    mutex->owner = NULL;
}

uint32_t thread_start(struct thread_options options, void (*function)(void *), void *argument)
{
    (void)options;
    thread_function = function;
    thread_argument = argument;
    return 1;
}

struct thread *thread_current(void)
{
    return &only_thread;
}

void thread_wake(struct thread *thread)
{
    (void)thread;
}

uint64_t clock_deadline(uint64_t nanoseconds)
{
    return nanoseconds;
}

static void refresh(void)
{
    fail_msg("called after its stop");
}

/* The stopping thread waits for the library's lock, whose holder first starts the bars again. */
void thread_block_until(uint64_t deadline, const char *reason __attribute__((unused)))
{
    void *stopping = thread_argument;

    (void)deadline;
    assert_true(periodic_start("again", refresh, 200));
    assert_ptr_not_equal(thread_argument, stopping);
    thread_function(stopping);
}

static void one_can_start_while_a_stop_waits(void **state)
{
    (void)state;
    assert_true(periodic_start("first", refresh, 200));
    for (int round = 0; round < 10; round++) {
        periodic_stop(refresh);
        assert_false(periodic_start("twice", refresh, 200));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_can_start_while_a_stop_waits)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}

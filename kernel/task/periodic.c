#include "kernel/task/periodic.h"

#include "kernel/cpu/clock.h"
#include "kernel/task/lock.h"
#include "kernel/task/thread.h"

struct periodic {
    void (*callback)(void); /* NULL in a free one */
    uint64_t period_ns;
    struct thread *_Atomic thread;
    _Atomic bool stopping, stopped;
};

/* Held only to find or take an entry. Whoever starts one may hold the lock that a callback waits
 * for, so periodic_stop must not hold this while it waits for that callback. */
static struct mutex mutex = MUTEX("periodic");
static struct periodic periodics[4]; /* two that run, and two that are stopping */

static struct periodic *find(void (*callback)(void))
{
    for (size_t index = 0; index < PROF_COUNT_OF(periodics); index++)
        if (periodics[index].callback == callback && !periodics[index].stopping)
            return &periodics[index];
    return NULL;
}

static void repeat(void *argument)
{
    struct periodic *periodic = argument;

    periodic->thread = thread_current();
    for (;;) {
        uint64_t due = clock_deadline(periodic->period_ns);
        while (!periodic->stopping && read_tsc() < due)
            thread_block_until(due, "period");
        if (periodic->stopping)
            break;
        periodic->callback();
    }
    periodic->stopped = true;
}

bool periodic_start(const char *name, void (*callback)(void), uint32_t period_ms)
{
    mutex_lock(&mutex);
    struct periodic *periodic = find(callback) ? NULL : find(NULL);
    bool started = false;

    if (periodic) {
        *periodic =
            (struct periodic){.callback = callback, .period_ns = (uint64_t)period_ms * NS_PER_MS};
        started = thread_start((struct thread_options){.name = name}, repeat, periodic);
        if (!started)
            periodic->callback = NULL;
    }
    mutex_unlock(&mutex);
    return started;
}

void periodic_stop(void (*callback)(void))
{
    mutex_lock(&mutex);
    struct periodic *periodic = find(callback);
    if (periodic)
        periodic->stopping = true;
    mutex_unlock(&mutex);
    if (!periodic)
        return;

    if (periodic->thread)
        thread_wake(periodic->thread);
    while (!periodic->stopped)
        thread_block_until(clock_deadline(NS_PER_MS), "task's end");
    mutex_lock(&mutex);
    *periodic = (struct periodic){0};
    mutex_unlock(&mutex);
}

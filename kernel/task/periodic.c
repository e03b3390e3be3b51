#include "kernel/task/periodic.h"

#include "kernel/cpu/clock.h"
#include "kernel/task/lock.h"
#include "kernel/task/thread.h"
#include "profiler/core/machine.h"

struct periodic {
    void (*callback)(void); /* NULL in a free one */
    uint64_t period_ns;
    struct thread *_Atomic thread;
    _Atomic bool stopping, stopped;
};

static struct mutex mutex; /* held to start or stop one */
static struct periodic periodics[2];

static struct periodic *find(void (*callback)(void))
{
    for (size_t index = 0; index < PROF_COUNT_OF(periodics); index++)
        if (periodics[index].callback == callback)
            return &periodics[index];
    return NULL;
}

static void repeat(void *argument)
{
    struct periodic *periodic = argument;

    periodic->thread = thread_current();
    for (;;) {
        uint64_t due = clock_deadline(periodic->period_ns);
        while (!periodic->stopping && prof_cycles() < due)
            thread_block_until(due);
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

    if (periodic) {
        periodic->stopping = true;
        if (periodic->thread)
            thread_wake(periodic->thread);
        while (!periodic->stopped)
            thread_block_until(clock_deadline(NS_PER_MS));
        periodic->callback = NULL;
    }
    mutex_unlock(&mutex);
}

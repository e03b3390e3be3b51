/* Waits, in place of work.h's chunks: the task blocks, is woken and runs again, with the calls of
 * the porting guide. The switches move no stack, so the time is all the library's. */
#ifndef BENCH_WAITS_H
#define BENCH_WAITS_H

static struct prof_task sleeper = {.id = 2, .name = "sleeper"},
                        idle = {.name = "idle", .idle = true};
static bool is_waiting;

static inline __attribute__((always_inline)) bool wait_instead(long count)
{
    for (; is_waiting && count; count--) {
#ifdef WITHOUT_WAITS
        prof_task_switch(0, &idle);
#else
        prof_task_switch_for(0, &idle, "disk", NULL);
        prof_task_wake(&sleeper);
#endif
        prof_task_switch(0, &sleeper);
    }
    return is_waiting;
}

#define INSTEAD_OF_CHUNKS wait_instead

#endif

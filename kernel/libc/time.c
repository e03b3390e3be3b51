/* Clocks and sleeping. The wall clock starts at 1970 when the machine boots. */
#include "kernel/libc/libc.h"

#include "kernel/cpu/clock.h"
#include "kernel/task/guard.h"
#include "kernel/task/thread.h"
#include "profiler/base/numbers.h"

#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#define NS_PER_US 1000U
#define LONGEST_SLEEP_SECONDS UINT32_MAX

static uint64_t run_time_ns(void)
{
    return thread_cpu_ns() - libc()->thread_ns_at_start;
}

static bool is_clock(clockid_t id)
{
    if (id >= CLOCK_REALTIME && id <= CLOCK_BOOTTIME)
        return true;
    errno = EINVAL;
    return false;
}

int clock_gettime(clockid_t id, struct timespec *now)
{
    if (!is_clock(id))
        return -1;
    bool on_cpu = id == CLOCK_PROCESS_CPUTIME_ID || id == CLOCK_THREAD_CPUTIME_ID;
    uint64_t ns = on_cpu ? run_time_ns() : clock_ns();
    *now = (struct timespec){(time_t)(ns / PROF_NS_PER_SECOND), (long)(ns % PROF_NS_PER_SECOND)};
    return 0;
}

int clock_getres(clockid_t id, struct timespec *resolution)
{
    if (!is_clock(id))
        return -1;
    if (resolution)
        *resolution = (struct timespec){.tv_nsec = 1};
    return 0;
}

int timespec_get(struct timespec *now, int base)
{
    return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, now) == 0 ? base : 0;
}

clock_t clock(void)
{
    return (clock_t)(run_time_ns() / (PROF_NS_PER_SECOND / CLOCKS_PER_SEC));
}

/* Only the time on the CPU is known, and all of it is the program's own. */
int getrusage(__rusage_who_t who, struct rusage *usage)
{
    clock_t used = who == RUSAGE_CHILDREN ? 0 : clock();
    *usage = (struct rusage){.ru_utime = {used / CLOCKS_PER_SEC, used % CLOCKS_PER_SEC}};
    return 0;
}

time_t time(time_t *copy)
{
    time_t now = (time_t)(clock_ns() / PROF_NS_PER_SECOND);
    if (copy)
        *copy = now;
    return now;
}

int gettimeofday(struct timeval *now, void *zone)
{
    (void)zone;
    struct timespec exact = {0};
    clock_gettime(CLOCK_REALTIME, &exact);
    *now = (struct timeval){exact.tv_sec, exact.tv_nsec / NS_PER_US};
    return 0;
}

static void sleep_for(uint64_t ns)
{
    libc_flush(libc());
    thread_sleep_ns(ns);
    guard_end_if_cancelled();
}

/* Nothing interrupts a sleep but the end of the run, so none is ever `left`. */
int nanosleep(const struct timespec *duration, struct timespec *left)
{
    (void)left;
    if (duration->tv_sec < 0 || (uint64_t)duration->tv_nsec >= PROF_NS_PER_SECOND) {
        errno = EINVAL;
        return -1;
    }
    uint64_t seconds = prof_min((uint64_t)duration->tv_sec, LONGEST_SLEEP_SECONDS);
    sleep_for(seconds * PROF_NS_PER_SECOND + (uint64_t)duration->tv_nsec);
    return 0;
}

int usleep(useconds_t microseconds)
{
    sleep_for((uint64_t)microseconds * NS_PER_US);
    return 0;
}

unsigned sleep(unsigned seconds)
{
    sleep_for((uint64_t)seconds * PROF_NS_PER_SECOND);
    return 0;
}

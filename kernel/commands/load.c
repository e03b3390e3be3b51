/* Sleep and Busy: loads whose true share of the time is known. */
#include "kernel/commands/commands.h"
#include "kernel/cpu/clock.h"
#include "kernel/task/thread.h"
#include "profiler/base/numbers.h"

#define MAX_MS 86400000 /* a day */
#define BURST_NS NS_PER_MS
#define STEPS_PER_CLOCK_READ 400

enum {
    MS,
    PERCENT
};

static uint64_t duration_ns(const struct prof_arguments *arguments)
{
    return (uint64_t)prof_argument_number(arguments, MS) * NS_PER_MS;
}

static enum prof_status run_sleep(const struct prof_arguments *arguments)
{
    return thread_sleep_ns(duration_ns(arguments)) ? PROF_OK : PROF_ERROR_CANCELLED;
}

static const struct prof_parameter sleep_parameters[] = {
    [MS] =
        PROF_PARAMETER(NUMBER, "ms", "How long, in milliseconds", .required = true, .max = MAX_MS),
};

const struct prof_command sleep_command =
    PROF_COMMAND("Sleep", "Idles", "Sleep 500", run_sleep, PROF_PARAMETERS(sleep_parameters));

/* It reads the clock seldom, since that is slow in an emulator. */
static PROF_NOINLINE void busy_work(uint64_t deadline)
{
    while (read_tsc() < deadline)
        for (int step = 0; step < STEPS_PER_CLOCK_READ; step++)
            __asm__ volatile("");
}

/* One burst after each tick of the scheduler, which is the hardest load for a sampler to read.
 * A burst makes up for what earlier ones lacked, so late ticks do not change the share. */
static void work_in_bursts(uint64_t length_ns, uint32_t percent)
{
    uint64_t start = clock_ns(), worked_before = thread_cpu_ns();

    for (uint64_t passed = 0; passed < length_ns && !thread_cancelled();
         passed = clock_ns() - start) {
        uint64_t worked = thread_cpu_ns() - worked_before;
        uint64_t due = prof_sub_saturating((passed + BURST_NS) * percent / 100, worked);
        busy_work(clock_deadline(prof_min(prof_min(due, BURST_NS), length_ns - passed)));
        if (due < BURST_NS)
            thread_block_until(clock_deadline(BURST_NS / 1000), "sleep");
    }
}

static enum prof_status run_busy(const struct prof_arguments *arguments)
{
    struct identity caller = thread_take_identity(arguments->command->name);

    work_in_bursts(duration_ns(arguments), prof_argument_number(arguments, PERCENT));
    thread_restore_identity(&caller);
    return thread_cancelled() ? PROF_ERROR_CANCELLED : PROF_OK;
}

static const struct prof_parameter busy_parameters[] = {
    [MS] = PROF_PARAMETER(NUMBER, "ms", "How long, in milliseconds", .max = MAX_MS, .preset = 1000),
    [PERCENT] = PROF_PARAMETER(NUMBER, "percent", "The share of that time to work", .max = 100,
                               .preset = 100),
};

const struct prof_command busy_command =
    PROF_COMMAND("Busy", "Works for a share of the time, and sleeps for the rest", "Busy 2000 25",
                 run_busy, PROF_PARAMETERS(busy_parameters));

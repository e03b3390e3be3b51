/* The PIT as a source of NMIs with an exponential period. Every moment is then as likely to be
 * sampled, however recent the last tick, so no work can fall into step with the ticks. That holds
 * even for work that a tick sets off, by ending a `hlt`.
 *
 * An NMI does not say where it came from, so the driver knows its own by the clock:
 *
 *   1. Starting a period stores its deadline in `due`.
 *   2. The NMI goes to every CPU. One that finds `due` passed publishes it as `last_tick`, and the
 *      first to swap ARMING into `due` loads the next period.
 *   3. A CPU that comes later finds `due` in the future again. The NMI is its tick only if it has
 *      not yet claimed `last_tick`; otherwise it came from another source.
 *
 * Channel 0 runs in mode 2: mode 3 gives two NMIs a period, and mode 0 stalls under -icount. */
#include "profiler/x86/pit.h"

#include "profiler/base/numbers.h"
#include "profiler/base/port.h"
#include "profiler/x86/clock.h"
#include "profiler/x86/instructions.h"

#define PROF_PIT_HZ 1193182
#define PROF_PIT_CHANNEL_0 0x40
#define PROF_PIT_CHANNEL_2 0x42
#define PROF_PIT_CONTROL 0x43
#define PROF_PIT_GATE 0x61
#define PROF_PIT_0_PERIODIC 0x34
#define PROF_PIT_0_ONE_SHOT 0x30
#define PROF_PIT_2_ONE_SHOT 0xB0
#define PROF_PIT_2_READ_BACK 0xC8 /* latches the status, then the count */
#define PROF_PIT_STATUS_EXPIRED 0x80
#define PROF_PIT_MOST_COUNTS 0xFFFF
/* The period repeats until a handler loads the next. Unless time counts instructions, a shorter one
 * can keep an emulator so busy with its timer that the handler never runs. */
#define PROF_PIT_FEWEST_COUNTS 30
#define PROF_PIT_FEWEST_COUNTS_IF_EXACT 2
/* The most that taking the NMI and reloading add to a period under emulation. */
#define PROF_PIT_RELOAD_COUNTS 2
#define PROF_PIT_TRIAL_HZ 10000
#define PROF_PIT_TRIAL_TICKS 8
#define PROF_PIT_PERIODS 1024

#define PROF_IOAPIC_WINDOW 4 /* in 32-bit words from the selector */
#define PROF_IOAPIC_REDIRECTION 0x10
#define PROF_IOAPIC_DELIVERY 0x700U
#define PROF_IOAPIC_AS_NMI 0x400U
#define PROF_IOAPIC_MASKED 0x10000U
#define PROF_IOAPIC_EVERY_CPU 0xFF000000U

/* Values of `due` that the clock never reaches. */
#define PROF_PIT_ARMING UINT64_MAX
#define PROF_PIT_STOPPED (UINT64_MAX - 1)

static struct {
    /* The next tick's deadline. Whoever swaps in ARMING may write this group. */
    uint64_t due;
    uint32_t period; /* in cycles */
    uint64_t random;
    uint64_t counts_planned, periods_begun;

    uint64_t last_tick; /* deadline of the last tick; CPUs use it as that tick's id */

    uint32_t hz; /* of the table of periods */
    uint32_t reload_counts;
    bool knows_reload, was_rerouted, is_for_cpu_0;
    volatile uint32_t *ioapic;
    uint32_t pin;
    uint64_t tsc_hz;
} pit_driver = {.due = PROF_PIT_STOPPED, .random = 1};

/* Each is as likely. The PIT's counts only approach the cycles, which are what must be exact. */
static struct pit_period {
    uint32_t cycles, counts;
} pit_periods[PROF_PIT_PERIODS];

struct prof_tick_time prof_pit_claims[PROF_MAX_CPUS];

void prof_pit_aim(bool only_here)
{
    PROF_STORE(pit_driver.is_for_cpu_0, only_here);
}

/* An NMI resets a CPU that was never started, so one that needs it alone gets it alone. */
static uint32_t pit_destination(void)
{
    if (prof_port.cpu_count > 1 && !pit_driver.is_for_cpu_0)
        return PROF_IOAPIC_EVERY_CPU;
    return prof_read_cpuid(1, 0).ebx & PROF_IOAPIC_EVERY_CPU; /* the APIC id, in the same bits */
}

/* Returns the entry as it was. The kernel may be half way through a use of the selector. */
static uint32_t route_pit(uint32_t entry)
{
    uint32_t low_register = PROF_IOAPIC_REDIRECTION + 2 * pit_driver.pin;
    uint32_t selector = pit_driver.ioapic[0];
    pit_driver.ioapic[0] = low_register;
    uint32_t earlier = pit_driver.ioapic[PROF_IOAPIC_WINDOW];
    pit_driver.ioapic[0] = low_register + 1;
    pit_driver.ioapic[PROF_IOAPIC_WINDOW] = pit_destination();
    pit_driver.ioapic[0] = low_register;
    pit_driver.ioapic[PROF_IOAPIC_WINDOW] = entry;
    pit_driver.ioapic[0] = selector;
    return earlier;
}

PROF_INLINE void load_pit(uint16_t channel, uint8_t mode, uint64_t counts)
{
    prof_out8(PROF_PIT_CONTROL, mode); /* without it, a real PIT would finish the old period */
    prof_out8(channel, (uint8_t)counts);
    prof_out8(channel, (uint8_t)(counts >> 8));
}

PROF_INLINE void begin_period(uint64_t now)
{
    struct pit_period period =
        pit_periods[prof_random(&pit_driver.random) / (UINT64_MAX / PROF_PIT_PERIODS + 1)];
    load_pit(PROF_PIT_CHANNEL_0, PROF_PIT_0_PERIODIC, period.counts);
    pit_driver.counts_planned += period.counts;
    pit_driver.periods_begun++;
    PROF_STORE(pit_driver.period, period.cycles);
    PROF_STORE(pit_driver.due, now + period.cycles);
}

/* A little early will do, since the clock's rate is only measured. */
PROF_INLINE bool has_fallen_due(uint64_t due, uint64_t now)
{
    return PROF_LIKELY(now >= due) || due - now <= PROF_LOAD(pit_driver.period) / 16;
}

bool prof_pit_claim(uint32_t cpu)
{
    uint64_t now = prof_cycles();
    uint64_t tick = PROF_LOAD(pit_driver.due);
    struct prof_tick_time *claimed = &prof_pit_claims[cpu % PROF_MAX_CPUS];

    if (has_fallen_due(tick, now)) {
        /* The first CPU to get here begins the next period. */
        *claimed = (struct prof_tick_time){tick, now};
        PROF_STORE(pit_driver.last_tick, tick);
        if (__atomic_compare_exchange_n(&pit_driver.due, &tick, PROF_PIT_ARMING, false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            begin_period(now);
        return true;
    }
    tick = PROF_LOAD(pit_driver.last_tick);
    if (claimed->due == tick || (claimed != prof_pit_claims && PROF_LOAD(pit_driver.is_for_cpu_0)))
        return false;
    *claimed = (struct prof_tick_time){tick, now};
    return true;
}

/* Fills the table with an exponential distribution's quantiles, and returns their mean. Of n
 * random waits with the mean `scale`, the first ends after scale/n, so no logarithm is needed. */
static uint64_t fill_periods(uint64_t scale)
{
    uint64_t longest = prof_scale(PROF_PIT_MOST_COUNTS, pit_driver.tsc_hz, PROF_PIT_HZ);
    uint64_t fewest_counts = prof_live_clock.kind == PROF_CLOCK_EXACT
                                 ? PROF_PIT_FEWEST_COUNTS_IF_EXACT
                                 : PROF_PIT_FEWEST_COUNTS;
    uint64_t sum = 0;
    uint64_t quantile = 0; /* times PROF_PIT_PERIODS */
    for (uint32_t i = 0; i < PROF_PIT_PERIODS; i++) {
        uint64_t step = scale * PROF_PIT_PERIODS / (PROF_PIT_PERIODS - i);
        uint64_t cycles = prof_min((quantile + step / 2) / PROF_PIT_PERIODS, longest);
        uint64_t counts = prof_max(cycles * PROF_PIT_HZ / pit_driver.tsc_hz, fewest_counts);
        pit_periods[i] = (struct pit_period){(uint32_t)cycles, (uint32_t)counts};
        quantile += step;
        sum += prof_max(cycles, fewest_counts * pit_driver.tsc_hz / PROF_PIT_HZ);
    }
    return sum / PROF_PIT_PERIODS;
}

static void set_pit_rate(uint32_t hz)
{
    /* Rounding takes about one count from each period, and reloading adds its own. */
    uint64_t mean = pit_driver.tsc_hz / hz;
    mean -= prof_min((pit_driver.reload_counts - 1) * pit_driver.tsc_hz / PROF_PIT_HZ, mean / 2);
    /* The PIT holds only 55 ms, so at a low rate the other periods must make up for the longest. */
    uint64_t scale = mean;
    for (uint32_t pass = 0; pass < 5; pass++)
        scale = prof_scale(scale, mean, fill_periods(scale));
    pit_driver.hz = hz;
}

static void run_pit(uint32_t hz)
{
    if (hz != pit_driver.hz)
        set_pit_rate(hz);
    pit_driver.counts_planned = pit_driver.periods_begun = 0;
    begin_period(prof_cycles());
    route_pit(PROF_IOAPIC_AS_NMI);
}

static void stop_pit(void)
{
    uint32_t entry = route_pit(PROF_IOAPIC_AS_NMI | PROF_IOAPIC_MASKED);
    if (PROF_LOAD(pit_driver.due) != PROF_PIT_STOPPED)
        pit_driver.was_rerouted |=
            (entry & (PROF_IOAPIC_DELIVERY | PROF_IOAPIC_MASKED)) != PROF_IOAPIC_AS_NMI;
    uint64_t due;
    do {
        due = __atomic_load_n(&pit_driver.due, __ATOMIC_RELAXED);
    } while (due == PROF_PIT_ARMING ||
             !__atomic_compare_exchange_n(&pit_driver.due, &due, PROF_PIT_STOPPED, false,
                                          __ATOMIC_ACQUIRE, __ATOMIC_RELAXED));
    if (has_fallen_due(due, prof_cycles())) /* its NMI may be on the way */
        PROF_STORE(pit_driver.last_tick, due);
    /* QEMU can run this count in the next start's mode, and spins on a count of 1. */
    load_pit(PROF_PIT_CHANNEL_0, PROF_PIT_0_ONE_SHOT, PROF_PIT_MOST_COUNTS);
}

bool prof_pit_was_rerouted(void)
{
    return __atomic_exchange_n(&pit_driver.was_rerouted, false, __ATOMIC_RELAXED);
}

/* How many cycles after its deadline the first CPU's next tick arrives. False if none does. */
static bool await_tick(uint64_t *lateness)
{
    const volatile struct prof_tick_time *claim = &prof_pit_claims[0];
    uint64_t before = claim->arrived, deadline = prof_cycles() + pit_driver.tsc_hz / 100;
    for (uint32_t polls = 0; claim->arrived == before; polls++) {
        if (prof_cycles() > deadline || polls > 1U << 20)
            return false;
    }
    uint64_t due = claim->due;
    *lateness = prof_sub_saturating(claim->arrived, due);
    return true;
}

/* On hardware each write to the PIT takes a microsecond, and under KVM it and the NMI leave the
 * guest. That time is no missed tick. A stall spoils one trial, so the best counts. */
static void measure_reload(void)
{
    run_pit(PROF_PIT_TRIAL_HZ);
    uint64_t least = UINT64_MAX;
    for (uint32_t trial = 0; trial < 4; trial++) {
        uint64_t sum = 0, lateness;
        uint32_t ticks = 0;
        for (; ticks < PROF_PIT_TRIAL_TICKS && await_tick(&lateness); ticks++)
            sum += lateness;
        if (ticks < PROF_PIT_TRIAL_TICKS)
            break;
        least = prof_min(least, sum / ticks);
    }
    stop_pit();
    /* No tick comes if this was called in an NMI; the next start then tries again. */
    pit_driver.knows_reload = least != UINT64_MAX;
    if (pit_driver.knows_reload)
        pit_driver.reload_counts += (uint32_t)prof_scale(least, PROF_PIT_HZ, pit_driver.tsc_hz);
    pit_driver.hz = 0;
}

static void start_pit(uint32_t hz)
{
    if (!pit_driver.knows_reload &&
        (prof_live_clock.kind == PROF_CLOCK_KVM || prof_live_clock.kind == PROF_CLOCK_HARDWARE))
        measure_reload();
    run_pit(hz);
}

static void report_pit_progress(uint64_t *planned_ns, uint64_t *periods)
{
    uint64_t counts =
        pit_driver.counts_planned + pit_driver.periods_begun * pit_driver.reload_counts;
    *planned_ns = prof_scale(counts, PROF_NS_PER_SECOND, PROF_PIT_HZ);
    *periods = pit_driver.periods_begun - 1;
}

const struct prof_timer *prof_pit_timer(volatile void *ioapic, uint32_t pin)
{
    static const struct prof_timer timer = {.min_hz = 50,
                                            .max_hz = 20000,
                                            .is_nmi = true,
                                            .start = start_pit,
                                            .stop = stop_pit,
                                            .progress = report_pit_progress};
    if (!ioapic || !prof_pit_measure_tsc())
        return NULL;
    pit_driver.ioapic = ioapic;
    pit_driver.pin = pin;
    pit_driver.hz = 0;
    pit_driver.reload_counts = PROF_PIT_RELOAD_COUNTS;
    pit_driver.knows_reload = false;
    uint64_t flags = prof_interrupts_off();
    stop_pit(); /* the firmware leaves it running */
    prof_interrupts_restore(flags);
    return &timer;
}

struct pit_reading {
    uint64_t cycles, error;
    uint32_t count;
    bool expired;
};

static struct pit_reading read_channel_2(void)
{
    struct pit_reading reading;
    uint64_t before = prof_cycles();
    prof_out8(PROF_PIT_CONTROL, PROF_PIT_2_READ_BACK);
    reading.error = prof_cycles() - before;
    reading.cycles = before + reading.error / 2;
    reading.expired = prof_in8(PROF_PIT_CHANNEL_2) & PROF_PIT_STATUS_EXPIRED;
    reading.count = prof_in8(PROF_PIT_CHANNEL_2);
    reading.count |= (uint32_t)prof_in8(PROF_PIT_CHANNEL_2) << 8;
    return reading;
}

/* One measurement, and its error in millionths. A host that stalls the guest spoils it. */
static uint64_t time_channel_2(uint64_t *error)
{
    load_pit(PROF_PIT_CHANNEL_2, PROF_PIT_2_ONE_SHOT, PROF_PIT_MOST_COUNTS);
    read_channel_2(); /* an emulator is slow the first time that it meets code */
    struct pit_reading first = read_channel_2();
    struct pit_reading last = first;
    for (uint32_t polls = 0; polls < 1000000 && !last.expired && last.count > 0x7000; polls++) {
        for (volatile uint32_t wait = 0; wait < 200; wait = wait + 1)
            continue;
        last = read_channel_2();
    }
    if (last.expired || first.count < last.count + 0x4000)
        return 0;
    *error = prof_scale(first.error + last.error, 1000000, last.cycles - first.cycles);
    return prof_scale(last.cycles - first.cycles, PROF_PIT_HZ, first.count - last.count);
}

uint64_t prof_pit_measure_tsc(void)
{
    if (pit_driver.tsc_hz)
        return pit_driver.tsc_hz;
    uint8_t gate = prof_in8(PROF_PIT_GATE);
    prof_out8(PROF_PIT_GATE, (gate & 0x0C) | 1); /* count, with the speaker off */
    uint64_t best = 0;
    uint64_t least_error = UINT64_MAX;
    for (uint32_t attempt = 0; attempt < 30 && least_error > 300; attempt++) {
        uint64_t error = UINT64_MAX;
        uint64_t hz = time_channel_2(&error);
        if (error < least_error) {
            least_error = error;
            best = hz;
        }
    }
    prof_out8(PROF_PIT_GATE, gate & 0x0F);

    /* Under -icount the counter is in nanoseconds, which the PIT's steps only approach. */
    bool is_nanoseconds = prof_scale(best, 5000, PROF_NS_PER_SECOND) == 5000;
    pit_driver.tsc_hz = is_nanoseconds ? PROF_NS_PER_SECOND : best;
    return pit_driver.tsc_hz;
}

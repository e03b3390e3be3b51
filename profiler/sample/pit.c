/* The PIT as a source of NMIs with a random period, which cannot fall into step with any work.
 *
 * Channel 0 runs in mode 2: mode 3 gives two NMIs a period, and one-shot mode 0 stalls under
 * -icount. An NMI carries no sign of its source, so the driver knows its own by the clock. */
#include "profiler/core/library.h"
#include "profiler/core/numbers.h"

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
/* What taking the NMI and reloading add to each period. */
#define PROF_PIT_RELOAD_HALF_COUNTS 3

#define PROF_IOAPIC_WINDOW 4 /* in 32-bit words from the selector */
#define PROF_IOAPIC_REDIRECTION 0x10
#define PROF_IOAPIC_AS_NMI 0x400U
#define PROF_IOAPIC_MASKED 0x10000U
#define PROF_IOAPIC_EVERY_CPU 0xFF000000U

/* Values of `due` that the clock never reaches. */
#define PROF_PIT_ARMING UINT64_MAX
#define PROF_PIT_STOPPED (UINT64_MAX - 1)

static struct {
    /* The time from which an NMI is the next tick. Whoever swaps in ARMING owns the rest. */
    uint64_t due;
    uint64_t random;
    uint64_t shortest, spread; /* of the period, in PIT counts */
    uint64_t early_cycles_per_count;
    uint64_t counts_planned, periods_begun;

    uint64_t last_tick; /* its `due`, which names it */
    uint64_t claimed[PROF_MAX_CPUS];

    volatile uint32_t *ioapic;
    uint32_t pin;
    uint64_t tsc_hz;
} pit_driver = {.due = PROF_PIT_STOPPED, .random = 1};

/* An NMI resets a CPU that was never started, so a kernel of one CPU gets it on that one alone. */
static uint32_t pit_destination(void)
{
    if (prof_host.cpu_count > 1)
        return PROF_IOAPIC_EVERY_CPU;
    return prof_read_cpuid(1, 0).ebx & PROF_IOAPIC_EVERY_CPU; /* the APIC id, in the same bits */
}

static void route_pit(uint32_t entry)
{
    uint32_t low_register = PROF_IOAPIC_REDIRECTION + 2 * pit_driver.pin;
    pit_driver.ioapic[0] = low_register + 1;
    pit_driver.ioapic[PROF_IOAPIC_WINDOW] = pit_destination();
    pit_driver.ioapic[0] = low_register;
    pit_driver.ioapic[PROF_IOAPIC_WINDOW] = entry;
}

PROF_INLINE void load_pit(uint16_t channel, uint8_t mode, uint64_t counts)
{
    prof_out8(PROF_PIT_CONTROL, mode); /* without it, a real PIT would finish the old period */
    prof_out8(channel, (uint8_t)counts);
    prof_out8(channel, (uint8_t)(counts >> 8));
}

PROF_INLINE void begin_period(uint64_t now)
{
    uint64_t counts =
        pit_driver.shortest + prof_random_below(&pit_driver.random, pit_driver.spread);
    load_pit(PROF_PIT_CHANNEL_0, PROF_PIT_0_PERIODIC, counts);
    pit_driver.counts_planned += counts;
    pit_driver.periods_begun++;
    __atomic_store_n(&pit_driver.due, now + counts * pit_driver.early_cycles_per_count,
                     __ATOMIC_RELEASE);
}

bool prof_pit_claim(uint32_t cpu)
{
    uint64_t now = prof_cycles();
    uint64_t tick = __atomic_load_n(&pit_driver.due, __ATOMIC_ACQUIRE);
    uint64_t *claimed = &pit_driver.claimed[cpu % PROF_MAX_CPUS];

    if (now >= tick) {
        /* The first CPU to get here begins the next period. */
        uint64_t expected = tick;
        __atomic_store_n(&pit_driver.last_tick, tick, __ATOMIC_RELEASE);
        if (__atomic_compare_exchange_n(&pit_driver.due, &expected, PROF_PIT_ARMING, false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            begin_period(now);
    } else {
        tick = __atomic_load_n(&pit_driver.last_tick, __ATOMIC_ACQUIRE);
        if (*claimed == tick)
            return false;
    }
    *claimed = tick;
    return true;
}

static void start_pit(uint32_t hz)
{
    /* The spread's parity sets the mean to the nearest half count. */
    uint64_t twice_mean = prof_scale(2, PROF_PIT_HZ, hz) - PROF_PIT_RELOAD_HALF_COUNTS;
    pit_driver.shortest = twice_mean / 4;
    pit_driver.spread = twice_mean - 2 * pit_driver.shortest + 1;
    /* A little early, so that a clock that is slightly off cannot disown a tick. */
    pit_driver.early_cycles_per_count = pit_driver.tsc_hz / PROF_PIT_HZ * 15 / 16;
    pit_driver.counts_planned = pit_driver.periods_begun = 0;

    begin_period(prof_cycles());
    route_pit(PROF_IOAPIC_AS_NMI);
}

static void stop_pit(void)
{
    route_pit(PROF_IOAPIC_AS_NMI | PROF_IOAPIC_MASKED);
    uint64_t due;
    do {
        due = __atomic_load_n(&pit_driver.due, __ATOMIC_RELAXED);
    } while (due == PROF_PIT_ARMING ||
             !__atomic_compare_exchange_n(&pit_driver.due, &due, PROF_PIT_STOPPED, false,
                                          __ATOMIC_ACQUIRE, __ATOMIC_RELAXED));
    if (prof_cycles() >= due) /* its NMI may be on the way */
        __atomic_store_n(&pit_driver.last_tick, due, __ATOMIC_RELEASE);
    load_pit(PROF_PIT_CHANNEL_0, PROF_PIT_0_ONE_SHOT, 1);
}

static void report_pit_progress(uint64_t *planned_ns, uint64_t *periods)
{
    uint64_t counts = pit_driver.counts_planned +
                      pit_driver.periods_begun * ((PROF_PIT_RELOAD_HALF_COUNTS + 1) / 2);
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
    stop_pit(); /* the firmware leaves it running */
    return &timer;
}

struct pit_reading {
    uint64_t cycles, doubt;
    uint32_t count;
    bool expired;
};

static struct pit_reading read_channel_2(void)
{
    struct pit_reading reading;
    uint64_t before = prof_cycles();
    prof_out8(PROF_PIT_CONTROL, PROF_PIT_2_READ_BACK);
    reading.doubt = prof_cycles() - before;
    reading.cycles = before + reading.doubt / 2;
    reading.expired = prof_in8(PROF_PIT_CHANNEL_2) & PROF_PIT_STATUS_EXPIRED;
    reading.count = prof_in8(PROF_PIT_CHANNEL_2);
    reading.count |= (uint32_t)prof_in8(PROF_PIT_CHANNEL_2) << 8;
    return reading;
}

/* One measurement, and its doubt in millionths. A host that stalls the guest spoils it. */
static uint64_t time_channel_2(uint64_t *doubt)
{
    load_pit(PROF_PIT_CHANNEL_2, PROF_PIT_2_ONE_SHOT, 0xFFFF);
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
    *doubt = prof_scale(first.doubt + last.doubt, 1000000, last.cycles - first.cycles);
    return prof_scale(last.cycles - first.cycles, PROF_PIT_HZ, first.count - last.count);
}

uint64_t prof_pit_measure_tsc(void)
{
    if (pit_driver.tsc_hz)
        return pit_driver.tsc_hz;
    uint8_t gate = prof_in8(PROF_PIT_GATE);
    prof_out8(PROF_PIT_GATE, (gate & 0x0C) | 1); /* count, with the speaker off */
    uint64_t best = 0;
    uint64_t least_doubt = UINT64_MAX;
    for (uint32_t attempt = 0; attempt < 30 && least_doubt > 300; attempt++) {
        uint64_t doubt = UINT64_MAX;
        uint64_t hz = time_channel_2(&doubt);
        if (doubt < least_doubt) {
            least_doubt = doubt;
            best = hz;
        }
    }
    prof_out8(PROF_PIT_GATE, gate & 0x0F);

    /* Under -icount the counter is in nanoseconds, which the PIT's steps only approach. */
    bool is_nanoseconds = prof_scale(best, 5000, PROF_NS_PER_SECOND) == 5000;
    pit_driver.tsc_hz = is_nanoseconds ? PROF_NS_PER_SECOND : best;
    return pit_driver.tsc_hz;
}

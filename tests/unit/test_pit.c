/* The PIT driver against a model of the chip, on a 3 GHz clock. */
#include "tests/unit/support/samples.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define TSC_HZ 3000000000.0
#define CYCLES_PER_COUNT (TSC_HZ / 1193182)
#define IOAPIC_MASKED 0x10000
#define IOAPIC_NMI 0x400

static struct channel {
    uint8_t mode;
    uint32_t reload, bytes_written;
    uint64_t loaded_at;
} channels[3];
static uint32_t latched;
static uint32_t ioapic[8];

static void pit_out(uint16_t port, uint8_t value)
{
    if (port == 0x43 && value == 0xC8) {
        host_cycles += 30000;
        uint64_t gone = (host_cycles - channels[2].loaded_at) / CYCLES_PER_COUNT;
        latched = (gone > channels[2].reload ? 0x80 : 0) | (uint16_t)(channels[2].reload - gone)
                                                               << 8;
    } else if (port == 0x43) {
        channels[value >> 6] = (struct channel){.mode = value >> 1 & 7};
    } else if (port == 0x40 || port == 0x42) {
        struct channel *channel = &channels[port - 0x40];
        channel->reload |= (uint32_t)value << 8 * channel->bytes_written++;
        channel->loaded_at = host_cycles;
    }
}

static uint8_t pit_in(uint16_t port)
{
    if (port != 0x42)
        return 0;
    uint8_t value = latched;
    latched >>= 8;
    return value;
}

static int attach(void **state)
{
    (void)state;
    host_read_clock = NULL;
    host_in8 = pit_in;
    host_out8 = pit_out;
    struct prof_port port = host_port(2, 8 << 20);
    port.tsc_hz = prof_pit_measure_tsc();
    port.timer = prof_pit_timer(ioapic, 2);
    return host_attach(port);
}

static void wait_for_the_pit(void)
{
    assert_int_equal(channels[0].mode, 2);
    host_cycles = channels[0].loaded_at + channels[0].reload * CYCLES_PER_COUNT;
}

static void take_tick(uint32_t cpu)
{
    assert_true(prof_pit_claim(cpu));
    prof_tick(&(struct prof_context){.cpu = cpu, .idle = true});
}

static void the_clock_is_calibrated(void **state)
{
    (void)state;
    assert_true(fabs(prof_pit_measure_tsc() / TSC_HZ - 1) < 1e-4);
}

/* Of exponential periods, the part 1/e is longer than the mean, and 1/e^2 than twice the mean. */
static void the_period_is_exponential_with_the_asked_mean(void **state)
{
    (void)state;
    const uint32_t rates[] = {50, 200, 1000, 7777, 20000};
    const int count = 200000;
    for (size_t i = 0; i < sizeof rates / sizeof *rates; i++) {
        double wanted = 1193182.0 / rates[i], sum = 0, longer[2] = {0};
        assert_int_equal(prof_start(0, 0, rates[i]), PROF_OK);
        for (int tick = 0; tick < count; tick++) {
            sum += channels[0].reload;
            longer[0] += channels[0].reload > wanted;
            longer[1] += channels[0].reload > 2 * wanted;
            wait_for_the_pit();
            take_tick(0);
        }
        assert_true(fabs(sum / count - wanted) < 2 + wanted * 0.01);
        /* The PIT's longest and shortest periods bend the two outer rates. */
        double allowed = rates[i] == 50 || rates[i] == 20000 ? 0.07 : 0.02;
        assert_true(fabs(longer[0] / count - exp(-1)) < allowed);
        assert_true(fabs(longer[1] / count - exp(-2)) < allowed);
        assert_contains(output_of("ProfRep"), ", 0 missed\n");
    }
}

static void other_nmis_are_not_claimed(void **state)
{
    (void)state;
    assert_false(prof_pit_claim(0));
    prof_start(0, PROF_ALL_CPUS, 0);
    for (int tick = 0; tick < 100; tick++) {
        wait_for_the_pit();
        take_tick(tick % 2);
        take_tick(1 - tick % 2);
        host_cycles += 1000;
        assert_false(prof_pit_claim(0));
        assert_false(prof_pit_claim(1));
    }
    prof_start(0, 0, 0); /* now CPU 1 gets no ticks, so any NMI there is another's */
    wait_for_the_pit();
    take_tick(0);
    host_cycles += 1000;
    assert_false(prof_pit_claim(1));
    prof_stop();
    host_cycles += TSC_HZ;
    assert_false(prof_pit_claim(0));
}

static void lost_ticks_are_counted(void **state)
{
    (void)state;
    prof_start(0, PROF_ALL_CPUS, 1000);
    for (int tick = 0; tick < 10; tick++) {
        wait_for_the_pit();
        take_tick(0);
    }
    assert_contains(output_of("ProfStatus"), "CPU 1:    0 seen, 0 kept (0.00% full), 10 missed");
    wait_for_the_pit();
    host_cycles += TSC_HZ / 10;
    take_tick(0);
    assert_contains(output_of("ProfStatus"), "CPU 0:    11 seen, 0 kept (0.00% full), 9");
}

static void it_is_silent_unless_sampling(void **state)
{
    (void)state;
    assert_true(channels[0].mode == 0 && (ioapic[4] & IOAPIC_MASKED));
    ioapic[0] = 0x2A; /* the kernel's own */
    prof_start(0, 0, 0);
    assert_int_equal(ioapic[0], 0x2A);
    assert_int_equal(ioapic[4], IOAPIC_NMI);
    prof_stop();
    assert_true(channels[0].mode == 0 && (ioapic[4] & IOAPIC_MASKED));
    assert_int_equal(prof_start(0, 0, 49), PROF_ERROR_ARGUMENT);
}

/* As under KVM: each NMI comes 25 microseconds after the PIT's period has ended. */
static uint64_t read_clock_with_late_nmis(void)
{
    static bool is_in_nmi;
    host_cycles += 300;
    uint64_t arrival =
        channels[0].loaded_at + channels[0].reload * CYCLES_PER_COUNT + 25e-6 * TSC_HZ;
    if (!is_in_nmi && channels[0].mode == 2 && ioapic[4] == IOAPIC_NMI && host_cycles >= arrival) {
        is_in_nmi = true;
        take_tick(0);
        is_in_nmi = false;
    }
    return host_cycles;
}

static void a_slow_reload_is_no_missed_tick_and_keeps_the_rate(void **state)
{
    (void)state;
    host_read_clock = read_clock_with_late_nmis;
    prof_start(0, 0, 10000);
    for (uint64_t end = host_cycles + TSC_HZ / 2; read_clock_with_late_nmis() < end;)
        continue;
    unsigned seen, missed;
    const char *line = strstr(output_of("ProfStatus"), "CPU 0:");
    assert_int_equal(sscanf(line, "CPU 0: %u seen, 0 kept (0.00%% full), %u", &seen, &missed), 2);
    assert_in_range(seen, 4750, 5250);
    assert_in_range(missed, 0, 25);
}

static void tick_for(int ticks)
{
    for (int tick = 0; tick < ticks; tick++) {
        wait_for_the_pit();
        take_tick(0);
    }
}

static void a_rewritten_entry_is_named_and_can_be_armed_again(void **state)
{
    (void)state;
    prof_start(0, 0, 1000);
    tick_for(10);
    ioapic[4] = IOAPIC_MASKED;
    host_cycles += TSC_HZ / 10;
    assert_int_equal(prof_set_timer(prof_pit_timer(ioapic, 2)), PROF_OK);
    assert_int_equal(ioapic[4], IOAPIC_NMI);
    tick_for(10);
    assert_contains(output_of("ProfStatus"), "CPU 0:    20 seen");
    assert_contains(output_of("ProfStatus"), "rewrote the PIT's entry");

    prof_start(0, 0, 1000);
    host_cycles += TSC_HZ / 10;
    assert_null(strstr(output_of("ProfStatus"), "rewrote"));
}

static void the_timer_can_come_later_but_not_into_another_ticks_profile(void **state)
{
    (void)state;
    assert_int_equal(host_attach(host_port(1, 1 << 20)), PROF_OK);
    assert_int_equal(prof_set_timer(NULL), PROF_ERROR_ARGUMENT);
    prof_start(0, 0, 0);
    assert_int_equal(prof_set_timer(prof_pit_timer(ioapic, 2)), PROF_ERROR_BUSY);
    prof_stop();
    assert_int_equal(prof_set_timer(prof_pit_timer(ioapic, 2)), PROF_OK);
    assert_contains(output_of("ProfStatus"), "cannot see code"); /* of the profile that was taken */
    assert_int_equal(prof_start(0, 0, 5000), PROF_OK);
    assert_null(strstr(output_of("ProfStatus"), "cannot see code"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_clock_is_calibrated, attach),
        cmocka_unit_test_setup(the_period_is_exponential_with_the_asked_mean, attach),
        cmocka_unit_test_setup(other_nmis_are_not_claimed, attach),
        cmocka_unit_test_setup(lost_ticks_are_counted, attach),
        cmocka_unit_test_setup(it_is_silent_unless_sampling, attach),
        cmocka_unit_test_setup(a_slow_reload_is_no_missed_tick_and_keeps_the_rate, attach),
        cmocka_unit_test_setup(a_rewritten_entry_is_named_and_can_be_armed_again, attach),
        cmocka_unit_test_setup(the_timer_can_come_later_but_not_into_another_ticks_profile, attach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

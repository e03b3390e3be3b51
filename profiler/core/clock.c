#include "profiler/core/clock.h"

#include "profiler/core/library.h"
#include "profiler/core/numbers.h"
#include "profiler/core/print.h"

#define PROF_CPUID_HYPERVISOR_BIT 0x80000000U
#define PROF_CPUID_HYPERVISOR_LEAF 0x40000000U
#define PROF_CPUID_TCG_SIGNATURE 0x54474354U /* "TCGT" */
#define PROF_PROBE_LOOPS 1024

static enum prof_clock_kind clock_kind;

static PROF_NOINLINE uint64_t cycles_for_loops(uint64_t loops)
{
    uint64_t start = prof_cycles();
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(loops) : : "cc");
    return prof_cycles() - start;
}

/* Under -icount every instruction takes the same power of two. An interrupt spoils one try. */
static bool clock_counts_instructions(void)
{
    for (uint32_t attempt = 0; attempt < 16; attempt++) {
        uint64_t times[3];
        for (uint64_t i = 0; i < PROF_COUNT_OF(times); i++)
            times[i] = cycles_for_loops((i + 1) * PROF_PROBE_LOOPS);
        uint64_t step = times[1] - times[0];
        if (step == times[2] - times[1] && step >= PROF_PROBE_LOOPS && !(step & (step - 1)))
            return true;
    }
    return false;
}

void prof_clock_detect(void)
{
    if (!(prof_read_cpuid(1, 0).ecx & PROF_CPUID_HYPERVISOR_BIT))
        clock_kind = PROF_CLOCK_HARDWARE;
    else if (prof_read_cpuid(PROF_CPUID_HYPERVISOR_LEAF, 0).ebx != PROF_CPUID_TCG_SIGNATURE)
        clock_kind = PROF_CLOCK_KVM;
    else
        clock_kind = clock_counts_instructions() ? PROF_CLOCK_EXACT : PROF_CLOCK_FAST;
}

enum prof_clock_kind prof_clock(void)
{
    return clock_kind;
}

const char *prof_clock_name(void)
{
    static const char names[][9] = {"exact", "fast", "kvm", "hardware"};
    return names[clock_kind];
}

static const char *clock_meaning(void)
{
    switch (clock_kind) {
    case PROF_CLOCK_EXACT:
        return prof_host.cpu_count > 1
                   ? "It counts instructions, and is unfair to CPUs: drop -icount."
                   : "It counts instructions, so cache effects do not show.";
    case PROF_CLOCK_FAST:
        return "A short function may be charged to its caller: use -icount shift=3.";
    case PROF_CLOCK_KVM:
        return "Real time, which includes what the host takes from the guest.";
    default:
        return "Real time.";
    }
}

void prof_print_clock_line(void)
{
    prof_print(PROF_DIM "Clock: %s. %s" PROF_PLAIN "\n", prof_clock_name(), clock_meaning());
}

uint64_t prof_cycles_to_ns(uint64_t cycles)
{
    return prof_scale(cycles, PROF_NS_PER_SECOND, prof_host.tsc_hz);
}

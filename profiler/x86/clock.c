#include "profiler/x86/clock.h"

#include "profiler/base/config.h"
#include "profiler/base/numbers.h"
#include "profiler/x86/instructions.h"

#define PROF_CPUID_HYPERVISOR_BIT 0x80000000U
#define PROF_CPUID_HYPERVISOR_LEAF 0x40000000U
#define PROF_CPUID_TCG_SIGNATURE 0x54474354U /* "TCGT" */
#define PROF_PROBE_LOOPS 1024
#define PROF_FEWEST_CYCLES_FOR_16_CPUIDS 160 /* a real CPU takes several times that */

struct prof_clock prof_live_clock;

static PROF_NOINLINE uint64_t cycles_for_loops(uint64_t loops)
{
    uint64_t start = prof_cycles();
    __asm__ volatile("2: dec %0; jnz 2b" : "+r"(loops) : : "cc");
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

/* Bochs passes for a real CPU, but gives every instruction the same time, even the slowest. */
static bool is_cpuid_too_quick(void)
{
    for (uint32_t attempt = 0; attempt < 16; attempt++) {
        uint64_t start = prof_cycles();
        uint32_t leaf = 0;
        __asm__ volatile(".rept 16\ncpuid\n.endr" : "+a"(leaf) : : "rbx", "rcx", "rdx");
        uint64_t cycles = prof_cycles() - start;
        if (cycles && cycles < PROF_FEWEST_CYCLES_FOR_16_CPUIDS)
            return true;
    }
    return false;
}

enum prof_clock_kind prof_clock_detect(void)
{
    if (!(prof_read_cpuid(1, 0).ecx & PROF_CPUID_HYPERVISOR_BIT))
        return PROF_MORE_COMMANDS && is_cpuid_too_quick() ? PROF_CLOCK_EMULATED
                                                          : PROF_CLOCK_HARDWARE;
    if (prof_read_cpuid(PROF_CPUID_HYPERVISOR_LEAF, 0).ebx != PROF_CPUID_TCG_SIGNATURE)
        return PROF_CLOCK_KVM;
    return clock_counts_instructions() ? PROF_CLOCK_EXACT : PROF_CLOCK_FAST;
}

const char *prof_clock_name(const struct prof_clock *clock)
{
    static const char names[PROF_CLOCK_KINDS][9] = {"exact", "fast", "kvm", "hardware", "emulated"};
    return names[clock->kind];
}

void prof_put_clock_line(struct prof_sink *out, const struct prof_clock *clock, uint32_t cpu_count)
{
    static const char *const meanings[PROF_CLOCK_KINDS] = {
        [PROF_CLOCK_EXACT] = "It counts instructions, so cache effects do not show.",
        [PROF_CLOCK_FAST] = "A short function may be charged to its caller: use -icount shift=3.",
        [PROF_CLOCK_KVM] = "Real time, which includes what the host takes from the guest.",
        [PROF_CLOCK_HARDWARE] = "Real time.",
        [PROF_CLOCK_EMULATED] =
            PROF_MORE_COMMANDS ? "Not real time. Short functions may be charged to callers." : ""};
    const char *meaning = meanings[clock->kind];
    if (clock->kind == PROF_CLOCK_EXACT && cpu_count > 1)
        meaning = "It counts all CPUs' instructions, so each slows the others.";
    else if (PROF_MORE_COMMANDS && clock->kind == PROF_CLOCK_EMULATED && cpu_count > 1)
        meaning = "With several CPUs it distorts shares and times: use one.";
    else if (PROF_MORE_COMMANDS && clock->kind == PROF_CLOCK_FAST && cpu_count > 1)
        meaning = "Short functions may be charged to callers: use -icount, QEMU 8.1+.";
    prof_put(out, PROF_DIM "Clock: %s. %s" PROF_PLAIN "\n", prof_clock_name(clock), meaning);
}

uint64_t prof_cycles_to_ns(const struct prof_clock *clock, uint64_t cycles)
{
    return prof_scale(cycles, PROF_NS_PER_SECOND, clock->hz);
}

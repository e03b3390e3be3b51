#include "profiler/profile/recording.h"

#include "profiler/profile/counters.h"

#if PROF_WITH_RECORDINGS

#define PROF_MAX_COUNTED_CODE (1U << 22)
#define PROF_MAX_EXACT_COUNT ((uint64_t)1 << 56) /* so that no sum overflows in practice */

struct prof_unit prof_unit_of(const struct prof_recording *recording)
{
    struct prof_unit unit;
    prof_format_string(unit.text, sizeof unit.text, "%s%s",
                       prof_is_simulated(recording) ? "simulated " : "",
                       prof_event_names[recording->event]);
    return unit;
}

static void add_exact_counts(struct prof_exact_counts *sum, const struct prof_exact_counts *counts)
{
    sum->calls += counts->calls;
    sum->instructions += counts->instructions;
    sum->events += counts->events;
}

struct prof_exact_counts prof_cpu_counts(const struct prof_recorded_cpu *cpu)
{
    struct prof_exact_counts sum = {0};
    for (uint32_t i = 0; i < cpu->code_count; i++)
        add_exact_counts(&sum, &cpu->code[i].counts);
    return sum;
}

uint64_t prof_all_events(const struct prof_tally *tally)
{
    uint64_t events = 0;
    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++) {
        if (tally->cpus[cpu].cpu)
            events += prof_cpu_counts(&tally->profile->recording->cpus[cpu]).events;
    }
    return events;
}

/* With no `sums`, it only adds the functions to the tally. */
static bool visit_counted_code(struct prof_tally *tally, struct prof_exact_counts *sums)
{
    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++) {
        const struct prof_recorded_cpu *recorded = &tally->profile->recording->cpus[cpu];
        for (uint32_t i = 0; tally->cpus[cpu].cpu && i < recorded->code_count; i++) {
            const struct prof_location *location = prof_add_location(tally, recorded->code[i].pc);
            if (!location)
                return false;
            if (sums)
                add_exact_counts(&sums[location->frame.function->index], &recorded->code[i].counts);
        }
    }
    return true;
}

const struct prof_exact_counts *prof_count_exactly(struct prof_tally *tally)
{
    if (!visit_counted_code(tally, NULL) || !prof_name_functions(tally))
        return NULL;
    struct prof_exact_counts *sums =
        prof_alloc(tally->arena, tally->function_hash.count, sizeof *sums);
    return sums && visit_counted_code(tally, sums) ? sums : NULL;
}

static void code_recorded_cpu(struct prof_coder *coder, struct prof_recorded_cpu *cpu)
{
    PROF_CODE(coder, cpu->halted_ns);
    PROF_CODE_AT_MOST(coder, cpu->code_count, PROF_MAX_COUNTED_CODE);
    struct prof_counted_code *code = PROF_CODE_ARRAY(coder, cpu->code, cpu->code_count);
    for (uint32_t i = 0; code && i < cpu->code_count && coder->status == PROF_OK; i++) {
        uint64_t pc = prof_code_near(coder, code[i].pc, i ? code[i - 1].pc : 0);
        if (!coder->out)
            code[i].pc = pc;
        PROF_CODE_AT_MOST(coder, code[i].counts.calls, PROF_MAX_EXACT_COUNT);
        PROF_CODE_AT_MOST(coder, code[i].counts.instructions, PROF_MAX_EXACT_COUNT);
        PROF_CODE_AT_MOST(coder, code[i].counts.events, PROF_MAX_EXACT_COUNT);
    }
}

void prof_code_recording(struct prof_coder *coder, struct prof_profile *profile)
{
    struct prof_recording *recording = PROF_CODE_ARRAY(coder, profile->recording, 1);
    if (!recording)
        return;
    PROF_CODE_AT_MOST(coder, recording->event, PROF_EVENT_KINDS - 1);
    PROF_CODE(coder, recording->period);
    PROF_CODE(coder, recording->host_ns);
    PROF_CODE_AT_MOST(coder, recording->lacks_registers, true);
    prof_code_check(coder, !profile->clock.hz && !profile->rate_hz);
    struct prof_recorded_cpu *cpus = PROF_CODE_ARRAY(coder, recording->cpus, profile->cpu_count);
    for (uint32_t cpu = 0; cpus && cpu < profile->cpu_count; cpu++)
        code_recorded_cpu(coder, &cpus[cpu]);
}

#endif

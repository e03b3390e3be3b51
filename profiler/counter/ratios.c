#include "profiler/counter/ratios.h"

#include "profiler/core/numbers.h"

static uint32_t counter_of_event(enum prof_event event)
{
    uint32_t counter = 0;
    while (counter < PROF_COUNTERS && prof_preset_events[prof_counters.preset][counter] != event)
        counter++;
    return counter;
}

struct prof_ratio prof_ratio_of(uint32_t counter)
{
    uint32_t accesses = counter_of_event(PROF_EVENT_DCACHE_ACCESSES);
    uint32_t branches = counter_of_event(PROF_EVENT_BRANCHES);
    uint32_t instructions = counter_of_event(PROF_EVENT_INSTRUCTIONS);
    switch (prof_preset_events[prof_counters.preset][counter]) {
    case PROF_EVENT_CYCLES:
        return (struct prof_ratio){PROF_NO_COUNTER, 0, "", ""};
    case PROF_EVENT_INSTRUCTIONS:
    case PROF_EVENT_DCACHE_ACCESSES:
        return (struct prof_ratio){PROF_CYCLES_COUNTER, 1, "per cycle", "per cycle"};
    case PROF_EVENT_INSTRUCTION_STALLS:
    case PROF_EVENT_DATA_STALLS:
    case PROF_EVENT_STORE_BUFFER_STALLS:
        return (struct prof_ratio){PROF_CYCLES_COUNTER, 100, "of cycles", "of cycles"};
    case PROF_EVENT_BRANCHES:
        return (struct prof_ratio){instructions, 100, "of instr.", "of instructions"};
    default:
        break;
    }
    if (accesses != PROF_NO_COUNTER)
        return (struct prof_ratio){accesses, 100, "of accesses", "of accesses"};
    if (branches != PROF_NO_COUNTER)
        return (struct prof_ratio){branches, 100, "of branches", "of branches"};
    if (instructions != PROF_NO_COUNTER)
        return (struct prof_ratio){instructions, 1000, "/1000 instr.", "per 1000 instructions"};
    return (struct prof_ratio){PROF_CYCLES_COUNTER, 1000, "/1000 cycles", "per 1000 cycles"};
}

struct prof_number prof_quotient_text(uint64_t value, uint64_t times, uint64_t over)
{
    uint64_t thousandths = prof_scale(value, times * 1000, over);
    if (value && !thousandths)
        return (struct prof_number){"<0.001"};
    if (value && thousandths < 100)
        return prof_decimal(thousandths, 3);
    if (thousandths < 10000000)
        return prof_decimal(prof_scale(value, times * 100, over), 2);
    return prof_decimal(prof_scale(value, times, over), 0);
}

struct prof_number prof_ratio_text(const uint64_t events[PROF_COUNTERS], uint32_t counter)
{
    struct prof_ratio ratio = prof_ratio_of(counter);
    struct prof_number result = {""};
    if (ratio.base == PROF_NO_COUNTER)
        return result;
    /* The clock's cycles are not the core's. */
    if (!(prof_counters.counted >> ratio.base & 1) || !prof_counter_works(counter) ||
        !events[ratio.base])
        return (struct prof_number){PROF_NOT_COUNTED};
    prof_format_string(result.text, sizeof result.text, "%s%s",
                       prof_quotient_text(events[counter], ratio.times, events[ratio.base]).text,
                       ratio.times == 100 ? "%" : "");
    return result;
}

struct prof_number prof_count_text(const uint64_t events[PROF_COUNTERS], uint32_t counter)
{
    return prof_counter_works(counter) ? prof_decimal(events[counter], 0)
                                       : (struct prof_number){PROF_NOT_COUNTED};
}

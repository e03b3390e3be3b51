/* The hardware driver against the model of the registers. The model's events get their codes from
 * libpfm, by their published names, so that the driver's own numbers are checked too. */
#define _POSIX_C_SOURCE 200809L
#include "tests/unit/support/pmu_model.h"
#include "tests/unit/support/samples.h"

#include "profiler/section/counter/counters.h"

#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SELECT_CONTROL_BITS 0x530000U /* rings, interrupt and enable */

#define P_CORE 0x40
#define E_CORE 0x20

#define INTEL(...)                                                                                 \
    {                                                                                              \
        .family = 6, .version = 4, .counters = 4, .width = 48, .fixed_counters = 3,                \
        .fixed_width = 48, .model = __VA_ARGS__                                                    \
    }
#define AMD(number, count, revision)                                                               \
    {                                                                                              \
        .is_amd = true, .family = (number), .version = (revision), .counters = (count),            \
        .width = 48                                                                                \
    }

#define ARCHITECTURAL                                                                              \
    [PROF_EVENT_CYCLES] = "hsw::UNHALTED_CORE_CYCLES",                                             \
    [PROF_EVENT_INSTRUCTIONS] = "hsw::INSTRUCTION_RETIRED",                                        \
    [PROF_EVENT_BRANCHES] = "hsw::BRANCH_INSTRUCTIONS_RETIRED",                                    \
    [PROF_EVENT_BRANCH_MISSES] = "hsw::MISPREDICTED_BRANCH_RETIRED"
#define INTEL_CORE                                                                                 \
    ARCHITECTURAL, [PROF_EVENT_ITLB_MISSES] = "ITLB_MISSES:WALK_COMPLETED",                        \
                   [PROF_EVENT_DTLB_MISSES] = "DTLB_LOAD_MISSES:WALK_COMPLETED",                   \
                   [PROF_EVENT_DCACHE_MISSES] = "L1D:REPLACEMENT",                                 \
                   [PROF_EVENT_STORE_BUFFER_STALLS] = "RESOURCE_STALLS:SB",                        \
                   [PROF_EVENT_TAKEN_BRANCHES] = "BR_INST_RETIRED:NEAR_TAKEN"
#define SINCE_SKYLAKE                                                                              \
    INTEL_CORE, [PROF_EVENT_ICACHE_MISSES] = "L2_RQSTS:ALL_CODE_RD",                               \
                [PROF_EVENT_DCACHE_ACCESSES] = "MEM_INST_RETIRED:ANY",                             \
                [PROF_EVENT_DATA_STALLS] = "CYCLE_ACTIVITY:STALLS_L1D_MISS"
#define SAPPHIRE_RAPIDS SINCE_SKYLAKE, [PROF_EVENT_INSTRUCTION_STALLS] = "ICACHE_DATA:STALLS"
#define EVERY_E_CORE                                                                               \
    ARCHITECTURAL, [PROF_EVENT_ITLB_MISSES] = "ITLB_MISSES:WALK_COMPLETED=0E85",                   \
                   [PROF_EVENT_DTLB_MISSES] = "DTLB_LOAD_MISSES:WALK_COMPLETED=0E08",              \
                   [PROF_EVENT_ICACHE_MISSES] = "ICACHE:MISSES=0280",                              \
                   [PROF_EVENT_DCACHE_ACCESSES] = "MEM_UOPS_RETIRED:ALL=83D0",                     \
                   [PROF_EVENT_TAKEN_BRANCHES] = "BR_INST_RETIRED:NEAR_TAKEN=C0C4",                \
                   [PROF_EVENT_STORE_BUFFER_STALLS] = "MEM_SCHEDULER_BLOCK:ST_BUF=0104"
#define EVERY_AMD                                                                                  \
    [PROF_EVENT_INSTRUCTIONS] = "RETIRED_INSTRUCTIONS",                                            \
    [PROF_EVENT_BRANCHES] = "RETIRED_BRANCH_INSTRUCTIONS",                                         \
    [PROF_EVENT_TAKEN_BRANCHES] = "RETIRED_TAKEN_BRANCH_INSTRUCTIONS"
#define BEFORE_ZEN                                                                                 \
    EVERY_AMD, [PROF_EVENT_CYCLES] = "CPU_CLK_UNHALTED",                                           \
               [PROF_EVENT_BRANCH_MISSES] = "RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS"
#define ZEN                                                                                        \
    EVERY_AMD, [PROF_EVENT_CYCLES] = "CYCLES_NOT_IN_HALT",                                         \
               [PROF_EVENT_BRANCH_MISSES] = "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED",            \
               [PROF_EVENT_DCACHE_ACCESSES] =                                                      \
                   "LS_DISPATCH:LD_DISPATCH:STORE_DISPATCH:LD_ST_DISPATCH",                        \
               [PROF_EVENT_ICACHE_MISSES] = "REQUESTS_TO_L2_GROUP1:CACHEABLE_IC_READ",             \
               [PROF_EVENT_ITLB_MISSES] = "L1_ITLB_MISS_L2_ITLB_MISS:IF4K:IF2M:IF1G"
#define ZEN_DATA_READS "REQUESTS_TO_L2_GROUP1:RD_BLK_L:RD_BLK_X:CHANGE_TO_X"
#define ZEN_WALKS                                                                                  \
    "L1_DTLB_MISS:TLB_RELOAD_4K_L2_MISS:TLB_RELOAD_2M_L2_MISS:TLB_RELOAD_1G_L2_MISS:"              \
    "TLB_RELOAD_COALESCED_PAGE_MISS"
#define SINCE_ZEN_3                                                                                \
    ZEN, [PROF_EVENT_DCACHE_MISSES] = ZEN_DATA_READS ":LS_RD_BLK_C_S",                             \
         [PROF_EVENT_DTLB_MISSES] = ZEN_WALKS,                                                     \
         [PROF_EVENT_STORE_BUFFER_STALLS] =                                                        \
             "DISPATCH_RESOURCE_STALL_CYCLES_1:STORE_QUEUE_RSRC_STALL"

/* An event without a name must be n/a. After a "=" comes the code in the maker's table, for a
 * libpfm that is too old to know the event. */
static const struct processor {
    const char *table; /* libpfm's */
    struct pmu_design design;
    const char *events[PROF_EVENT_KINDS];
} processors[] = {
    {"hsw",
     INTEL(0x3C),
     {INTEL_CORE, [PROF_EVENT_ICACHE_MISSES] = "ICACHE:MISSES",
      [PROF_EVENT_INSTRUCTION_STALLS] = "ICACHE:IFETCH_STALL",
      [PROF_EVENT_WRITE_BACKS] = "L2_TRANS:L1D_WB"}},
    {"skl",
     INTEL(0x9E),
     {SINCE_SKYLAKE, [PROF_EVENT_INSTRUCTION_STALLS] = "ICACHE_16B:IFDATA_STALL"}},
    {"icl",
     INTEL(0x7E),
     {SINCE_SKYLAKE, [PROF_EVENT_INSTRUCTION_STALLS] = "ICACHE_16B:IFDATA_STALL"}},
    {"spr", INTEL(0x8F), {SAPPHIRE_RAPIDS}},
    {"spr", INTEL(0xCF), {SAPPHIRE_RAPIDS}},
    {"spr", INTEL(0x97), {SAPPHIRE_RAPIDS}}, /* one that was made without E-cores */
    {"spr", INTEL(0xAA, .core_types = {P_CORE, P_CORE}), {SAPPHIRE_RAPIDS}},
    {"adl_grt",
     INTEL(0x9A, .core_types = {E_CORE, E_CORE}),
     {EVERY_E_CORE, [PROF_EVENT_DCACHE_MISSES] = "MEM_LOAD_UOPS_RETIRED:L1_MISS=08D1",
      [PROF_EVENT_DATA_STALLS] = "MEM_BOUND_STALLS:LOAD=0734",
      [PROF_EVENT_INSTRUCTION_STALLS] = "MEM_BOUND_STALLS:IFETCH=3834"}},
    {"crestmont",
     INTEL(0xAA, .core_types = {E_CORE, E_CORE}),
     {EVERY_E_CORE, [PROF_EVENT_DCACHE_MISSES] = "MEM_LOAD_UOPS_RETIRED:L1_MISS=40D1",
      [PROF_EVENT_DATA_STALLS] = "MEM_BOUND_STALLS_LOAD:ALL=7F34",
      [PROF_EVENT_INSTRUCTION_STALLS] = "MEM_BOUND_STALLS_IFETCH:ALL=7F35"}},
    {"a hybrid under a hypervisor", INTEL(0x97, .is_virtual = true), {ARCHITECTURAL}},
    {"an unlisted model", INTEL(0xC6), {ARCHITECTURAL}},
    {"amd64_fam15h_interlagos", AMD(0x15, 6, 0), {BEFORE_ZEN}},
    {"amd64_fam17h_zen2",
     AMD(0x17, 6, 0),
     {ZEN, [PROF_EVENT_DCACHE_MISSES] = ZEN_DATA_READS, [PROF_EVENT_DTLB_MISSES] = ZEN_WALKS}},
    {"amd64_fam19h_zen3", AMD(0x19, 6, 0), {SINCE_ZEN_3}},
    {"amd64_fam19h_zen4", AMD(0x19, 6, 2), {SINCE_ZEN_3}},
    {"amd64_fam1ah_zen5",
     AMD(0x1A, 6, 2),
     {[PROF_EVENT_CYCLES] = "CYCLES_NOT_IN_HALT=76",
      [PROF_EVENT_INSTRUCTIONS] = "RETIRED_INSTRUCTIONS=C0",
      [PROF_EVENT_BRANCHES] = "RETIRED_BRANCH_INSTRUCTIONS=C2",
      [PROF_EVENT_BRANCH_MISSES] = "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED=C3",
      [PROF_EVENT_TAKEN_BRANCHES] = "RETIRED_TAKEN_BRANCH_INSTRUCTIONS=C4",
      [PROF_EVENT_DCACHE_ACCESSES] = "LS_DISPATCH:LD_DISPATCH:STORE_DISPATCH:LD_ST_DISPATCH=0729",
      [PROF_EVENT_ICACHE_MISSES] = "REQUESTS_TO_L2_GROUP1:CACHEABLE_IC_READ=1060",
      [PROF_EVENT_DCACHE_MISSES] = "REQUESTS_TO_L2_GROUP1:RD_BLK_L:RD_BLK_X:LS_RD_BLK_C_S=E060",
      [PROF_EVENT_ITLB_MISSES] = "L1_ITLB_MISS_L2_ITLB_MISS:IF4K:IF2M:IF1G:COALESCED4K=0F85",
      [PROF_EVENT_DTLB_MISSES] = ZEN_WALKS "=F045",
      [PROF_EVENT_STORE_BUFFER_STALLS] =
          "DISPATCH_RESOURCE_STALL_CYCLES_1:STORE_QUEUE_RSRC_STALL=04AE"}},
};

static uint64_t published_code(const char *table, const char *event)
{
    char name[256];
    uint64_t codes[4];
    pfm_pmu_encode_arg_t encoding = {.codes = codes, .count = 4};
    const char *code = strchr(event, '=');
    snprintf(name, sizeof name, "%s::%.*s", table, (int)strcspn(event, "="), event);
    if (pfm_get_os_event_encoding(strstr(event, "::") ? event : name, PFM_PLM0, PFM_OS_NONE,
                                  &encoding) == PFM_SUCCESS)
        return codes[0] & ~SELECT_CONTROL_BITS;
    if (!code)
        fail_msg("libpfm does not know %s for %s", event, table);
    return strtoull(code + 1, NULL, 16);
}

static void attach_to(struct pmu_design design)
{
    pmu_install(design);
    struct prof_port port = host_port(PMU_CPUS, 8 << 20);
    port.counters = prof_hardware_counters();
    assert_int_equal(host_attach(port), PROF_OK);
}

static struct prof_counter_setup setup;

static struct prof_event_counts counts_of_work(void)
{
    return totals_of("work", &setup).counts;
}

static void check_preset(const struct processor *processor, enum prof_preset preset)
{
    assert_int_equal(prof_counters_choose(preset), PROF_OK);
    for (host_cpu = 0; host_cpu < PMU_CPUS; host_cpu++) {
        PROF_BEGIN("work");
        for (uint32_t event = 0; event < PROF_EVENT_KINDS; event++)
            if (processor->events[event])
                pmu_happen(published_code(processor->table, processor->events[event]),
                           1000 + event);
        PROF_END("work");
    }
    host_cpu = 0;
    struct prof_event_counts counts = counts_of_work();
    for (uint32_t i = 0; i < PROF_COUNTERS; i++) {
        enum prof_event event = prof_preset_events[preset][i];
        bool is_known = processor->events[event];
        if (prof_counter_works(&setup, i) != is_known ||
            (is_known && counts.events[i] != PMU_CPUS * (1000 + event)))
            fail_msg("%s is wrong on %s", prof_event_names[event], processor->table);
    }
}

static void each_model_counts_its_published_events_across_a_wrap(void **state)
{
    (void)state;
    for (size_t i = 0; i < PROF_COUNT_OF(processors); i++) {
        for (enum prof_preset preset = 0; preset < PROF_PRESET_OFF; preset++) {
            attach_to(processors[i].design);
            check_preset(&processors[i], preset);
            check_preset(&processors[i], (preset + 1) % PROF_PRESET_OFF);
        }
    }
}

static void each_core_of_a_hybrid_gets_its_own_codes(void **state)
{
    (void)state;
    attach_to((struct pmu_design)INTEL(0x97, .core_types = {P_CORE, E_CORE}));
    assert_int_equal(prof_counters_choose(PROF_PRESET_DCACHE), PROF_OK);
    for (host_cpu = 0; host_cpu < PMU_CPUS; host_cpu++) {
        PROF_BEGIN("work");
        pmu_happen(0x0151, host_cpu ? 5000 : 30); /* on an E-core, these are evictions */
        pmu_happen(0x08D1, host_cpu ? 4 : 600);
        PROF_END("work");
    }
    host_cpu = 0;
    assert_int_equal(counts_of_work().events[2], 34);
    assert_contains(output_of("Counters"), "an E-core's dcache-misses are loads).");
}

static void count_branches(uint64_t branch_code)
{
    assert_int_equal(prof_counters_choose(PROF_PRESET_BRANCH), PROF_OK);
    PROF_BEGIN("work");
    pmu_happen(branch_code, 700);
    pmu_happen(0xC0, 900);
    pmu_happen(0x3C, 1800);
    host_cycles += 5000;
    PROF_END("work");
}

static void with_four_counters_the_clock_gives_the_cycles(void **state)
{
    (void)state;
    attach_to((struct pmu_design)AMD(0x10, 4, 0));
    count_branches(0xC2);
    assert_memory_equal(counts_of_work().events, ((uint64_t[]){5000, 700, 0, 0, 900}), 40);
    const char *report = output_of("Counters branch Help");
    assert_contains(report, "Source: the CPU's own counters (AMD).\nCycles are the clock's");
    assert_contains(report, "n/a per cycle");
}

static void a_small_intel_unit_counts_what_it_can(void **state)
{
    (void)state;
    attach_to((struct pmu_design){.family = 6,
                                  .model = 0x0F,
                                  .version = 1,
                                  .counters = 2,
                                  .width = 40,
                                  .missing_events = 1 << 6});
    count_branches(0xC4);
    assert_memory_equal(counts_of_work().events, ((uint64_t[]){5000, 700, 0, 0, 900}), 40);
    assert_contains(output_of("Counters"), "  branch-misses n/a\n  taken-branches n/a\n");
}

static void the_narrower_kind_of_counter_sets_the_width(void **state)
{
    (void)state;
    for (uint32_t width = 40; width <= 48; width += 8) {
        struct pmu_design design = INTEL(0x5E);
        design.width = width;
        design.fixed_width = 88 - width;
        attach_to(design);
        count_branches(0xC4);
        assert_memory_equal(counts_of_work().events, ((uint64_t[]){1800, 700, 0, 0, 900}), 40);
    }
}

static void run_for_many_wraps(bool with_interrupts)
{
    struct pmu_design design = INTEL(0x5E);
    design.width = 32;
    attach_to(design);
    assert_int_equal(prof_counters_choose(PROF_PRESET_BRANCH), PROF_OK);
    PROF_BEGIN("work");
    for (uint32_t millisecond = 0; millisecond < 5000; millisecond++) {
        host_cycles += 1000000;
        pmu_happen(0xC4, 3000000);
        if (with_interrupts) {
            prof_interrupt_begin(0);
            prof_interrupt_end(0);
        }
    }
    PROF_END("work");
}

static void interrupts_keep_up_with_many_wraps(void **state)
{
    (void)state;
    run_for_many_wraps(true);
    assert_int_equal(counts_of_work().events[1], 15000000000);
}

static void a_call_that_may_have_lost_a_wrap_is_not_counted(void **state)
{
    (void)state;
    run_for_many_wraps(false);
    assert_int_equal(counts_of_work().calls, 0);
    assert_int_equal(counts_of_work().spoiled_calls, 1);
}

static void counters_that_only_take_writes_are_no_source(void **state)
{
    (void)state;
    struct pmu_design designs[] = {AMD(0xF, 4, 0), AMD(0x19, 6, 2), INTEL(0x5E), {.family = 6}};
    for (size_t i = 0; i < PROF_COUNT_OF(designs); i++) {
        designs[i].is_hollow = true;
        attach_to(designs[i]);
        count_branches(0xC4);
        assert_int_equal(counts_of_work().events[PROF_CYCLES_COUNTER], 5000);
        const char *setting = output_of("Counters");
        assert_contains(setting, "  cycles\n  branches n/a\n");
        assert_contains(setting, "Source: none");
    }
}

static void no_register_is_touched_while_counters_are_off(void **state)
{
    (void)state;
    attach_to((struct pmu_design)INTEL(0x5E));
    PROF_BEGIN("work");
    PROF_END("work");
    assert_int_equal(pmu_accesses, 0);
    output_of("Counters cache; Counters off");
    pmu_accesses = 0;
    PROF_BEGIN("work");
    PROF_END("work");
    assert_int_equal(pmu_accesses, 0);
}

/* Debian 13's libpfm asks for -16 bytes for one of the other CPUs' tables, and copes with NULL. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1";
}

int main(void)
{
    setenv("LIBPFM_ENCODE_INACTIVE", "1", 1); /* the tables of other CPUs than the host's */
    pfm_initialize();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_model_counts_its_published_events_across_a_wrap),
        cmocka_unit_test(each_core_of_a_hybrid_gets_its_own_codes),
        cmocka_unit_test(with_four_counters_the_clock_gives_the_cycles),
        cmocka_unit_test(a_small_intel_unit_counts_what_it_can),
        cmocka_unit_test(the_narrower_kind_of_counter_sets_the_width),
        cmocka_unit_test(interrupts_keep_up_with_many_wraps),
        cmocka_unit_test(a_call_that_may_have_lost_a_wrap_is_not_counted),
        cmocka_unit_test(counters_that_only_take_writes_are_no_source),
        cmocka_unit_test(no_register_is_touched_while_counters_are_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

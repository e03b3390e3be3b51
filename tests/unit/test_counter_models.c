/* The plugin's models, on traces whose counts can be worked out on paper. */
#include "tests/unit/support/host.h"

#include "profiler/base/numbers.h"
#include "profiler/host/plugin/core.h"

#include <string.h>

#define CODE 0x400000
#define DATA 0xFFFF800000000000

static uint64_t events[PROF_EVENT_KINDS];
static struct core *core;

static int start_core(void **state)
{
    (void)state;
    memset(events, 0, sizeof events);
    core = core_create(events, CACHE_DEFAULT_SHAPE, CACHE_DEFAULT_SHAPE);
    return 0;
}

/* Whatever a test did, every cycle has its cause. */
static int stop_core(void **state)
{
    (void)state;
    core_destroy(core);
    return events[PROF_EVENT_CYCLES] !=
           events[PROF_EVENT_INSTRUCTIONS] + events[PROF_EVENT_INSTRUCTION_STALLS] +
               events[PROF_EVENT_DATA_STALLS] + events[PROF_EVENT_STORE_BUFFER_STALLS] +
               events[PROF_EVENT_BRANCH_MISSES] * BRANCH_MISS_CYCLES;
}

static void execute(uint64_t address, enum instruction_kind kind)
{
    core_execute(core, (struct instruction){address, 2, kind});
}

static void touch(uint64_t offset, uint32_t size, bool is_store)
{
    execute(CODE, INSTRUCTION_PLAIN);
    core_access(core, DATA + offset, size, is_store);
}

static void walk(uint64_t count, uint64_t step, bool is_store)
{
    for (uint64_t i = 0; i < count; i++)
        touch(i * step, 4, is_store);
}

static void branch(bool is_taken)
{
    execute(CODE, INSTRUCTION_CONDITIONAL);
    execute(is_taken ? CODE + 16 : CODE + 2, INSTRUCTION_PLAIN);
}

/* The same cache written another way: each line has the time of its last use. */
static void a_cache_agrees_with_one_that_keeps_times(void **state)
{
    (void)state;
    enum {
        WAYS = 3,
        SETS = 4,
        LINE = 32,
        LINES = 40
    };
    struct cache cache;
    assert_true(cache_create(&cache, (struct prof_cache_shape){WAYS * SETS * LINE, WAYS, LINE}));
    uint64_t used_at[LINES] = {0}, random = 1;
    bool is_dirty[LINES] = {0};
    for (uint64_t time = 1; time < 20000; time++) {
        uint64_t line = prof_random_below(&random, LINES), held = 0, oldest = line;
        bool is_store = prof_random_below(&random, 3) == 0;
        for (uint64_t other = line % SETS; other < LINES; other += SETS)
            if (used_at[other] && (!held++ || used_at[other] < used_at[oldest]))
                oldest = other;
        bool evicts = !used_at[line] && held == WAYS;
        struct cache_result result = cache_access(&cache, line * LINE + time % LINE, 1, is_store);
        assert_int_equal(result.misses, !used_at[line]);
        assert_int_equal(result.write_backs, evicts && is_dirty[oldest]);
        if (evicts)
            used_at[oldest] = is_dirty[oldest] = false;
        used_at[line] = time;
        is_dirty[line] |= is_store;
    }
    cache_destroy(&cache);
}

static void a_shape_is_read_or_refused_with_the_reason(void **state)
{
    (void)state;
    static const char *const wrong[][2] = {
        {"", "SIZE["},         {"32KB", "SIZE["},         {"-32K", "SIZE["},
        {"32K,", "SIZE["},     {"32K,8,64,1", "SIZE["},   {"0", "power of two"},
        {"48K", "power of"},   {"32K,0", "ways"},         {"32K,8,48", "a line"},
        {"32M", "at most 16"}, {"4294999040", "most 16"}, {"18014398509482016K", "most 16"}};
    for (size_t i = 0; i < PROF_COUNT_OF(wrong); i++)
        assert_contains(cache_parse_shape(wrong[i][0], &CACHE_DEFAULT_SHAPE), wrong[i][1]);
    struct prof_cache_shape shape = CACHE_DEFAULT_SHAPE;
    assert_null(cache_parse_shape("48k,12", &shape));
    assert_memory_equal(&shape, (&(struct prof_cache_shape){49152, 12, 64}), sizeof shape);
    assert_null(cache_parse_shape("1M:1:128", &shape));
    assert_memory_equal(&shape, (&(struct prof_cache_shape){1048576, 1, 128}), sizeof shape);
}

static void what_fits_misses_once_and_what_does_not_always(void **state)
{
    (void)state;
    walk(512, 64, true);
    walk(512, 64, false);
    assert_int_equal(events[PROF_EVENT_DCACHE_MISSES], 512);
    assert_int_equal(events[PROF_EVENT_WRITE_BACKS], 0);
    walk(1024, 64, false);
    walk(1024, 64, false);
    assert_int_equal(events[PROF_EVENT_DCACHE_MISSES], 512 + 512 + 1024);
    assert_int_equal(events[PROF_EVENT_WRITE_BACKS], 512);
    assert_int_equal(events[PROF_EVENT_DCACHE_ACCESSES], 3072);
    assert_int_equal(events[PROF_EVENT_DATA_STALLS], 1536 * 12 + 16 * 20);
}

static void an_operand_is_one_access_however_it_is_reported(void **state)
{
    (void)state;
    touch(56, 8, false); /* a vector across two lines */
    core_access(core, DATA + 64, 8, false);
    touch(256, 4, false); /* read, modify, write */
    core_access(core, DATA + 256, 4, true);
    assert_int_equal(events[PROF_EVENT_DCACHE_ACCESSES], 2);
    assert_int_equal(events[PROF_EVENT_DCACHE_MISSES], 2);
    touch(512, 8, false); /* a copy */
    core_access(core, DATA + 1024, 8, true);
    touch(1032, 8, true);
    assert_int_equal(events[PROF_EVENT_DCACHE_ACCESSES], 5);
}

static void the_tlbs_hold_their_pages_until_cr3_is_loaded(void **state)
{
    (void)state;
    walk(64, 4096, false);
    walk(64, 4096, false);
    assert_int_equal(events[PROF_EVENT_DTLB_MISSES], 64);
    execute(CODE, INSTRUCTION_LOADS_CR3);
    walk(128, 4096, false);
    walk(128, 4096, false);
    assert_int_equal(events[PROF_EVENT_DTLB_MISSES], 64 + 256);
    assert_int_equal(events[PROF_EVENT_ITLB_MISSES], 2);
}

static void code_larger_than_the_cache_misses_on_every_line(void **state)
{
    (void)state;
    for (uint64_t at = 0; at < 3 * 65536; at += 2)
        execute(CODE + at % 65536, INSTRUCTION_PLAIN);
    assert_int_equal(events[PROF_EVENT_ICACHE_MISSES], 3 * 1024);
    assert_int_equal(events[PROF_EVENT_INSTRUCTION_STALLS], 3 * 1024 * 12 + 16 * 20);
}

static void only_a_run_of_missing_stores_fills_the_buffer(void **state)
{
    (void)state;
    walk(1000, 0, true);
    uint64_t after_hits = events[PROF_EVENT_STORE_BUFFER_STALLS];
    assert_true(after_hits <= CACHE_MISS_CYCLES);
    uint64_t full = events[PROF_EVENT_STORE_BUFFER_FULL];
    walk(61, 64, true); /* 60 misses of 13 cycles, of which 8 are still in the buffer */
    assert_in_range(events[PROF_EVENT_STORE_BUFFER_FULL] - full, 52, 54);
    assert_in_range(events[PROF_EVENT_STORE_BUFFER_STALLS] - after_hits, 51 * 12, 53 * 12);
}

static void a_pattern_is_learned_and_chance_is_not(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < 10000; i++)
        branch(i % 5 != 0);
    assert_int_equal(events[PROF_EVENT_BRANCHES], 10000);
    assert_int_equal(events[PROF_EVENT_TAKEN_BRANCHES], 8000);
    assert_in_range(events[PROF_EVENT_BRANCH_MISSES], 1, 30);
    uint64_t random = 1;
    for (uint32_t i = 0; i < 10000; i++)
        branch(prof_random_below(&random, 2));
    assert_in_range(events[PROF_EVENT_BRANCH_MISSES], 4800, 5230);
}

static void an_indirect_branch_misses_when_its_target_changes(void **state)
{
    (void)state;
    for (uint64_t i = 0; i < 100; i++) {
        execute(CODE, INSTRUCTION_INDIRECT);
        execute(CODE + 2 + i / 10, INSTRUCTION_PLAIN);
    }
    assert_int_equal(events[PROF_EVENT_BRANCH_MISSES], 10);
    assert_int_equal(events[PROF_EVENT_TAKEN_BRANCHES], 100);
}

#define KIND_OF(bytes) instruction_kind_of((const uint8_t *)(bytes), sizeof(bytes) - 1)

static void branches_are_told_from_other_instructions(void **state)
{
    (void)state;
    assert_int_equal(KIND_OF("\x75\x02"), INSTRUCTION_CONDITIONAL);
    assert_int_equal(KIND_OF("\xF2\x0F\x8F\0\0\0\0"), INSTRUCTION_CONDITIONAL); /* bnd jg */
    assert_int_equal(KIND_OF("\x67\xE3\x00"), INSTRUCTION_CONDITIONAL);         /* jecxz */
    assert_int_equal(KIND_OF("\x3E\x41\xFF\xE0"), INSTRUCTION_INDIRECT);        /* notrack jmp r8 */
    assert_int_equal(KIND_OF("\xFF\x10"), INSTRUCTION_INDIRECT);                /* call [rax] */
    assert_int_equal(KIND_OF("\x0F\x22\xD8"), INSTRUCTION_LOADS_CR3);
    assert_int_equal(KIND_OF("\x0F\x22\xE0"), INSTRUCTION_PLAIN);     /* to cr4 */
    assert_int_equal(KIND_OF("\xFF\x30"), INSTRUCTION_PLAIN);         /* push [rax] */
    assert_int_equal(KIND_OF("\x48\xFF\xC8"), INSTRUCTION_PLAIN);     /* dec rax */
    assert_int_equal(KIND_OF("\x66\x0F\x74\xC1"), INSTRUCTION_PLAIN); /* pcmpeqb */
    assert_int_equal(KIND_OF("\xEB\x02"), INSTRUCTION_PLAIN);
    assert_int_equal(KIND_OF("\xF3\xC3"), INSTRUCTION_PLAIN);
    assert_int_equal(KIND_OF("\x48"), INSTRUCTION_PLAIN);
}

#define CORE_TEST(name) cmocka_unit_test_setup_teardown(name, start_core, stop_core)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cache_agrees_with_one_that_keeps_times),
        cmocka_unit_test(a_shape_is_read_or_refused_with_the_reason),
        cmocka_unit_test(branches_are_told_from_other_instructions),
        CORE_TEST(what_fits_misses_once_and_what_does_not_always),
        CORE_TEST(an_operand_is_one_access_however_it_is_reported),
        CORE_TEST(the_tlbs_hold_their_pages_until_cr3_is_loaded),
        CORE_TEST(code_larger_than_the_cache_misses_on_every_line),
        CORE_TEST(only_a_run_of_missing_stores_fills_the_buffer),
        CORE_TEST(a_pattern_is_learned_and_chance_is_not),
        CORE_TEST(an_indirect_branch_misses_when_its_target_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

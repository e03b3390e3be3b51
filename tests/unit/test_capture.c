/* A profile as a value: through a capture and back, with weights, and with bad captures. */
#include "profiler/base/hash.h"
#include "profiler/export/export.h"
#include "profiler/profile/capture.h"
#include "profiler/profile/weights.h"
#include "tests/unit/support/collector.h"
#include "tests/unit/support/samples.h"

#define CODE 0xFFFFFFFF80100000
#define MIB (1 << 20)

static uint64_t random_state = 1;
static struct prof_arena arena;

static uint64_t below(uint64_t limit)
{
    return prof_random_below(&random_state, limit);
}

static int set_up(void **state)
{
    (void)state;
    arena = new_arena(64 * MIB);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    free(arena.start);
    return 0;
}

/* With room for samples, and none yet. Kind 1 is weighted. */
static struct prof_profile empty_profile(uint32_t cpus, uint32_t depth, uint64_t capacity)
{
    struct prof_profile profile = {.number = 1,
                                   .depth = depth,
                                   .sampled_cpu = PROF_ALL_CPUS,
                                   .clock = {PROF_CLOCK_EXACT, 1000000000},
                                   .cpu_count = cpus,
                                   .cpus = prof_alloc(&arena, cpus, sizeof *profile.cpus),
                                   .kind_count = 2,
                                   .kinds = prof_alloc(&arena, 2, sizeof *profile.kinds)};
    profile.kinds[0] = (struct prof_kind){"time", "samples", .capacity = capacity};
    profile.kinds[1] = (struct prof_kind){"alloc", "bytes", true, .error = below(2) * below(1000),
                                          .capacity = capacity};
    profile.weights = prof_alloc(&arena, 1, sizeof *profile.weights);
    for (struct prof_kind *kind = profile.kinds; kind < profile.kinds + 2; kind++) {
        kind->arrays = prof_alloc(&arena, cpus, sizeof *kind->arrays);
        for (uint32_t cpu = 0; cpu < cpus; cpu++)
            kind->arrays[cpu].samples =
                prof_alloc(&arena, capacity, prof_sample_size(depth, kind->is_weighted));
    }
    for (uint32_t cpu = 0; cpu < cpus; cpu++) {
        profile.cpus[cpu].task_capacity = 8;
        profile.cpus[cpu].knows_flags = true;
        profile.cpus[cpu].tasks = prof_alloc(&arena, 8, sizeof(struct prof_task_entry));
        for (uint32_t task = 0; task < 6; task++)
            profile.cpus[cpu].tasks[task] = (struct prof_task_entry){below(-1), task, {'a' + task}};
    }
    return profile;
}

static struct prof_sample *add_sample(struct prof_profile *profile, uint32_t kind, uint32_t cpu,
                                      uint32_t task, struct prof_walk walk)
{
    struct prof_sample *sample = prof_sample_at(profile, &profile->kinds[kind], cpu,
                                                profile->kinds[kind].arrays[cpu].seen++);
    prof_sample_begin(sample, below((uint64_t)1 << below(51)));
    prof_sample_set_task(sample, task);
    prof_sample_set_walk(sample, walk);
    return sample;
}

static struct prof_profile random_profile(void)
{
    uint64_t capacity = 1 + below(300), spread = 1 + below((uint64_t)1 << below(64));
    struct prof_profile profile = empty_profile(1 + below(4), below(PROF_MAX_DEPTH + 1), capacity);
    for (uint64_t left = below(capacity + 1); left; left--) {
        uint32_t kind = below(2);
        struct prof_walk walk = {below(profile.depth + 1), below(3)};
        struct prof_sample *sample =
            add_sample(&profile, kind, below(profile.cpu_count), below(6), walk);
        for (uint32_t i = 0; i <= walk.callers; i++)
            sample->pcs[i] = CODE + below(spread);
        if (kind)
            *prof_sample_weight(sample, profile.depth) = (struct prof_weight){
                below(PROF_MOST_WEIGHT / capacity), below(UINT32_MAX), below(3)};
        else if (below(2))
            prof_sample_set_irqoff(sample);
    }
    return profile;
}

static struct collector capture_of(const struct prof_profile *profile)
{
    struct collector file = new_collector();
    assert_int_equal(prof_write_capture(profile, &arena, &file.sink), PROF_OK);
    return file;
}

static void every_sample_and_task_comes_back(void **state)
{
    (void)state;
    for (int round = 0; round < 200; round++) {
        struct prof_profile profile = random_profile(), read;
        struct collector file = capture_of(&profile);
        assert_null(prof_read_capture(file.bytes, file.size, &arena, &read));
        assert_int_equal(read.cpu_count, profile.cpu_count);
        for (uint32_t cpu = 0; cpu < profile.cpu_count; cpu++) {
            assert_memory_equal(read.cpus[cpu].tasks, profile.cpus[cpu].tasks,
                                8 * sizeof(struct prof_task_entry));
            for (uint32_t kind = 0; kind < 2; kind++) {
                struct prof_sample_array *array = &profile.kinds[kind].arrays[cpu];
                assert_int_equal(read.kinds[kind].arrays[cpu].seen, array->seen);
                assert_memory_equal(read.kinds[kind].arrays[cpu].samples, array->samples,
                                    array->seen * prof_sample_size(profile.depth, kind));
            }
        }
        free(file.bytes);
        prof_arena_release(&arena, 0);
    }
}

/* They take so few bits that the reader has fetched them all before it learns how many they are. */
static void equal_samples_at_the_very_end_come_back(void **state)
{
    (void)state;
    for (uint64_t count = 1; count <= 16; count++) {
        for (uint32_t shift = 0; shift < 32; shift++) {
            struct prof_profile profile = empty_profile(1, 0, count), read;
            profile.started_at = (uint64_t)1 << shift; /* moves all later bits */
            for (uint64_t i = 0; i < count; i++)
                add_sample(&profile, 0, 0, 0, (struct prof_walk){0, 0})->header = 0;
            struct collector file = capture_of(&profile);
            assert_null(prof_read_capture(file.bytes, file.size, &arena, &read));
            assert_int_equal(read.kinds[0].arrays[0].seen, count);
            free(file.bytes);
        }
    }
}

/* Each caller has four callees, so a frame holds two bits of information. */
static void varied_stacks_take_under_three_bits_a_frame(void **state)
{
    (void)state;
    struct prof_profile profile = empty_profile(1, 63, 4000);
    for (int i = 0; i < 4000; i++) {
        struct prof_sample *sample = add_sample(&profile, 0, 0, 3, (struct prof_walk){63, 0});
        sample->header &= (1 << PROF_HEADER_TIME_SHIFT) - 1;
        for (int level = 0; level < 64; level++)
            sample->pcs[level] = CODE + 0x100 * below(4);
    }
    struct collector file = capture_of(&profile);
    assert_in_range(file.size * 8, 4000 * 64 * 2, 4000 * 64 * 3);
    free(file.bytes);
}

static void a_tick_has_no_weight_word_and_other_kinds_add_up_in_64_bits(void **state)
{
    (void)state;
    assert_int_equal(prof_sample_size(0, false), 16);
    struct prof_profile profile = empty_profile(1, 1, 10);
    static const uint64_t stacks[][3] = {
        {0x10, 0x30, (uint64_t)1 << 40}, {0x20, 0x30, 7}, {0x10, 0x30, (uint64_t)1 << 41}};
    for (int i = 0; i < 3; i++) {
        struct prof_sample *sample = add_sample(&profile, 1, 0, 3, (struct prof_walk){1, 0});
        memcpy(sample->pcs, stacks[i], sizeof stacks[i]);
    }
    struct collector file = new_collector();
    struct prof_report report = {&profile, &arena, &file.sink};
    struct prof_filter filter = {.cpu = PROF_ALL_CPUS};
    assert_int_equal(prof_run_view(&report, &filter, prof_export_folded, NULL),
                     PROF_ERROR_NO_SAMPLES);
    filter.of = prof_text_of("alloc");
    assert_int_equal(prof_run_view(&report, &filter, prof_export_folded, NULL), PROF_OK);
    assert_string_equal(file.bytes, "d;0x0000000000000030;0x0000000000000010 3298534883328\n"
                                    "d;0x0000000000000030;0x0000000000000020 7\n");
    free(file.bytes);
}

static const char *problem_of(const struct collector *file, size_t size)
{
    struct prof_profile read;
    size_t mark = prof_arena_mark(&arena);
    char *exact = memcpy(malloc(size), file->bytes, size); /* so that reading past it is caught */
    const char *problem = prof_read_capture(exact, size, &arena, &read);
    prof_arena_release(&arena, mark);
    free(exact);
    return problem ? problem : "";
}

static void a_bad_capture_is_refused_with_its_cause(void **state)
{
    (void)state;
    struct prof_profile profile = empty_profile(2, 3, 10);
    add_sample(&profile, 0, 1, 3, (struct prof_walk){0, 0})->pcs[0] = CODE;
    struct collector file = capture_of(&profile);
    assert_string_equal(problem_of(&file, 0), "is empty");
    for (size_t size = 1; size < file.size; size++)
        assert_string_equal(problem_of(&file, size), "is cut short, or has bytes after its end");
    for (size_t bit = 0; bit < 8 * (file.size - 4); bit++) {
        file.bytes[bit / 8] ^= 1 << bit % 8;
        bool is_newer = bit < 96 && (PROF_CAPTURE_VERSION ^ 1u << bit % 32) > PROF_CAPTURE_VERSION;
        assert_contains(problem_of(&file, file.size), bit < 64   ? "is not a capture"
                                                      : is_newer ? "a newer version"
                                                                 : "is damaged");
        file.bytes[bit / 8] ^= 1 << bit % 8;
    }
    free(file.bytes);
}

static void a_profile_past_the_limit_is_no_capture(void **state)
{
    (void)state;
    struct prof_profile profile = empty_profile(64, 0, 1);
    profile.kind_count = 1;
    profile.kinds[0].capacity = profile.kinds[0].arrays[0].seen = (128 << 20) + 1;
    struct collector file = new_collector();
    assert_int_equal(prof_write_capture(&profile, &arena, &file.sink), PROF_ERROR_FORMAT);
    assert_string_equal(problem_of(&file, file.size), "is cut short, or has bytes after its end");

    /* A writer that ignored the limit would get this far, and the reader no further. The bits that
     * this one kept back are more of the other CPUs' zeroes. */
    char zeroes[8];
    memcpy(zeroes, file.bytes + file.size - sizeof zeroes, sizeof zeroes);
    collect(&file.sink, zeroes, sizeof zeroes);
    uint32_t trailer[] = {prof_crc32(0, file.bytes, file.size), 0};
    memcpy(&trailer[1], "TEND", 4);
    collect(&file.sink, (const char *)trailer, sizeof trailer);
    assert_string_equal(problem_of(&file, file.size),
                        "is too large: the limit is 2 GiB of samples");
    free(file.bytes);
}

static void a_full_block_of_64_kib_sends_its_capture(void **state)
{
    (void)state;
    assert_int_equal(host_attach(host_port(1, 64 << 10)), PROF_OK);
    for (int depth = 0; depth <= 15; depth += 15) {
        assert_int_equal(prof_start(depth, 0, 0), PROF_OK);
        for (int i = 0; i < 5000; i++)
            FAKE_TICKS(1, .frames = {CODE + below(100000), CODE + below(100000)});
        assert_contains(output_of("ProfExport raw"), "==TICKPROF-END profile.tick ");
    }
    host_detach();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_sample_and_task_comes_back),
        cmocka_unit_test(equal_samples_at_the_very_end_come_back),
        cmocka_unit_test(varied_stacks_take_under_three_bits_a_frame),
        cmocka_unit_test(a_tick_has_no_weight_word_and_other_kinds_add_up_in_64_bits),
        cmocka_unit_test(a_bad_capture_is_refused_with_its_cause),
        cmocka_unit_test(a_profile_past_the_limit_is_no_capture),
        cmocka_unit_test(a_full_block_of_64_kib_sends_its_capture),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}

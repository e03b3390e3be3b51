/* Persistent memory, taken and freed in a seeded random order. */
#include "profiler/base/numbers.h"
#include "tests/unit/support/collector.h"
#include "tests/unit/support/host.h"

#define PIECES 50

static void pieces_never_overlap_and_all_comes_back(void **state)
{
    (void)state;
    struct prof_arena arena = new_arena(20000);
    size_t room = prof_arena_left(&arena), sizes[PIECES] = {0}, refusals = 0;
    unsigned char *pieces[PIECES] = {0};
    uint64_t random = 1;
    for (int step = 0; step < 20000; step++) {
        size_t i = prof_random_below(&random, PIECES);
        for (size_t at = 0; pieces[i] && at < sizes[i]; at++)
            assert_int_equal(pieces[i][at], i + 1);
        prof_free_persistent(&arena, pieces[i]);
        sizes[i] = prof_random_below(&random, 1 << prof_random_below(&random, 13));
        pieces[i] = prof_alloc_persistent(&arena, sizes[i]);
        refusals += !pieces[i];
        assert_int_equal((uintptr_t)pieces[i] % 16, 0);
        for (size_t at = 0; pieces[i] && at < sizes[i]; pieces[i][at++] = i + 1)
            assert_int_equal(pieces[i][at], 0);
    }
    assert_in_range(refusals, 1, 10000);
    for (size_t i = 0; i < PIECES; i++)
        prof_free_persistent(&arena, pieces[i]);
    assert_int_equal(prof_arena_left(&arena), room);
    assert_null(prof_alloc_persistent(&arena, SIZE_MAX));
    free(arena.start);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(pieces_never_overlap_and_all_comes_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

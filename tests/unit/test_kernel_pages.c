/* The kernel's page allocator against an array of flags. It never touches the pages. */
#include "kernel/memory/pages.h"
#include "profiler/base/numbers.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#include <cmocka.h>

#define PAGES 3000

static bool is_free[PAGES];

static void model(size_t first, size_t end, bool free)
{
    while (first < end)
        is_free[first++] = free;
}

static void *lowest_fit(size_t count)
{
    for (size_t page = 0, run = 0; page < PAGES; page++) {
        run = is_free[page] ? run + 1 : 0;
        if (run == count)
            return physical_to_pointer((page + 1 - count) * PAGE_SIZE);
    }
    return NULL;
}

static void check_counts(void)
{
    size_t total = 0, longest = 0;

    for (size_t page = 0, run = 0; page < PAGES; page++) {
        run = is_free[page] ? run + 1 : 0;
        total += is_free[page];
        longest = prof_max(longest, run);
    }
    assert_int_equal(pages_free_count(), total);
    assert_int_equal(pages_longest_run(), longest);
}

static void random_use_agrees_with_the_model(void **state)
{
    struct {
        void *memory;
        size_t count;
    } blocks[40] = {0};
    uint64_t random = 1;

    (void)state;
    pages_add(PAGE_SIZE + 1, PAGES * PAGE_SIZE + 5); /* parts of pages do not count */
    pages_reserve(700 * PAGE_SIZE + 1, 801 * PAGE_SIZE + 1);
    model(2, PAGES, true);
    model(700, 802, false);
    for (int step = 0; step < 3000; step++) {
        size_t slot = prof_random_below(&random, PROF_COUNT_OF(blocks));
        bool freeing = blocks[slot].memory != NULL;
        if (freeing) {
            pages_free(blocks[slot].memory, blocks[slot].count);
        } else {
            blocks[slot].count = 1 + prof_random_below(&random, step % 2 ? 4 : 600);
            blocks[slot].memory = pages_allocate(blocks[slot].count);
            assert_ptr_equal(blocks[slot].memory, lowest_fit(blocks[slot].count));
        }
        size_t first = pointer_to_physical(blocks[slot].memory) / PAGE_SIZE;
        if (blocks[slot].memory)
            model(first, first + blocks[slot].count, freeing);
        if (freeing)
            blocks[slot].memory = NULL;
        check_counts();
    }
    assert_null(pages_allocate(0));
    assert_null(pages_allocate(SIZE_MAX));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_use_agrees_with_the_model)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}

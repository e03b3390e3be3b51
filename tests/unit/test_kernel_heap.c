/* The kernel's heap on pages from the host, so that the sanitizers see an overrun or a leak. */
#include "kernel/memory/heap.h"
#include "kernel/memory/pages.h"
#include "profiler/base/numbers.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static size_t pages_in_use;

void *pages_allocate(size_t count)
{
    pages_in_use += count;
    return count ? memset(aligned_alloc(PAGE_SIZE, count * PAGE_SIZE), 0xEE, count * PAGE_SIZE)
                 : NULL;
}

void pages_free(void *first, size_t count)
{
    pages_in_use -= count;
    free(first);
}

static bool is_filled(const uint8_t *bytes, size_t size, size_t value)
{
    while (size && bytes[size - 1] == value)
        size--;
    return size == 0;
}

static void blocks_are_zeroed_stay_apart_and_all_come_back(void **state)
{
    uint8_t *blocks[200] = {0};
    size_t sizes[200] = {0};
    uint64_t random = 1;

    (void)state;
    for (int step = 0; step < 20000; step++) {
        size_t slot = prof_random_below(&random, PROF_COUNT_OF(blocks));
        assert_true(is_filled(blocks[slot], sizes[slot], slot));
        heap_free(blocks[slot]);
        sizes[slot] = prof_random_below(&random, step % 8 ? 1100 : 9000);
        blocks[slot] = heap_allocate(sizes[slot]);
        assert_int_equal((uintptr_t)blocks[slot] % 64, 0);
        assert_true(is_filled(blocks[slot], sizes[slot], 0));
        memset(blocks[slot], (int)slot, sizes[slot]);
    }
    for (size_t slot = 0; slot < PROF_COUNT_OF(blocks); slot++)
        heap_free(blocks[slot]);
    assert_null(heap_allocate(SIZE_MAX));
    assert_int_equal(pages_in_use, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_zeroed_stay_apart_and_all_come_back)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}

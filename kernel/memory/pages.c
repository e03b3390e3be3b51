/* A bitmap of free pages, searched from the lowest address. No page is touched here. */
#include "kernel/memory/pages.h"

#include "kernel/task/lock.h"
#include "profiler/base/numbers.h"

#define MAX_PAGES (MAX_MEMORY / PAGE_SIZE)

static struct spin_lock lock = SPIN_LOCK("pages");
static uint64_t free_map[MAX_PAGES / 64];
static size_t page_limit;  /* no page from here on exists */
static size_t lowest_free; /* no page below this is free */
static size_t free_count, total_count;

/* Returns how many pages changed. */
static size_t mark(size_t page, size_t end, bool free)
{
    size_t changed = 0;

    while (page < end) {
        size_t count = prof_min(64 - page % 64, end - page);
        uint64_t mask = UINT64_MAX >> (64 - count) << page % 64;
        uint64_t *word = &free_map[page / 64];
        uint64_t flips = (free ? ~*word : *word) & mask;

        *word ^= flips;
        changed += (size_t)__builtin_popcountll(flips);
        page += count;
    }
    free_count = free ? free_count + changed : free_count - changed;
    return changed;
}

/* The first page in [page, end) that is free, or that is in use; else `end`. */
static size_t find(size_t page, size_t end, bool free)
{
    for (; page < end; page += 64 - page % 64) {
        uint64_t word = (free ? free_map[page / 64] : ~free_map[page / 64]) >> page % 64;
        if (word)
            return prof_min(page + (size_t)__builtin_ctzll(word), end);
    }
    return end;
}

void pages_add(uint64_t start, uint64_t end)
{
    size_t limit = prof_min(end / PAGE_SIZE, MAX_PAGES);

    total_count += mark(pages_for(start), limit, true);
    page_limit = prof_max(page_limit, limit);
    lowest_free = 0;
}

void pages_reserve(uint64_t start, uint64_t end)
{
    mark(start / PAGE_SIZE, prof_min(pages_for(end), MAX_PAGES), false);
}

uint64_t pages_take_real_mode_page(void)
{
    size_t limit = 0xA0000 / PAGE_SIZE;
    size_t page = find(1, limit, true);

    pages_reserve(0, MIB);
    return page < limit ? page * PAGE_SIZE : 0;
}

void *pages_allocate(size_t count)
{
    void *memory = NULL;

    spin_lock(&lock);
    lowest_free = find(lowest_free, page_limit, true);
    for (size_t page = lowest_free; count && count <= page_limit - page;) {
        size_t end = find(page, page + count, false);
        if (end - page == count) {
            mark(page, end, false);
            memory = physical_to_pointer(page * PAGE_SIZE);
            break;
        }
        page = find(end, page_limit, true);
    }
    spin_unlock(&lock);
    return memory;
}

void pages_free(void *first, size_t count)
{
    size_t page = pointer_to_physical(first) / PAGE_SIZE;

    spin_lock(&lock);
    mark(page, page + count, true);
    lowest_free = prof_min(lowest_free, page);
    spin_unlock(&lock);
}

size_t pages_free_count(void)
{
    return __atomic_load_n(&free_count, __ATOMIC_RELAXED);
}

size_t pages_total_count(void)
{
    return total_count;
}

size_t pages_longest_run(void)
{
    size_t longest = 0;

    spin_lock(&lock);
    for (size_t page = 0; page < page_limit;) {
        size_t start = find(page, page_limit, true);
        page = find(start, page_limit, false);
        longest = prof_max(longest, page - start);
    }
    spin_unlock(&lock);
    return longest;
}

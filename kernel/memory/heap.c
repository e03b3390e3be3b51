/* Small requests share a page, cut into 64-byte cells; large ones get pages of their own.
 * Either way a header fills the first cell of the first page. */
#include "kernel/memory/heap.h"

#include "kernel/memory/bytes.h"
#include "kernel/memory/pages.h"
#include "kernel/task/lock.h"

#define CELL_SIZE 64
#define MAX_SHARED_CELLS 16
#define HEADER_CELL 1U

struct heap_page {
    struct heap_page *next;
    uint64_t used;    /* a bit for each cell */
    uint64_t last;    /* the cells that end a block */
    size_t own_pages; /* of a large block; 0 in a shared page */
};

static struct spin_lock lock;
static struct heap_page *shared_pages;

static void *take_cells(struct heap_page *page, size_t cells)
{
    uint64_t mask = ((uint64_t)1 << cells) - 1;

    for (size_t cell = 1; cell + cells <= PAGE_SIZE / CELL_SIZE; cell++) {
        if (page->used & mask << cell)
            continue;
        page->used |= mask << cell;
        page->last |= (uint64_t)1 << (cell + cells - 1);
        return (uint8_t *)page + cell * CELL_SIZE;
    }
    return NULL;
}

static void *allocate_shared(size_t cells)
{
    void *memory = NULL;

    spin_lock(&lock);
    for (struct heap_page *page = shared_pages; page && !memory; page = page->next)
        memory = take_cells(page, cells);
    struct heap_page *fresh = memory ? NULL : pages_allocate(1);
    if (fresh) {
        *fresh = (struct heap_page){.next = shared_pages, .used = HEADER_CELL};
        shared_pages = fresh;
        memory = take_cells(fresh, cells);
    }
    spin_unlock(&lock);
    return memory;
}

static void *allocate_large(size_t size)
{
    size_t count = size < MAX_MEMORY ? pages_for(size + CELL_SIZE) : 0;
    struct heap_page *page = pages_allocate(count);

    if (!page)
        return NULL;
    page->own_pages = count;
    return (uint8_t *)page + CELL_SIZE;
}

void *heap_allocate(size_t size)
{
    size_t cells = size ? (size - 1) / CELL_SIZE + 1 : 1;
    void *memory = cells <= MAX_SHARED_CELLS ? allocate_shared(cells) : allocate_large(size);

    return memory ? memset(memory, 0, size) : NULL;
}

static void free_shared(struct heap_page *page, size_t cell)
{
    spin_lock(&lock);
    uint64_t ends = page->last >> cell;
    uint64_t block = (ends ^ (ends - 1)) << cell;
    page->used &= ~block;
    page->last &= ~block;
    if (page->used == HEADER_CELL) {
        struct heap_page **link = &shared_pages;
        while (*link != page)
            link = &(*link)->next;
        *link = page->next;
        pages_free(page, 1);
    }
    spin_unlock(&lock);
}

void heap_free(void *memory)
{
    if (!memory)
        return;
    size_t offset = (uintptr_t)memory % PAGE_SIZE;
    struct heap_page *page = (struct heap_page *)((uint8_t *)memory - offset);
    if (page->own_pages)
        pages_free(page, page->own_pages);
    else
        free_shared(page, offset / CELL_SIZE);
}

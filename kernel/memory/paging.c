/* Four-level page tables. paging.h says when TLBs are flushed. */
#include "kernel/memory/paging.h"

#include "kernel/cpu/cpu.h"
#include "kernel/cpu/panic.h"
#include "kernel/memory/bytes.h"
#include "kernel/memory/image.h"
#include "kernel/memory/pages.h"
#include "kernel/task/lock.h"

#define ENTRIES 512
#define PRESENT 1U
#define WRITABLE 2U
#define LARGE 0x80U
#define NO_EXECUTE ((uint64_t)1 << 63)
#define ADDRESS_BITS 0x000FFFFFFFFFF000U
#define LARGE_PAGE_SIZE (2 * MIB)

enum level {
    LEVEL_PAGE,
    LEVEL_DIRECTORY,
    LEVEL_POINTERS,
    LEVEL_ROOT
};

extern uint64_t root_table[ENTRIES];

static struct spin_lock lock = SPIN_LOCK("paging");
static _Atomic uint64_t generation; /* counts the changes that can leave a TLB stale */

static size_t index_at(uint64_t address, enum level level)
{
    return address >> (12 + 9 * level) & (ENTRIES - 1);
}

static uint64_t *target_of(uint64_t entry)
{
    return physical_to_pointer(entry & ADDRESS_BITS);
}

/* NULL if a table on the way is missing and is not, or cannot be, created. */
static uint64_t *find_entry(uint64_t *table, uint64_t address, enum level wanted, bool create)
{
    for (enum level level = LEVEL_ROOT; level > wanted; level--) {
        uint64_t *entry = &table[index_at(address, level)];
        if (!*entry) {
            void *fresh = create ? pages_allocate(1) : NULL;
            if (!fresh)
                return NULL;
            *entry = pointer_to_physical(memset(fresh, 0, PAGE_SIZE)) | PRESENT | WRITABLE;
        }
        if (*entry & LARGE)
            return NULL;
        table = target_of(*entry);
    }
    return &table[index_at(address, wanted)];
}

static uint64_t page_entry(uint64_t physical, unsigned access)
{
    return physical | PRESENT | (access & PAGE_WRITE ? WRITABLE : 0) |
           (access & PAGE_EXECUTE ? 0 : NO_EXECUTE);
}

void paging_sync_tlb(void)
{
    struct cpu *cpu = this_cpu();
    uint64_t now = generation;

    if (cpu->tlb_generation != now) {
        cpu->tlb_generation = now;
        __asm__ volatile("mov %0, %%cr3" : : "r"(root_table) : "memory");
    }
}

static void publish_change(void)
{
    generation++;
    paging_sync_tlb();
}

static _Noreturn void fail_to_boot(void)
{
    panic("there is no memory for page tables; give QEMU -m 128");
}

void paging_protect_kernel(void)
{
    uint64_t root[1] = {0}; /* the kernel lies under the root's first entry */

    for (const uint8_t *page = kernel_start; page < kernel_end; page += PAGE_SIZE) {
        uint64_t *entry = find_entry(root, (uint64_t)page, LEVEL_PAGE, true);
        unsigned data_access = page < kernel_data_start ? PAGE_READ : PAGE_WRITE;
        if (!entry)
            fail_to_boot();
        *entry = page_entry((uint64_t)page, page < kernel_text_end ? PAGE_EXECUTE : data_access);
    }
    root_table[0] = root[0];
    root_table[index_at(DIRECT_MAP, LEVEL_ROOT)] |= NO_EXECUTE;
    publish_change();
}

void *paging_map_physical(uint64_t physical, size_t size)
{
    for (uint64_t at = physical & -LARGE_PAGE_SIZE; at < physical + size; at += LARGE_PAGE_SIZE) {
        uint64_t *entry = find_entry(root_table, DIRECT_MAP + at, LEVEL_DIRECTORY, true);
        if (!entry)
            fail_to_boot();
        if (!*entry)
            *entry = page_entry(at, PAGE_WRITE) | LARGE;
    }
    return physical_to_pointer(physical);
}

static bool map_page(uint64_t address)
{
    spin_lock(&lock);
    uint64_t *entry = find_entry(root_table, address, LEVEL_PAGE, true);
    void *page = entry ? pages_allocate(1) : NULL;
    if (page)
        *entry = page_entry(pointer_to_physical(page), PAGE_WRITE);
    spin_unlock(&lock);
    return page != NULL;
}

bool paging_map(uint64_t address, size_t size)
{
    if (size / PAGE_SIZE > pages_free_count())
        return false;
    for (size_t done = 0; done < size; done += PAGE_SIZE) {
        if (!map_page(address + done)) {
            paging_unmap(address, done + PAGE_SIZE);
            return false;
        }
    }
    return true;
}

void paging_protect(uint64_t address, size_t size, unsigned access)
{
    spin_lock(&lock);
    for (size_t done = 0; done < size; done += PAGE_SIZE) {
        uint64_t *entry = find_entry(root_table, address + done, LEVEL_PAGE, false);
        if (entry && *entry)
            *entry = page_entry(*entry & ADDRESS_BITS, access);
    }
    publish_change();
    spin_unlock(&lock);
}

static bool is_empty(const uint64_t *table)
{
    for (size_t index = 0; index < ENTRIES; index++)
        if (table[index])
            return false;
    return true;
}

/* Frees the page, or the empty table, that the address's entry at this level points to. */
static void release(uint64_t address, enum level level)
{
    uint64_t *entry = find_entry(root_table, address, level, false);

    if (!entry || !*entry || (level != LEVEL_PAGE && !is_empty(target_of(*entry))))
        return;
    void *page = target_of(*entry);
    /* QEMU keeps its translations of code until the code is overwritten, and while a page has any,
     * each store to it takes a slow path. The page's next owner may never write all of it. */
    if (level == LEVEL_PAGE && !(*entry & NO_EXECUTE))
        memset(page, 0, PAGE_SIZE);
    *entry = 0;
    pages_free(page, 1);
}

void paging_unmap(uint64_t address, size_t size)
{
    uint64_t end = address + size;

    spin_lock(&lock);
    for (uint64_t at = address; at < end; at += PAGE_SIZE)
        release(at, LEVEL_PAGE);
    for (uint64_t at = address & -LARGE_PAGE_SIZE; at < end; at += LARGE_PAGE_SIZE) {
        release(at, LEVEL_DIRECTORY);
        release(at, LEVEL_POINTERS);
        release(at, LEVEL_ROOT);
    }
    publish_change();
    spin_unlock(&lock);
}

void *paging_alias(uint64_t address)
{
    spin_lock(&lock);
    const uint64_t *entry = find_entry(root_table, address, LEVEL_PAGE, false);
    void *alias = entry && *entry ? (uint8_t *)target_of(*entry) + address % PAGE_SIZE : NULL;
    spin_unlock(&lock);
    return alias;
}

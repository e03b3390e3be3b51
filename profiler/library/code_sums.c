/* Puts checksums of the running code into the profile, for code that has no tables. With those the
 * host can tell whether an ELF file is this build.
 *
 * Only pages that must be mapped are read. Those hold the library's own code, interrupted addresses
 * so near to it that they belong to the same kernel, and return addresses between those. Code
 * further off may be a module that has been unloaded since, and a return address may be garbage. */
#include "profiler/base/port.h"
#include "profiler/library/report.h"
#include "profiler/record/session.h"

#define PROF_NEAR_PAGES 512 /* the same large page as the library */
#define PROF_NEAR_SIZE ((uint64_t)PROF_NEAR_PAGES * PROF_CODE_PAGE_SIZE)

struct near_code {
    uint64_t start;
    uint64_t low, high; /* the addresses that are known to be the kernel's */
    uint32_t page_count;
    bool is_taken[PROF_NEAR_PAGES];
};

static void take_page_at(struct near_code *code, uint64_t address)
{
    if (address - code->start >= PROF_NEAR_SIZE)
        return;
    code->low = prof_min(code->low, address);
    code->high = prof_max(code->high, address);
    bool *is_taken = &code->is_taken[(address - code->start) / PROF_CODE_PAGE_SIZE];
    if (!*is_taken && !prof_mapping_at(&prof_live.map, address)) {
        *is_taken = true;
        code->page_count++;
    }
}

/* The first pass takes the interrupted addresses, and widens the range for the second. */
static void take_pages_of(struct near_code *code, const struct prof_sample *sample, bool of_callers)
{
    if (!of_callers)
        take_page_at(code, prof_pc_address(sample->pcs[0]));
    for (uint32_t i = 1; of_callers && i < prof_sample_pc_count(sample); i++) {
        if (sample->pcs[i] >= code->low && sample->pcs[i] <= code->high)
            take_page_at(code, sample->pcs[i]);
    }
}

static void sum_page(struct prof_code_page *page, uint64_t address)
{
    page->address = address;
    for (size_t i = 0; i < PROF_CODE_BLOCKS; i++)
        page->sums[i] = prof_code_sum((const uint8_t *)address + i * PROF_CODE_BLOCK_SIZE);
}

bool prof_report_add_code_sums(void)
{
    struct near_code *code = prof_alloc(&prof_block, 1, sizeof *code);
    if (!code)
        return false;
    code->start = (uintptr_t)prof_tick & ~(PROF_NEAR_SIZE - 1);
    code->low = code->high = (uintptr_t)prof_tick;
    take_page_at(code, (uintptr_t)prof_tick);
    take_page_at(code, (uintptr_t)prof_port.write);
    const struct prof_kind *ticks = &prof_live.kinds[PROF_KIND_TIME];
    for (uint32_t pass = 0; pass < 2; pass++) {
        for (uint32_t cpu = 0; cpu < prof_live.cpu_count; cpu++) {
            for (uint64_t i = 0; i < prof_samples_kept(ticks, cpu); i++)
                take_pages_of(code, prof_sample_at(&prof_live, ticks, cpu, i), pass);
        }
    }

    /* The rest of the scratch memory is for writing the capture. */
    size_t most = prof_min(code->page_count,
                           1 + prof_arena_left(&prof_block) / 4 / sizeof *prof_live.code_pages);
    prof_live.code_pages = prof_alloc(&prof_block, most, sizeof *prof_live.code_pages);
    if (!prof_live.code_pages)
        return false;
    for (size_t i = 0; i < PROF_NEAR_PAGES && prof_live.code_page_count < most; i++) {
        if (code->is_taken[i])
            sum_page(&prof_live.code_pages[prof_live.code_page_count++],
                     code->start + i * PROF_CODE_PAGE_SIZE);
    }
    return true;
}

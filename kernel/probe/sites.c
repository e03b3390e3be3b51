/* The table of sites. */
#include "kernel/memory/paging.h"
#include "kernel/probe/state.h"

#define MAX_SITES 2048

#define OPCODE_OPERAND_SIZE 0x66
#define OPCODE_PUSHF 0x9C

bool probe_lock_taken;
struct site *site_buckets[SITE_BUCKETS];

static struct site sites[MAX_SITES];
static struct site *free_sites;
static uint32_t sites_used;

static bool is_code_of(const struct module_run *run, uint64_t address)
{
    return run && address - run->base < run->module->layout.parts[PART_CODE].end;
}

/* pushf, popf, cli, sti, hlt and int must find the interrupt flag as the program left it. */
static bool minds_interrupt_flag(uint8_t opcode)
{
    static const uint8_t opcodes[] = {OPCODE_PUSHF, 0x9D, 0xFA, 0xFB, 0xF4, 0xCD};
    for (size_t i = 0; i < PROF_COUNT_OF(opcodes); i++)
        if (opcode == opcodes[i])
            return true;
    return false;
}

static struct site *take_site(void)
{
    struct site *site = free_sites;
    if (site)
        free_sites = site->next;
    else if (sites_used < MAX_SITES)
        site = &sites[sites_used++];
    return site;
}

struct site *site_make(const struct module_run *run, uint64_t address)
{
    struct site *site = site_at(address);
    if (site)
        return site;
    bool is_shared = is_kernel_code(address);
    uint8_t *byte = is_shared || is_code_of(run, address) ? paging_alias(address) : NULL;
    if (!byte || *byte == INT3 || !(site = take_site()))
        return NULL;

    const uint8_t *opcode = *byte == OPCODE_OPERAND_SIZE ? paging_alias(address + 1) : byte;
    *site = (struct site){.next = site_buckets[address % SITE_BUCKETS],
                          .address = address,
                          .byte = byte,
                          .original = *byte,
                          .is_shared = is_shared,
                          .steps_unbroken = is_shared && !minds_interrupt_flag(*byte),
                          .pushes_flags = opcode && *opcode == OPCODE_PUSHF};
    site_buckets[address % SITE_BUCKETS] = site;
    return site;
}

void sites_forget(const struct module_run *run)
{
    for (size_t bucket = 0; sites_used && bucket < SITE_BUCKETS; bucket++) {
        for (struct site **link = &site_buckets[bucket]; *link;) {
            struct site *site = *link;
            if (!is_code_of(run, site->address)) {
                link = &site->next;
                continue;
            }
            *link = site->next;
            site->next = free_sites;
            free_sites = site;
        }
    }
}

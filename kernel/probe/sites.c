/* The table of sites. */
#include "kernel/memory/paging.h"
#include "kernel/probe/state.h"

#define MAX_SITES 2048

#define REX 0x40
#define PREFIXES "\x26\x2E\x36\x3E\x64\x65\x66\x67\xF0\xF2\xF3"
#define PUSHF 0x9C
/* pushf, popf, int, iret, hlt, cli and sti must find the interrupt flag as the program left it. */
#define FLAG_OPCODES "\x9C\x9D\xCD\xCF\xF4\xFA\xFB"
#define STRING_OPCODES "\x6C\x6D\x6E\x6F\xA4\xA5\xA6\xA7\xAA\xAB\xAC\xAD\xAE\xAF"

_Static_assert(offsetof(struct site, byte) == 16 && offsetof(struct site, steppers) == 44,
               "update step.asm");

bool probe_lock_taken;
struct site *site_buckets[SITE_BUCKETS];

static struct site sites[MAX_SITES];
static struct site *free_sites;
static uint32_t sites_used;

static bool is_code_of(const struct module_run *run, uint64_t address)
{
    return run && address - run->base < run->module->layout.parts[PART_CODE].end;
}

static bool is_one_of(uint8_t byte, const char *bytes)
{
    while (*bytes && (uint8_t)*bytes != byte)
        bytes++;
    return *bytes;
}

/* The instruction's first byte that is no prefix. */
static uint8_t opcode_at(uint64_t address)
{
    const uint8_t *byte = paging_alias(address);
    while (byte && ((*byte & 0xF0) == REX || is_one_of(*byte, PREFIXES)))
        byte = paging_alias(++address);
    return byte ? *byte : 0;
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

    uint8_t opcode = opcode_at(address);
    *site = (struct site){.next = site_buckets[address % SITE_BUCKETS],
                          .address = address,
                          .byte = byte,
                          .original = *byte,
                          .is_shared = is_shared,
                          .minds_flags = is_one_of(opcode, FLAG_OPCODES),
                          .may_repeat = is_one_of(opcode, STRING_OPCODES),
                          .pushes_flags = opcode == PUSHF};
    site->steps_quickly = !is_shared && !site->minds_flags && !site->may_repeat;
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

/* The table of breakpoints. */
#include "kernel/memory/paging.h"
#include "kernel/probe/state.h"

#define MAX_BREAKPOINTS 2048

#define REX 0x40
#define PREFIXES "\x26\x2E\x36\x3E\x64\x65\x66\x67\xF0\xF2\xF3"
#define PUSHF 0x9C
/* pushf, popf, int, iret, hlt, cli and sti must find the interrupt flag as the program left it. */
#define FLAG_OPCODES "\x9C\x9D\xCD\xCF\xF4\xFA\xFB"
#define STRING_OPCODES "\x6C\x6D\x6E\x6F\xA4\xA5\xA6\xA7\xAA\xAB\xAC\xAD\xAE\xAF"

_Static_assert(offsetof(struct breakpoint, byte) == 16 &&
                   offsetof(struct breakpoint, steppers) == 44,
               "update step.asm");

bool probe_lock_taken;
struct breakpoint *breakpoint_buckets[BREAKPOINT_BUCKETS];

static struct breakpoint breakpoints[MAX_BREAKPOINTS];
static struct breakpoint *free_breakpoints;
static uint32_t breakpoints_used;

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

static struct breakpoint *take_breakpoint(void)
{
    struct breakpoint *breakpoint = free_breakpoints;
    if (breakpoint)
        free_breakpoints = breakpoint->next;
    else if (breakpoints_used < MAX_BREAKPOINTS)
        breakpoint = &breakpoints[breakpoints_used++];
    return breakpoint;
}

struct breakpoint *breakpoint_make(const struct module_run *run, uint64_t address)
{
    struct breakpoint *breakpoint = breakpoint_at(address);
    if (breakpoint)
        return breakpoint;
    bool is_shared = is_kernel_code(address);
    uint8_t *byte = is_shared || is_code_of(run, address) ? paging_alias(address) : NULL;
    if (!byte || *byte == INT3 || !(breakpoint = take_breakpoint()))
        return NULL;

    uint8_t opcode = opcode_at(address);
    *breakpoint = (struct breakpoint){.next = breakpoint_buckets[address % BREAKPOINT_BUCKETS],
                                      .address = address,
                                      .byte = byte,
                                      .original = *byte,
                                      .is_shared = is_shared,
                                      .uses_interrupt_flag = is_one_of(opcode, FLAG_OPCODES),
                                      .may_repeat = is_one_of(opcode, STRING_OPCODES),
                                      .pushes_flags = opcode == PUSHF};
    breakpoint->steps_quickly =
        !is_shared && !breakpoint->uses_interrupt_flag && !breakpoint->may_repeat;
    breakpoint_buckets[address % BREAKPOINT_BUCKETS] = breakpoint;
    return breakpoint;
}

void breakpoints_forget(const struct module_run *run)
{
    for (size_t bucket = 0; breakpoints_used && bucket < BREAKPOINT_BUCKETS; bucket++) {
        for (struct breakpoint **link = &breakpoint_buckets[bucket]; *link;) {
            struct breakpoint *breakpoint = *link;
            if (!is_code_of(run, breakpoint->address)) {
                link = &breakpoint->next;
                continue;
            }
            *link = breakpoint->next;
            breakpoint->next = free_breakpoints;
            free_breakpoints = breakpoint;
        }
    }
}

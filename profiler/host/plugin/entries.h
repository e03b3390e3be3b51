/* Entries into the kernel: interrupts, faults and system calls.
 *
 * A stub that saves the registers and changes stacks seldom has rules to unwind it by. But from
 * here the entry can be watched. So the registers of the code that was left are kept, under the rsp
 * at which the stub makes its first call. A walk that comes to the stub near that rsp goes on with
 * them, however the kernel has switched tasks since:
 *
 *     ring 3: main -> write, `syscall`     rip, rsp and rbp are kept as the pending entry
 *     stub:   swapgs; mov rsp, ...; push
 *             call handle_syscall          it is filed under this rsp
 *
 * Hold the recorder's lock for all of these. */
#ifndef PLUGIN_ENTRIES_H
#define PLUGIN_ENTRIES_H

#include "profiler/host/plugin/block.h"

/* The registers that a walk starts from. */
struct walk_start {
    uint64_t pc, rsp, rbp, r10, r11;
};

struct walk_start walk_start_read(unsigned cpu, uint64_t pc);

struct entry {
    struct walk_start from;
    uint64_t frame; /* where the CPU pushed rip; 0 for `syscall`, which pushes nothing */
    uint64_t space; /* the user's memory can be read only while this address space is on */
    uint64_t stub_rsp, number;
    uint64_t resumes_at; /* in the stub, if an interrupt came before its first call; else 0 */
    uint32_t stub_slot;
    bool is_from_user;
    bool has_error_code; /* so it was a fault, and no interrupt */
};

/* A CPU's, while its stub has made no call. */
struct pending_entry {
    struct entry entry;
    bool is_set;
};

void entries_start(void);

/* As `block` starts after `previous`. Call it for each block that is new or a handler, follows a
 * `syscall` or a return from an interrupt, or runs while one is pending. True if it is an entry. */
bool entries_follow(struct pending_entry *pending, unsigned cpu, const struct block *previous,
                    const struct block *block);

bool entries_have_stub(uint32_t slot);

/* The entry whose stub is at `rsp`, or NULL. With `in_any_slot`, it may have run on to another
 * symbol. */
const struct entry *entries_find(unsigned cpu, uint32_t slot, uint64_t rsp, bool in_any_slot);

#endif

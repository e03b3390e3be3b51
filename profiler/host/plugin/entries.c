#include "profiler/host/plugin/entries.h"

#include <glib.h>

#include "profiler/host/plugin/cpu_state.h"

enum {
    TABLE_BITS = 15,
    /* How far a stub's rsp may lie from that of its first call, in bytes. */
    MOST_POPPED = 256,
    MOST_PUSHED = 64,
    STACK_ALIGNMENT = 16,
    FLAG_ALWAYS_SET = 2
};

#define FLAGS_NEVER_SET (~(uint64_t)0x3F7FD7)

/* What the CPU pushes for an interrupt. */
struct interrupt_frame {
    uint64_t rip, cs, rflags, rsp, ss;
};

static struct entry table[1 << TABLE_BITS]; /* one that is pushed out only cuts a stack short */
static uint64_t filed_count;
static bool *is_stub; /* by slot */

void entries_start(void)
{
    is_stub = g_new0(bool, tape->slot_count);
}

struct walk_start walk_start_read(unsigned cpu, uint64_t pc)
{
    return (struct walk_start){pc, guest_register(cpu, GUEST_RSP), guest_register(cpu, GUEST_RBP),
                               guest_register(cpu, GUEST_R10), guest_register(cpu, GUEST_R11)};
}

static bool read_frame(unsigned cpu, uint64_t address, struct interrupt_frame *frame)
{
    for (size_t done = 0, piece; done < sizeof *frame; done += piece) {
        const uint8_t *bytes = guest_read_page(cpu, address + done);
        if (!bytes)
            return false;
        piece = MIN(sizeof *frame - done, PAGE_SIZE - (address + done) % PAGE_SIZE);
        memcpy((char *)frame + done, bytes, piece);
    }
    return true;
}

/* A function's return address and locals must not pass for one. */
static bool is_frame_of(const struct interrupt_frame *frame, unsigned cpu,
                        const struct block *previous)
{
    if (!(frame->rflags & FLAG_ALWAYS_SET) || (frame->rflags & FLAGS_NEVER_SET) ||
        frame->cs > UINT16_MAX || frame->ss > UINT16_MAX)
        return false;
    /* After iret or sysret, an interrupt may come before any block of ring 3 has run. */
    if (is_user_selector(frame->cs))
        return previous->place.is_user || previous->exit == EXIT_RESUME;
    return frame->cs == guest_register(cpu, GUEST_CS) && frame->ss == guest_register(cpu, GUEST_SS);
}

static bool read_entry(struct entry *entry, unsigned cpu, const struct block *previous,
                       const struct block *block)
{
    if (block->place.is_user || !block->place.is_long_mode || tape->lacks_registers ||
        block_leads_to(previous, block_address_of(previous, block)))
        return false;
    if (previous->exit == EXIT_SYSCALL && !(block->flags & BLOCK_IS_HANDLER)) {
        *entry = (struct entry){.from = walk_start_read(cpu, guest_register(cpu, GUEST_RCX)),
                                .is_from_user = previous->place.is_user,
                                .space = guest_address_space(cpu)};
        return true;
    }
    if (!(block->flags & (BLOCK_IS_NEW | BLOCK_IS_HANDLER)))
        return false;
    /* The CPU aligns the stack first, so rsp tells whether it pushed an error code. */
    uint64_t rsp = guest_register(cpu, GUEST_RSP);
    uint64_t address = rsp % STACK_ALIGNMENT ? rsp : rsp + PROF_WORD;
    struct interrupt_frame frame;
    if (rsp % PROF_WORD || !read_frame(cpu, address, &frame) || !is_frame_of(&frame, cpu, previous))
        return false;
    *entry = (struct entry){.from = walk_start_read(cpu, frame.rip ^ PROF_PC_INTERRUPTED),
                            .frame = address,
                            .space = guest_address_space(cpu),
                            .is_from_user = is_user_selector(frame.cs),
                            .has_error_code = address != rsp};
    entry->from.rsp = frame.rsp;
    return true;
}

static struct entry *entry_at(uint64_t stub_rsp)
{
    return &table[stub_rsp * HASH_FACTOR >> (64 - TABLE_BITS)];
}

static void file_entry(struct entry *entry, unsigned cpu, uint32_t stub_slot, uint64_t stub_rsp)
{
    entry->stub_rsp = stub_rsp;
    entry->stub_slot = stub_slot;
    entry->space = guest_address_space(cpu); /* the stub may have changed page tables */
    entry->number = ++filed_count;
    *entry_at(stub_rsp) = *entry;
    is_stub[stub_slot] = true;
}

/* An entry that an interrupt came into was filed there, and is pending again when its task resumes.
 */
static void resume_entry(struct pending_entry *pending, unsigned cpu, const struct block *block)
{
    uint64_t rsp = guest_register(cpu, GUEST_RSP);
    struct entry *entry = entry_at(rsp);
    if (entry->stub_rsp != rsp || entry->resumes_at != block->address)
        return;
    entry->resumes_at = 0;
    *pending = (struct pending_entry){*entry, true};
    *entry = (struct entry){0};
}

bool entries_follow(struct pending_entry *pending, unsigned cpu, const struct block *previous,
                    const struct block *block)
{
    struct entry entry;
    if (read_entry(&entry, cpu, previous, block)) {
        if (pending->is_set && entry.frame && previous->exit != EXIT_RESUME) {
            /* After a call, the callee has not started, and the stub is above its return address.
             */
            bool has_called = previous->exit == EXIT_CALL && !entry.has_error_code;
            pending->entry.resumes_at = has_called ? 0 : prof_pc_address(entry.from.pc);
            file_entry(&pending->entry, cpu, block_last(previous)->slot,
                       entry.from.rsp + (has_called ? PROF_WORD : 0));
        }
        *pending = (struct pending_entry){entry, true};
        return true;
    }
    if (pending->is_set && previous->exit == EXIT_CALL)
        file_entry(&pending->entry, cpu, block_last(previous)->slot,
                   guest_register(cpu, GUEST_RSP) + PROF_WORD);
    if (previous->exit != EXIT_DIRECT && previous->exit != EXIT_INDIRECT)
        pending->is_set = false;
    if (previous->exit == EXIT_RESUME && !block->place.is_user)
        resume_entry(pending, cpu, block);
    return false;
}

bool entries_have_stub(uint32_t slot)
{
    return is_stub[slot];
}

/* The stack holds what is left of old entries too. */
static bool is_under_way(const struct entry *entry, unsigned cpu, uint64_t rsp)
{
    if (!entry->frame)
        return true; /* a later system call on that stack has taken its place */
    struct interrupt_frame frame;
    return entry->frame >= rsp && read_frame(cpu, entry->frame, &frame) &&
           frame.rip == prof_pc_address(entry->from.pc) && frame.rsp == entry->from.rsp;
}

const struct entry *entries_find(unsigned cpu, uint32_t slot, uint64_t rsp, bool in_any_slot)
{
    const struct entry *latest = NULL;
    for (uint64_t at = rsp - MOST_POPPED; at != rsp + MOST_PUSHED; at += PROF_WORD) {
        const struct entry *entry = entry_at(at);
        if (entry->stub_rsp == at && entry->number > (latest ? latest->number : 0) &&
            (entry->stub_slot == slot || (in_any_slot && entry->frame)) &&
            is_under_way(entry, cpu, rsp))
            latest = entry;
    }
    return latest;
}

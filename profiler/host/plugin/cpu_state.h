/* A CPU's registers and memory. Call these on that CPU's thread, as a block starts: only there are
 * the registers up to date in every QEMU. */
#ifndef PLUGIN_CPU_STATE_H
#define PLUGIN_CPU_STATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PAGE_SIZE ((uint64_t)4096)
#define RESET_VECTOR 0xFFFFFFF0U

enum guest_register {
    GUEST_RCX,
    GUEST_RSP,
    GUEST_RBP,
    GUEST_R10,
    GUEST_R11,
    GUEST_CS,
    GUEST_SS,
    GUEST_CR0,
    GUEST_CR3,
    GUEST_EFER,
    GUEST_REGISTERS
};

static inline bool is_user_selector(uint64_t selector)
{
    return (selector & 3) == 3;
}

/* Finds a way to read them, and checks it against the block that the CPU is about to run.
 * False if there is none that works; registers then read as 0, and no memory can be read. */
bool guest_connect(unsigned cpu, uint64_t address, const uint8_t *bytes, size_t size);

uint64_t guest_register(unsigned cpu, enum guest_register name);

/* The page that CR3 points to, without the flags and the PCID. */
uint64_t guest_address_space(unsigned cpu);

/* From `address` to the end of its page. NULL unless that is mapped, and is memory and not a
 * device, which reading could disturb. The bytes last until this thread's next call. */
const uint8_t *guest_read_page(unsigned cpu, uint64_t address);

#endif

/* The machine and port that the library has in the host's tests. */
#ifndef TESTS_HOST_H
#define TESTS_HOST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "profiler/include/tickprof_port.h"

/* What prof_cycles and the port's current_cpu return. Tests move them by hand. */
extern uint64_t host_cycles;
extern _Thread_local uint32_t host_cpu;

/* Optional devices. Without them CPUID and the ports read 0, and there are no MSRs. */
struct prof_cpuid;
extern uint64_t (*host_read_clock)(void); /* in place of `host_cycles` */
extern void (*host_interrupt)(void);      /* whenever interrupts are turned on */
extern struct prof_cpuid (*host_cpuid)(uint32_t leaf, uint32_t subleaf);
extern uint8_t (*host_in8)(uint16_t port);
extern void (*host_out8)(uint16_t port, uint8_t value);
extern uint64_t (*host_read_msr)(uint32_t msr);
extern void (*host_write_msr)(uint32_t msr, uint64_t value);
extern uint64_t (*host_read_pmc)(uint32_t counter);

/* A port with a 1 GHz clock, a fixed 1000 Hz tick and no colour, for a test to adjust. */
struct prof_port host_port(uint32_t cpu_count, size_t memory_size);

/* Detaches any earlier port, then attaches this one with a fresh block of its `memory_size`. */
enum prof_status host_attach(struct prof_port port);
void host_detach(void);

/* All that was printed since the last call. It stays valid until the next one. */
const char *host_output(void);

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        const char *whole_text = (text);                                                           \
        if (!__builtin_strstr(whole_text, (part)))                                                 \
            fail_msg("no \"%s\" in:\n%s", (part), whole_text);                                     \
    } while (0)

#endif

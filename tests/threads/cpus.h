/* Threads that play CPUs. The test's own thread is CPU 0, and alone may use cmocka's assertions.
 *
 * The waits here order nothing in ThreadSanitizer's eyes. So a test can force two accesses to
 * happen one after the other, and they are still reported unless the library orders them. */
#ifndef TESTS_THREADS_CPUS_H
#define TESTS_THREADS_CPUS_H

#include "tests/unit/support/samples.h"

#define MAX_TEST_CPUS 4
#define CPU_NUMBER_AT_GS 4 /* on every thread here, for the port's `cpu_number_at_gs` */

/* Starts CPUs 1 to `count` - 1. Each calls `round` over and over, with `host_cpu` set. */
void start_cpus(uint32_t count, void (*round)(void));

/* Waits until each has run this many more whole rounds. */
void await_rounds(uint64_t rounds);

/* Ends them between rounds, and returns the rounds that they ran in all. */
uint64_t stop_cpus(void);

void raise_flag(bool *flag);
bool flag_is_raised(const bool *flag);
void await_flag(const bool *flag);

#endif

/* Starts the CPUs that ACPI lists. */
#ifndef KERNEL_BOOT_SMP_H
#define KERNEL_BOOT_SMP_H

#include <stdint.h>

/* Gives CPU 0 its idle stack and starts the others, from this free page below 1 MiB.
 * They halt until smp_run. */
void smp_start_cpus(uint64_t real_mode_page);

/* Lets every CPU run threads. The caller becomes CPU 0's idle thread. */
_Noreturn void smp_run(void);

/* Called by start.asm. */
_Noreturn void smp_cpu_main(void);

#endif

/* Stops the kernel, with a message and a backtrace. Any context. The code is in handlers/. */
#ifndef KERNEL_CPU_PANIC_H
#define KERNEL_CPU_PANIC_H

#include "profiler/include/tickprof_port.h"

_Noreturn void panic(const char *message);
_Noreturn void panic_at(const char *message, const struct prof_context *context);

/* For a machine that lacks something, which is no bug: says "Tickprof needs ...", and stops. */
_Noreturn void refuse_machine(const char *need);

/* True from then on. Locks no longer wait, since their holders have been stopped. */
extern _Atomic bool panicking;

/* During a panic, returns only on the CPU that prints the message. */
void panic_halt_others(void);

#endif

/* The x87, SSE and AVX registers. Modules use them; the kernel only carries them along. */
#ifndef KERNEL_CPU_FPU_H
#define KERNEL_CPU_FPU_H

#include <stdint.h>

struct fpu_state {
    _Alignas(64) uint8_t bytes[832]; /* the legacy area, XSAVE's header and the halves of AVX */
};

extern const struct fpu_state fpu_initial_state;

void fpu_enable(void);
void fpu_save(struct fpu_state *state);
void fpu_restore(const struct fpu_state *state);

#endif

/* Blocks that QEMU leaves before their end. The rest runs later as a block of its own, and must not
 * count twice:
 *
 *     add; mov eax, [rdi]; inc; ret     all four are counted as the block starts
 *          the mov faults               the handler's frame says where: three are taken back
 *          or it reaches a device       QEMU runs it alone, unseen, and goes on at inc: two are
 *
 * Hold the recorder's lock. */
#ifndef PLUGIN_CUTS_H
#define PLUGIN_CUTS_H

#include "profiler/host/plugin/cpu.h"

/* For each translation. `blocks` is the newest of all earlier ones. */
void cuts_note_translation(struct block *block, struct block *blocks);

/* As `block` starts after `previous`. `entry` is the one that it begins, or NULL. */
void cuts_take_back(struct cpu *cpu, const struct block *previous, const struct block *block,
                    const struct entry *entry);

#endif

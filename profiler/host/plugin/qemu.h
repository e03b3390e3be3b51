/* The parts of QEMU's plugin interface that differ between its versions, in one form. */
#ifndef PLUGIN_QEMU_H
#define PLUGIN_QEMU_H

#include "profiler/host/plugin/instruction.h"
#include "profiler/host/plugin/qemu_api.h"

/* Call it before the others. */
void qemu_attach(qemu_plugin_id_t id, const qemu_info_t *info);

void qemu_on_translation(void (*call)(struct qemu_plugin_tb *block));

/* QEMU has dropped every translated block. No CPU runs during the call. */
void qemu_on_flush(void (*call)(void));

/* Returns how many bytes it has. */
size_t qemu_instruction_bytes(const struct qemu_plugin_insn *instruction,
                              uint8_t bytes[MAX_INSTRUCTION_SIZE]);

/* A function that only some QEMUs have, or NULL. */
#define QEMU_FIND(pointer, name) (*(void **)&(pointer) = qemu_find(name))
void *qemu_find(const char *name);

#endif

/* Sections for code without markers: int 0x7C and 0x7D, probes, and pausing at a section. */
#ifndef KERNEL_PROBE_PROBE_H
#define KERNEL_PROBE_PROBE_H

#include "kernel/module/module.h"

#define VECTOR_SECTION_BEGIN 0x7C
#define VECTOR_SECTION_END 0x7D

extern const struct prof_section_hooks probe_hooks;
extern const struct prof_command_group probe_commands;

/* Call it after prof_init, before any source of NMIs is on. */
void probe_init(void);

/* Bracket the calling thread's run of a module, while its code is mapped. */
void probe_run_begin(const struct module_run *run);
void probe_run_end(const struct module_run *run);

/* longjmp calls this while `probes_exist`: every call whose return address lies at or below `rsp`
 * is over. */
void probe_note_longjmp(uint64_t rsp);
extern bool probes_exist;

#endif

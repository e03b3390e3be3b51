/* The library's attachment to its port, and the lock that lets one command work at a time. */
#ifndef PROF_CORE_LIBRARY_H
#define PROF_CORE_LIBRARY_H

#include "profiler/core/config.h"
#include "profiler/core/machine.h"
#include "profiler/include/tickprof_port.h"

/* The port, with `cpu_count` at least 1. All zero before prof_init and after prof_exit. */
extern struct prof_port prof_host;

/* Counts the calls of prof_init. What was kept in the block under another count is gone. */
extern uint32_t prof_attachments;

/* Guards the block, the images and the profile's settings. It does not nest, so never hold it
 * while running a user's command. Returns PROF_ERROR_NOT_READY or PROF_ERROR_BUSY on failure. */
enum prof_status prof_lock(void);
void prof_unlock(void);

bool prof_cancelled(void);

#endif

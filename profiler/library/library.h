/* Who may use the library, and when.
 *
 * Every call that needs the port or the block is bracketed by prof_enter and prof_leave. prof_exit
 * refuses while any call is inside, so the port cannot vanish under one. Beyond that, the lock lets
 * one call at a time use the block, the images and the profile. Ticks and markers use neither. */
#ifndef PROF_LIBRARY_LIBRARY_H
#define PROF_LIBRARY_LIBRARY_H

#include "profiler/base/port.h"

/* It nests. False, with nothing to undo, if the library is not attached. */
bool prof_enter(void);
void prof_leave(void);

/* Enters too. It does not nest, so never hold it while running a user's command.
 * Returns PROF_ERROR_NOT_READY or PROF_ERROR_BUSY on failure. */
enum prof_status prof_lock(void);
void prof_unlock(void);

/* prof_start, which gives the new profile's number. With no `depth`, it takes the advised one.
 * `with` is as in Prof, or NULL. Errors begin with `command`. */
enum prof_status prof_start_numbered(const char *command, const uint32_t *depth, uint32_t cpu,
                                     uint32_t rate_hz, const struct prof_text *with,
                                     uint64_t *number);

/* Stops that profile. False if another task has started a new one since, which goes on. */
bool prof_stop_numbered(uint64_t number);

/* ---- The live profile's images. Both calls need the lock ---- */

/* prof_attach_tables. With an `owned_size`, the tables are that much persistent memory of the
 * block, which becomes the library's to free, also when this fails. */
enum prof_status prof_images_attach(const char *name, const void *tables, size_t owned_size,
                                    uint64_t bias);

/* The samples have been cleared, so the images that only they needed can go. */
void prof_images_forget_samples(void);

#endif

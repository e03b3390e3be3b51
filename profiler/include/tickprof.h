/* What profiled code uses: status codes, starting and stopping, and the section markers.
 * A kernel that hosts the library also needs the port contract. */
#ifndef PROF_TICKPROF_H
#define PROF_TICKPROF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PROF_VERSION "1.0.0"

enum prof_status {
    PROF_OK = 0,
    PROF_ERROR_NOT_READY = -1,   /* prof_init has not succeeded */
    PROF_ERROR_MEMORY = -2,      /* the block, or a buffer given with the call, is too small */
    PROF_ERROR_CPU = -3,         /* no such CPU */
    PROF_ERROR_ARGUMENT = -4,    /* a value is missing, malformed or out of range */
    PROF_ERROR_BUSY = -5,        /* another call is under way, and the port has no lock */
    PROF_ERROR_NO_SAMPLES = -6,  /* there is nothing to report */
    PROF_ERROR_FORMAT = -7,      /* a file or table is damaged, or of another kind */
    PROF_ERROR_STALE = -8,       /* the tables come from another build */
    PROF_ERROR_UNSUPPORTED = -9, /* this port or this build lacks the feature */
    PROF_ERROR_NOT_FOUND = -10,  /* no such command, function, task or section */
    PROF_ERROR_CANCELLED = -11,  /* the user ended the command */
    PROF_ERROR_FAILED = -12      /* a command of the host kernel failed */
};

#define PROF_ALL_CPUS 0xFFFFFFFFu
#define PROF_MAX_DEPTH 127

/* Clears the samples and starts. Each sample keeps the interrupted address and `depth` callers.
 * `rate_hz` 0 is the port's own rate. After an error, a running profile goes on. */
enum prof_status prof_start(uint32_t depth, uint32_t cpu, uint32_t rate_hz);

/* Stops and keeps the samples. Stopping twice is harmless. */
enum prof_status prof_stop(void);

#ifdef __cplusplus
}
#endif

#endif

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

#define PROF_VERSION "1.1.0"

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

/* Text that need not end in a zero. */
struct prof_text {
    const char *bytes;
    size_t length;
};

#define PROF_ALL_CPUS 0xFFFFFFFFu
#define PROF_MAX_DEPTH 127

/* Clears the samples and starts. Each sample keeps the interrupted address and `depth` callers.
 * `rate_hz` 0 is the port's own rate. After an error, a running profile goes on. */
enum prof_status prof_start(uint32_t depth, uint32_t cpu, uint32_t rate_hz);

/* Stops and keeps the samples. Stopping twice is harmless. */
enum prof_status prof_stop(void);

/* It takes no lock, and may be called at any time. */
bool prof_is_sampling(void);

/* ---- Sections ----
 *
 *   PROF_BEGIN("draw"); ... PROF_END("draw");
 *   PROF_SCOPE("draw");                    to the end of the block
 *   PROF_SCOPE_AT(2, "draw");              only if PROF_LEVEL >= 2; so too BEGIN_AT and END_AT
 *   PROF_EXPECT("draw", 500);              microseconds on the CPU; longer calls are overruns
 *   PROF_WORK("draw", "vertices", count);  for the cost per unit; "bytes" also gives MB/s
 *   PROF_FRAME();                          one frame ends and the next begins
 *
 * Names are string literals. Markers are legal in ring 0, also in an interrupt handler and before
 * prof_init, but not in an NMI. A marker without a level has level 1, and one that is compiled out
 * does not evaluate its arguments. */

#ifndef PROF_LEVEL
#define PROF_LEVEL 0x7FFFFFFF
#endif

/* A marker's memory of its section. */
struct prof_marker {
    const char *name;
    uint64_t key;
};

#define PROF_NOTHROW __attribute__((nothrow))
void prof_section_begin(struct prof_marker *marker) PROF_NOTHROW;
void prof_section_end(struct prof_marker *marker) PROF_NOTHROW;
/* Work if there is a unit, else an expected time. With no marker, a frame. */
void prof_section_note(struct prof_marker *marker, const char *unit, uint64_t value) PROF_NOTHROW;

#if PROF_LEVEL > 0

static inline __attribute__((always_inline, unused)) void
prof_scope_end(struct prof_marker *const *site)
{
    if (*site)
        prof_section_end(*site);
}

#define PROF_WITH_SITE(level, name, call)                                                          \
    do {                                                                                           \
        if ((level) <= PROF_LEVEL) {                                                               \
            static struct prof_marker prof_site_here = {"" name, 0};                               \
            call;                                                                                  \
        }                                                                                          \
    } while (0)

#define PROF_SCOPE_NAMED(level, name, site, scope)                                                 \
    static struct prof_marker site = {"" name, 0};                                                 \
    struct prof_marker *const scope __attribute__((cleanup(prof_scope_end), unused)) =             \
        (level) <= PROF_LEVEL ? (prof_section_begin(&(site)), &(site)) : NULL
#define PROF_SCOPE_NUMBERED(level, name, number)                                                   \
    PROF_SCOPE_NAMED(level, name, prof_site_##number, prof_scope_##number)
#define PROF_SCOPE_EXPANDED(level, name, number) PROF_SCOPE_NUMBERED(level, name, number)

#define PROF_BEGIN_AT(level, name) PROF_WITH_SITE(level, name, prof_section_begin(&prof_site_here))
#define PROF_END_AT(level, name) PROF_WITH_SITE(level, name, prof_section_end(&prof_site_here))
#define PROF_SCOPE_AT(level, name) PROF_SCOPE_EXPANDED(level, name, __COUNTER__)
#define PROF_EXPECT(name, microseconds)                                                            \
    PROF_WITH_SITE(1, name, prof_section_note(&prof_site_here, NULL, (uint64_t)(microseconds)))
#define PROF_WORK(name, unit, count)                                                               \
    PROF_WITH_SITE(1, name, prof_section_note(&prof_site_here, "" unit, (uint64_t)(count)))
#define PROF_FRAME() prof_section_note(NULL, NULL, 0)

#else

#define PROF_BEGIN_AT(level, name) ((void)0)
#define PROF_END_AT(level, name) ((void)0)
#define PROF_SCOPE_AT(level, name) ((void)0)
#define PROF_EXPECT(name, microseconds) ((void)sizeof((microseconds) + 0))
#define PROF_WORK(name, unit, count) ((void)sizeof((count) + 0))
#define PROF_FRAME() ((void)0)

#endif

#define PROF_BEGIN(name) PROF_BEGIN_AT(1, name)
#define PROF_END(name) PROF_END_AT(1, name)
#define PROF_SCOPE(name) PROF_SCOPE_AT(1, name)

/* ---- Samples with a weight ----
 *
 *   PROF_SAMPLE("faults", "pages", count);
 *
 * adds `count` to the calling stack while a profile runs `with=faults`, for views with `of=faults`.
 * Both texts are literals of up to 23 bytes, and the name is none of the library's own kinds. It is
 * legal in any context of ring 0, and has level 1. */

#define PROF_KIND_NAME_SIZE 24

void prof_sample_add(const char *kind, const char *unit, uint64_t count) PROF_NOTHROW;

#if PROF_LEVEL > 0
/* The empty asm prevents a tail call, which would take the caller off the stack. */
#define PROF_SAMPLE(kind, unit, count)                                                             \
    do {                                                                                           \
        enum {                                                                                     \
            prof_name_or_unit_is_too_long =                                                        \
                1 / (sizeof(kind) <= PROF_KIND_NAME_SIZE && sizeof(unit) <= PROF_KIND_NAME_SIZE)   \
        };                                                                                         \
        uint64_t prof_count = (count);                                                             \
        prof_sample_add("" kind, "" unit, prof_count);                                             \
        __asm__ volatile("");                                                                      \
    } while (0)
#else
#define PROF_SAMPLE(kind, unit, count) ((void)sizeof((count) + 0))
#endif

#ifdef __cplusplus
}
#endif

#endif

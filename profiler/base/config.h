/* Build settings. Define one on the compiler's command line to override its default. */
#ifndef PROF_BASE_CONFIG_H
#define PROF_BASE_CONFIG_H

/* PROF_MINIMAL=1 turns every optional part off, so that you can name the ones that you want. */
#ifndef PROF_MINIMAL
#define PROF_MINIMAL 0
#endif

#ifndef PROF_WITH_ELF /* tables made at run time from ELF files and Multiboot2's sections */
#define PROF_WITH_ELF (!PROF_MINIMAL)
#endif
#ifndef PROF_WITH_VIEWS /* ProfFuncs, ProfTree and the other views */
#define PROF_WITH_VIEWS (!PROF_MINIMAL)
#endif
#ifndef PROF_WITH_EXPORTS
#define PROF_WITH_EXPORTS (!PROF_MINIMAL)
#endif
#ifndef PROF_WITH_SECTIONS
#define PROF_WITH_SECTIONS (!PROF_MINIMAL)
#endif
#ifndef PROF_WITH_COUNTERS
#define PROF_WITH_COUNTERS PROF_WITH_SECTIONS
#endif
#ifndef PROF_WITH_WEIGHTS /* with= and of=: allocations, PROF_SAMPLE and interrupts off */
#define PROF_WITH_WEIGHTS (!PROF_MINIMAL)
#endif
#ifndef PROF_WITH_WAITS /* waits, ready time, locks and ProfWaits */
#define PROF_WITH_WAITS PROF_WITH_WEIGHTS
#endif
#ifndef PROF_WITH_USER_CODE /* addresses and callers in ring 3 */
#define PROF_WITH_USER_CODE (!PROF_MINIMAL)
#endif
#ifndef PROF_WITH_PIT
#define PROF_WITH_PIT (!PROF_MINIMAL)
#endif
#ifndef PROF_WITH_EDITOR /* line editing, history and completion */
#define PROF_WITH_EDITOR (!PROF_MINIMAL)
#endif
#ifndef PROF_WITH_HELP /* Help and Color */
#define PROF_WITH_HELP (!PROF_MINIMAL)
#endif
#ifndef PROF_WITH_SCRIPTS
#define PROF_WITH_SCRIPTS (!PROF_MINIMAL)
#endif

/* The launcher's build, which reports on captures. It has no command that records. */
#ifndef PROF_REPORTS_ONLY
#define PROF_REPORTS_ONLY 0
#endif

/* Profiles that `tickprof record` made. No kernel meets one, so this is not among its parts. */
#ifndef PROF_WITH_RECORDINGS
#define PROF_WITH_RECORDINGS PROF_REPORTS_ONLY
#endif

/* Prof, ProfRep and ProfStop take only numbers. A build with no other command leaves out
 * text arguments, nested commands and the search for near names. */
#define PROF_MORE_COMMANDS                                                                         \
    (PROF_WITH_VIEWS || PROF_WITH_EXPORTS || PROF_WITH_SECTIONS || PROF_WITH_HELP ||               \
     PROF_WITH_WEIGHTS)

/* ProfRep is by symbol, so a build with nothing else reads no inlined calls. */
#define PROF_SHOWS_INLINED (PROF_WITH_VIEWS || PROF_WITH_EXPORTS)

/* In the joined file, a static function can be inlined, or dropped if no chosen part calls it. That
 * makes the minimal build smaller, but would deepen the stack of the larger views. */
#ifndef PROF_PRIVATE
#if PROF_MINIMAL && !PROF_WITH_VIEWS && !PROF_WITH_EXPORTS && !PROF_WITH_SECTIONS
#define PROF_PRIVATE static __attribute__((unused))
#else
#define PROF_PRIVATE
#endif
#endif

#if PROF_WITH_COUNTERS && !PROF_WITH_SECTIONS
#error "PROF_WITH_COUNTERS needs PROF_WITH_SECTIONS"
#endif

#if PROF_WITH_WAITS && !PROF_WITH_WEIGHTS
#error "PROF_WITH_WAITS needs PROF_WITH_WEIGHTS"
#endif

#ifndef PROF_MAX_CPUS
#define PROF_MAX_CPUS 64
#endif
#if PROF_MAX_CPUS < 1 || PROF_MAX_CPUS > 255
#error "PROF_MAX_CPUS must be 1 to 255"
#endif

#endif

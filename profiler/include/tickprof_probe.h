/* Probes: sections that a kernel begins and ends in trap handlers, for code that has no markers.
 *
 * The kernel owns the breakpoints. The library finds the code, keeps the sections and takes the
 * traps' cost out of them. At a probed function's entry, the handler of int3 is:
 *
 *     struct prof_trap trap;
 *     prof_trap_enter(&trap, cpu, PROF_TRAP_BREAKPOINT);
 *     prof_trap_begin(&trap, &probe->marker);
 *     ... set a breakpoint at the return address, whose handler calls prof_trap_end ...
 *     prof_trap_leave(&trap, PROF_TRAP_BREAKPOINT);
 *
 * All of this needs PROF_WITH_SECTIONS. Only prof_argument_section takes the library's lock.
 * Of the calls on sections and traps, only prof_section_name and prof_trap_calibrate are unsafe
 * beside or after prof_exit. */
#ifndef PROF_TICKPROF_PROBE_H
#define PROF_TICKPROF_PROBE_H

#include "tickprof_command.h"
#include "tickprof_port.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Finding code ---- */

struct prof_code {
    const void *tables;    /* as given to prof_attach_tables */
    const char *image;     /* their name */
    uint64_t link_address; /* the address less the bias */
    const char *symbol;    /* NULL if there is none, and then the rest but `is_instruction` is 0 */
    uint32_t symbol_size;
    uint32_t previous_instruction; /* the last that is known, as an offset in the symbol */
    bool is_instruction;           /* one is known to start here, so int3 is safe */
    bool is_entry;                 /* a function starts here, with its return address at rsp */
};

/* False if the address is in no attached code. Not while another CPU detaches or replaces code. */
bool prof_code_at(uint64_t address, struct prof_code *code);

/* How many functions have this name, or else are clones of it, as f.isra.0. Gives one of them. */
uint32_t prof_find_function(const void *tables, struct prof_text name, uint64_t *link_address);

/* The first instruction of a line. `file` is the end of a path, as "a.c" or "src/a.c". */
bool prof_find_line(const void *tables, struct prof_text file, uint32_t line,
                    uint64_t *link_address);

/* ---- Sections ---- */

#define PROF_SECTION_NAME_SIZE 64

/* For a command: the section that a text argument names, made if it is new. Prints its error. */
enum prof_status prof_argument_section(const struct prof_arguments *arguments, uint32_t index,
                                       uint32_t *section);
void prof_section_names(prof_name_visitor *visit, void *context);

const char *prof_section_name(uint32_t section);
void prof_section_set_break(uint32_t section, bool breaks); /* as SectionBreak does */

/* No time passes for the calling task's sections between these two, even if it blocks. */
void prof_pause_sections(void);
void prof_resume_sections(void);

/* What a probe tells its section. The last six are counted in the notes of `Sections`. */
enum prof_probe_event {
    PROF_PROBE_ADDED,         /* the section keeps its name until SectionRemove */
    PROF_PROBE_MAY_LOSE_HITS, /* another task can pass while the breakpoint is stepped over */
    PROF_PROBE_NO_BEGIN,
    PROF_PROBE_JUMPED_OUT, /* the call never returned, as after longjmp */
    PROF_PROBE_BEGAN_AGAIN,
    PROF_PROBE_TOO_DEEP,
    PROF_PROBE_NOT_TIMED, /* for `reason`, which is otherwise "" */
    PROF_PROBE_NOT_PAUSED
};
void prof_probe_report(struct prof_marker *marker, enum prof_probe_event event, const char *reason);

/* ---- Traps. Interrupts are off. Calibration needs prof_has_sections. ---- */

/* False if the block was too small for sections, or several CPUs lack `current_cpu`. */
bool prof_has_sections(void);

enum prof_trap_kind {
    PROF_TRAP_NONE, /* a plain call, with no overhead */
    PROF_TRAP_INT,
    PROF_TRAP_BREAKPOINT,
    PROF_TRAP_STEP
};

struct prof_trap { /* private */
    void *cpu;
    uint64_t tsc, clock;
};

/* The CPU's sections and counters stand still between these two. The task must not block. */
void prof_trap_enter(struct prof_trap *trap, uint32_t cpu, enum prof_trap_kind kind);
void prof_trap_leave(const struct prof_trap *trap, enum prof_trap_kind kind);

/* As PROF_BEGIN and PROF_END. A marker starts as {name, 0}; keep it, since it is a cache. */
void prof_trap_begin(const struct prof_trap *trap, struct prof_marker *marker);
void prof_trap_end(const struct prof_trap *trap, struct prof_marker *marker);

/* Measures the overhead of a trap: its cycles outside prof_trap_enter and prof_trap_leave. `with`
 * takes that trap, `without` is the same code with none, and `prepare` runs before each. Call it
 * for each kind in order; a step's `with` takes its breakpoint too. Every later trap of that kind
 * is corrected by the result. In the hook `measure_trap_events` it measures events instead. */
uint64_t prof_trap_calibrate(enum prof_trap_kind kind, void (*prepare)(void), void (*with)(void),
                             void (*without)(void));

/* ---- Optional: other costs that can be left out. Measure `overhead` with PROF_TRAP_NONE. ---- */

/* Cycles that are subtracted from this word, in one instruction on that CPU, are in no section.
 * It is for an NMI's entry code, and for a trap that calls nothing while no events are counted. */
uint64_t *prof_section_clock(uint32_t cpu);
bool prof_counts_events(void);

/* Runs the handler of an interrupt that a marker or a trap has delayed. Otherwise a short section
 * would pay for the interrupts of all the profiler's time. The handler may switch tasks. */
void prof_run_delayed_interrupt(uint32_t cpu, void (*handler)(void *), void *argument,
                                uint64_t overhead);

#ifdef __cplusplus
}
#endif

#endif

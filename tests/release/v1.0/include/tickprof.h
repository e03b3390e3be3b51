/* Tickprof 1.0.0: the interface of a profiler for x86-64 kernels.
 * `make dist` joins it from the sources named below; change those, not this.
 *
 * MIT License
 *
 * Copyright (c) 2026 The Tickprof authors
 *
 * Permission is hereby granted, free of charge, to any person obtaining a copy
 * of this software and associated documentation files (the "Software"), to deal
 * in the Software without restriction, including without limitation the rights
 * to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
 * copies of the Software, and to permit persons to whom the Software is
 * furnished to do so, subject to the following conditions:
 *
 * The above copyright notice and this permission notice shall be included in all
 * copies or substantial portions of the Software.
 *
 * THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
 * IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
 * FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
 * AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
 * LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
 * OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
 * SOFTWARE.
 */

/* ======== profiler/include/tickprof.h ======== */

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
void prof_section_begin(struct prof_marker *site) PROF_NOTHROW;
void prof_section_end(struct prof_marker *site) PROF_NOTHROW;
/* Work if there is a unit, else an expected time. With no site, a frame. */
void prof_section_note(struct prof_marker *site, const char *unit, uint64_t value) PROF_NOTHROW;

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

#ifdef __cplusplus
}
#endif

#endif

/* ======== profiler/include/tickprof_port.h ======== */

/* The port contract: all that the library asks of a kernel, in four tiers.
 *
 * Only tier 1 is required. A field left at zero means "this kernel does not have it".
 * Every call is made in ring 0. Those marked "any context" are legal in an interrupt or an NMI;
 * the others may print and take long, and must not interrupt prof_tick on its own CPU. */
#ifndef PROF_TICKPROF_PORT_H
#define PROF_TICKPROF_PORT_H

#ifdef __cplusplus
extern "C" {
#endif

struct prof_timer;
struct prof_counter_source;

struct prof_section_hooks;

struct prof_port {
    /* Tier 1. The block holds all state, samples and scratch space; 64 KiB is enough to start. */
    void *memory;
    size_t memory_size;
    void (*write)(const char *bytes, size_t count); /* lines end in "\n" alone */
    uint32_t tick_hz; /* how often prof_tick is called; 0 if unknown or irregular */

    /* Tier 3. */
    uint32_t cpu_count;
    uint32_t (*current_cpu)(void); /* called with interrupts off; only sections need it */
    uint64_t tsc_hz;               /* the clock is the time-stamp counter */

    /* Tier 4: a timer of the profiler's own, in place of `tick_hz`. */
    const struct prof_timer *timer;

    /* Optional: where `Counters` gets its events. Without it, it gives cycles alone. */
    const struct prof_counter_source *counters;

    /* The most addresses that one CPU's array should hold; 0 for as many as fit. */
    size_t max_addresses;

    /* The console. */
    bool color;                                              /* it understands ANSI colours */
    void (*console_size)(uint32_t *columns, uint32_t *rows); /* else 80 by 24 */
    void (*write_export)(const char *bytes, size_t count);   /* the serial port; else `write` */
    bool (*cancelled)(void); /* true once the user has asked the calling command to end */

    /* Live displays, on a console that takes ANSI cursor movements. */
    void (*sleep)(uint32_t ms); /* it ends early once `cancelled` */
    /* While this is on, any key cancels the calling command, which turning it off forgets.
     * Returns false, and stays off, where nobody is at the keys: in a script or the background. */
    bool (*cancel_by_any_key)(bool on);
    /* Calls back every `ms` on another task, which needs the lock below. False if it cannot, or
     * nobody is watching. `stop_periodic` waits for a call that is under way. */
    bool (*start_periodic)(const char *task_name, void (*callback)(void), uint32_t ms);
    void (*stop_periodic)(void (*callback)(void));

    /* A lock that may sleep. Without it, a call made during another returns PROF_ERROR_BUSY. */
    void (*lock)(void);
    void (*unlock)(void);

    /* Sections. With several CPUs, markers cost a third as much if the 32-bit number of the CPU
     * is at this offset, which is not 0, from the GS base. */
    uint32_t cpu_number_at_gs;
    const struct prof_section_hooks *sections;
};

/* Attaches the library. `port` is copied. The block is the library's until prof_exit. */
enum prof_status prof_init(const struct prof_port *port);

/* Stops sampling and detaches. Free the block once no CPU can be inside a call. */
enum prof_status prof_exit(void);

/* The size of a block that gives each CPU `addresses` addresses, with room to report on them. */
size_t prof_memory_needed(uint32_t cpu_count, size_t addresses);

/* ---- Tier 1: the tick ---- */

/* The code that a tick interrupted. */
struct prof_context {
    uint64_t rip, cs, rsp, rbp;
    uint64_t r10, r11; /* optional: a few prologues of gcc's keep their frame's address there */

    /* The mapped stack, [low, high). Nothing outside is read; without it, no callers are kept. */
    uint64_t stack_low, stack_high;
    /* A second stack, if interrupts enter on one of their own. */
    uint64_t interrupt_stack_low, interrupt_stack_high;

    /* Tier 3. With prof_task_switch, the task's id, name and `idle` are not needed here. */
    uint32_t cpu;
    uint32_t task_id;
    const char *task_name; /* copied */
    bool idle;
    bool in_interrupt; /* an interrupt handler was running, so an idle CPU was not idle */
};

/* Records one sample. Any context: it takes no lock, allocates nothing and cannot fault. */
enum prof_status prof_tick(const struct prof_context *context);

/* ---- Tier 2: symbols, unwind rows and source lines ---- */

/* Names the code that runs at its link address plus `bias`, from tables that stay valid and in
 * place until prof_exit. The same tables may be attached at several places. Code attached over
 * older code replaces it, and the samples taken so far keep their old names. `name` is copied. */
enum prof_status prof_attach_tables(const char *name, const void *tables, uint64_t bias);

/* Each of the three calls below names a kernel's code, and prints what is wrong if it cannot. */

/* From Multiboot2's boot information, as the image "kernel". The boot loader put the symbols in
 * free memory, so call it before you reuse that; physical address P must be readable at
 * P + `physical_offset`. The tables are kept in the block. */
enum prof_status prof_load_multiboot2(const void *info, uint64_t physical_offset);

/* From a linked ELF file in memory, which is not needed afterwards. Its code must be in place, at
 * its link address plus `bias`: if that differs from the file, the result is PROF_ERROR_STALE. */
enum prof_status prof_load_elf(const char *name, const void *file, size_t size, uint64_t bias);

/* From an array in the kernel itself, as the image "kernel". Write PROF_RESERVE_TABLES(bytes);
 * once, outside any function, run `tickprof embed KERNEL.elf` after each link, and call
 * prof_load_embedded(prof_embedded_tables). Tables of another build give PROF_ERROR_STALE. */
#define PROF_RESERVE_TABLES(bytes)                                                                 \
    __attribute__((aligned(8), used)) unsigned char prof_embedded_tables[bytes] = {1}
extern unsigned char prof_embedded_tables[];
enum prof_status prof_load_embedded(const void *array);

/* ---- Tier 3: tasks by the clock ---- */

#define PROF_COUNTERS 5 /* cycles and four events */

struct prof_task_counts {
    uint64_t events[PROF_COUNTERS];
    uint32_t wraps, sampled_stretches;
    bool is_paused;
};

/* One for each task, in the kernel's own task structure. Zero it, then fill in the first three. */
struct prof_task {
    uint32_t id;
    const char *name;
    bool idle;
    struct {
        uint32_t stack;
        uint64_t unmarked;
    } sections;                     /* the library's */
    struct prof_task_counts counts; /* likewise */
};

/* Reports that `cpu` runs `task` from now on, or that the task's id or name has changed.
 * Call it on that CPU, with interrupts off. `task` stays valid until the next switch there. */
enum prof_status prof_task_switch(uint32_t cpu, struct prof_task *task);

/* Bracket a device's or timer's interrupt handler, before any task switch that it causes, so
 * that its time is not counted as idle. Call them on that CPU, with interrupts off. */
enum prof_status prof_interrupt_begin(uint32_t cpu);
enum prof_status prof_interrupt_end(uint32_t cpu);

/* ---- Tier 3: sections that follow tasks ---- */

/* A task calls this last. Sections that it is still in are ended and reported. */
void prof_task_end(void);

/* The same for a program that runs on the calling task, however it ends. Its markers cannot end
 * the sections around it. Give the first call's result to the second. */
uint32_t prof_program_begin(void);
void prof_program_end(uint32_t token);

/* What a kernel with probes adds. Each may be NULL. */
struct prof_section_hooks {
    /* The first section has been made. Interrupts may be off. */
    void (*first_use)(void);
    /* The running task has begun a section of SectionBreak's. Interrupts are off, so arrange for
     * it to pause where the marker returns to. */
    void (*pause)(uint32_t section, uint64_t return_address);
    /* For SectionRemove: takes out the probes of that section. */
    void (*remove_probes)(const char *name);
    /* For Counters: measures the events of the kernel's traps. Interrupts are off. */
    void (*measure_trap_events)(void);
};

/* ---- Tier 4: a timer of the profiler's own ---- */

struct prof_timer {
    uint32_t min_hz, max_hz;
    bool is_nmi;
    void (*start)(uint32_t hz);
    void (*stop)(void);
    /* For a random period: the nanoseconds that the periods since `start` should have taken,
     * and how many they were. Missed ticks are found by comparing that with the clock. */
    void (*progress)(uint64_t *planned_ns, uint64_t *periods);
};

/* Routes the PIT, through the mapped IOAPIC's `pin` (the MADT's override for IRQ 0, usually 2),
 * to every CPU as an NMI with a random period. The PIT is silent while nothing is sampled.
 * With a `cpu_count` above 1, every CPU of the machine must be able to take an NMI.
 * Returns NULL if there is no PIT. */
const struct prof_timer *prof_pit_timer(volatile void *ioapic, uint32_t pin);

/* Measures `tsc_hz` against the PIT's channel 2, in about 50 ms. Returns 0 if there is no PIT. */
uint64_t prof_pit_measure_tsc(void);

/* Call it in the NMI handler, on every CPU, before prof_tick. True if the NMI is the PIT's.
 * NMIs merge, so look at your other sources even then. Any context. */
bool prof_pit_claim(uint32_t cpu);

/* ---- Optional: event counters ---- */

enum prof_event {
    PROF_EVENT_CYCLES,
    PROF_EVENT_INSTRUCTIONS,
    PROF_EVENT_ICACHE_MISSES,
    PROF_EVENT_ITLB_MISSES,
    PROF_EVENT_INSTRUCTION_STALLS, /* cycles */
    PROF_EVENT_DCACHE_ACCESSES,
    PROF_EVENT_DCACHE_MISSES,
    PROF_EVENT_DTLB_MISSES,
    PROF_EVENT_WRITE_BACKS,
    PROF_EVENT_DATA_STALLS, /* cycles */
    PROF_EVENT_STORE_BUFFER_FULL,
    PROF_EVENT_STORE_BUFFER_STALLS, /* cycles */
    PROF_EVENT_BRANCHES,
    PROF_EVENT_BRANCH_MISSES,
    PROF_EVENT_TAKEN_BRANCHES,
    PROF_EVENT_KINDS
};

/* Both functions are called on `cpu` itself, with interrupts off, and in interrupt handlers too. */
struct prof_counter_source {
    const char *name; /* for reports, in at most 68 columns */
    bool is_simulated;
    uint32_t width; /* the bits after which a value wraps */
    /* Makes counter i count events[i], from any value. Returns bit i for each that does. */
    uint32_t (*start)(uint32_t cpu, const enum prof_event events[PROF_COUNTERS]);
    void (*read)(uint32_t cpu, uint64_t values[PROF_COUNTERS]);
};

/* Intel's or AMD's counters, or NULL if CPUID shows none. `Counters` takes them for itself, and
 * leaves them counting. They never interrupt. */
const struct prof_counter_source *prof_hardware_counters(void);

/* The counters of our QEMU plugin, from the mapped BAR 2 of an ivshmem device (PCI 1af4:1110).
 * NULL if that memory is somebody else's or the plugin is not running. It is only ever read. */
#define PROF_SIMULATED_COUNTERS_SIZE 0x10000
const struct prof_counter_source *prof_simulated_counters(const volatile void *memory);

#ifdef __cplusplus
}
#endif

#endif

/* ======== shell/tickprof_shell.h ======== */

/* The command line, for any kernel: one call runs a line, and a small editor can collect one.
 * Every call needs prof_init first, prints through the port, and may take long. */
#ifndef PROF_TICKPROF_SHELL_H
#define PROF_TICKPROF_SHELL_H

#ifdef __cplusplus
extern "C" {
#endif

/* In bytes, so that 1,024 characters of any script fit. */
#define PROF_MAX_LINE 4096

/* Runs the commands of one line up to the first error, which it prints and returns.
 * `line` is only read. Several tasks may be in this call at once. */
enum prof_status prof_command(const char *line);

/* Runs a script's lines up to the first error, and names that line. Needs PROF_WITH_SCRIPTS. */
enum prof_status prof_script(const char *name, const void *bytes, size_t size);

/* ---- The line editor. Needs PROF_WITH_EDITOR. ----
 *
 * It reads a VT100's keys. It writes "\b", "\n", the sequences ESC [ n A, B, C and D, ESC [ J
 * and, for Ctrl-L, ESC [ H. The terminal may be wider than the port says, but not narrower. */

enum prof_editor_event {
    PROF_EDITOR_MORE,      /* feed the next byte */
    PROF_EDITOR_LINE,      /* `line` is whole, and stays so until the next prompt */
    PROF_EDITOR_REFUSED,   /* the line was too long or held a zero byte; the error is printed */
    PROF_EDITOR_CANCELLED, /* Ctrl-C dropped the line */
    PROF_EDITOR_END        /* Ctrl-D on an empty line */
};

/* Zero it once. All but `line` is private. */
struct prof_editor {
    char line[PROF_MAX_LINE + 1];
    const char *prompt;
    uint32_t length, cursor;
    bool overflowed, saw_zero, after_return, breaks_rows;

    uint8_t escape, escape_numbers[2], escape_count;
    char character[4];
    uint8_t character_length; /* of a UTF-8 character that is still arriving */

    char history[2 * (PROF_MAX_LINE + 1)]; /* oldest first, each line ended by a zero */
    uint32_t history_length, history_at;
    char set_aside[PROF_MAX_LINE + 1]; /* the line being typed, while history is shown */
    char killed[PROF_MAX_LINE + 1];    /* what Ctrl-Y brings back */
};

/* Prints the prompt and starts an empty line. Call it again after any event but MORE. */
void prof_editor_prompt(struct prof_editor *editor, const char *prompt);

/* Takes one byte of input. `typed_ahead` says that it came before the prompt was shown, or from
 * a pipe: such a Tab is a space. */
enum prof_editor_event prof_editor_feed(struct prof_editor *editor, uint8_t byte, bool typed_ahead);

/* Prints the prompt and the unfinished line again, after other output has ended in a newline. */
void prof_editor_redraw(struct prof_editor *editor);

#ifdef __cplusplus
}
#endif

#endif

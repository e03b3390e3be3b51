/* The port contract: all that the library asks of a kernel, in four tiers.
 *
 * Only tier 1 is required. A field left at zero means "this kernel does not have it".
 * Every call is made in ring 0. Those marked "any context" are legal in an interrupt or an NMI;
 * the others may print and take long, and must not interrupt prof_tick on its own CPU. */
#ifndef PROF_TICKPROF_PORT_H
#define PROF_TICKPROF_PORT_H

#include "tickprof.h"

#ifdef __cplusplus
extern "C" {
#endif

struct prof_timer;
struct prof_counter_source;

struct prof_section_hooks;

/* Where a task's user code stands. */
struct prof_user_registers {
    uint64_t rip, rsp, rbp;
};

enum {
    PROF_REPORTS_WAITS = 1, /* prof_task_switch_for and prof_task_wake */
    PROF_REPORTS_LOCKS = 2, /* prof_lock_wait_begin and prof_lock_wait_end */
    PROF_REPORTS_ALLOC = 4  /* prof_allocated */
};

struct prof_port {
    /* Tier 1. The block holds all state, samples and scratch space; 64 KiB is enough to start. */
    void *memory;
    size_t memory_size;
    void (*write)(const char *bytes, size_t count); /* lines end in "\n" alone */
    uint32_t tick_hz; /* how often prof_tick is called; 0 if unknown or irregular */

    /* Tier 3. */
    uint32_t cpu_count;
    uint32_t (*current_cpu)(void); /* with interrupts off; for sections and `with=` */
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

    /* Optional: the time-stamp counter when a wait for input or a disk last ended, or UINT64_MAX
     * during one. Without it, reports in exact mode say that idle time may hold such waits. */
    uint64_t (*last_host_wait)(void);

    /* Optional: samples with a weight. */
    uint32_t reports; /* PROF_REPORTS_WAITS and the others, for the calls that the kernel makes */
    /* Wakes each blocked task that will block again by itself, so that its stack is seen. It is
     * called as sampling starts or resumes. Without it, a task counts only once it is woken. */
    void (*wake_all)(void);

    /* Optional: user code. Both are called in any context, for the task that runs on this CPU. */
    /* Where it entered the kernel. False if it has no user code. */
    bool (*user_entry)(struct prof_user_registers *registers);
    /* Reads an aligned word of its memory. False, with no fault and no wait, unless that is mapped
     * for user code. */
    bool (*read_user)(uint64_t address, uint64_t *word);

    /* Optional: runs one of the kernel's own commands to its end, for `Profile` and the like. It
     * gets any inner command that the library does not know, and may change that copy of it.
     * The line has at most 255 bytes. It returns 0 for success, and prints its own errors. */
    int (*run_command)(char *line);
};

/* Attaches the library. `port` is copied. The block is the library's until prof_exit. */
enum prof_status prof_init(const struct prof_port *port);

/* Stops sampling and detaches. After PROF_OK the block is the kernel's again. While a command or
 * another call that prints is under way, it returns PROF_ERROR_BUSY.
 *
 * Other CPUs may go on with ticks, markers, traps and the calls of tier 3. prof_exit waits for
 * those that are under way, and later ones do nothing until the next prof_init. A marker that is
 * just starting may still call `current_cpu`, so keep that, and give each CPU the same number in
 * every port. */
enum prof_status prof_exit(void);

/* The size of a block that gives each CPU `addresses` addresses, with room to report on them. */
size_t prof_memory_needed(uint32_t cpu_count, size_t addresses);

/* What the time-stamp counter follows here: "exact", "fast", "kvm", "hardware" or "emulated". */
const char *prof_machine_clock(void);

/* ---- Tier 1: the tick ---- */

/* The code that a tick interrupted. */
struct prof_context {
    uint64_t rip, cs, rsp, rbp;
    uint64_t r10, r11; /* optional: a few prologues of gcc's keep their frame's address there */

    /* The mapped stack, [low, high). Nothing outside is read; without it, no callers are kept. */
    uint64_t stack_low, stack_high;
    /* A second stack: one that interrupts enter on, or any other that the task has called into. */
    uint64_t interrupt_stack_low, interrupt_stack_high;

    /* Tier 3. With prof_task_switch, the task's id, name and `idle` are not needed here. */
    uint32_t cpu;
    uint32_t task_id;
    const char *task_name; /* copied */
    bool idle;
    bool in_interrupt; /* an interrupt handler was running, so an idle CPU was not idle */

    uint32_t flags; /* optional: rflags, which tell whether interrupts were off */
};

/* Records one sample. Any context: it takes no lock, allocates nothing and cannot fault. */
enum prof_status prof_tick(const struct prof_context *context);

/* Leaves a stretch of work out of the samples, on every CPU. After PROF_OK the caller holds the
 * library's lock until it resumes, so it must make no call that takes it. */
enum prof_status prof_pause_sampling(void);
void prof_resume_sampling(void);

/* ---- Tier 2: symbols, unwind rows and source lines ---- */

/* Names the code that runs at its link address plus `bias`, from tables that stay valid and in
 * place until they are detached. The same tables may be attached at several places. Code attached
 * over older code replaces it, and the samples taken so far keep their old names. `name` is copied.
 */
enum prof_status prof_attach_tables(const char *name, const void *tables, uint64_t bias);

/* Makes tables for prof_attach_tables from a module's ELF file. In an object file, first give each
 * loaded section its sh_addr, and relocate .eh_frame and .debug_line; for code without .eh_frame,
 * also .debug_frame and the code's jumps. `memory` is aligned to 8, and may be NULL while `*size`
 * is 0. PROF_ERROR_MEMORY asks for another try with the new `*size`.
 * After PROF_OK the first `*size` bytes are the tables, and `*warned` says if a note was printed.
 * It prints any other error, takes no lock, and needs PROF_WITH_ELF. */
enum prof_status prof_make_tables(const char *name, const void *file, size_t file_size,
                                  void *memory, size_t *size, bool *warned);

/* The tables that `tickprof embed` or the launcher appended to a module's object file, which also
 * hold inlined functions and demangled names; or NULL. `file` is aligned to 8. They are right if
 * the loader lays the code sections out in the file's order, each at its own alignment. */
const void *prof_appended_tables(const void *file, size_t file_size, size_t *size);
/* Copies those `size` bytes, as tables for code that starts at `address`. */
void prof_copy_tables(void *memory, const void *tables, uint64_t address);

/* Prints the stack of a fault or a breakpoint, one line a frame. It takes no lock, so it is legal
 * wherever the port's `write` is, but not while another CPU detaches or replaces code.
 * Needs PROF_WITH_VIEWS or PROF_WITH_SECTIONS. */
void prof_print_backtrace(const struct prof_context *context);

/* Forgets all code that was attached or loaded under that name, as when a module is unloaded.
 * Tables given to prof_attach_tables may then be freed, and the samples taken in that code show as
 * addresses. Tables that the library made itself stay for as long as samples need them. */
enum prof_status prof_detach_image(const char *name);

/* Each of the three calls below names a kernel's code, and prints what is wrong if it cannot. */

/* From Multiboot2's boot information, as the image "kernel". The boot loader put the symbols in
 * free memory, so call it before you reuse that; physical address P must be readable at
 * P + `physical_offset`. The tables are kept in the block. */
enum prof_status prof_load_multiboot2(const void *info, uint64_t physical_offset);

/* From a linked ELF file in memory, which is not needed afterwards. Its code must be in place, at
 * its link address plus `bias`: if that differs from the file, the result is PROF_ERROR_STALE.
 * The code is read there, so a bias that points at unmapped memory faults. */
enum prof_status prof_load_elf(const char *name, const void *file, size_t size, uint64_t bias);

/* From an array in the kernel itself, as the image "kernel". Write PROF_RESERVE_TABLES(bytes);
 * once, outside any function, run `tickprof embed KERNEL.elf` after each link, and call
 * prof_load_embedded(prof_embedded_tables). Tables of another build give PROF_ERROR_STALE. */
#ifdef __cplusplus /* so that it keeps its name inside a namespace */
#define PROF_TABLES_LINKAGE(bytes) extern "C" unsigned char prof_embedded_tables[bytes];
#else
#define PROF_TABLES_LINKAGE(bytes)
#endif
#define PROF_RESERVE_TABLES(bytes)                                                                 \
    PROF_TABLES_LINKAGE(bytes)                                                                     \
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

#define PROF_MAX_NESTED_LOCK_WAITS 3

struct prof_task_waits {
    struct prof_sum *time;
    struct prof_stack_entry *stack;
    uint64_t since, uncounted[2], owner;
    uint8_t state;
    bool has_run;

    uint32_t locks_profile, lock_depth;
    struct prof_stack_entry *locks[PROF_MAX_NESTED_LOCK_WAITS];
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
    struct prof_task_waits waits;   /* likewise */
    uint64_t stack_low, stack_high; /* optional: gives callers to samples with a weight */
};

/* Reports that `cpu` runs `task` from now on, or that the task's id or name has changed.
 * Call it on that CPU, with interrupts off. `task` stays valid until the next switch there. */
enum prof_status prof_task_switch(uint32_t cpu, struct prof_task *task);

/* Bracket a device's or timer's interrupt handler, before any task switch that it causes, so
 * that its time is not counted as idle. Call them on that CPU, with interrupts off,
 * and after any prof_tick in that handler. */
enum prof_status prof_interrupt_begin(uint32_t cpu);
enum prof_status prof_interrupt_end(uint32_t cpu);

/* ---- Optional: waits, locks and allocations ----
 *
 * These record nothing unless a profile runs `with=` their kind. They take no lock of the kernel's,
 * and are legal in an interrupt handler; the last three also in an NMI. Texts are copied. The
 * library keeps no pointer to a task that is off the CPU, so its memory may be freed at any time.
 */

/* prof_task_switch, which also says that the task before it blocks for `reason`, or stays ready if
 * that is NULL. `context` gives that task's registers and stacks; with NULL they are the caller's.
 * After a task that has ended, call prof_task_switch. */
enum prof_status prof_task_switch_for(uint32_t cpu, struct prof_task *task, const char *reason,
                                      const struct prof_context *context);

/* A blocked or new task has become ready. For a running task it does nothing, nor for a ready one
 * that has run in this profile. */
void prof_task_wake(struct prof_task *task);

/* A task was ended while it waited. Without this call, its wait lasts until the profile stops. */
void prof_task_killed(struct prof_task *task);

/* Bracket the wait for a lock that was found taken. `holder` names a task, or is NULL. */
void prof_lock_wait_begin(const char *lock, const char *holder);
void prof_lock_wait_end(void);

/* Call it in the allocator. The stack starts at the return address `caller`, such as
 * __builtin_return_address(0); or here, if that is NULL. */
void prof_allocated(uint64_t bytes, const void *caller);

/* ---- Tier 3: sections that follow tasks ---- */

/* A task calls this last. Sections that it is still in are ended and reported. */
void prof_task_end(void);

/* The same for a program that runs on the calling task, however it ends. Its markers cannot end
 * the sections around it. Give the first call's result to the second. */
uint32_t prof_program_begin(void);
void prof_program_end(uint32_t token);

/* What a kernel with probes adds; see tickprof_probe.h. Each may be NULL. */
struct prof_section_hooks {
    /* The first section has been made. Interrupts may be off. */
    void (*first_use)(void);
    /* The running task has begun a section of SectionBreak's. Interrupts are off, so arrange for
     * it to pause where the marker returns to. In prof_trap_begin, `return_address` is 0. */
    void (*pause)(uint32_t section, uint64_t return_address);
    /* For SectionRemove: takes out the probes of that section. */
    void (*remove_probes)(const char *name);
    /* For Counters: calls prof_trap_calibrate for each kind of trap. Interrupts are off. */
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
 * to every CPU as an NMI with an exponential period. It is silent while nothing is sampled.
 * With a `cpu_count` above 1, every CPU of the machine must be able to take an NMI, unless CPU 0
 * starts a profile of itself alone and the port has `current_cpu`.
 * Returns NULL if there is no PIT.
 *
 * Starting and stopping use the IOAPIC's selector with interrupts off, and put its value back.
 * No other CPU may use that IOAPIC's registers at the same moment. */
const struct prof_timer *prof_pit_timer(volatile void *ioapic, uint32_t pin);

/* Sets the port's `timer` after prof_init, as once the IOAPIC is mapped. Call it again if the
 * kernel has rewritten the timer's routing: a running profile then goes on, and keeps its samples.
 * While another tick's profile runs, it returns PROF_ERROR_BUSY. It needs PROF_WITH_PIT. */
enum prof_status prof_set_timer(const struct prof_timer *timer);

/* Measures `tsc_hz` against the PIT's channel 2, in about 50 ms. Returns 0 if there is no PIT. */
uint64_t prof_pit_measure_tsc(void);

/* Call it in the NMI handler, on every CPU, before prof_tick. True if the NMI is the PIT's.
 * NMIs merge, so look at your other sources even then. Under plain emulation a few of the PIT's
 * repeat, and are not claimed. Any context. */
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

/* Kernel threads. A thread stays on the CPU that it started on, and is preempted by that CPU's
 * timer. Users know a thread as a task, by its identity: an id and a name, which it changes while
 * it runs a module. */
#ifndef KERNEL_TASK_THREAD_H
#define KERNEL_TASK_THREAD_H

#include "kernel/cpu/cpu.h"
#include "kernel/cpu/fpu.h"
#include "kernel/memory/stack.h"

#define MAX_THREADS 64 /* a set of threads is one 64-bit word */
#define TASK_NAME_SIZE 64
#define NEVER UINT64_MAX

struct identity {
    uint32_t id;
    char name[TASK_NAME_SIZE];
    uint64_t other_cycles; /* what its thread has run under other identities */
};

struct guard;
struct mutex;

struct thread {
    /* Written by the thread itself. Its CPU's interrupt handlers read them too. */
    struct prof_task task;
    struct identity identity;
    struct stack stack;
    struct guard *guard; /* the guarded call under way, or NULL */
    uint64_t fs_base;
    volatile uint32_t holds; /* kernel locks held; see thread_hold */

    /* Used by its CPU's scheduler. */
    uint64_t saved_rsp;
    uint64_t wake_at; /* in cycles; 0 while it is ready to run */
    const char *wait_reason;
    uint64_t cycles; /* time spent running */
    uint64_t share;  /* the same, raised after a sleep; the thread with the least runs next */
    struct fpu_state fpu;

    /* Used by any thread, in any context. */
    _Atomic bool woken;
    _Atomic bool cancelled;
    struct mutex *_Atomic awaited; /* written only by this thread */

    /* Fixed while it lives. */
    uint32_t slot, cpu;
    uint32_t first_id;
    bool background; /* started by Spawn */
    void (*function)(void *);
    void *argument;
};

struct thread_options {
    const char *name;
    uint32_t cpu;
    bool background;
};

/* Makes the idle thread of a CPU that has not started, and its current thread. */
void thread_create_idle(uint32_t cpu);

/* Returns the new task's id, or 0 if there is no memory or there are MAX_THREADS already. */
uint32_t thread_start(struct thread_options options, void (*function)(void *), void *argument);

struct thread *thread_current(void);
struct thread *thread_in_slot(uint32_t slot);

/* Takes a name and a new id, or keeps the id if it has that name already. Returns the identity to
 * give to thread_restore_identity. Both tell the profiler. */
struct identity thread_take_identity(const char *name);
void thread_restore_identity(const struct identity *identity);

/* Notes the stack that it is about to run on. */
void thread_set_stack(struct thread *thread, struct stack stack);

/* The calling thread's FS base, which follows it through task switches. */
void thread_set_fs_base(uint64_t base);

/* The time that the calling thread has spent on its CPU. Not in an NMI. */
uint64_t thread_cpu_ns(void);

/* Blocks until thread_wake or the first timer tick after `deadline`, in cycles. It may return
 * early, so call it in a loop. Legal with interrupts off; not with a spin lock.
 * Profiles show the `reason`. */
void thread_block_until(uint64_t deadline, const char *reason);

/* Any context. */
void thread_wake(struct thread *thread);
void thread_wake_all(void);

/* Sleeps at least this long, to the next timer tick. Returns false, early, if it is cancelled. */
bool thread_sleep_ns(uint64_t nanoseconds);

/* Asks the thread's command to end, and ends its guarded call by force. Any context. */
void thread_cancel(struct thread *thread);
bool thread_cancelled(void);

/* ---- Other threads, as commands see them. They may end at any moment. ---- */

struct task_summary {
    struct identity identity;
    uint32_t first_id, cpu;
    uint64_t cycles;
    bool background, running, waiting;
};

/* False if the slot is empty. */
bool task_describe(uint32_t slot, struct task_summary *summary);

bool task_any_in_background(void);

/* Cancels the thread in the slot. False if it no longer has, and did not start with, this id. */
bool task_cancel(uint32_t slot, uint32_t id);

/* The next thread that ends wakes the caller, once its memory has been freed. */
void task_watch_endings(void);

#endif

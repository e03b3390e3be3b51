/* Kernel locks, whose names are for profiles. None nests, and none is legal in an NMI.
 * A thread is never ended by force while it holds one, so a fault under a lock is a panic:
 * do not follow a module's pointers there. */
#ifndef KERNEL_TASK_LOCK_H
#define KERNEL_TASK_LOCK_H

#include <stdbool.h>
#include <stdint.h>

/* For short work. Interrupts are off while it is held. Legal in an interrupt handler. */
struct spin_lock {
    _Atomic bool taken;
    uint64_t flags;
    const char *name;
};
#define SPIN_LOCK(its_name)                                                                        \
    {                                                                                              \
        .name = (its_name)                                                                         \
    }

void spin_lock(struct spin_lock *lock);
void spin_unlock(struct spin_lock *lock);

/* For long work. Waiters sleep, and get it in turn. */
struct mutex {
    struct spin_lock lock;
    struct thread *_Atomic owner;
    uint64_t waiters;
};
#define MUTEX(its_name)                                                                            \
    {                                                                                              \
        .lock = SPIN_LOCK(its_name)                                                                \
    }

void mutex_lock(struct mutex *mutex);
void mutex_unlock(struct mutex *mutex);

/* The thread that this one waits for in the end, through any chain of mutexes; itself if it waits
 * for none. Any context, though the answer may be out of date. */
const struct thread *mutex_last_owner(const struct thread *thread);

/* Bracket steps that a forced ending must not separate, such as taking pages and noting them down.
 * They nest. The outermost first checks that enough stack is left, and faults if not. */
void thread_hold(void);
void thread_release(void);

#endif

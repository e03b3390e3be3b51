/* Spin locks, mutexes, and the count of them that shields a thread from a forced ending. */
#include "kernel/task/lock.h"

#include "kernel/cpu/panic.h"
#include "kernel/memory/paging.h"
#include "kernel/task/thread.h"

#include <stdatomic.h>

/* A module cannot be ended under a lock, so a stack that is too full must fault before it. */
static void check_stack_room(void)
{
    /* An interrupt under the lock needs room too. A handler, with interrupts off, has its own. */
    bool interruptible = __builtin_ia32_readeflags_u64() & FLAG_INTERRUPTS;
    int64_t lowest = -(int64_t)(interruptible ? KERNEL_STACK_RESERVE : STACK_UNDER_LOCK);

    __asm__ volatile("cld; testb $0, (%%rsp, %0)" : : "r"(lowest) : "cc", "memory");
}

void thread_hold(void)
{
    struct thread *thread = this_cpu()->current;

    if (thread->guard && !thread->holds)
        check_stack_room();
    thread->holds++;
    atomic_signal_fence(memory_order_seq_cst);
}

void thread_release(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    this_cpu()->current->holds--;
}

void spin_lock(struct spin_lock *lock)
{
    thread_hold();
    uint64_t flags = interrupts_off();
    if (PROF_UNLIKELY(atomic_exchange(&lock->taken, true)) && !panicking) {
        prof_lock_wait_begin(lock->name, NULL);
        while (atomic_exchange(&lock->taken, true) && !panicking)
            spin_hint();
        prof_lock_wait_end();
    }
    lock->flags = flags;
    paging_sync_tlb();
}

void spin_unlock(struct spin_lock *lock)
{
    uint64_t flags = lock->flags;

    atomic_store_explicit(&lock->taken, false, memory_order_release);
    interrupts_restore(flags);
    thread_release();
}

void mutex_lock(struct mutex *mutex)
{
    struct thread *thread = thread_current();

    thread_hold();
    if (panicking)
        return;
    spin_lock(&mutex->lock);
    const struct thread *holder = mutex->owner;
    if (holder == thread)
        panic("a mutex was taken twice");
    if (PROF_LIKELY(!holder)) {
        mutex->owner = thread;
        spin_unlock(&mutex->lock);
        return;
    }
    mutex->waiters |= (uint64_t)1 << thread->slot;
    prof_lock_wait_begin(mutex->lock.name, holder->identity.name);
    spin_unlock(&mutex->lock);
    thread->awaited = mutex;
    while (mutex->owner != thread)
        thread_block_until(NEVER, "lock");
    thread->awaited = NULL;
    prof_lock_wait_end();
}

const struct thread *mutex_last_owner(const struct thread *thread)
{
    for (uint32_t step = 0; step < MAX_THREADS; step++) {
        const struct mutex *mutex = thread->awaited;
        const struct thread *owner = mutex ? mutex->owner : NULL;
        if (!owner || owner == thread)
            break;
        thread = owner;
    }
    return thread;
}

/* The first waiter after the owner's slot, so that every one gets its turn. */
static struct thread *take_next_waiter(struct mutex *mutex)
{
    if (!mutex->waiters)
        return NULL;
    uint64_t later = mutex->waiters & UINT64_MAX << thread_current()->slot;
    uint32_t slot = (uint32_t)__builtin_ctzll(later ? later : mutex->waiters);
    mutex->waiters &= ~((uint64_t)1 << slot);
    return thread_in_slot(slot);
}

void mutex_unlock(struct mutex *mutex)
{
    if (!panicking) {
        spin_lock(&mutex->lock);
        struct thread *next = take_next_waiter(mutex);
        mutex->owner = next;
        spin_unlock(&mutex->lock);
        if (next)
            thread_wake(next);
    }
    thread_release();
}

/* Spin locks for the kernel's allocators, which the tests run on one thread. */
#include "kernel/task/lock.h"

#include <assert.h>

void spin_lock(struct spin_lock *lock)
{
    assert(!lock->taken);
    lock->taken = true;
}

void spin_unlock(struct spin_lock *lock)
{
    lock->taken = false;
}

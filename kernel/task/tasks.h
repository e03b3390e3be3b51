/* Other threads, as the shell's commands see them. They may end at any moment. */
#ifndef KERNEL_TASK_TASKS_H
#define KERNEL_TASK_TASKS_H

#include "kernel/task/thread.h"

struct task_summary {
    struct identity identity;
    uint32_t first_id, cpu;
    uint64_t cycles;
    bool background, running, waiting;
};

/* False if the slot is empty. */
bool task_describe(uint32_t slot, struct task_summary *summary);

/* Cancels the thread in the slot. False if it no longer has, and did not start with, this id. */
bool task_cancel(uint32_t slot, uint32_t id);

/* The next thread that ends wakes the caller, once its memory has come back. */
void task_watch_endings(void);

#endif

/* Waits for locks. A task's nest, as when an interrupt waits during one, so it has a stack of them.
 */
#include "profiler/record/waits.h"

/* Forgets what an earlier profile left in the task. */
static struct prof_task_waits *lock_waits_of(struct prof_task *task)
{
    struct prof_task_waits *waits = &task->waits;
    if (waits->locks_profile != prof_weights.number)
        waits->lock_depth = 0;
    waits->locks_profile = prof_weights.number;
    return waits;
}

PROF_NOINLINE void prof_lock_wait_begin(const char *lock, const char *holder)
{
    struct prof_weights_call call;
    if (PROF_LIKELY(!prof_table_of(PROF_LOCKS)) || !prof_weights_enter(&call))
        return;
    uint32_t kind = prof_table_of(PROF_LOCKS);
    struct prof_draft *draft = call.state && kind ? &call.state->draft : NULL;
    if (draft) {
        prof_begin_draft(draft, prof_weights.salt, 0);
        prof_tag_draft(draft, PROF_TAG_LOCK, lock && *lock ? lock : "with no name");
        if (holder && *holder)
            prof_tag_draft(draft, PROF_TAG_HOLDER, holder);
        prof_draft_caller(&call, __builtin_frame_address(0));
    }
    prof_weights_lock();
    struct prof_task_waits *waits = lock_waits_of(prof_running_task(call.cpu));
    uint32_t level = waits->lock_depth++;
    if (level < PROF_MAX_NESTED_LOCK_WAITS) {
        waits->locks[level] = draft ? prof_entry_for(&call.state->tables[kind - 1], draft)
                                    : &prof_weights.cpus[call.cpu].unseen_locks;
        if (waits->locks[level])
            prof_sum_open(&waits->locks[level]->weight, prof_weights_now());
    } else {
        prof_drop_event(PROF_DROP_ROOM);
    }
    prof_weights_unlock();
    prof_weights_leave(&call);
}

/* The innermost `count` of the task's, or with NULL of the running task's. */
static void end_waits_for_locks(struct prof_task *task, uint32_t count)
{
    struct prof_weights_call call;
    if (!prof_weights_enter(&call))
        return;
    prof_weights_lock();
    struct prof_task_waits *waits = lock_waits_of(task ? task : prof_running_task(call.cpu));
    for (uint64_t now = prof_weights_now(); count && waits->lock_depth; count--) {
        if (--waits->lock_depth < PROF_MAX_NESTED_LOCK_WAITS && waits->locks[waits->lock_depth])
            prof_sum_close(&waits->locks[waits->lock_depth]->weight, now);
    }
    prof_weights_unlock();
    prof_weights_leave(&call);
}

void prof_lock_wait_end(void)
{
    if (PROF_UNLIKELY(prof_table_of(PROF_LOCKS)))
        end_waits_for_locks(NULL, 1);
}

void prof_end_lock_waits(struct prof_task *task)
{
    if (prof_table_of(PROF_LOCKS))
        end_waits_for_locks(task, UINT32_MAX);
}

/* A guarded call is a switch to a fresh stack, and each way of ending it is a switch back. */
#include "kernel/task/guard.h"

#include "kernel/cpu/panic.h"
#include "kernel/memory/image.h"
#include "kernel/task/scheduler.h"
#include "kernel/task/thread.h"
#include "profiler/base/text.h"

struct guard {
    int (*function)(void *);
    void *argument;
    struct guard_outcome *outcome;
    struct stack home; /* the thread's own stack */
    uint64_t home_rsp;
};

static bool can_end(const struct thread *thread)
{
    return thread->guard && !thread->holds;
}

/* Interrupts are off. Returns the guard, whose `home` the caller must now go to. */
static const struct guard *record_ending(enum guard_ending ending,
                                         const struct prof_context *registers)
{
    struct thread *thread = thread_current();
    const struct guard *guard = thread->guard;

    if (!can_end(thread))
        panic("a guarded call ended under a lock");
    guard->outcome->ending = ending;
    guard->outcome->context = *registers;
    thread->guard = NULL;
    thread_set_stack(thread, guard->home);
    this_cpu()->quick_step = NULL;
    return guard;
}

static _Noreturn void end(enum guard_ending ending, const struct prof_context *registers)
{
    uint64_t abandoned;

    interrupts_off();
    const struct guard *guard = record_ending(ending, registers);
    switch_stack(&abandoned, guard->home_rsp, guard->home);
    __builtin_unreachable();
}

PROF_INLINE _Noreturn void end_here(enum guard_ending ending)
{
    struct prof_context registers = this_cpu()->context;

    CAPTURE_REGISTERS(registers);
    end(ending, &registers);
}

static void guard_main(void)
{
    const struct guard *guard = thread_current()->guard;

    interrupts_on();
    guard_end_if_cancelled();
    guard_exit(guard->function(guard->argument));
}

void guard_call(int (*function)(void *), void *argument, struct stack stack,
                struct guard_outcome *outcome)
{
    struct thread *thread = thread_current();
    struct guard guard = {function, argument, outcome, thread->stack, 0};

    *outcome = (struct guard_outcome){0};
    interrupts_off();
    thread->guard = &guard;
    thread_set_stack(thread, stack);
    switch_stack(&guard.home_rsp, prepare_stack(stack, guard_main), stack);
    interrupts_on();
}

void guard_exit(int status)
{
    thread_current()->guard->outcome->status = status;
    end_here(GUARD_RETURNED);
}

void guard_abort(void)
{
    end_here(GUARD_ABORTED);
}

void guard_end_if_cancelled(void)
{
    if (thread_cancelled() && can_end(thread_current()))
        end_here(GUARD_CANCELLED);
}

static bool is_module_or_libc(uint64_t address)
{
    return !is_kernel_code(address) || is_between(address, libc_text_start, libc_text_end);
}

/* Modules share the mem* functions with the kernel. They keep no frame, so the caller is on top. */
static bool is_copying_for_module(const struct hardware_frame *frame)
{
    struct stack stack = thread_current()->stack;

    return is_between(frame->rip, bytes_text_start, bytes_text_end) && frame->rsp >= stack.low &&
           frame->rsp <= stack.high - sizeof(uint64_t) &&
           is_module_or_libc(*(const uint64_t *)frame->rsp);
}

/* Kernel code with interrupts off may be a handler, or be in the middle of a switch. */
static bool is_safe_place(const struct hardware_frame *frame)
{
    if (is_module_or_libc(frame->rip) || is_copying_for_module(frame))
        return true;
    return (frame->rflags & FLAG_INTERRUPTS) && !is_library_code(frame->rip);
}

bool guard_end_interrupted(struct hardware_frame *frame, const struct prof_context *context)
{
    struct cpu *cpu = this_cpu();

    if (!can_end(cpu->current) || !is_safe_place(frame))
        return false;
    const struct guard *guard = record_ending(GUARD_CANCELLED, context);

    /* As in switch_stack, no tick may see the ends of two different stacks. */
    volatile struct prof_context *bounds = &cpu->context;
    bounds->stack_low = UINT64_MAX;
    frame->rip = (uint64_t)resume_stack;
    frame->rsp = guard->home_rsp;
    frame->rflags = FLAG_ALWAYS_SET;
    bounds->stack_high = guard->home.high;
    bounds->stack_low = guard->home.low;
    return true;
}

void guard_end_faulted(const char *fault, const struct prof_context *context)
{
    const struct thread *thread = thread_current();

    if (!can_end(thread) || panicking)
        return;
    struct guard_outcome *outcome = thread->guard->outcome;
    prof_string_copy(outcome->fault, sizeof(outcome->fault), fault);
    end(GUARD_FAULTED, context);
}

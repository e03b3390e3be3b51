/* SectionBreak: a task pauses in a trap, on its own stack, where it can wait like any other. */
#include "kernel/console/console.h"
#include "kernel/console/input.h"
#include "kernel/drivers/launcher.h"
#include "kernel/probe/state.h"
#include "kernel/task/guard.h"
#include "kernel/task/lock.h"
#include "profiler/base/declare.h"
#include "profiler/base/port.h"

#include <stdatomic.h>

#define KEY_DELETE 0x7F

static void report_not_paused(uint32_t section)
{
    prof_probe_report(&(struct prof_marker){prof_section_name(section), 0}, PROF_PROBE_NOT_PAUSED,
                      "");
}

void pause_request(uint32_t section, uint64_t return_address)
{
    struct probe_thread *thread = probe_thread();
    thread->pause_section = section;
    if (!return_address) {
        thread->will_pause = true;
        return;
    }
    probe_lock();
    pause_abandon(thread);
    struct breakpoint *breakpoint =
        thread_current()->task.idle ? NULL : breakpoint_make(thread->run, return_address);
    if (breakpoint) {
        thread->will_pause = true;
        thread->pause_breakpoint = breakpoint;
        breakpoint->waits++;
        breakpoint_refresh(breakpoint);
    }
    probe_unlock();
    if (!breakpoint)
        report_not_paused(section);
}

void pause_abandon(struct probe_thread *thread)
{
    if (thread->pause_breakpoint) {
        thread->pause_breakpoint->waits--;
        breakpoint_refresh(thread->pause_breakpoint);
    }
    thread->pause_breakpoint = NULL;
    thread->will_pause = false;
}

/* Tasks that pause together take turns, or nobody could tell whose registers are whose. */
static void show_place(const char *section, const struct interrupt_frame *frame)
{
    static struct mutex turn = MUTEX("pause");
    const struct thread *thread = thread_current();
    mutex_lock(&turn);
    console_start_line();
    prof_print(PROF_BOLD "Task %u (%s) paused at %s, on CPU %u" PROF_PLAIN "\n",
               thread->identity.id, thread->identity.name, section, thread->cpu);
    struct prof_context context = cpu_context_of(frame);
    prof_print_backtrace(&context);
    registers_print(frame);
    mutex_unlock(&turn);
}

/* False if the task is cancelled first. */
static bool read_answer(char *answer, size_t size)
{
    size_t length = 0;
    while (!thread_cancelled()) {
        uint8_t key;
        if (!input_read(&key)) {
            input_wait();
        } else if (key == '\r' || (key == '\n' && length)) { /* not the second half of a CRLF */
            answer[length] = '\0';
            prof_print("\n");
            return true;
        } else if ((key == KEY_DELETE || key == '\b') && length) {
            length--;
            console_write("\b \b", sizeof "\b \b" - 1);
        } else if (key > ' ' && key < KEY_DELETE && length < size - 1) {
            answer[length++] = (char)key;
            prof_print("%c", key);
        }
    }
    return false;
}

static bool answer_is(const char *answer, const char *word)
{
    while (*answer && prof_same_letter(*answer, *word))
        answer++, word++;
    return !*answer;
}

static void ask_user(uint32_t section)
{
    char answer[16];
    do {
        prof_print("c (continue, or Enter), r (run on without this break) or q (quit)? ");
        if (!read_answer(answer, sizeof answer) || answer_is(answer, "continue"))
            return;
    } while (!answer_is(answer, "run") && !answer_is(answer, "quit"));
    if (answer_is(answer, "run"))
        prof_section_set_break(section, false);
    else
        thread_cancel(thread_current());
}

static void wait_for_user(struct probe_thread *thread)
{
    uint32_t id = thread_current()->identity.id;
    if (!input_is_ours()) {
        thread->is_paused = true;
        prof_print("SectionGo %u lets it go on, and Kill %u ends it.\n", id, id);
        while (thread->is_paused && !thread_cancelled())
            thread_block_until(NEVER, "breakpoint");
        thread->is_paused = false;
    } else if (launcher_settings.interactive) {
        ask_user(thread->pause_section);
    } else {
        prof_print("It goes on, since nobody is at the keys.\n");
    }
}

void pause_task(struct probe_thread *thread, const struct interrupt_frame *frame)
{
    thread->will_pause = false;
    if (thread_current()->holds ||
        (is_kernel_code(frame->hardware.rip) && !(frame->hardware.rflags & FLAG_INTERRUPTS))) {
        report_not_paused(thread->pause_section);
        return;
    }
    prof_pause_sections();
    thread_hold();
    interrupts_on();
    show_place(prof_section_name(thread->pause_section), frame);
    wait_for_user(thread);
    interrupts_off();
    thread_release();
    prof_resume_sections();
    if (!is_kernel_code(frame->hardware.rip))
        guard_end_if_cancelled();
}

static bool release(uint32_t slot)
{
    if (!atomic_exchange(&probe_threads[slot].is_paused, false))
        return false;
    thread_wake(thread_in_slot(slot));
    return true;
}

void pause_release_at(const char *name)
{
    for (uint32_t slot = 0; slot < MAX_THREADS; slot++)
        if (prof_string_equal(prof_section_name(probe_threads[slot].pause_section), name))
            release(slot);
}

static const struct prof_parameter go_parameters[] = {
    PROF_PARAMETER(NUMBER, "id", "The task; all paused ones unless given", .min = 1,
                   .max = UINT32_MAX, .no_preset = true)};

static enum prof_status run_go(const struct prof_arguments *arguments)
{
    uint32_t id = prof_argument_number(arguments, 0);
    bool found = false;
    for (uint32_t slot = 0; slot < MAX_THREADS; slot++) {
        struct task_summary task;
        if (task_describe(slot, &task) && (!id || id == task.identity.id || id == task.first_id))
            found |= release(slot);
    }
    if (found)
        return PROF_OK;
    return id ? prof_fail(PROF_ERROR_NOT_FOUND, "SectionGo: task %u is not paused at a section", id)
              : prof_fail(PROF_ERROR_NOT_FOUND, "SectionGo: no task is paused at a section");
}

const struct prof_command section_go_command =
    PROF_COMMAND("SectionGo", "Lets a background task go on from a SectionBreak", "SectionGo",
                 run_go, PROF_PARAMETERS(go_parameters));

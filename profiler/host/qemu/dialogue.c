/* Prompts, time limits and interruptions. */
#include "profiler/host/qemu/dialogue.h"

#include "profiler/host/qemu/plugin_option.h"
#include "profiler/host/qemu/prompt.h"
#include "profiler/host/system/process.h"
#include "profiler/host/system/watchdog.h"
#include "profiler/include/tickprof.h"

#define CTRL_C "\003"

static const char booting[] = "booting";

/* In seconds. */
static const double boot_limit = 180;
static const double silence_after_stop = 20;
static const double limit_after_stop = 600;
static const double doubled_signal = 0.2; /* timeout(1) signals its child and then its group */
static const double progress_delay = 0.5;
static const double progress_period = 0.25;
static const double pause_in_output = 0.05;
static const double pause_before_another_ctrl_c = 3;

void dialogue_start(struct dialogue *dialogue, const struct machine *machine)
{
    dialogue->activity = booting;
    dialogue->activity_start = seconds_now();
    dialogue->guest.relay.awaits_banner = !is_other_kernel(machine);
    dialogue->guest.relay.protects_screen = true;
    g_autofree char *prompt = g_strchomp(g_strdup(machine->prompt ? machine->prompt : ""));
    dialogue->prompt = g_string_new(prompt);
    /* Our own kernel's time starts at its banner; another's has no known start. */
    if (is_other_kernel(machine) && machine->timeout_seconds > 0)
        dialogue->deadline = seconds_now() + machine->timeout_seconds;
    if (machine->timeout_seconds > 0)
        watchdog_set_deadline(machine->timeout_seconds);
    guest_start(&dialogue->guest, machine);
}

bool dialogue_is_guessing(const struct dialogue *dialogue)
{
    return is_other_kernel(dialogue->guest.machine) && !dialogue->guest.has_prompted;
}

bool dialogue_is_over(const struct dialogue *dialogue)
{
    const struct guest *guest = &dialogue->guest;
    return dialogue->has_given_up || guest->has_ended || guest->lacks_input ||
           (guest->machine->recorder && recorder_has_ended(guest->machine->recorder)) ||
           ((guest->has_exited || guest->has_panicked) && !dialogue_is_guessing(dialogue));
}

/* Only the user's own work is interrupted, never the launcher's lines that fetch its profile. */
static void interrupt_guest(struct dialogue *dialogue)
{
    struct guest *guest = &dialogue->guest;
    if (guest->is_at_prompt || guest->relay.is_muted)
        return;
    guest_send(guest, CTRL_C, 1);
    dialogue->ctrl_c_count++;
}

static void stop_early(struct dialogue *dialogue, int status)
{
    dialogue->stop_status = status;
    dialogue->stop_time = seconds_now();
    if (dialogue_is_guessing(dialogue) || dialogue->guest.relay.awaits_banner ||
        dialogue->guest.machine->recorder ||
        (status != STATUS_TIMEOUT && status != STATUS_INTERRUPTED))
        dialogue->has_given_up = true;
    else
        interrupt_guest(dialogue);
}

static void check_signals(struct dialogue *dialogue, double now)
{
    int caught = signals_take();
    if (!caught)
        return;
    dialogue->guest.relay.is_mid_line |= dialogue->guest.relay.is_terminal; /* after "^C" */
    if (!dialogue->stop_status)
        stop_early(dialogue, STATUS_SIGNAL + caught);
    else if (caught != SIGINT || now - dialogue->stop_time > doubled_signal)
        dialogue->has_given_up = true;
}

static void give_up(struct dialogue *dialogue, const char *reason)
{
    relay_show_hidden(&dialogue->guest.relay);
    print_error("%s", reason);
    dialogue->has_given_up = true;
    if (!dialogue->stop_status)
        dialogue->stop_status = STATUS_CRASH;
}

/* A Ctrl-C that comes before its command starts is lost, so a guest that stays quiet gets a second.
 */
static void check_stopped_guest(struct dialogue *dialogue, double now)
{
    double quiet = guest_quiet_seconds(&dialogue->guest);
    if (quiet > silence_after_stop || now - dialogue->stop_time > limit_after_stop)
        give_up(dialogue, "the guest did not answer Ctrl-C, so there is no profile");
    else if (quiet > pause_before_another_ctrl_c && dialogue->ctrl_c_count == 1)
        interrupt_guest(dialogue);
}

static void check_time_limits(struct dialogue *dialogue, double now)
{
    const struct relay *relay = &dialogue->guest.relay;
    double limit = dialogue->guest.machine->timeout_seconds;
    if (relay->awaits_banner) {
        /* With the user's own arguments, QEMU may be waiting for a debugger. */
        bool may_wait = limit == 0 && dialogue->guest.machine->qemu_arguments->len;
        if (now - dialogue->activity_start > boot_limit && !may_wait)
            give_up(dialogue, "the guest did not boot");
    } else if (dialogue->stop_status) {
        check_stopped_guest(dialogue, now);
    } else if (limit > 0 && !relay->is_muted) {
        if (dialogue->deadline == 0) {
            dialogue->deadline = now + limit;
            watchdog_set_deadline(limit);
        } else if (now > dialogue->deadline) {
            stop_early(dialogue, STATUS_TIMEOUT);
        }
    }
}

static void show_progress(struct dialogue *dialogue, double now)
{
    const struct guest *guest = &dialogue->guest;
    double elapsed = now - dialogue->activity_start;
    const struct recorder *recorder = guest->machine->recorder;
    bool lacks_line = guest->relay.is_mid_line && guest->relay.is_terminal;
    if (elapsed < progress_delay || now - dialogue->last_progress < progress_period)
        return;
    dialogue->last_progress = now;
    if (recorder && !guest->relay.is_muted) {
        recorder_show_progress(recorder, elapsed, lacks_line || guest->machine->is_interactive);
        return;
    }
    if (lacks_line)
        return;
    size_t bytes;
    const char *export = block_reader_progress(&guest->relay.blocks, &bytes);
    if (export)
        progress_show("receiving %s, %zu kB", export, bytes / 1000);
    else if (dialogue->activity && dialogue->runs_planned > 1)
        progress_show("%s, %zu of %zu done, %.0f s", dialogue->activity, guest->modules_ended,
                      dialogue->runs_planned, elapsed);
    else if (dialogue->activity)
        progress_show("%s, %.0f s", dialogue->activity, elapsed);
}

bool dialogue_poll(struct dialogue *dialogue, int input)
{
    struct guest *guest = &dialogue->guest;
    bool has_input = guest_poll(guest, input);
    double now = seconds_now();
    if (guest->has_printed && !guest->relay.awaits_banner && dialogue->activity == booting)
        dialogue->activity = NULL;
    if (guest->has_prompted)
        guest->relay.protects_screen = false;
    if (input >= 0 && guest_quiet_seconds(guest) > pause_in_output)
        relay_pause(&guest->relay);
    check_signals(dialogue, now);
    if (!dialogue_is_over(dialogue)) {
        check_time_limits(dialogue, now);
        show_progress(dialogue, now);
    }
    return has_input;
}

bool dialogue_sees_prompt(struct dialogue *dialogue)
{
    struct guest *guest = &dialogue->guest;
    if (dialogue_is_guessing(dialogue) && prompt_is_shown(dialogue->prompt, guest))
        guest->is_at_prompt = true;
    return guest->is_at_prompt;
}

bool dialogue_await_prompt(struct dialogue *dialogue)
{
    while (!dialogue_sees_prompt(dialogue) && !dialogue_is_over(dialogue)) {
        if (dialogue_is_guessing(dialogue) && !dialogue->prompt->len &&
            prompt_is_overdue(&dialogue->guest))
            break;
        dialogue_poll(dialogue, -1);
    }
    dialogue->activity = NULL;
    dialogue->runs_planned = 0;
    progress_clear();
    return !dialogue_is_over(dialogue);
}

bool dialogue_type(struct dialogue *dialogue, const char *line, const char *activity)
{
    struct guest *guest = &dialogue->guest;
    dialogue->activity = activity;
    dialogue->activity_start = seconds_now();
    guest->is_at_prompt = false;
    guest->relay.hides_next_line = guest->relay.hides_prompt; /* the echo */
    g_string_truncate(guest->last_line, 0);
    guest_send(guest, line, strlen(line));
    guest_send(guest, "\r", 1);
    return dialogue_await_prompt(dialogue);
}

bool dialogue_type_quietly(struct dialogue *dialogue, const char *line, const char *activity)
{
    struct relay *relay = &dialogue->guest.relay;
    if (dialogue_is_over(dialogue))
        return false;
    relay_end_line(relay);
    g_string_truncate(relay->hidden, 0);
    relay->is_muted = relay->hides_prompt = true;
    if (!dialogue_type(dialogue, line, activity))
        return false;
    /* A Ctrl-C that came after its command had ended gets a prompt of its own. */
    while (dialogue->guest.line_status == PROF_ERROR_CANCELLED) {
        dialogue->guest.is_at_prompt = false;
        if (!dialogue_await_prompt(dialogue))
            return false;
    }
    relay->is_muted = false;
    return dialogue->guest.line_status == PROF_OK;
}

int dialogue_finish(struct dialogue *dialogue)
{
    struct guest *guest = &dialogue->guest;
    /* Through a device such as isa-debug-exit, another kernel chooses QEMU's status. */
    if (is_other_kernel(guest->machine) && guest->has_ended && guest->has_printed &&
        guest->qemu_status > 0 && guest->qemu_status < STATUS_SIGNAL && !guest->has_exited) {
        guest->has_exited = true;
        guest->exit_status = guest->qemu_status;
    }
    /* Our kernel always says when it powers off. */
    bool has_vanished = guest->has_ended && !guest->has_exited && !guest->was_closed &&
                        !dialogue_is_guessing(dialogue);
    guest_stop(guest);
    print_stop(dialogue->stop_status, guest->machine->timeout_seconds);
    const struct recorder *recorder = guest->machine->recorder;
    if (recorder && recorder->tape->state == TAPE_UNUSED && !dialogue->stop_status)
        plugin_require(QEMU_PROGRAM, "a recording");
    int failure = guest_report_failure(guest);
    if (!failure && has_vanished) {
        relay_show_hidden(&guest->relay);
        print_error("the guest stopped without a word: it was powered off, or QEMU was ended");
        failure = STATUS_CRASH;
    }
    return dialogue->stop_status ? dialogue->stop_status : failure;
}

int dialogue_exit_status(const struct dialogue *dialogue)
{
    int status = dialogue->guest.has_exited ? dialogue->guest.exit_status : 0;
    return status && !(uint8_t)status ? STATUS_MODULE_FAILED : (uint8_t)status;
}

int status_for_module(int module_status)
{
    int status = (uint8_t)module_status;
    bool is_taken =
        status == STATUS_OK || (status >= STATUS_REGRESSION && status <= STATUS_FAILURE);
    return module_status && is_taken ? STATUS_MODULE_FAILED : status;
}

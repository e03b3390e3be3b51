/* Prompts, time limits and interruptions. */
#include "profiler/host/dialogue.h"

#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "profiler/host/process.h"
#include "profiler/host/status.h"
#include "profiler/include/tickprof.h"

#define CTRL_C "\003"

/* In seconds. */
static const double boot_limit = 180;
static const double silence_after_stop = 20;
static const double doubled_signal = 0.2; /* timeout(1) signals its child and then its group */
static const double progress_delay = 0.5;
static const double progress_period = 0.25;
static const double pause_in_output = 0.05;
static const double pause_at_new_prompt = 1;

void dialogue_start(struct dialogue *dialogue, const struct machine *machine)
{
    const struct options *options = machine->options;
    dialogue->options = options;
    dialogue->activity = "booting";
    dialogue->activity_start = seconds_now();
    dialogue->guest.relay.awaits_banner = !is_other_kernel(options);
    dialogue->guest.relay.guards_screen = true;
    if (options->prompt)
        buffer_format(&dialogue->prompt, "%s", options->prompt);
    /* Our own kernel's time starts at its banner; another's has no known start. */
    if (is_other_kernel(options) && options->timeout_seconds > 0)
        dialogue->deadline = seconds_now() + options->timeout_seconds;
    guest_start(&dialogue->guest, machine);
}

bool dialogue_is_over(const struct dialogue *dialogue)
{
    const struct guest *guest = &dialogue->guest;
    return dialogue->has_given_up || guest->has_ended || guest->has_exited ||
           (guest->has_panicked && (guest->has_prompted || !is_other_kernel(dialogue->options)));
}

static void stop_early(struct dialogue *dialogue, int status)
{
    struct guest *guest = &dialogue->guest;
    dialogue->stop_status = status;
    dialogue->stop_time = seconds_now();
    bool can_answer =
        guest->has_prompted || (!is_other_kernel(dialogue->options) && !guest->relay.awaits_banner);
    if (!can_answer || (status != STATUS_TIMEOUT && status != STATUS_INTERRUPTED))
        dialogue->has_given_up = true;
    else if (!guest->is_at_prompt && !guest->relay.is_muted)
        guest_send(guest, CTRL_C, 1);
}

static void mind_signals(struct dialogue *dialogue, double now)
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

static void give_up(struct dialogue *dialogue, const char *what, double seconds)
{
    relay_reveal(&dialogue->guest.relay);
    print_error("the guest %s within %.0f s", what, seconds);
    dialogue->has_given_up = true;
    if (!dialogue->stop_status)
        dialogue->stop_status = STATUS_CRASH;
}

static void mind_time(struct dialogue *dialogue, double now)
{
    const struct guest *guest = &dialogue->guest;
    double limit = dialogue->options->timeout_seconds;
    if (guest->relay.awaits_banner) {
        /* With words of the user's, QEMU may be waiting for a debugger. */
        if (now - dialogue->activity_start > boot_limit &&
            (limit > 0 || !dialogue->options->qemu_arguments.count))
            give_up(dialogue, "did not boot", boot_limit);
    } else if (dialogue->stop_status) {
        double since = guest->relay.is_muted || guest->last_output > dialogue->stop_time
                           ? guest->last_output
                           : dialogue->stop_time;
        if (now - since > silence_after_stop)
            give_up(dialogue, "did not answer Ctrl-C", silence_after_stop);
    } else if (dialogue->deadline == 0 && limit > 0) {
        dialogue->deadline = now + limit;
    } else if (dialogue->deadline > 0 && now > dialogue->deadline && !guest->relay.is_muted) {
        stop_early(dialogue, STATUS_TIMEOUT);
    }
}

static void show_progress(struct dialogue *dialogue, double now)
{
    const struct guest *guest = &dialogue->guest;
    const struct block_reader *blocks = &guest->relay.blocks;
    double elapsed = now - dialogue->activity_start;
    if ((guest->relay.is_mid_line && guest->relay.is_terminal) || elapsed < progress_delay ||
        now - dialogue->last_progress < progress_period)
        return;
    dialogue->last_progress = now;
    if (blocks->is_inside)
        progress_show("receiving %s, %zu kB", blocks->block.name,
                      blocks->block.content.length / 1000);
    else if (dialogue->activity && dialogue->runs_planned > 1)
        progress_show("%s, %zu of %zu done, %.0f s", dialogue->activity, guest->modules_ended,
                      dialogue->runs_planned, elapsed);
    else if (dialogue->activity)
        progress_show("%s, %.0f s", dialogue->activity, elapsed);
}

bool dialogue_poll(struct dialogue *dialogue, int input)
{
    struct guest *guest = &dialogue->guest;
    bool is_booting = guest->relay.awaits_banner || is_other_kernel(dialogue->options);
    double previous_output = guest->last_output;
    bool has_input = guest_poll(guest, input);
    double now = seconds_now();
    if (is_booting && !guest->relay.awaits_banner && guest->last_output != previous_output)
        dialogue->activity = NULL;
    if (guest->has_prompted)
        guest->relay.guards_screen = false;
    if (input >= 0 && now - guest->last_output > pause_in_output)
        relay_pause(&guest->relay);
    mind_signals(dialogue, now);
    if (!dialogue_is_over(dialogue)) {
        mind_time(dialogue, now);
        show_progress(dialogue, now);
    }
    return has_input;
}

/* Without --prompt, the first unfinished line at which the guest pauses is taken for its prompt,
 * if it ends as prompts do; that last character is looked for from then on. */
static bool shows_prompt(struct dialogue *dialogue)
{
    const struct guest *guest = &dialogue->guest;
    struct buffer line = {0}, *prompt = &dialogue->prompt;
    double quiet = seconds_now() - guest->last_output;
    if (quiet < pause_in_output || guest->relay.blocks.is_inside)
        return false;
    strip_escapes(&guest->last_line, &line);
    while (line.length && line.bytes[line.length - 1] == ' ')
        line.length--;
    if (!prompt->length && line.length && quiet > pause_at_new_prompt &&
        strchr(">$#%:]?", line.bytes[line.length - 1]))
        buffer_add(prompt, line.bytes + line.length - 1, 1);
    while (prompt->length > 1 && prompt->bytes[prompt->length - 1] == ' ')
        prompt->length--;
    bool is_shown =
        prompt->length && line.length >= prompt->length &&
        !memcmp(line.bytes + line.length - prompt->length, prompt->bytes, prompt->length);
    buffer_free(&line);
    return is_shown;
}

bool dialogue_await_prompt(struct dialogue *dialogue)
{
    struct guest *guest = &dialogue->guest;
    while (!guest->is_at_prompt && !dialogue_is_over(dialogue)) {
        dialogue_poll(dialogue, -1);
        if (is_other_kernel(dialogue->options) && !guest->has_prompted && shows_prompt(dialogue))
            guest->is_at_prompt = true;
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
    buffer_clear(&guest->last_line);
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
    buffer_clear(&relay->hidden);
    relay->is_muted = relay->hides_prompt = true;
    if (!dialogue_type(dialogue, line, activity))
        return false;
    relay->is_muted = false;
    return dialogue->guest.line_status == PROF_OK;
}

bool dialogue_export_all(struct dialogue *dialogue)
{
    static const char *const lines[] = {"ProfExport folded", "ProfExport pprof", "ProfExport svg",
                                        "ProfExport csv", "ProfExport trace"};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        if (!dialogue_type_quietly(dialogue, lines[i], "exporting"))
            return false;
    dialogue_type_quietly(dialogue, "ProfExport sections", "exporting"); /* there may be none */
    return !dialogue_is_over(dialogue);
}

int dialogue_finish(struct dialogue *dialogue)
{
    struct guest *guest = &dialogue->guest;
    guest_stop(guest);
    if (dialogue->stop_status == STATUS_TIMEOUT)
        print_error("timed out after %g s (--timeout)", dialogue->options->timeout_seconds);
    else if (dialogue->stop_status == STATUS_INTERRUPTED)
        print_note("Interrupted.");
    int failure = guest_report_failure(guest);
    return dialogue->stop_status ? dialogue->stop_status : failure;
}

int status_for_module(int module_status)
{
    int status = (uint8_t)module_status;
    bool is_taken =
        status == STATUS_OK || (status >= STATUS_REGRESSION && status <= STATUS_FAILURE);
    return module_status && is_taken ? STATUS_MODULE_FAILED : status;
}

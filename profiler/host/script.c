/* Scripts. The input is read as it comes, so another program can drive the shell through a pipe. */
#include "profiler/host/script.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "profiler/host/status.h"
#include "profiler/include/tickprof.h"

enum {
    SILENT_SECONDS_AT_END = 30
};

struct script {
    int input; /* -1 after its end */
    const char *name;
    struct decoder decoder;
    struct buffer text, line;
    bool after_return;
    size_t line_number;
};

static void read_more(struct script *script)
{
    char chunk[BUFSIZ];
    ssize_t count = read(script->input, chunk, sizeof chunk);
    if (count < 0 && errno != EAGAIN)
        fail(STATUS_FAILURE, "cannot read %s: %s", script->name, strerror(errno));
    if (count > 0)
        decoder_feed(&script->decoder, chunk, (size_t)count, &script->text);
    if (count != 0)
        return;
    decoder_finish(&script->decoder, &script->text);
    if (script->text.length && script->text.bytes[script->text.length - 1] != '\n')
        buffer_add(&script->text, "\n", 1);
    script->input = -1;
}

static bool next_line(struct script *script, struct dialogue *dialogue)
{
    while (!dialogue->stop_status && !dialogue_is_over(dialogue)) {
        if (buffer_take_line(&script->text, &script->line, &script->after_return)) {
            script->line_number++;
            return true;
        }
        if (script->input < 0)
            break;
        if (dialogue_poll(dialogue, script->input))
            read_more(script);
    }
    return false;
}

/* The line editor would take control characters for keys: a Tab would complete. */
static bool make_typeable(struct buffer *line)
{
    for (size_t i = 0; i < line->length; i++) {
        if (isspace((unsigned char)line->bytes[i]))
            line->bytes[i] = ' ';
        if (iscntrl((unsigned char)line->bytes[i]))
            return false;
    }
    return true;
}

static int status_for_failed_line(const struct guest *guest, size_t modules_before)
{
    bool is_module = guest->line_status == PROF_ERROR_FAILED &&
                     guest->modules_ended != modules_before && guest->module_status;
    return is_module ? status_for_module(guest->module_status) : STATUS_SCRIPT_ERROR;
}

static bool has_line_failed(const struct dialogue *dialogue)
{
    return !dialogue->stop_status && !dialogue_is_over(dialogue) &&
           dialogue->guest.line_status != PROF_OK;
}

static int type_line(struct script *script, struct dialogue *dialogue)
{
    struct guest *guest = &dialogue->guest;
    size_t modules_before = guest->modules_ended;
    if (!make_typeable(&script->line)) {
        relay_end_line(&guest->relay);
        print_error("%s, line %zu, holds a control character; a script is UTF-8 text", script->name,
                    script->line_number);
        return STATUS_SCRIPT_ERROR;
    }
    dialogue_type(dialogue, script->line.bytes, guest->has_prompted ? "running" : NULL);
    if (!has_line_failed(dialogue))
        return STATUS_OK;
    relay_end_line(&guest->relay);
    print_note("Stopped at the error in %s, line %zu.", script->name, script->line_number);
    return status_for_failed_line(guest, modules_before);
}

/* A kernel that shows no prompt may still be at work, so it gets time to finish. */
static void await_last_prompt(struct dialogue *dialogue)
{
    while (!dialogue_sees_prompt(dialogue) && !dialogue_is_over(dialogue)) {
        if (dialogue_is_guessing(dialogue) && dialogue->options->timeout_seconds == 0 &&
            guest_quiet_seconds(&dialogue->guest) > SILENT_SECONDS_AT_END) {
            relay_end_line(&dialogue->guest.relay);
            print_note("Powering off: the input has ended, and the guest was silent for %d s.\n"
                       "With --timeout it may be silent for longer.",
                       SILENT_SECONDS_AT_END);
            return;
        }
        dialogue_poll(dialogue, -1);
    }
}

int script_type(struct dialogue *dialogue, int input, const char *name)
{
    struct script script = {.input = input, .name = name};
    int status = STATUS_OK;
    if (dialogue_await_prompt(dialogue) && has_line_failed(dialogue)) {
        relay_end_line(&dialogue->guest.relay);
        print_note("Stopped at the error in the startup script.");
        status = status_for_failed_line(&dialogue->guest, 0);
    }
    while (status == STATUS_OK && next_line(&script, dialogue))
        status = type_line(&script, dialogue);
    await_last_prompt(dialogue);
    decoder_finish(&script.decoder, &script.text);
    buffer_free(&script.text);
    buffer_free(&script.line);
    return status;
}

/* Scripts. The input is read as it comes, so another program can drive the shell through a pipe. */
#include "profiler/host/qemu/script.h"

#include "profiler/host/system/text.h"
#include "profiler/include/tickprof.h"

enum {
    SILENT_SECONDS_AT_END = 30
};

struct script {
    int input; /* -1 after its end */
    const char *name;
    struct text_decoder decoder;
    GString *text, *line;
    size_t line_number;
};

static bool next_line(struct script *script, struct dialogue *dialogue)
{
    GString *text = script->text;
    while (!dialogue->stop_status && !dialogue_is_over(dialogue)) {
        const char *end = memchr(text->str, '\n', text->len);
        if (end || (script->input < 0 && text->len)) {
            gssize length = end ? end - text->str : (gssize)text->len;
            g_string_append_len(g_string_truncate(script->line, 0), text->str, length);
            g_string_erase(text, 0, length + (end != NULL));
            script->line_number++;
            return true;
        }
        if (script->input < 0)
            break;
        if (dialogue_poll(dialogue, script->input) &&
            !text_read(&script->decoder, script->input, script->name, text))
            script->input = -1;
    }
    return false;
}

/* The line editor would take control characters for keys: a Tab would complete. */
static bool make_typeable(GString *line)
{
    for (size_t i = 0; i < line->len; i++) {
        if (g_ascii_isspace(line->str[i]))
            line->str[i] = ' ';
        if (g_ascii_iscntrl(line->str[i]))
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
    if (!make_typeable(script->line)) {
        relay_end_line(&guest->relay);
        print_error("%s, line %zu, holds a control character; a script is UTF-8 text", script->name,
                    script->line_number);
        return STATUS_SCRIPT_ERROR;
    }
    if (!guest->is_at_prompt && !guest->has_received) {
        relay_end_line(&guest->relay);
        print_note("No prompt was seen, so typing begins blind. --prompt TEXT names one.");
    }
    dialogue_type(dialogue, script->line->str, guest->has_prompted ? "running" : NULL);
    if (!has_line_failed(dialogue))
        return STATUS_OK;
    relay_end_line(&guest->relay);
    print_note("Stopped at the error in %s, line %zu.", script->name, script->line_number);
    return status_for_failed_line(guest, modules_before);
}

/* A kernel that shows no prompt may still be working, so it gets time to finish. */
static void await_last_prompt(struct dialogue *dialogue)
{
    bool runs_on = dialogue->has_own_end && !dialogue->guest.has_received;
    while ((runs_on || !dialogue_sees_prompt(dialogue)) && !dialogue_is_over(dialogue)) {
        if (dialogue_is_guessing(dialogue) && dialogue->guest.machine->timeout_seconds == 0 &&
            !dialogue->has_own_end &&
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
    g_autoptr(GString) text = g_string_new(""), line = g_string_new("");
    struct script script = {.input = input, .name = name, .text = text, .line = line};
    int status = STATUS_OK;
    if (dialogue_await_prompt(dialogue) && has_line_failed(dialogue)) {
        relay_end_line(&dialogue->guest.relay);
        print_note("Stopped at the error in the startup script.");
        status = status_for_failed_line(&dialogue->guest, 0);
    }
    while (status == STATUS_OK && next_line(&script, dialogue))
        status = type_line(&script, dialogue);
    await_last_prompt(dialogue);
    return status;
}

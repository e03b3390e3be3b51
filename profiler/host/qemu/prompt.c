/* Another kernel's prompt. */
#include "profiler/host/qemu/prompt.h"

#define PROMPT_ENDINGS ">$#"
#define PROGRESS_BAR "##"

/* In seconds. */
static const double pause_at_same_prompt = 0.001;
static const double pause_at_known_prompt = 0.05;
static const double pause_at_new_prompt = 1;
static const double pause_without_prompt = 3;
static const double pause_while_booting = 30;
static const double pause_in_firmware = 15;

bool prompt_is_shown(GString *prompt, struct guest *guest)
{
    double quiet = guest_quiet_seconds(guest);
    /* Before a newline, it could be a line editor that draws its prompt again. */
    bool is_same = guest->has_new_line && g_string_equal(guest->last_line, guest->last_prompt);
    if (quiet < (is_same ? pause_at_same_prompt : pause_at_known_prompt) ||
        guest->relay.blocks.is_inside)
        return false;
    g_autoptr(GString) plain = strip_escapes(guest->last_line);
    const char *line = g_strchomp(plain->str);
    const char *last = *line ? line + strlen(line) - 1 : NULL;
    if (!prompt->len && last && quiet > pause_at_new_prompt && strchr(PROMPT_ENDINGS, *last) &&
        !g_str_has_suffix(line, PROGRESS_BAR))
        g_string_assign(prompt, last);
    if (!prompt->len || !g_str_has_suffix(line, prompt->str))
        return false;
    g_string_assign(guest->last_prompt, guest->last_line->str);
    return true;
}

/* A kernel may be silent for long while it boots, and would lose a line that is typed then. A short
 * time limit must still leave room for the lines. */
static double pause_before_first_line(const struct guest *guest)
{
    /* UEFI firmware prints on the serial port too. */
    bool is_in_kernel = guest->has_printed && !guest->machine->uefi;
    double least = is_in_kernel ? pause_without_prompt : pause_in_firmware;
    double limit = guest->machine->timeout_seconds;
    return limit > 0 ? CLAMP(limit / 4, least, pause_while_booting) : pause_while_booting;
}

bool prompt_is_overdue(const struct guest *guest)
{
    return guest_quiet_seconds(guest) >
           (guest->has_received ? pause_without_prompt : pause_before_first_line(guest));
}

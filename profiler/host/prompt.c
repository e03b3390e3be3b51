/* Another kernel's prompt. */
#include "profiler/host/prompt.h"

#include <string.h>

#define PROMPT_ENDINGS ">$#"

/* In seconds. */
static const double pause_at_known_prompt = 0.05;
static const double pause_at_new_prompt = 1;
static const double pause_without_prompt = 3;
static const double pause_in_firmware = 15;

static void trim_spaces(struct buffer *text)
{
    while (text->length && text->bytes[text->length - 1] == ' ')
        text->length--;
}

bool prompt_is_shown(struct buffer *prompt, const struct guest *guest)
{
    double quiet = guest_quiet_seconds(guest);
    if (quiet < pause_at_known_prompt || guest->relay.blocks.is_inside)
        return false;
    struct buffer line = {0};
    strip_escapes(&guest->last_line, &line);
    trim_spaces(&line);
    trim_spaces(prompt);
    const char *end = line.bytes + line.length;
    if (!prompt->length && line.length && quiet > pause_at_new_prompt && end[-1] &&
        strchr(PROMPT_ENDINGS, end[-1]))
        buffer_add(prompt, end - 1, 1);
    bool is_shown = prompt->length && line.length >= prompt->length &&
                    memcmp(end - prompt->length, prompt->bytes, prompt->length) == 0;
    buffer_free(&line);
    return is_shown;
}

bool prompt_is_overdue(const struct guest *guest, const struct options *options)
{
    /* UEFI firmware prints on the serial port too, and would eat the line. */
    bool is_in_kernel = guest->has_listened || (guest->has_spoken && !options->uefi);
    return guest_quiet_seconds(guest) > (is_in_kernel ? pause_without_prompt : pause_in_firmware);
}

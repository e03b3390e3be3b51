/* Serial output on its way to the user. Lines are sorted first, then escape sequences. */
#include "profiler/host/relay.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "profiler/host/folder.h"
#include "profiler/host/status.h"

#define BANNER_WORD "Tickprof"
#define SCREEN_COMMANDS "HJfhlc" /* the last letters of: place, erase, set a mode, reset */

enum {
    MAX_HELD = 1024
};

void relay_start(struct relay *relay)
{
    relay->is_terminal = isatty(STDOUT_FILENO);
    relay->has_color = wants_color(STDOUT_FILENO);
}

static void flush(struct relay *relay)
{
    if (!relay->output.length)
        return;
    progress_clear();
    if (!write_all(STDOUT_FILENO, relay->output.bytes, relay->output.length)) {
        if (errno == EPIPE)
            exit(STATUS_SIGNAL + SIGPIPE);
        fail(STATUS_FAILURE, "cannot write the output: %s", strerror(errno));
    }
    buffer_clear(&relay->output);
}

static bool allows_sequence(const struct relay *relay, char last)
{
    if (last == 'm')
        return relay->has_color;
    return relay->is_terminal && !(relay->guards_screen && strchr(SCREEN_COMMANDS, last));
}

static void show_byte(struct relay *relay, char byte)
{
    if (escape_step(&relay->escape, byte)) {
        buffer_add(&relay->sequence, &byte, 1);
        if (relay->escape != ESCAPE_NONE)
            return;
        if (allows_sequence(relay, byte))
            buffer_add(&relay->output, relay->sequence.bytes, relay->sequence.length);
    } else if (byte != '\r' || relay->is_terminal) {
        buffer_add(&relay->output, &byte, 1);
        if (byte != '\r')
            relay->is_mid_line = byte != '\n';
    }
    buffer_clear(&relay->sequence);
}

static void release(struct relay *relay, size_t count)
{
    if (relay->is_muted || relay->awaits_banner)
        buffer_add(&relay->hidden, relay->held.bytes, count);
    else
        for (size_t i = 0; i < count; i++)
            show_byte(relay, relay->held.bytes[i]);
    buffer_drop_front(&relay->held, count);
}

/* Where `text` starts in the held bytes, whole or cut off by their end; else their length. */
static size_t find_start(const struct buffer *held, const char *text)
{
    size_t length = strlen(text), at = 0;
    for (; at < held->length; at++) {
        size_t left = held->length - at;
        if (memcmp(held->bytes + at, text, left < length ? left : length) == 0)
            break;
    }
    return at;
}

static void end_line(struct relay *relay, enum block_step step, char byte)
{
    struct buffer *held = &relay->held;
    if (relay->awaits_banner && memmem(held->bytes, held->length, BANNER_WORD, strlen(BANNER_WORD)))
        relay->awaits_banner = false;
    if (relay->hides_next_line || step == BLOCK_OWN_LINE)
        buffer_clear(held);
    release(relay, held->length);
    if (byte == '\n')
        relay->hides_next_line = false;
}

static bool holds_whole_lines(const struct relay *relay)
{
    return relay->awaits_banner || relay->hides_next_line || relay->hides_prompt ||
           block_reader_may_own_line(&relay->blocks);
}

void relay_feed(struct relay *relay, const char *bytes, size_t count)
{
    struct buffer *held = &relay->held;
    for (size_t i = 0; i < count; i++) {
        bool is_end = bytes[i] == '\r' || bytes[i] == '\n';
        buffer_add(held, &bytes[i], 1);
        enum block_step step = BLOCK_OTHER_LINE;
        if (relay->blocks.found)
            step = block_reader_step(&relay->blocks, bytes[i]);
        if (is_end)
            end_line(relay, step, bytes[i]);
    }
    if (!holds_whole_lines(relay))
        release(relay, relay->blocks.found ? find_start(held, BLOCK_BEGIN) : held->length);
    else if (held->length > MAX_HELD && !relay->hides_next_line)
        release(relay, held->length - MAX_HELD / 2);
    flush(relay);
}

void relay_pause(struct relay *relay)
{
    if (holds_whole_lines(relay))
        return;
    release(relay, relay->held.length);
    flush(relay);
}

static void drop_prompt(struct buffer *held)
{
    struct buffer plain = {0};
    strip_escapes(held, &plain);
    plain.length = find_start(&plain, SHELL_PROMPT);
    buffer_free(held);
    *held = plain;
}

void relay_prompt(struct relay *relay)
{
    block_reader_cut(&relay->blocks);
    relay->awaits_banner = relay->hides_next_line = false;
    if (relay->hides_prompt)
        drop_prompt(&relay->held);
    release(relay, relay->held.length);
    flush(relay);
}

void relay_end_line(struct relay *relay)
{
    if (relay->is_mid_line)
        buffer_add(&relay->output, "\n", 1);
    relay->is_mid_line = false;
    flush(relay);
}

void relay_reveal(struct relay *relay)
{
    bool was_guarded = relay->guards_screen;
    relay->guards_screen = true;
    for (size_t i = 0; i < relay->hidden.length; i++)
        show_byte(relay, relay->hidden.bytes[i]);
    relay->guards_screen = was_guarded;
    buffer_clear(&relay->hidden);
    relay_end_line(relay);
}

void relay_finish(struct relay *relay)
{
    if (!relay->blocks.is_inside)
        release(relay, relay->held.length);
    buffer_clear(&relay->held);
    relay_end_line(relay);
    if (relay->blocks.found)
        block_reader_finish(&relay->blocks);
}

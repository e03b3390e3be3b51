/* Serial output on its way to the user, in two steps. Bytes wait in `held` until it is known
 * whether their line is to be shown, hidden or dropped. Those that are shown then lose the escape
 * sequences that the output cannot take. */
#include "profiler/host/qemu/relay.h"

#include "profiler/host/system/file.h"

#define BANNER_WORD "Tickprof"
#define SCREEN_COMMANDS "HJfhlc" /* the last letters of: place, erase, set a mode, reset */

enum {
    MAX_HELD = 1024
};

void relay_start(struct relay *relay)
{
    relay->is_terminal = isatty(STDOUT_FILENO);
    relay->has_color = wants_color(STDOUT_FILENO);
    relay->held = g_string_new("");
    relay->hidden = g_string_new("");
    relay->sequence = g_string_new("");
    relay->output = g_string_new("");
}

static void flush(struct relay *relay)
{
    if (!relay->output->len)
        return;
    progress_clear();
    if (!write_all(STDOUT_FILENO, relay->output->str, relay->output->len)) {
        if (errno == EPIPE && !relay->outlives_reader)
            exit(STATUS_SIGNAL + SIGPIPE);
        if (errno != EPIPE)
            fail(STATUS_FAILURE, "cannot write the output: %s", strerror(errno));
    }
    g_string_truncate(relay->output, 0);
}

static bool allows_sequence(const struct relay *relay, char last)
{
    if (last == 'm')
        return relay->has_color;
    return relay->is_terminal && !(relay->protects_screen && strchr(SCREEN_COMMANDS, last));
}

/* By lines, since a time that the module prints may have another length in each run. */
static bool was_shown_before(struct relay *relay, char byte)
{
    struct output_place at = relay->place, end = relay->resumes_at;
    relay->place = byte == '\n' ? (struct output_place){at.lines + 1, 0}
                                : (struct output_place){at.lines, at.column + 1};
    return at.lines < end.lines ||
           (at.lines == end.lines && at.column < end.column && byte != '\n');
}

static void show_byte(struct relay *relay, char byte)
{
    if (escape_step(&relay->escape, byte)) {
        g_string_append_c(relay->sequence, byte);
        if (relay->escape != ESCAPE_NONE)
            return;
        if (allows_sequence(relay, byte))
            g_string_append_len(relay->output, relay->sequence->str, (gssize)relay->sequence->len);
    } else if (byte != '\r' || relay->is_terminal) {
        g_string_append_c(relay->output, byte);
        if (byte != '\r')
            relay->is_mid_line = byte != '\n';
    }
    g_string_truncate(relay->sequence, 0);
}

static void release(struct relay *relay, size_t count)
{
    if (relay->is_muted || relay->awaits_banner)
        g_string_append_len(relay->hidden, relay->held->str, (gssize)count);
    else
        for (size_t i = 0; i < count; i++)
            if (!was_shown_before(relay, relay->held->str[i]))
                show_byte(relay, relay->held->str[i]);
    g_string_erase(relay->held, 0, (gssize)count);
}

/* Where `text` starts in the held bytes, whole or cut off by their end; else their length. */
static size_t find_start(const GString *held, const char *text)
{
    size_t length = strlen(text), at = 0;
    for (; at < held->len; at++) {
        size_t left = held->len - at;
        if (memcmp(held->str + at, text, left < length ? left : length) == 0)
            break;
    }
    return at;
}

static void end_line(struct relay *relay, enum block_step step, char byte)
{
    GString *held = relay->held;
    if (relay->awaits_banner && memmem(held->str, held->len, BANNER_WORD, strlen(BANNER_WORD)))
        relay->awaits_banner = false;
    if (relay->hides_next_line || step == BLOCK_OWN_LINE)
        g_string_truncate(held, 0);
    release(relay, held->len);
    if (byte == '\n')
        relay->hides_next_line = false;
}

static bool holds_whole_lines(const struct relay *relay)
{
    return relay->awaits_banner || relay->hides_next_line || relay->hides_prompt ||
           relay->blocks.is_inside;
}

void relay_feed(struct relay *relay, const char *bytes, size_t count)
{
    GString *held = relay->held;
    for (size_t i = 0; i < count; i++) {
        bool is_end = bytes[i] == '\r' || bytes[i] == '\n';
        g_string_append_c(held, bytes[i]);
        enum block_step step = BLOCK_OTHER_LINE;
        if (relay->blocks.found)
            step = block_reader_step(&relay->blocks, bytes[i]);
        if (is_end)
            end_line(relay, step, bytes[i]);
    }
    if (!holds_whole_lines(relay))
        release(relay, relay->blocks.found ? find_start(held, BLOCK_MARKER) : held->len);
    else if (held->len > MAX_HELD && !relay->hides_next_line)
        release(relay, held->len - MAX_HELD / 2);
    flush(relay);
}

void relay_pause(struct relay *relay)
{
    if (holds_whole_lines(relay))
        return;
    release(relay, relay->held->len);
    flush(relay);
}

void relay_prompt(struct relay *relay)
{
    block_reader_cut(&relay->blocks);
    relay->awaits_banner = relay->hides_next_line = false;
    if (relay->hides_prompt) {
        g_autoptr(GString) plain = strip_escapes(relay->held);
        g_string_assign(relay->held,
                        g_string_truncate(plain, find_start(plain, SHELL_PROMPT))->str);
    }
    release(relay, relay->held->len);
    flush(relay);
}

void relay_end_line(struct relay *relay)
{
    if (relay->is_mid_line)
        g_string_append_c(relay->output, '\n');
    relay->is_mid_line = false;
    flush(relay);
}

void relay_show_hidden(struct relay *relay)
{
    bool was_protected = relay->protects_screen;
    relay->protects_screen = true;
    for (size_t i = 0; i < relay->hidden->len; i++)
        show_byte(relay, relay->hidden->str[i]);
    relay->protects_screen = was_protected;
    g_string_truncate(relay->hidden, 0);
    relay_end_line(relay);
}

void relay_finish(struct relay *relay)
{
    if (!relay->blocks.is_inside)
        release(relay, relay->held->len);
    g_string_truncate(relay->held, 0);
    relay_end_line(relay);
    if (relay->blocks.found)
        block_reader_finish(&relay->blocks);
}

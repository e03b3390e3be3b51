/* Passes the guest's serial output to standard output, less what the user should not see:
 * the firmware's noise, export blocks that are being saved, and the launcher's own dialogue. */
#ifndef HOST_RELAY_H
#define HOST_RELAY_H

#include "profiler/host/result/block.h"

#define SHELL_PROMPT "tickprof> "

struct output_place {
    size_t lines, column;
};

struct relay {
    /* Set by the owner, at any time. */
    struct block_reader blocks; /* with `found` set, blocks are taken out of the output */
    bool awaits_banner;         /* nothing is shown before our kernel's first line */
    bool protects_screen;       /* the guest may not clear the screen or place the cursor */
    bool hides_prompt, hides_next_line, is_muted;
    bool outlives_reader;           /* a closed pipe only loses the output */
    struct output_place resumes_at; /* an earlier guest has shown the same output up to here */

    bool is_terminal, has_color;
    struct output_place place;
    bool is_mid_line;  /* something is on the cursor's line */
    GString *held;     /* the end of the current line, not yet shown */
    GString *hidden;   /* what was kept back while muted, or before the banner */
    GString *sequence; /* an escape sequence so far */
    enum escape_state escape;
    GString *output;
};

void relay_start(struct relay *relay);
void relay_feed(struct relay *relay, const char *bytes, size_t count);

/* The guest has paused: shows what was held back only because it could have begun a block. */
void relay_pause(struct relay *relay);

/* The guest waits for a line, so no block is under way and nothing more is held back. */
void relay_prompt(struct relay *relay);

/* Ends the cursor's line, before a message of the launcher's. */
void relay_end_line(struct relay *relay);

/* Shows what was hidden, as it may tell why the guest failed. */
void relay_show_hidden(struct relay *relay);

void relay_finish(struct relay *relay);

#endif

/* Types lines at a guest's shell, one for each prompt, and handles the time limit and Ctrl-C.
 *
 * At the limit, or at SIGINT, the guest gets a Ctrl-C and the dialogue may go on, to fetch the
 * profile so far. A second SIGINT, another signal, or a guest that stays silent ends it. */
#ifndef HOST_DIALOGUE_H
#define HOST_DIALOGUE_H

#include "profiler/host/qemu/guest.h"

struct dialogue {
    struct guest guest;

    /* For the line of progress. */
    const char *activity;
    size_t runs_planned;
    double activity_start, last_progress;

    double deadline; /* 0 for none */
    int stop_status; /* STATUS_TIMEOUT, or STATUS_SIGNAL plus a signal, once stopped early */
    double stop_time;
    unsigned ctrl_c_count;
    bool has_given_up;
    bool has_own_end; /* so a guest that is silent, or was given no line, is left to run */

    /* For a kernel with no debug console. */
    GString *prompt;
};

void dialogue_start(struct dialogue *dialogue, const struct machine *machine);

/* One short turn, as guest_poll. */
bool dialogue_poll(struct dialogue *dialogue, int input);

/* True once no more prompts will come. */
bool dialogue_is_over(const struct dialogue *dialogue);

/* True for another kernel, unless it has announced a prompt on the debug console. */
bool dialogue_is_guessing(const struct dialogue *dialogue);

bool dialogue_sees_prompt(struct dialogue *dialogue);

/* These return false if no prompt came. `activity` may be NULL, for no progress. */
bool dialogue_await_prompt(struct dialogue *dialogue);
bool dialogue_type(struct dialogue *dialogue, const char *line, const char *activity);

/* Types a line of the launcher's own, and shows none of it. True if the line succeeded. */
bool dialogue_type_quietly(struct dialogue *dialogue, const char *line, const char *activity);

/* Ends QEMU. If the dialogue ended early or badly, says why and returns the exit status; else 0. */
int dialogue_finish(struct dialogue *dialogue);

/* After that: the status that the guest chose as it powered off, or 0. */
int dialogue_exit_status(const struct dialogue *dialogue);

/* The launcher's exit status for a module's. */
int status_for_module(int module_status);

#endif

/* Guesses when a kernel that does not use the debug console waits for a line.
 *
 * Without --prompt, the first unfinished line that ends as prompts do, and at which the guest
 * pauses, is taken for its prompt. Its last character is looked for from then on.
 *
 * Time races while an exact guest idles, so a line that was a prompt before is answered at once. */
#ifndef HOST_PROMPT_H
#define HOST_PROMPT_H

#include "profiler/host/qemu/guest.h"

/* `prompt` is empty until one is given or learnt. */
bool prompt_is_shown(GString *prompt, struct guest *guest);

/* For a guest with no known prompt: true once it has been quiet for long enough to be listening. */
bool prompt_is_overdue(const struct guest *guest);

#endif

/* The footer's lines for a weighted kind. */
#include "profiler/view/page.h"

void prof_put_weights_footer(struct prof_sink *out, const struct prof_tally *tally)
{
    const struct prof_weights_profile *weights = tally->profile->weights;
    bool is_exact = !tally->kind->error && !weights->dropped;
    prof_put(out, "%s%lu event%s in %u stack%s%s\n", tally->kind->error ? "About " : "",
             tally->events, tally->events == 1 ? "" : "s", tally->samples,
             tally->samples == 1 ? "" : "s", is_exact ? "; every one is counted" : "");
    if (tally->kind->error)
        prof_put_note(out, "for more room, give with= fewer kinds, or lower depth");
    if (weights->lacked_stack_bounds)
        prof_put_note(out, "for callers, give prof_task_switch a task's stack_low and stack_high");
    if (weights->lacked_kinds)
        prof_put_note(out,
                      "with=all met more kinds of PROF_SAMPLE than it holds; name those to keep");
}

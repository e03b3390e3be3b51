/* The lines under the Sections report. */
#include "profiler/view/section/view.h"

static void put_problem_words(struct prof_sink *out, const struct prof_problem *problem,
                              const struct prof_section_limits *limits)
{
    static const char *const formats[PROF_PROBLEM_KINDS] = {
        [PROF_PROBLEM_NO_BEGIN] = "ended without a begin",
        [PROF_PROBLEM_CROSSED] = "was open when %s ended: crossed, or a longjmp",
        [PROF_PROBLEM_LEFT_OPEN] = "was still open when %s ended",
        [PROF_PROBLEM_JUMPED_OUT] = "was left by a longjmp, or its return was missed",
        [PROF_PROBLEM_BEGAN_AGAIN] = "began again before it reached its end",
        [PROF_PROBLEM_TOO_DEEP] = "was not timed: the limit is %s nested sections",
        [PROF_PROBLEM_TOO_MANY] = "was not timed: the limit is %s sections",
        [PROF_PROBLEM_TOO_MANY_TASKS] = "was not timed: the limit is %s tasks in sections",
        [PROF_PROBLEM_TOO_MANY_UNITS] = "did not count %s: the limit is %u units",
        [PROF_PROBLEM_NOT_TIMED] = "was not timed: %s",
        [PROF_PROBLEM_NOT_PAUSED] = "could not pause in an interrupt or under a lock"};
    const uint32_t limit[PROF_PROBLEM_KINDS] = {[PROF_PROBLEM_TOO_DEEP] = limits->depth,
                                                [PROF_PROBLEM_TOO_MANY] = limits->sections,
                                                [PROF_PROBLEM_TOO_MANY_TASKS] = limits->stacks};
    enum prof_problem_kind kind = problem->kind;
    prof_put(out, formats[kind], limit[kind] ? prof_decimal(limit[kind], 0).text : problem->other,
             PROF_MAX_UNITS);
}

static void put_section_problems(struct prof_sink *out, const struct prof_section_profile *profile)
{
    for (uint32_t i = 0; i < profile->problem_count; i++) {
        const struct prof_problem *problem = &profile->problems[i];
        prof_put(out, PROF_YELLOW "Warning: %s ", problem->name);
        put_problem_words(out, problem, &profile->limits);
        if (problem->count > 1)
            prof_put(out, " (%lu times)", problem->count);
        prof_put(out, PROF_PLAIN "\n");
    }
    if (profile->unlisted_problems)
        prof_put(out, PROF_YELLOW "Warning: and %lu more like these" PROF_PLAIN "\n",
                 profile->unlisted_problems);
}

static void put_notes_of_section(struct prof_sink *out, const struct prof_section_node *node)
{
    const struct prof_section_totals *totals = node->totals;
    if (totals->flags & PROF_SECTION_OPEN)
        prof_put_note(out, "a task is in %s now; that call counts when it ends", totals->name);
    if (!node->shown)
        return;
    if (totals->recursive_calls)
        prof_put_note(out, "%lu of the calls of %s were recursive; their time counts once",
                      totals->recursive_calls, totals->name);
    if (node->parent && totals->in_parent < totals->total)
        prof_put_note(out, "%s spent %s%% of its time outside %s", totals->name,
                      prof_percent(totals->total - totals->in_parent, totals->total).text,
                      node->parent->totals->name);
    if (totals->flags & PROF_SECTION_MAY_LOSE_HITS)
        prof_put_note(out, "hits of %s can be lost: other CPUs or tasks share its code",
                      totals->name);
}

void prof_put_section_notes(struct prof_sink *out, const struct prof_section_tree *tree)
{
    const struct prof_section_profile *profile = tree->profile;
    bool has_probes = false;
    put_section_problems(out, profile);
    for (const struct prof_section_node *node = tree->first; node; node = node->next) {
        put_notes_of_section(out, node);
        has_probes |= node->totals->calls && node->totals->flags & PROF_SECTION_PROBED;
    }
    if (has_probes && profile->clock.kind == PROF_CLOCK_FAST)
        prof_put_note(out, "on this clock a probe can add 100 us to a call; use -icount shift=3");
    if (profile->several_tasks_mark_frames)
        prof_put_note(
            out, "several tasks close frames, so a frame runs from any one's mark to the next");
    for (uint32_t i = 0; i < profile->exclusion_count; i++)
        prof_put(out, "%s is excluded from %s.\n",
                 profile->sections[profile->exclusions[i].inner].name,
                 profile->sections[profile->exclusions[i].outer].name);
    for (const struct prof_section_node *node = tree->first; node; node = node->next)
        if (node->totals->flags & PROF_SECTION_BREAKS)
            prof_put(out, "Tasks pause at %s.\n", node->totals->name);
}

/* The lines under the Sections report. */
#include "profiler/core/clock.h"
#include "profiler/section/report.h"

static void print_problem_words(const struct prof_problem *problem)
{
    const struct prof_section_limits *limits = &prof_sections.limits;
    switch (problem->kind) {
    case PROF_PROBLEM_NO_BEGIN:
        prof_print("ended without a begin");
        break;
    case PROF_PROBLEM_CROSSED:
        prof_print("was open when %s ended: crossed, or a longjmp", problem->other);
        break;
    case PROF_PROBLEM_LEFT_OPEN:
        prof_print("was still open when %s ended", problem->other);
        break;
    case PROF_PROBLEM_JUMPED_OUT:
        prof_print("was left by a longjmp, or its return was missed");
        break;
    case PROF_PROBLEM_BEGAN_AGAIN:
        prof_print("began again before it reached its end");
        break;
    case PROF_PROBLEM_TOO_DEEP:
        prof_print("was not timed: the limit is %u nested sections", limits->depth);
        break;
    case PROF_PROBLEM_TOO_MANY:
        prof_print("was not timed: the limit is %u sections", limits->sections);
        break;
    case PROF_PROBLEM_TOO_MANY_TASKS:
        prof_print("was not timed: the limit is %u tasks in sections", limits->stacks);
        break;
    case PROF_PROBLEM_TOO_MANY_UNITS:
        prof_print("did not count %s: the limit is %u units", problem->other, PROF_MAX_UNITS);
        break;
    case PROF_PROBLEM_NOT_TIMED:
        prof_print("was not timed: %s", problem->other);
        break;
    default:
        prof_print("could not pause in an interrupt or under a lock");
        break;
    }
}

static void print_section_problems(void)
{
    for (uint32_t i = 0; i < prof_sections.problem_count; i++) {
        uint64_t flags = prof_sections_lock();
        struct prof_problem problem = prof_sections.problems[i];
        prof_sections_unlock(flags);

        prof_print(PROF_YELLOW "Warning: %s ", problem.name);
        print_problem_words(&problem);
        if (problem.count > 1)
            prof_print(" (%lu times)", problem.count);
        prof_print(PROF_PLAIN "\n");
    }
    if (prof_sections.unlisted_problems)
        prof_print(PROF_YELLOW "Warning: and %lu more like these" PROF_PLAIN "\n",
                   prof_sections.unlisted_problems);
}

static void print_notes_of_row(const struct prof_section_row *row)
{
    const char *name = row->section.name;
    if (row->is_open)
        prof_note("a task is in %s now; that call counts when it ends", name);
    if (!row->shown)
        return;
    if (row->recursive_calls)
        prof_note("%lu of the calls of %s were recursive; their time counts once",
                  row->recursive_calls, name);
    if (row->parent && row->in_parent < row->total)
        prof_note("%s spent %s%% of its time outside %s", name,
                  prof_percent(row->total - row->in_parent, row->total).text,
                  row->parent->section.name);
    if (row->section.may_lose_hits)
        prof_note("hits of %s can be lost: other CPUs or tasks share its code", name);
}

static void print_section_settings(const struct prof_section_summary *summary)
{
    const struct prof_section *sections = prof_sections.sections;
    for (uint32_t i = 0; i < prof_sections.exclusion_count; i++) {
        struct prof_exclusion pair = prof_sections.exclusions[i];
        prof_print("%s is excluded from %s.\n", sections[pair.inner].name,
                   sections[pair.outer].name);
    }
    for (uint32_t i = 0; i < summary->count; i++)
        if (summary->rows[i]->section.breaks)
            prof_print("Tasks pause at %s.\n", summary->rows[i]->section.name);
}

void prof_print_section_notes(const struct prof_section_summary *summary)
{
    print_section_problems();
    bool has_probes = false;
    for (uint32_t i = 0; i < summary->count; i++) {
        print_notes_of_row(summary->rows[i]);
        has_probes |= summary->rows[i]->calls && summary->rows[i]->section.probed;
    }
    if (has_probes && prof_clock() == PROF_CLOCK_FAST)
        prof_note("on this clock a probe can add 100 us to a call; use -icount shift=3");
    if (summary->frames.several_tasks)
        prof_note("several tasks close frames, so a frame runs from any one's mark to the next");
    print_section_settings(summary);
}

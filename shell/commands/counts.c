/* ProfCounts. */
#include "shell/commands/sampling.h"

#if PROF_WITH_RECORDINGS

static const char *const counts_orders[] = {"self", "calls", NULL};

enum {
    COUNTS_TOP,
    COUNTS_SORT,
    COUNTS_CPU
};
static const struct prof_parameter counts_parameters[] = {
    [COUNTS_TOP] = PROF_PARAMETER(NUMBER, "top", "How many functions to show", .min = 1,
                                  .max = UINT32_MAX, .preset = PROF_DEFAULT_ROWS),
    [COUNTS_SORT] =
        PROF_PARAMETER(CHOICE, "sort", "The column to sort by", .choices = counts_orders),
    [COUNTS_CPU] = PROF_PARAMETER(CPU, "cpu_num", "Only this CPU's counts", .alias = "cpu",
                                  .preset = PROF_ALL_CPUS, .named_only = true),
};

static enum prof_status run_counts(const struct prof_arguments *arguments)
{
    struct prof_filter filter = {.command = "ProfCounts",
                                 .cpu = prof_argument_number(arguments, COUNTS_CPU),
                                 .by_symbol = true,
                                 .may_choose_no_sample = true};
    struct prof_counts_options options = {prof_argument_number(arguments, COUNTS_TOP),
                                          prof_argument_number(arguments, COUNTS_SORT) != 0};
    return prof_show(&filter, prof_view_counts, &options);
}

const struct prof_command prof_counts_command =
    PROF_COMMAND("ProfCounts", "Shows a recording's exact calls and instructions",
                 "ProfCounts sort=calls", run_counts, PROF_PARAMETERS(counts_parameters));

#endif

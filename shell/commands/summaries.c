/* ProfStatus, ProfFuncs and ProfTasks. */
#include "shell/commands/sampling.h"

static enum prof_status run_status(const struct prof_arguments *arguments)
{
    (void)arguments;
    struct prof_report report;
    enum prof_status status = prof_report_begin(&report);
    if (status == PROF_OK) {
        prof_view_status(report.profile, report.out);
        prof_report_end();
    }
    return status;
}

const struct prof_command prof_status_command =
    PROF_COMMAND("ProfStatus", "Shows the state, the array's use and any fault of the port",
                 "ProfStatus", run_status);

enum {
    FUNCTIONS_TOP,
    FUNCTIONS_SORT,
    FUNCTIONS_FILTER
};
static const struct prof_parameter functions_parameters[] = {
    [FUNCTIONS_TOP] = PROF_PARAMETER(NUMBER, "top", "How many functions to show", .min = 1,
                                     .max = UINT32_MAX, .preset = PROF_DEFAULT_ROWS),
    [FUNCTIONS_SORT] =
        PROF_PARAMETER(CHOICE, "sort", "The column to sort by", .choices = prof_time_kind_names),
    [FUNCTIONS_FILTER] = PROF_FRAME_PARAMETERS,
};

static enum prof_status run_functions(const struct prof_arguments *arguments)
{
    struct prof_filter filter = prof_argument_frame_filter(arguments, FUNCTIONS_FILTER);
    struct prof_function_options options = {
        .top = prof_argument_number(arguments, FUNCTIONS_TOP),
        .by_total = prof_argument_number(arguments, FUNCTIONS_SORT) == PROF_TIME_TOTAL,
    };
    options.brief = !options.by_total && !prof_argument_given(arguments, FUNCTIONS_TOP);
    return prof_show(&filter, prof_view_functions, &options);
}

const struct prof_command prof_functions_command = PROF_COMMAND(
    "ProfFuncs", "Shows self and total time by function", "ProfFuncs top=10 sort=total",
    run_functions, PROF_PARAMETERS(functions_parameters));

static const struct prof_parameter tasks_parameters[] = {PROF_FILTER_PARAMETERS};

static enum prof_status run_task_shares(const struct prof_arguments *arguments)
{
    struct prof_filter filter = prof_argument_filter(arguments, 0);
    filter.by_symbol = filter.may_choose_no_sample = true;
    return prof_show(&filter, prof_view_tasks, NULL);
}

const struct prof_command prof_tasks_command =
    PROF_COMMAND("ProfTasks", "Shows idle against each task", "ProfTasks cpu=0", run_task_shares,
                 PROF_PARAMETERS(tasks_parameters));

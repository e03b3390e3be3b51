/* Runs a line: each command is checked whole, with all that it nests, and then run.
 * All state is on the caller's stack, so any number of tasks may be here at once. */
#include "shell/command.h"

#include "profiler/base/port.h"
#include "profiler/library/library.h"
#include "shell/parse.h"

enum prof_status prof_fail_long_line(void)
{
    return prof_fail(PROF_ERROR_ARGUMENT,
                     "The line is too long: the limit is %d bytes. None of it was run.",
                     PROF_MAX_LINE);
}

enum prof_status prof_run_line(struct prof_text line, uint32_t nesting)
{
    if (line.length > PROF_MAX_LINE)
        return prof_fail_long_line();
    struct prof_text text;
    enum prof_status status = PROF_OK;
    while (status == PROF_OK && prof_take_command(&line, &text)) {
        struct prof_arguments arguments;
        status = prof_parse(text, nesting, &arguments);
#if PROF_MORE_COMMANDS
        if (status == PROF_OK)
            status = prof_check_nested(&arguments);
#endif
        if (status == PROF_OK)
            status = arguments.command->run(&arguments);
        /* "No Profiler Statistic" is an answer and not an error, so the line goes on. */
        if (status == PROF_ERROR_NO_SAMPLES)
            status = PROF_OK;
        if (status == PROF_OK && prof_cancelled(&prof_console))
            status = PROF_ERROR_CANCELLED;
    }
    return status;
}

enum prof_status prof_command(const char *line)
{
    if (!prof_enter())
        return PROF_ERROR_NOT_READY;
    enum prof_status status =
        line ? prof_run_line(prof_without_byte_order_mark(prof_text_of(line)), 0)
             : PROF_ERROR_ARGUMENT;
    prof_leave();
    return status;
}

/* What the files of the views' commands share. */
#ifndef PROF_SHELL_COMMANDS_VIEWS_H
#define PROF_SHELL_COMMANDS_VIEWS_H

#include "profiler/view/view.h"
#include "shell/commands/sampling.h"

/* `filter_index` is the place of PROF_FILTER_PARAMETERS among the command's. */
PROF_INLINE enum prof_status prof_run_view(const struct prof_arguments *arguments,
                                           uint32_t filter_index, prof_view *view,
                                           const void *options)
{
    struct prof_filter filter = prof_argument_filter(arguments, filter_index);
    return prof_show(&filter, view, options);
}

extern const struct prof_command prof_slots_command, prof_zoom_in_command, prof_zoom_out_command,
    prof_who_command;

#endif

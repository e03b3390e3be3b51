/* The list of command groups, and lookups in it. */
#include "shell/table.h"

#include "profiler/base/port.h"
#include "shell/values.h"

static const struct prof_command_group *const library_groups[] = {
    &prof_sampling_commands,
#if PROF_WITH_VIEWS
    &prof_view_commands,
#endif
#if PROF_WITH_EXPORTS
    &prof_export_commands,
#endif
#if PROF_WITH_SECTIONS
    &prof_section_commands,
#endif
#if PROF_WITH_COUNTERS && !PROF_REPORTS_ONLY
    &prof_counter_commands,
#endif
#if PROF_WITH_HELP
    &prof_shell_commands,
#endif
};

static const struct prof_command_group *host_groups[PROF_MAX_HOST_GROUPS];

enum prof_status prof_add_commands(const struct prof_command_group *group)
{
    for (uint32_t index = 0; index < PROF_MAX_HOST_GROUPS; index++) {
        if (!host_groups[index] || host_groups[index] == group) {
            host_groups[index] = group;
            return PROF_OK;
        }
    }
    return PROF_ERROR_MEMORY;
}

const struct prof_command_group *prof_group_at(uint32_t index)
{
    if (index < PROF_COUNT_OF(library_groups))
        return library_groups[index];
    index -= PROF_COUNT_OF(library_groups);
    return index < PROF_MAX_HOST_GROUPS ? host_groups[index] : NULL;
}

const struct prof_command *prof_find_command(struct prof_text name)
{
    for (uint32_t group = 0; prof_group_at(group); group++) {
        for (const struct prof_command *const *at = prof_group_at(group)->commands; *at; at++) {
            if (prof_text_is_any_case(name, (*at)->name))
                return *at;
        }
    }
    return NULL;
}

void prof_command_names(prof_name_visitor *visit, void *context)
{
    for (uint32_t group = 0; prof_group_at(group); group++) {
        for (const struct prof_command *const *at = prof_group_at(group)->commands; *at; at++)
            visit(context, (*at)->name);
    }
}

enum prof_status prof_fail_unknown_command(struct prof_text name)
{
    prof_print(PROF_ERROR_PREFIX "Unknown command ");
    prof_print_typed(name);
#if PROF_MORE_COMMANDS
    struct prof_nearest nearest = {.wanted = name};
    prof_command_names(prof_nearest_offer, &nearest);
    prof_print(".");
    prof_put_nearest(&prof_console, &nearest);
    prof_print(PROF_WITH_HELP && !nearest.count ? " Help lists the commands.\n" : "\n");
    if (PROF_REPORTS_ONLY)
        prof_print("Commands that record or run code need a kernel: see tickprof run and boot.\n");
#else
    prof_print(". Use Prof, ProfRep or ProfStop.\n");
#endif
    return PROF_ERROR_NOT_FOUND;
}

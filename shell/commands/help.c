/* Help and Color: the commands about the shell itself. */
#include "profiler/base/numbers.h"
#include "profiler/base/port.h"
#include "shell/table.h"
#include "shell/values.h"

#define PROF_HELP_NAME_COLUMNS 15

static void print_command_list(void)
{
    for (uint32_t index = 0; prof_group_at(index); index++) {
        const struct prof_command_group *group = prof_group_at(index);
        prof_print(PROF_BOLD "%s" PROF_PLAIN "\n", group->title);
        for (const struct prof_command *const *at = group->commands; *at; at++)
            prof_print("  " PROF_CYAN "%-*s" PROF_PLAIN " %s\n", PROF_HELP_NAME_COLUMNS,
                       (*at)->name, (*at)->summary);
    }
#if PROF_REPORTS_ONLY
    prof_print(
        "\n" PROF_CYAN "Help ProfTree" PROF_PLAIN " shows one command's arguments. "
        "Case does not matter, and ;\nseparates commands, as in: ProfTree min=2; ProfExport svg\n");
#else
    prof_print("\n" PROF_CYAN "Help Prof" PROF_PLAIN " shows one command's arguments. "
               "Case does not matter, and ; separates\n"
               "commands. These are the same: Prof 3 0    Prof(3, 0)    prof depth=3 cpu=0\n");
#endif
}

static bool shows_preset(const struct prof_parameter *parameter)
{
    return prof_is_numeric(parameter) && !parameter->required && !parameter->no_preset;
}

static void print_preset(const struct prof_parameter *parameter)
{
    if (parameter->kind == PROF_PARAMETER_SWITCH)
        prof_print(parameter->preset ? "ON" : "OFF");
    else if (parameter->kind == PROF_PARAMETER_CHOICE)
        prof_print("%s", parameter->choices[parameter->preset]);
    else if (parameter->kind == PROF_PARAMETER_CPU && parameter->preset == PROF_ALL_CPUS)
        prof_print("all");
    else
        prof_print_scaled(parameter, parameter->preset);
}

static void print_usage_of(const struct prof_parameter *parameter)
{
    bool is_list =
        parameter->kind == PROF_PARAMETER_WORDS || parameter->kind == PROF_PARAMETER_REST;
    if (shows_preset(parameter)) {
        prof_print(" %s=", parameter->name);
        print_preset(parameter);
        return;
    }
    bool is_setting = parameter->kind == PROF_PARAMETER_NUMBER && !parameter->required;
    const char *suffix = parameter->named_only || is_setting ? "=" : "";
    prof_print(parameter->required ? " %s%s" : " [%s%s]", parameter->name,
               is_list ? "..." : suffix);
}

/* Prints our own text from column `indent`, breaking it between words. */
static void print_help_wrapped(const char *text, uint32_t indent)
{
    size_t room = prof_max(prof_sub_saturating(prof_columns(&prof_console), indent + 1), 20);
    struct prof_text rest = prof_text_of(text);
    while (rest.length > room) {
        size_t cut = room;
        while (cut && rest.bytes[cut] != ' ')
            cut--;
        if (!cut)
            break;
        prof_print("%.*s\n%*s", (int)cut, rest.bytes, (int)indent, "");
        rest = prof_text_of(rest.bytes + cut + 1);
    }
    prof_print("%s\n", rest.bytes);
}

static void print_parameter_help(const struct prof_parameter *parameter, uint32_t name_columns)
{
    uint32_t indent = name_columns + 4;
    prof_print("  " PROF_CYAN "%-*s" PROF_PLAIN "  ", (int)name_columns, parameter->name);
    print_help_wrapped(parameter->help, indent);
    if (!prof_is_numeric(parameter) && !parameter->alias)
        return;
    prof_print("%*s" PROF_DIM, (int)indent, "");
    if (parameter->kind == PROF_PARAMETER_NUMBER && parameter->max == UINT32_MAX)
        prof_print("%u or more", parameter->min);
    else if (prof_is_numeric(parameter))
        prof_print_allowed(parameter);
    if (shows_preset(parameter)) {
        prof_print("; default ");
        print_preset(parameter);
    }
    if (parameter->alias)
        prof_print("%salso called %s", prof_is_numeric(parameter) ? "; " : "", parameter->alias);
    prof_print(PROF_PLAIN "\n");
}

static void print_command_help(const struct prof_command *command)
{
    uint32_t name_columns = 0;
    prof_print(PROF_BOLD "%s" PROF_PLAIN, command->name);
    for (uint32_t index = 0; index < command->parameter_count; index++) {
        const struct prof_parameter *parameter = &command->parameters[index];
        print_usage_of(parameter);
        name_columns = (uint32_t)prof_max(name_columns, prof_text_of(parameter->name).length);
    }
    prof_print(command->parameter_count ? "\n%s.\n\n" : "\n%s.\n", command->summary);
    for (uint32_t index = 0; index < command->parameter_count; index++)
        print_parameter_help(&command->parameters[index], name_columns);
    prof_print("\nExample: " PROF_CYAN "%s" PROF_PLAIN "\n", command->example);
}

static enum prof_status run_help(const struct prof_arguments *arguments)
{
    if (!prof_argument_given(arguments, 0)) {
        print_command_list();
        return PROF_OK;
    }
    struct prof_text name = prof_argument_text(arguments, 0);
    const struct prof_command *command = prof_find_command(name);
    if (!command)
        return prof_fail_unknown_command(name);
    print_command_help(command);
    return PROF_OK;
}

static const struct prof_parameter help_parameters[] = {
    PROF_PARAMETER(TEXT, "command", "The command to explain; without it, all are listed",
                   .names = prof_command_names),
};

static const struct prof_command help_command =
    PROF_COMMAND("Help", "Lists the commands, or explains one", "Help ProfRep", run_help,
                 PROF_PARAMETERS(help_parameters));

static enum prof_status run_color(const struct prof_arguments *arguments)
{
    prof_console.color = prof_argument_number(arguments, 0);
    return PROF_OK;
}

static const struct prof_parameter color_parameters[] = {
    PROF_PARAMETER(SWITCH, "state", "Whether output may hold ANSI colour codes", .required = true),
};

static const struct prof_command color_command = PROF_COMMAND(
    "Color", "Turns colour on or off", "Color OFF", run_color, PROF_PARAMETERS(color_parameters));

const struct prof_command_group prof_shell_commands = {
    "The shell", (const struct prof_command *const[]){&help_command, &color_command, NULL}};

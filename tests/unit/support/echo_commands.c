#include "tests/unit/support/echo_commands.h"

#include "profiler/base/port.h"

const char *echo_script = "";

static void echo_words(const struct prof_arguments *arguments, uint32_t index)
{
    struct prof_text word;
    for (size_t position = 0; prof_argument_next_word(arguments, index, &position, &word);) {
        char decoded[PROF_MAX_LINE + 1];
        prof_word_decode(word, decoded, sizeof decoded);
        prof_print(" <%s>", decoded);
    }
}

static enum prof_status echo(const struct prof_arguments *arguments)
{
    const struct prof_command *command = arguments->command;
    prof_print("%s", command->name);
    for (uint32_t index = 0; index < command->parameter_count; index++) {
        uint8_t kind = command->parameters[index].kind;
        char text[64];
        if (kind < PROF_PARAMETER_TEXT) {
            prof_print(" %d", (int)prof_argument_number(arguments, index));
        } else if (kind == PROF_PARAMETER_TEXT && prof_argument_given(arguments, index)) {
            prof_argument_copy(arguments, index, text, sizeof text);
            prof_print(" [%s]", text);
        } else if (kind == PROF_PARAMETER_WORDS || kind == PROF_PARAMETER_REST) {
            echo_words(arguments, index);
        }
    }
    prof_print("\n");
    return prof_run_nested(arguments);
}

static enum prof_status replay(const struct prof_arguments *arguments)
{
    return prof_run_script(arguments, "replayed", prof_text_of(echo_script));
}

static enum prof_status always_fail(const struct prof_arguments *arguments)
{
    return prof_fail(PROF_ERROR_FAILED, "%s", arguments->command->name);
}

static void program_names(prof_name_visitor *visit, void *context)
{
    static const char *const names[] = {
        "zlib",         "image_small",  "image_large",     "zlib",
        "helper (a.c)", "helper (b.c)", "gr\u00F6\u00DFe", "gr\u00FCn"};
    for (size_t index = 0; index < PROF_COUNT_OF(names); index++)
        visit(context, names[index]);
}

static const struct prof_parameter tune_parameters[] = {
    {.name = "depth", .kind = PROF_PARAMETER_NUMBER, .max = 127, .help = "Callers"},
    {.name = "cpu_num", .alias = "cpu", .kind = PROF_PARAMETER_CPU, .help = "Where"},
    {.name = "leave_it", .alias = "leave", .kind = PROF_PARAMETER_SWITCH, .help = "Go on"},
    {.name = "share",
     .kind = PROF_PARAMETER_NUMBER,
     .decimals = 2,
     .max = 10000,
     .preset = 100,
     .help = "Percent"},
};

static const struct prof_parameter launch_parameters[] = {
    {.name = "name",
     .kind = PROF_PARAMETER_TEXT,
     .required = true,
     .names = program_names,
     .help = "What"},
    {.name = "args", .kind = PROF_PARAMETER_REST, .help = "Its arguments"},
};

static const char *const units[] = {"ms", "us", "cycles", NULL};

static const struct prof_parameter list_parameters[] = {
    {.name = "names", .kind = PROF_PARAMETER_WORDS, .names = program_names, .help = "Which"},
    {.name = "unit", .kind = PROF_PARAMETER_CHOICE, .choices = units, .help = "In what"},
    {.name = "if", .kind = PROF_PARAMETER_TEXT, .named_only = true, .help = "When"},
};

static const struct prof_parameter wrap_parameters[] = {
    {.name = "rate",
     .kind = PROF_PARAMETER_NUMBER,
     .min = 50,
     .max = 20000,
     .no_preset = true,
     .help = "How often"},
    {.name = "task", .kind = PROF_PARAMETER_TEXT, .named_only = true, .help = "Who"},
    {.name = "command", .kind = PROF_PARAMETER_COMMAND, .required = true, .help = "What"},
};

static const struct prof_command tune = {"Tune", "Tunes", "Tune 3", .run = echo,
                                         PROF_PARAMETERS(tune_parameters)};
static const struct prof_command launch = {"Launch", "Launches", "Launch zlib", .run = echo,
                                           PROF_PARAMETERS(launch_parameters)};
static const struct prof_command list = {"List", "Lists", "List a b", .run = echo,
                                         PROF_PARAMETERS(list_parameters)};
static const struct prof_command wrap = {"Wrap", "Wraps", "Wrap Tune", .run = echo,
                                         PROF_PARAMETERS(wrap_parameters)};
static const struct prof_command replayer = {"Replay", "Replays", "Replay", .run = replay};
static const struct prof_command failer = {"Fail", "Fails", "Fail", .run = always_fail};

static const struct prof_command *const commands[] = {&tune,     &launch, &list, &wrap,
                                                      &replayer, &failer, NULL};

const struct prof_command_group echo_commands = {"Echoes", commands};

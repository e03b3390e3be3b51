/* A command inside another, as in `Profile Run zlib`. */
#include "shell/command.h"
#include "shell/parse.h"

static struct prof_text nested_command_text(const struct prof_arguments *arguments)
{
    uint32_t count = arguments->command->parameter_count;
    if (!count || arguments->command->parameters[count - 1].kind != PROF_PARAMETER_COMMAND)
        return (struct prof_text){arguments->source, 0};
    return prof_argument_text(arguments, count - 1);
}

/* Not inlined, so that its frame is gone by the time that the command runs. */
PROF_NOINLINE enum prof_status prof_check_nested(const struct prof_arguments *outer)
{
    struct prof_text unchecked[PROF_MAX_NESTING];
    uint32_t depth = 0;
    unchecked[depth++] = nested_command_text(outer);
    while (depth) {
        struct prof_text text;
        struct prof_arguments inner;
        if (!prof_take_command(&unchecked[depth - 1], &text)) {
            depth--;
            continue;
        }
        enum prof_status status = prof_parse(text, outer->nesting + depth, &inner);
        if (status != PROF_OK)
            return status;
        if (inner.command->can_run && !inner.command->can_run(&inner))
            return PROF_ERROR_ARGUMENT;
        unchecked[depth++] = nested_command_text(&inner);
    }
    return PROF_OK;
}

enum prof_status prof_run_nested(const struct prof_arguments *arguments)
{
    return prof_run_line(nested_command_text(arguments), arguments->nesting + 1U);
}

bool prof_peek_nested(const struct prof_arguments *arguments, struct prof_arguments *nested)
{
    struct prof_text sequence = nested_command_text(arguments);
    struct prof_text first;
    return prof_take_command(&sequence, &first) &&
           prof_parse(first, arguments->nesting + 1U, nested) == PROF_OK;
}

/* A command inside another, as in `Profile Run zlib`. */
#include "shell/command.h"

#include "profiler/base/port.h"
#include "shell/parse.h"

#define PROF_MAX_KERNEL_LINE 255

static PROF_NOINLINE enum prof_status run_kernel_command(const struct prof_arguments *arguments)
{
    char line[PROF_MAX_KERNEL_LINE + 1];
    size_t length = arguments->values[0].span.length;
    __builtin_memcpy(line, arguments->source, length);
    line[length] = '\0';
    return prof_port.run_command(line) == 0 ? PROF_OK : PROF_ERROR_FAILED;
}

enum prof_status prof_parse_kernel_command(struct prof_text text, struct prof_arguments *arguments)
{
    static const struct prof_command command = {.name = "command", .run = run_kernel_command};
    if (text.length > PROF_MAX_KERNEL_LINE)
        return prof_fail(PROF_ERROR_ARGUMENT, "A command of the kernel's has at most %d bytes.",
                         PROF_MAX_KERNEL_LINE);
    *arguments = (struct prof_arguments){
        .command = &command, .source = text.bytes, .values[0].span.length = (uint16_t)text.length};
    return PROF_OK;
}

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

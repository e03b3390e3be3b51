/* Gives each of a command's items to its parameter, by name or by position. */
#include "shell/parse.h"

#include "profiler/base/port.h"
#include "shell/table.h"
#include "shell/values.h"

bool prof_parameter_is_named(const struct prof_parameter *parameter, struct prof_text name)
{
    return prof_text_is_any_case(name, parameter->name) ||
           (parameter->alias && prof_text_is_any_case(name, parameter->alias));
}

/* In `Profile Run zlib`, "Run" is not the rate: it skips the optional parameters before it. */
static bool skips_parameter(const struct prof_command *command,
                            const struct prof_parameter *parameter, struct prof_text word)
{
    if (parameter->named_only)
        return true;
    if (!prof_is_kind(&command->parameters[command->parameter_count - 1], PROF_PARAMETER_COMMAND) ||
        parameter->required || prof_is_kind(parameter, PROF_PARAMETER_COMMAND))
        return false;
    /* A mistyped choice is reported as one. */
    if (prof_is_kind(parameter, PROF_PARAMETER_CHOICE))
        return prof_find_command(prof_take_word(&word, PROF_NAME_STOPS));
    return word.length && !prof_is_one_of(word.bytes[0], "-0123456789") &&
           !prof_text_is_any_case(word, "all");
}

uint32_t prof_place_item(const struct prof_arguments *arguments, const struct prof_item *item,
                         uint32_t *position)
{
    const struct prof_command *command = arguments->command;
    const struct prof_parameter *parameters = command->parameters;
    uint32_t index = *position;
    for (; index < command->parameter_count; index++) {
        if (prof_is_kind(&parameters[index], PROF_PARAMETER_REST))
            return index;
        bool is_taken = prof_argument_given(arguments, index) &&
                        !prof_is_kind(&parameters[index], PROF_PARAMETER_WORDS);
        if (!is_taken && !skips_parameter(command, &parameters[index], item->value))
            break;
    }
    if (item->name.length) {
        index = 0;
        while (index < command->parameter_count &&
               !prof_parameter_is_named(&parameters[index], item->name))
            index++;
    } else if (index < command->parameter_count) {
        *position = index + (!prof_is_kind(&parameters[index], PROF_PARAMETER_WORDS));
    }
    return index;
}

static enum prof_status fail_extra_item(const struct prof_command *command,
                                        const struct prof_item *item)
{
    prof_print(PROF_ERROR_PREFIX "%s: %s argument ", command->name,
               item->name.length ? "unknown" : "extra");
    prof_print_typed(item->name.length ? item->name : item->value);
    prof_print(command->parameter_count ? ";\nit takes " : "; it takes none");
    for (uint32_t index = 0; index < command->parameter_count; index++) {
        const struct prof_parameter *parameter = &command->parameters[index];
        prof_print("%s%s%s", index ? ", " : "", parameter->name, parameter->named_only ? "=" : "");
    }
    prof_print(".\n");
    return PROF_ERROR_ARGUMENT;
}

static enum prof_status fail_missing(const struct prof_command *command,
                                     const struct prof_parameter *parameter)
{
    prof_print(PROF_ERROR_PREFIX "%s: %s is missing;", command->name, parameter->name);
    if (prof_is_numeric(parameter)) {
        prof_print(prof_is_kind(parameter, PROF_PARAMETER_CHOICE) ? "\nuse " : " use ");
        prof_print_allowed(parameter);
        prof_print(".\n");
    } else {
        prof_print("\nfor example: %s\n", command->example);
    }
    return PROF_ERROR_ARGUMENT;
}

/* Keeps the item's value. Some kinds also take what follows it, off `*rest`. */
static enum prof_status store_item(struct prof_arguments *arguments, uint32_t index,
                                   const struct prof_item *item, struct prof_text *rest)
{
    const struct prof_command *command = arguments->command;
    const struct prof_parameter *parameter = &command->parameters[index];
    struct prof_text value = item->value;
    bool is_list = prof_is_kind(parameter, PROF_PARAMETER_WORDS) ||
                   prof_is_kind(parameter, PROF_PARAMETER_REST);
    if (!value.length && !prof_is_kind(parameter, PROF_PARAMETER_REST))
        return item->name.length ? fail_missing(command, parameter) : PROF_OK;
    if (prof_argument_given(arguments, index))
        return is_list ? PROF_OK
                       : prof_fail(PROF_ERROR_ARGUMENT, "%s: %s is given twice.", command->name,
                                   parameter->name);
    arguments->given |= (uint8_t)(1U << index);
    if (prof_is_numeric(parameter))
        return prof_read_value(command, parameter, value, &arguments->values[index].number);

    bool takes_rest = prof_is_kind(parameter, PROF_PARAMETER_REST) ||
                      (prof_is_kind(parameter, PROF_PARAMETER_COMMAND) &&
                       prof_word_unquoted(value).length == value.length);
    if (is_list)
        value.bytes = item->name.bytes;
    if (is_list || takes_rest)
        value.length = (size_t)(rest->bytes + rest->length - value.bytes);
    if (takes_rest)
        rest->length = 0;
    arguments->values[index].span.start = (uint16_t)(value.bytes - arguments->source);
    arguments->values[index].span.length = (uint16_t)value.length;
    return PROF_OK;
}

static enum prof_status read_items(struct prof_arguments *arguments, struct prof_text rest)
{
    const struct prof_command *command = arguments->command;
    struct prof_item item;
    uint32_t position = 0;
    enum prof_status status = PROF_OK;
    while (status == PROF_OK && prof_take_item(&rest, &item)) {
        uint32_t index = prof_place_item(arguments, &item, &position);
        status = index < command->parameter_count ? store_item(arguments, index, &item, &rest)
                                                  : fail_extra_item(command, &item);
    }
    return status;
}

static enum prof_status check_required(const struct prof_arguments *arguments)
{
    const struct prof_command *command = arguments->command;
    for (uint32_t index = 0; index < command->parameter_count; index++) {
        const struct prof_parameter *parameter = &command->parameters[index];
        bool given = prof_argument_given(arguments, index);
        bool is_missing = parameter->required && !given;
        if (PROF_MORE_COMMANDS && given && !prof_is_numeric(parameter)) {
            struct prof_text text = prof_argument_text(arguments, index);
            struct prof_text first;
            if (prof_is_kind(parameter, PROF_PARAMETER_TEXT))
                is_missing = !text.length;
            else if (prof_is_kind(parameter, PROF_PARAMETER_COMMAND))
                is_missing = !prof_take_command(&text, &first);
        }
        if (is_missing)
            return fail_missing(command, parameter);
    }
    return PROF_OK;
}

enum prof_status prof_parse(struct prof_text text, uint32_t nesting,
                            struct prof_arguments *arguments)
{
    struct prof_text rest = text;
    struct prof_text name = prof_take_word(&rest, PROF_NAME_STOPS);
    const struct prof_command *command = prof_find_command(name);
    if (PROF_MORE_COMMANDS && !command && nesting && nesting < PROF_MAX_NESTING &&
        prof_port.run_command)
        return prof_parse_kernel_command(text, arguments);
    if (!command)
        return prof_fail_unknown_command(name.length ? name : text);
    *arguments = (struct prof_arguments){.command = command,
                                         .source = text.bytes,
                                         .nesting = (uint8_t)nesting,
                                         .parenthesized = prof_take_byte(&rest, '(')};
    if (nesting >= PROF_MAX_NESTING)
        return prof_fail(PROF_ERROR_ARGUMENT, "%s: commands and scripts nest at most %d deep.",
                         command->name, PROF_MAX_NESTING);
    const char *problem = PROF_MORE_COMMANDS ? prof_quote_problem(text) : NULL;
    if (!problem && arguments->parenthesized && text.bytes[text.length - 1] != ')')
        problem = "\"(\" needs a \")\" at the end of the command";
    if (problem)
        return prof_fail(PROF_ERROR_ARGUMENT, "%s: %s.", command->name, problem);
    rest.length -= arguments->parenthesized;
    enum prof_status status = read_items(arguments, prof_trimmed(rest));
    return status == PROF_OK ? check_required(arguments) : status;
}

bool prof_argument_given(const struct prof_arguments *arguments, uint32_t index)
{
    return arguments->given >> index & 1;
}

uint32_t prof_argument_number(const struct prof_arguments *arguments, uint32_t index)
{
    return prof_argument_given(arguments, index) ? arguments->values[index].number
                                                 : arguments->command->parameters[index].preset;
}

/* How a handler reads the arguments that are pieces of its line. */
#include "shell/parse.h"

static struct prof_text argument_as_typed(const struct prof_arguments *arguments, uint32_t index)
{
    return (struct prof_text){arguments->source + arguments->values[index].span.start,
                              arguments->values[index].span.length};
}

struct prof_text prof_argument_text(const struct prof_arguments *arguments, uint32_t index)
{
    return prof_word_unquoted(argument_as_typed(arguments, index));
}

size_t prof_argument_copy(const struct prof_arguments *arguments, uint32_t index, char *to,
                          size_t size)
{
    return prof_word_decode(argument_as_typed(arguments, index), to, size);
}

static bool take_listed_word(struct prof_text *rest, const struct prof_parameter *parameter,
                             struct prof_text *word)
{
    struct prof_item item;
    while (prof_take_item(rest, &item)) {
        *word = item.value;
        if (word->length && (!item.name.length || prof_parameter_is_named(parameter, item.name)))
            return true;
    }
    return false;
}

/* Outside parentheses a comma is text, so that `Run cut -f 1,2` means what it says. */
static bool take_verbatim_word(struct prof_text *rest, bool parenthesized, struct prof_text *word)
{
    while (parenthesized && prof_take_byte(rest, ','))
        continue;
    *word = prof_take_word(rest, parenthesized ? " \t," : " \t");
    return word->length > 0;
}

bool prof_argument_next_word(const struct prof_arguments *arguments, uint32_t index,
                             size_t *position, struct prof_text *word)
{
    const struct prof_parameter *parameter = &arguments->command->parameters[index];
    struct prof_text all = argument_as_typed(arguments, index);
    struct prof_text rest = prof_slice(all, *position, all.length);
    bool found = parameter->kind == PROF_PARAMETER_REST
                     ? take_verbatim_word(&rest, arguments->parenthesized, word)
                     : take_listed_word(&rest, parameter, word);
    *position = all.length - rest.length;
    return found;
}

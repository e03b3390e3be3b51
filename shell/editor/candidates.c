/* What could stand at the end of an unfinished line, by the commands' declarations. */
#include "profiler/base/sink.h"
#include "shell/editor/editor.h"
#include "shell/parse.h"
#include "shell/table.h"

struct prof_candidate_sink {
    struct prof_text *word;
    prof_name_visitor *visit;
    void *context;
};

static bool ends_with_part(struct prof_text text, struct prof_text part)
{
    return part.bytes + part.length == text.bytes + text.length;
}

/* Leaves the last command of a line in `*text`. False inside a comment. */
static bool keep_last_command(struct prof_text *text)
{
    size_t end = prof_command_end(*text);
    while (end < text->length && text->bytes[end] == ';') {
        *text = prof_slice(*text, end + 1, text->length);
        end = prof_command_end(*text);
    }
    return end == text->length;
}

static bool has_listable_values(const struct prof_parameter *parameter)
{
    return parameter->names || parameter->choices || parameter->kind == PROF_PARAMETER_SWITCH;
}

static void offer_values(const struct prof_parameter *parameter,
                         const struct prof_candidate_sink *sink)
{
    if (parameter->names)
        parameter->names(sink->visit, sink->context);
    for (const char *const *choice = parameter->choices; choice && *choice; choice++)
        sink->visit(sink->context, *choice);
    if (parameter->kind == PROF_PARAMETER_SWITCH) {
        sink->visit(sink->context, "ON");
        sink->visit(sink->context, "OFF");
    }
    if (parameter->kind == PROF_PARAMETER_CPU && !parameter->one_cpu)
        sink->visit(sink->context, "all");
}

/* `here` is the parameter at this position. Its values are offered instead of its name. */
static void offer_argument_names(const struct prof_arguments *arguments, uint32_t here,
                                 const struct prof_candidate_sink *sink)
{
    for (uint32_t index = 0; index < arguments->command->parameter_count; index++) {
        const struct prof_parameter *parameter = &arguments->command->parameters[index];
        bool is_plain = parameter->required && has_listable_values(parameter);
        char name[32];
        if (index == here && is_plain && !sink->word->length)
            return;
        if (parameter->kind <= PROF_PARAMETER_TEXT && !is_plain &&
            !prof_argument_given(arguments, index) && !(index == here && parameter->names))
            sink->visit(sink->context,
                        prof_format_string(name, sizeof name, "%s=", parameter->name));
    }
}

static void offer_for_item(const struct prof_arguments *arguments, uint32_t index,
                           const struct prof_item *item, const struct prof_candidate_sink *sink)
{
    const struct prof_command *command = arguments->command;
    const struct prof_parameter *parameter =
        index < command->parameter_count ? &command->parameters[index] : NULL;
    *sink->word = item->value;
    if (parameter && parameter->kind == PROF_PARAMETER_REST)
        return;
    if (parameter)
        offer_values(parameter, sink);
    if (!item->name.length)
        offer_argument_names(arguments, index, sink);
    if (parameter && parameter->kind == PROF_PARAMETER_COMMAND)
        prof_command_names(sink->visit, sink->context);
}

/* Offers what fits the last item. True if that lies in a nested command, which `*text` then is. */
static bool offer_in_arguments(const struct prof_command *command, struct prof_text *text,
                               const struct prof_candidate_sink *sink)
{
    struct prof_arguments arguments = {.command = command};
    struct prof_text rest = *text;
    uint32_t position = 0;
    prof_take_byte(&rest, '(');
    for (;;) {
        struct prof_item item;
        prof_take_item(&rest, &item);
        bool is_last = ends_with_part(*text, item.value);

        /* An empty last word is placed as a word would be, not as a gap between commas. */
        struct prof_item placed = item;
        if (is_last && !item.value.length)
            placed.value = prof_text_of("word");
        uint32_t index = prof_place_item(&arguments, &placed, &position);
        bool is_known = index < command->parameter_count;
        if (is_known && command->parameters[index].kind == PROF_PARAMETER_COMMAND &&
            item.value.length) {
            struct prof_text nested =
                prof_slice(*text, (size_t)(item.value.bytes - text->bytes), text->length);
            if (prof_take_byte(&nested, '"') || prof_take_byte(&nested, '\'') || !is_last ||
                prof_find_unquoted(nested, "(") < nested.length) {
                *text = nested;
                return prof_word_unquoted(item.value).length == item.value.length;
            }
        }
        if (is_last) {
            offer_for_item(&arguments, index, &item, sink);
            return false;
        }
        if (is_known && item.value.length)
            arguments.given |= (uint8_t)(1U << index);
    }
}

void prof_find_candidates(struct prof_text typed, struct prof_text *word, prof_name_visitor *visit,
                          void *context)
{
    const struct prof_candidate_sink sink = {word, visit, context};
    while (keep_last_command(&typed)) {
        *word = prof_take_word(&typed, PROF_NAME_STOPS);
        if (!typed.length) {
            prof_command_names(visit, context);
            return;
        }
        const struct prof_command *command = prof_find_command(*word);
        if (!command || !offer_in_arguments(command, &typed, &sink))
            return;
    }
}

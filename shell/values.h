/* What each kind of parameter accepts, and how that is put in words. */
#ifndef PROF_SHELL_VALUES_H
#define PROF_SHELL_VALUES_H

#include "shell/command.h"

/* True for the kinds whose value is a number rather than a piece of the line. */
PROF_INLINE bool prof_is_numeric(const struct prof_parameter *parameter)
{
    return !PROF_MORE_COMMANDS || parameter->kind < PROF_PARAMETER_TEXT;
}

/* For the kinds that a build without PROF_MORE_COMMANDS lacks, so that their code drops out. */
PROF_INLINE bool prof_is_kind(const struct prof_parameter *parameter, enum prof_parameter_kind kind)
{
    return PROF_MORE_COMMANDS && parameter->kind == kind;
}

/* Reads a numeric parameter's value, or prints why it cannot. */
enum prof_status prof_read_value(const struct prof_command *command,
                                 const struct prof_parameter *parameter, struct prof_text word,
                                 uint32_t *value);

/* Prints what a numeric parameter accepts, as in "0 to 127" or "ms, us or ns". */
void prof_print_allowed(const struct prof_parameter *parameter);

/* Prints a number of the parameter's, without needless decimals. */
void prof_print_scaled(const struct prof_parameter *parameter, uint32_t value);

/* Prints a user's word in quotes, shortened if it is long. */
void prof_print_typed(struct prof_text word);

#endif

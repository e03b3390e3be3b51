/* From one command's text to its checked arguments. */
#ifndef PROF_SHELL_PARSE_H
#define PROF_SHELL_PARSE_H

#include "shell/words.h"

/* What ends a command's name. */
#define PROF_NAME_STOPS " \t("

/* Fills in `arguments`, or prints the error. A nested command is found but not checked. */
enum prof_status prof_parse(struct prof_text text, uint32_t nesting,
                            struct prof_arguments *arguments);

/* The parameter that an item is for, given those so far; `parameter_count` if there is none.
 * `*position` is the next parameter for an item without a name; start it at 0. */
uint32_t prof_place_item(const struct prof_arguments *arguments, const struct prof_item *item,
                         uint32_t *position);

bool prof_parameter_is_named(const struct prof_parameter *parameter, struct prof_text name);

/* Parses all that a command nests, and prints the first error. */
enum prof_status prof_check_nested(const struct prof_arguments *outer);

/* Makes an inner command that the library does not know the port's to run. */
enum prof_status prof_parse_kernel_command(struct prof_text text, struct prof_arguments *arguments);

#endif

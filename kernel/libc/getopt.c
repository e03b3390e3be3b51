/* getopt and its long forms, which move the operands behind the options as GNU's do.
 *
 * optind, optarg and so on are in the run's thread block, so two runs do not share them. */
#include "kernel/libc/libc.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#define END_OF_OPTIONS (-1)
#define OPERAND 1
#define UNKNOWN '?'

struct parse {
    struct option_variables *variables;
    int argc;
    char **argv;
    char order; /* '+' stops at an operand, '-' returns it, and 0 skips it */
    const char *letters;
    const struct option *long_options;
    int *long_index;
    bool one_dash_is_long;
};

__attribute__((format(printf, 3, 4))) static int refuse(const struct parse *parse, int option,
                                                        const char *format, ...)
{
    parse->variables->bad_option = option;
    if (!parse->variables->prints_errors || parse->letters[0] == ':')
        return UNKNOWN;
    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(stderr, "%s: ", parse->argv[0]);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    return UNKNOWN;
}

/* False if there is no further word. */
static bool take_next_word(const struct parse *parse)
{
    if (parse->variables->index >= parse->argc)
        return false;
    parse->variables->argument = parse->argv[parse->variables->index++];
    return true;
}

static int missing_argument_code(const struct parse *parse)
{
    return parse->letters[0] == ':' ? ':' : UNKNOWN;
}

static const char *find_letter(const struct parse *parse, char letter)
{
    return letter == ':' ? NULL : strchr(parse->letters, letter);
}

static int take_letter(const struct parse *parse)
{
    struct option_variables *variables = parse->variables;
    char *rest = parse->argv[variables->index] + 1 + variables->letters_taken++;
    char letter = *rest++;
    const char *known = find_letter(parse, letter);
    bool takes_argument = known && known[1] == ':';
    if (!*rest || takes_argument) {
        variables->index++;
        variables->letters_taken = 0;
    }
    if (!known)
        return refuse(parse, letter, "invalid option -- '%c'\n", letter);
    if (takes_argument && *rest) {
        variables->argument = rest;
    } else if (takes_argument && known[2] != ':' && !take_next_word(parse)) {
        refuse(parse, letter, "option requires an argument -- '%c'\n", letter);
        return missing_argument_code(parse);
    }
    return letter;
}

static bool mean_the_same(const struct option *one, const struct option *other)
{
    return one->has_arg == other->has_arg && one->flag == other->flag && one->val == other->val;
}

/* The option of that name, or else the first with that prefix. */
static const struct option *find_name(const struct parse *parse, const char *name,
                                      bool *is_ambiguous)
{
    size_t length = strcspn(name, "=");
    const struct option *found = NULL;
    for (const struct option *at = parse->long_options; at->name; at++) {
        if (strncmp(at->name, name, length) != 0)
            continue;
        if (!at->name[length]) {
            *is_ambiguous = false;
            return at;
        }
        *is_ambiguous |= found && (parse->one_dash_is_long || !mean_the_same(found, at));
        found = found ? found : at;
    }
    return found;
}

static int accept_long(const struct parse *parse, const struct option *option, const char *dashes,
                       char *equals)
{
    if (equals && option->has_arg == no_argument)
        return refuse(parse, option->val, "option '%s%s' doesn't allow an argument\n", dashes,
                      option->name);
    if (equals) {
        parse->variables->argument = equals + 1;
    } else if (option->has_arg == required_argument && !take_next_word(parse)) {
        refuse(parse, option->val, "option '%s%s' requires an argument\n", dashes, option->name);
        return missing_argument_code(parse);
    }
    if (parse->long_index)
        *parse->long_index = (int)(option - parse->long_options);
    if (!option->flag)
        return option->val;
    *option->flag = option->val;
    return 0;
}

static int take_option(const struct parse *parse)
{
    char *word = parse->argv[parse->variables->index];
    bool has_two_dashes = word[1] == '-';
    if (!parse->long_options || parse->variables->letters_taken ||
        !(has_two_dashes || parse->one_dash_is_long))
        return take_letter(parse);
    bool is_ambiguous = false;
    const struct option *option = find_name(parse, word + 1 + has_two_dashes, &is_ambiguous);
    if (!has_two_dashes && strchr(parse->letters, word[1]) && (!option || !word[2]))
        return take_letter(parse);
    parse->variables->index++;
    if (is_ambiguous)
        return refuse(parse, 0, "option '%s' is ambiguous\n", word);
    if (!option)
        return refuse(parse, 0, "unrecognized option '%s'\n", word);
    return accept_long(parse, option, has_two_dashes ? "--" : "-", strchr(word, '='));
}

static bool is_operand(const char *word)
{
    return word[0] != '-' || !word[1];
}

static void move_word_back(char **argv, int from, int to)
{
    char *word = argv[from];
    memmove((void *)(argv + to + 1), (void *)(argv + to), (size_t)(from - to) * sizeof(*argv));
    argv[to] = word;
}

static int next_option(struct parse parse)
{
    struct option_variables *variables = &libc()->program.thread_block->options;
    parse.variables = variables;
    if (parse.letters[0] == '+' || parse.letters[0] == '-')
        parse.order = *parse.letters++;
    if (variables->index == 0) { /* that is how a program starts again */
        variables->index = 1;
        variables->letters_taken = 0;
    }
    variables->argument = NULL;

    int first_operand = variables->index, at = first_operand;
    while (!parse.order && at < parse.argc && is_operand(parse.argv[at]))
        at++;
    if (at >= parse.argc)
        return END_OF_OPTIONS;
    if (is_operand(parse.argv[at]))
        return parse.order == '-' && take_next_word(&parse) ? OPERAND : END_OF_OPTIONS;

    bool is_end = strcmp(parse.argv[at], "--") == 0;
    variables->index = at + is_end;
    int result = is_end ? END_OF_OPTIONS : take_option(&parse);
    while (at < variables->index)
        move_word_back(parse.argv, at++, first_operand++);
    variables->index = first_operand;
    return result;
}

int getopt_long(int argc, char *const *argv, const char *letters, const struct option *options,
                int *index)
{
    return next_option(
        (struct parse){NULL, argc, (char **)argv, 0, letters, options, index, false});
}

int getopt_long_only(int argc, char *const *argv, const char *letters, const struct option *options,
                     int *index)
{
    return next_option((struct parse){NULL, argc, (char **)argv, 0, letters, options, index, true});
}

int getopt(int argc, char *const *argv, const char *letters)
{
    return getopt_long(argc, argv, letters, NULL, NULL);
}

/* What getopt becomes under _POSIX_C_SOURCE. */
int __posix_getopt(int argc, char *const *argv, const char *letters)
{
    return next_option((struct parse){NULL, argc, (char **)argv, '+', letters, NULL, NULL, false});
}

/* Adding commands to the command line. Help, parsing and completion come from one declaration:
 *
 *     enum { SLEEP_MS };
 *     static const struct prof_parameter sleep_parameters[] = {
 *         [SLEEP_MS] = {.name = "ms", .kind = PROF_PARAMETER_NUMBER, .required = true,
 *                       .max = 3600000, .help = "How long"},
 *     };
 *     static enum prof_status run_sleep(const struct prof_arguments *arguments)
 *     {
 *         return sleep_ms(prof_argument_number(arguments, SLEEP_MS));
 *     }
 *     static const struct prof_command sleep_command = {
 *         .name = "Sleep", .summary = "Idles", .example = "Sleep 500",
 *         .run = run_sleep, PROF_PARAMETERS(sleep_parameters)};
 *
 * A handler runs only once every argument, and any command nested in it, has been checked.
 * It holds no lock, and prints its own error before it returns one.
 * Arguments other than numbers need a build with views, exports, sections or help. */
#ifndef PROF_TICKPROF_COMMAND_H
#define PROF_TICKPROF_COMMAND_H

#include "tickprof_shell.h"

#ifdef __cplusplus
extern "C" {
#endif

#define PROF_MAX_PARAMETERS 8

enum prof_parameter_kind {
    PROF_PARAMETER_NUMBER, /* `min` to `max` */
    PROF_PARAMETER_SWITCH, /* 1 for ON, TRUE or 1; 0 for OFF, FALSE or 0 */
    PROF_PARAMETER_CHOICE, /* an index into `choices` */
    PROF_PARAMETER_CPU,    /* a CPU that exists, or PROF_ALL_CPUS */
    PROF_PARAMETER_TEXT,   /* one word, such as zlib, rdi>100 or "two words" */
    PROF_PARAMETER_WORDS,  /* any number of words; named arguments may stand among them */
    PROF_PARAMETER_REST,   /* all the remaining words, even a=b; it comes last */
    PROF_PARAMETER_COMMAND /* a command or a quoted sequence of them; it comes last */
};

typedef void prof_name_visitor(void *context, const char *name);

struct prof_parameter {
    const char *name, *alias;
    const char *help;           /* a phrase with no full stop; Help adds range and default */
    const char *const *choices; /* ended by NULL */
    /* For Tab: calls `visit` with each name that would fit. It may repeat a name. */
    void (*names)(prof_name_visitor *visit, void *context);
    uint32_t min, max;
    uint32_t preset;  /* the default */
    uint8_t kind;     /* enum prof_parameter_kind */
    uint8_t decimals; /* with 2, "0.5" is the number 50; min, max and preset are scaled alike */
    bool required : 1;
    bool named_only : 1; /* it is given as name=value, never by position */
    bool no_preset : 1;  /* the handler decides what leaving it out means, and `help` says so */
    bool one_cpu : 1;    /* `all` is refused */
};

struct prof_arguments;

struct prof_command {
    const char *name;
    const char *summary; /* at most 60 columns, with no full stop */
    const char *example;
    enum prof_status (*run)(const struct prof_arguments *arguments);
    /* Optional. Asked before a command that nests this one starts, so that `Profile Run typo`
     * clears no samples. It prints its own error before it returns false. */
    bool (*can_run)(const struct prof_arguments *arguments);
    const struct prof_parameter *parameters;
    uint32_t parameter_count;
};

#define PROF_PARAMETERS(array)                                                                     \
    .parameters = (array), .parameter_count = sizeof(array) / sizeof((array)[0])

/* One heading of Help. */
struct prof_command_group {
    const char *title;
    const struct prof_command *const *commands; /* ended by NULL */
};

/* Adds a group of the host kernel's, which must stay valid. Call it before any command runs.
 * Returns PROF_ERROR_MEMORY after PROF_MAX_HOST_GROUPS of them. */
#define PROF_MAX_HOST_GROUPS 8
enum prof_status prof_add_commands(const struct prof_command_group *group);

/* ---- What a handler gets. `index` is the parameter's place in its array. ---- */

/* It points into the caller's line, so it lasts only until the handler returns.
 * All but `command` is private. */
struct prof_arguments {
    const struct prof_command *command;
    const char *source;
    union {
        uint32_t number;
        struct {
            uint16_t start, length;
        } span;
    } values[PROF_MAX_PARAMETERS];
    uint8_t given; /* a bit for each parameter */
    uint8_t nesting;
    bool parenthesized;
};

bool prof_argument_given(const struct prof_arguments *arguments, uint32_t index);

/* A number, switch, choice or CPU: as given, or else the parameter's `preset`. */
uint32_t prof_argument_number(const struct prof_arguments *arguments, uint32_t index);

/* A text or a nested command without the quotes around it; empty if it was not given. Escapes
 * stay as typed. A copy of a nested command's text can be given to prof_command. */
struct prof_text prof_argument_text(const struct prof_arguments *arguments, uint32_t index);

/* A text, decoded as by prof_word_decode. */
size_t prof_argument_copy(const struct prof_arguments *arguments, uint32_t index, char *to,
                          size_t size);

/* Steps through WORDS or REST. Start with `*position` at 0. Each word is as typed. */
bool prof_argument_next_word(const struct prof_arguments *arguments, uint32_t index,
                             size_t *position, struct prof_text *word);

/* Drops a word's quotes and turns \\ \" \' \n \t and \xHH inside them into bytes. Writes at most
 * `size` bytes, the last a zero. Returns the whole length, which is never more than the word's:
 * the copy was cut if that is `size` or more. */
size_t prof_word_decode(struct prof_text word, char *to, size_t size);

/* Runs the nested command, if one was given. */
enum prof_status prof_run_nested(const struct prof_arguments *arguments);

/* Parses the first nested command without running it. False if there is none. */
bool prof_peek_nested(const struct prof_arguments *arguments, struct prof_arguments *nested);

/* prof_script for a command such as Source, so that a script that runs itself is stopped.
 * Needs PROF_WITH_SCRIPTS. */
enum prof_status prof_run_script(const struct prof_arguments *caller, const char *name,
                                 struct prof_text script);

/* The `names` of a parameter that takes a function. Needs views or sections. */
void prof_function_names(prof_name_visitor *visit, void *context);

#ifdef __cplusplus
}
#endif

#endif

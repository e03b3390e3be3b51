/* Numbers, switches, choices and CPUs: reading them, and saying what is allowed. */
#include "shell/values.h"

#include "profiler/base/numbers.h"
#include "profiler/base/port.h"
#include "shell/words.h"

#define PROF_TYPED_SHOWN 32

/* A word's value is its index modulo 2. */
static const char *const switch_words[] = {"OFF", "ON", "FALSE", "TRUE", "0", "1", NULL};

void prof_print_typed(struct prof_text word)
{
    size_t shown = prof_min(word.length, PROF_TYPED_SHOWN);
    while (shown && shown < word.length && (word.bytes[shown] & 0xC0) == 0x80)
        shown--;
    prof_print("\"%.*s%s\"", (int)shown, word.bytes, shown < word.length ? "..." : "");
}

static uint32_t decimals_of(const struct prof_parameter *parameter)
{
    return PROF_MORE_COMMANDS ? parameter->decimals : 0;
}

void prof_print_scaled(const struct prof_parameter *parameter, uint32_t value)
{
    uint32_t decimals = decimals_of(parameter);
    for (; decimals && value % 10 == 0; decimals--)
        value /= 10;
    prof_print("%s", prof_decimal(value, decimals).text);
}

void prof_print_allowed(const struct prof_parameter *parameter)
{
    if (parameter->kind == PROF_PARAMETER_NUMBER) {
        prof_print_scaled(parameter, parameter->min);
        prof_print(" to ");
        prof_print_scaled(parameter, parameter->max);
    } else if (parameter->kind == PROF_PARAMETER_SWITCH) {
        prof_print("ON or OFF");
    } else if (prof_is_kind(parameter, PROF_PARAMETER_CHOICE)) {
        for (uint32_t index = 0; parameter->choices[index]; index++) {
            if (index)
                prof_print(parameter->choices[index + 1] ? ", " : " or ");
            prof_print("%s", parameter->choices[index]);
        }
    } else {
        prof_print("a CPU's number%s", parameter->one_cpu ? "" : " or all");
    }
}

static bool find_choice(const char *const *choices, struct prof_text word, uint32_t *index)
{
    for (*index = 0; choices[*index]; ++*index) {
        if (prof_text_is_any_case(word, choices[*index]))
            return true;
    }
    return false;
}

/* Decimal digits with at most `decimals` after a point, times 10^decimals. A result that does
 * not fit 32 bits is not exact, but stays above UINT32_MAX. */
static bool read_fixed_point(struct prof_text word, uint32_t decimals, uint64_t *number)
{
    bool after_point = false;
    *number = 0;
    for (size_t at = 0; at < word.length; at++) {
        uint32_t digit = (uint32_t)word.bytes[at] - '0';
        if (word.bytes[at] == '.' && !after_point && at + 1 < word.length)
            after_point = true;
        else if (digit > 9 || (after_point && !decimals--))
            return false;
        else
            *number = prof_min(*number * 10 + digit, (uint64_t)UINT32_MAX + 1);
    }
    while (decimals--)
        *number *= 10;
    return word.length > 0;
}

/* Returns what is wrong with the word, or NULL. */
static const char *read_ranged(const struct prof_parameter *parameter, struct prof_text word,
                               uint32_t *value)
{
    bool negative = prof_take_byte(&word, '-');
    uint64_t number = 0;
    if (!read_fixed_point(word, decimals_of(parameter), &number)) {
        if (!prof_text_to_number(word, &number))
            return decimals_of(parameter) ? "is not a number, or has too many decimals"
                                          : "is not a whole number";
        for (uint32_t place = 0; place < decimals_of(parameter) && number <= UINT32_MAX; place++)
            number *= 10;
    }
    *value = (uint32_t)number;
    return negative || number < parameter->min || number > parameter->max ? "is out of range"
                                                                          : NULL;
}

static enum prof_status read_cpu_value(const struct prof_command *command,
                                       const struct prof_parameter *parameter,
                                       struct prof_text word, uint32_t *value)
{
    uint64_t cpu = PROF_ALL_CPUS;
    bool all = !parameter->one_cpu && prof_text_is_any_case(word, "all");
    if (!all && (!prof_text_to_number(word, &cpu) || cpu >= prof_port.cpu_count))
        return prof_put_invalid_cpu(&prof_console, command->name, prof_port.cpu_count);
    *value = (uint32_t)cpu;
    return PROF_OK;
}

enum prof_status prof_read_value(const struct prof_command *command,
                                 const struct prof_parameter *parameter, struct prof_text word,
                                 uint32_t *value)
{
    const char *problem = "is unknown";
    word = prof_word_unquoted(word);
    if (parameter->kind == PROF_PARAMETER_CPU)
        return read_cpu_value(command, parameter, word, value);
    if (parameter->kind == PROF_PARAMETER_NUMBER) {
        problem = read_ranged(parameter, word, value);
    } else if (prof_is_kind(parameter, PROF_PARAMETER_CHOICE)) {
        if (find_choice(parameter->choices, word, value))
            problem = NULL;
    } else if (find_choice(switch_words, word, value)) {
        *value %= 2;
        problem = NULL;
    }
    if (!problem)
        return PROF_OK;

    prof_print(PROF_ERROR_PREFIX "%s: %s ", command->name, parameter->name);
    prof_print_typed(word);
    prof_print(" %s;", problem);
    prof_print(prof_is_kind(parameter, PROF_PARAMETER_CHOICE) || decimals_of(parameter) ? "\nuse "
                                                                                        : " use ");
    prof_print_allowed(parameter);
    prof_print(".\n");
    return PROF_ERROR_ARGUMENT;
}

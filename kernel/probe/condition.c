#include "kernel/probe/condition.h"

#include "profiler/base/port.h"

#define AT(field) offsetof(struct interrupt_frame, field)
#define REGISTERS_PER_LINE 3

enum {
    IF_LESS = 1,
    IF_EQUAL = 2,
    IF_GREATER = 4,
    IF_BITS = 8
};

static const struct {
    const char *name, *low_half, *argument;
    uint8_t offset;
} registers[] = {
    {"rax", "eax", "", AT(rax)},       {"rbx", "ebx", "", AT(rbx)},
    {"rcx", "ecx", "arg4", AT(rcx)},   {"rdx", "edx", "arg3", AT(rdx)},
    {"rsi", "esi", "arg2", AT(rsi)},   {"rdi", "edi", "arg1", AT(rdi)},
    {"rbp", "ebp", "", AT(rbp)},       {"rsp", "esp", "", AT(hardware.rsp)},
    {"r8", "r8d", "arg5", AT(r8)},     {"r9", "r9d", "arg6", AT(r9)},
    {"r10", "r10d", "", AT(r10)},      {"r11", "r11d", "", AT(r11)},
    {"r12", "r12d", "", AT(r12)},      {"r13", "r13d", "", AT(r13)},
    {"r14", "r14d", "", AT(r14)},      {"r15", "r15d", "", AT(r15)},
    {"rip", "", "", AT(hardware.rip)}, {"rflags", "", "", AT(hardware.rflags)},
};

static const struct {
    const char *sign;
    uint8_t test;
} comparisons[] = {
    {"==", IF_EQUAL},           {"=", IF_EQUAL},   {"!=", IF_LESS | IF_GREATER},  {"<", IF_LESS},
    {"<=", IF_LESS | IF_EQUAL}, {">", IF_GREATER}, {">=", IF_GREATER | IF_EQUAL}, {"&", IF_BITS},
};

static bool is_sign(char byte)
{
    return byte == '=' || byte == '!' || byte == '<' || byte == '>' || byte == '&';
}

/* Takes the next run of signs, or of anything else but spaces. */
static struct prof_text take_token(struct prof_text *rest)
{
    while (rest->length && *rest->bytes == ' ')
        *rest = (struct prof_text){rest->bytes + 1, rest->length - 1};
    struct prof_text token = {rest->bytes, 0};
    while (token.length < rest->length && token.bytes[token.length] != ' ' &&
           is_sign(token.bytes[token.length]) == is_sign(token.bytes[0]))
        token.length++;
    *rest = (struct prof_text){rest->bytes + token.length, rest->length - token.length};
    return token;
}

static bool parse_register(struct condition *condition, struct prof_text name)
{
    for (size_t i = 0; name.length && i < PROF_COUNT_OF(registers); i++) {
        condition->offset = registers[i].offset;
        condition->is_32_bits = prof_text_is_any_case(name, registers[i].low_half);
        if (condition->is_32_bits || prof_text_is_any_case(name, registers[i].name) ||
            prof_text_is_any_case(name, registers[i].argument))
            return true;
    }
    return false;
}

static bool parse_comparison(struct condition *condition, struct prof_text sign)
{
    for (size_t i = 0; i < PROF_COUNT_OF(comparisons); i++)
        if (prof_text_is(sign, comparisons[i].sign))
            condition->test = comparisons[i].test;
    return condition->test;
}

static bool parse_value(struct condition *condition, struct prof_text text)
{
    size_t is_negative = text.length && *text.bytes == '-';
    uint64_t size;
    if (!prof_text_to_number(
            (struct prof_text){text.bytes + is_negative, text.length - is_negative}, &size))
        return false;
    condition->value = (int64_t)(is_negative ? -size : size);
    if (!condition->is_32_bits)
        return !is_negative || condition->value <= 0;
    condition->value = (int32_t)condition->value;
    return size <= (is_negative ? (uint64_t)INT32_MAX + 1 : UINT32_MAX);
}

bool condition_parse(struct condition *condition, struct prof_text text)
{
    struct prof_text rest = text;
    const char *wanted = NULL;
    *condition = (struct condition){0};
    if (!parse_register(condition, take_token(&rest)))
        wanted = "start with a register, as rdi or edi, or arg1 to arg6";
    else if (!parse_comparison(condition, take_token(&rest)))
        wanted = "compare by == != < <= > >= or &, as in rdi>100";
    else if (!parse_value(condition, take_token(&rest)) || take_token(&rest).length)
        wanted = "end with one number that fits, as in rdi>100";
    if (wanted)
        prof_fail(PROF_ERROR_ARGUMENT, "SectionProbe: if=%.*s must\n%s", PROF_TEXT_ARGS(text),
                  wanted);
    return !wanted;
}

static int64_t register_at(const struct interrupt_frame *frame, uint8_t offset)
{
    return *(const int64_t *)((const char *)frame + offset);
}

bool condition_holds(const struct condition *condition, const struct interrupt_frame *frame)
{
    int64_t value = register_at(frame, condition->offset);
    if (condition->is_32_bits)
        value = (int32_t)value;
    if (condition->test == IF_BITS)
        return value & condition->value;
    unsigned outcome = value < condition->value   ? IF_LESS
                       : value > condition->value ? IF_GREATER
                                                  : IF_EQUAL;
    return !condition->test || (condition->test & outcome);
}

#define CELL PROF_DIM "%8s" PROF_PLAIN " %016lX"
#define CELL_OF(i) registers[i].name, (uint64_t)register_at(frame, registers[i].offset)

/* A line at a time, so that other tasks' output cannot split one. */
void registers_print(const struct interrupt_frame *frame)
{
    _Static_assert(PROF_COUNT_OF(registers) % REGISTERS_PER_LINE == 0, "lines must be full");
    for (size_t i = 0; i < PROF_COUNT_OF(registers); i += REGISTERS_PER_LINE)
        prof_print(CELL CELL CELL "\n", CELL_OF(i), CELL_OF(i + 1), CELL_OF(i + 2));
}

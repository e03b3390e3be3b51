/* Character classes and the locale, which is always "C". glibc's macros index these tables with
 * any char, unsigned char or EOF. */
#include "kernel/libc/libc.h"

#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <string.h>

#define TABLE_SIZE (UCHAR_MAX - SCHAR_MIN + 1)
#define DELETE 0x7F

static uint16_t class_table[TABLE_SIZE];
static int32_t lower_table[TABLE_SIZE], upper_table[TABLE_SIZE];
static const uint16_t *const classes = class_table - SCHAR_MIN;
static const int32_t *const lowers = lower_table - SCHAR_MIN;
static const int32_t *const uppers = upper_table - SCHAR_MIN;

static bool between(int code, int first, int last)
{
    return code >= first && code <= last;
}

static uint16_t classify(int code)
{
    int bits = (between(code, 'A', 'Z') ? _ISupper | _ISalpha | _ISalnum : 0) |
               (between(code, 'a', 'z') ? _ISlower | _ISalpha | _ISalnum : 0) |
               (between(code, '0', '9') ? _ISdigit | _ISxdigit | _ISalnum : 0) |
               (between(code, 'A', 'F') || between(code, 'a', 'f') ? _ISxdigit : 0) |
               (between(code, '\t', '\r') || code == ' ' ? _ISspace : 0) |
               (code == '\t' || code == ' ' ? _ISblank : 0) |
               (between(code, 0, ' ' - 1) || code == DELETE ? _IScntrl : 0) |
               (between(code, ' ', '~') ? _ISprint : 0) | (between(code, '!', '~') ? _ISgraph : 0);
    return (uint16_t)((bits & _ISgraph) && !(bits & _ISalnum) ? bits | _ISpunct : bits);
}

int tolower(int code)
{
    return between(code, 'A', 'Z') ? code - 'A' + 'a' : code;
}

int toupper(int code)
{
    return between(code, 'a', 'z') ? code - 'a' + 'A' : code;
}

void libc_init(void)
{
    for (int code = SCHAR_MIN; code <= UCHAR_MAX; code++) {
        int unsigned_code = code < -1 ? (uint8_t)code : code; /* -1 is EOF */
        class_table[code - SCHAR_MIN] = classify(code);
        lower_table[code - SCHAR_MIN] = tolower(unsigned_code);
        upper_table[code - SCHAR_MIN] = toupper(unsigned_code);
    }
}

const uint16_t **__ctype_b_loc(void)
{
    return (const uint16_t **)&classes;
}

const int32_t **__ctype_tolower_loc(void)
{
    return (const int32_t **)&lowers;
}

const int32_t **__ctype_toupper_loc(void)
{
    return (const int32_t **)&uppers;
}

#define CLASS_TEST(class)                                                                          \
    int is##class(int code)                                                                        \
    {                                                                                              \
        return classes[(uint8_t)code] & _IS##class;                                                \
    }

CLASS_TEST(alnum)
CLASS_TEST(alpha)
CLASS_TEST(blank)
CLASS_TEST(cntrl)
CLASS_TEST(digit)
CLASS_TEST(graph)
CLASS_TEST(lower)
CLASS_TEST(print)
CLASS_TEST(punct)
CLASS_TEST(space)
CLASS_TEST(upper)
CLASS_TEST(xdigit)

int isascii(int code)
{
    return between(code, 0, DELETE);
}

char *setlocale(int category, const char *name)
{
    (void)category;
    return !name || !*name || strcmp(name, "C") == 0 || strcmp(name, "POSIX") == 0 ? "C" : NULL;
}

struct lconv *localeconv(void)
{
    static const struct lconv conventions = {
        .decimal_point = ".", .thousands_sep = "", .grouping = ""};
    return (struct lconv *)&conventions;
}

/* Calls the C library on seeded inputs, and prints a hash of each group's results. It is built both
 * as a module and against glibc, and the outputs must be equal. A second argument shows every
 * result in place of the hash. */
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PICK(array) ((array)[below(COUNT(array))])

static uint64_t state = 1, hash, result_count;
static bool verbose;

static uint64_t bits(void)
{
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}

static uint32_t below(uint64_t limit)
{
    return (uint32_t)(bits() % limit);
}

static void result(const char *format, ...)
{
    static char text[8192];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    if (verbose)
        printf("%s -> %s\n", format, text);
    hash = hash * 31 + (uint64_t)length;
    for (const char *at = text; *at; at++)
        hash = (hash ^ (uint8_t)*at) * 0x100000001B3;
    result_count++;
}

static const char *format_for(const char *conversion)
{
    static const char *const flags[] = {"", "", "-", "0", "+", " ", "#", "+0", "#0", "-#+"};
    static const char *const widths[] = {"", "", "1", "7", "24"};
    static const char *const precisions[] = {"", "", ".", ".0", ".1", ".2", ".5", ".17", ".40"};
    static char format[32];
    strcat(strcat(strcpy(format, "%"), PICK(flags)), PICK(widths));
    return strcat(strcat(format, PICK(precisions)), conversion);
}

static double any_double(void)
{
    static const double specials[] = {0,    -0.0,   0.5,     1.5,     2.5,          0.125,    1e23,
                                      1e-5, 0.0001, DBL_MAX, DBL_MIN, DBL_TRUE_MIN, INFINITY, NAN,
                                      9.5,  -NAN,   100000,  1e6,     -INFINITY};
    union {
        uint64_t bits;
        double value;
    } any = {bits()};
    uint32_t kind = below(4);
    if (kind == 0)
        return PICK(specials);
    return kind == 1 ? any.value : (double)below(100000) / (kind == 2 ? 1000 : -64);
}

static void integer_formats(void)
{
    static const char *const narrow[] = {"d", "i", "u", "x", "X", "o", "hd", "hhd", "hu", "hhx"};
    static const char *const wide[] = {"ld", "lld", "lu", "llx", "zu", "zd", "jd", "td", "lo"};
    for (int round = 0; round < 3000; round++) {
        uint64_t value = bits();
        value = (value >> below(64)) * (below(3) - 1UL);
        result(format_for(PICK(narrow)), (int)value);
        result(format_for(PICK(wide)), value);
    }
    result("%ld %d %lu", LONG_MIN, INT_MIN, ULONG_MAX);
}

static void other_formats(void)
{
    int count = 0;
    char small[4] = "xyz";
    result("%s|%8s|%-8s|%.2s|%s|%.3s", "a", "bc", "de", "fgh", NULL, NULL);
    result("%c|%3c|%-3c|%%|%ls|%5.2ls", 'a', 'b', 'c', L"wide", L"wide");
    result("%p|%p|%20p|%-8p|", (void *)0x1234, NULL, (void *)0xABC, NULL);
    result("%*d|%*d|%.*f|%.*f|%'d%n", 5, 1, -5, 2, 2, 1.0, -1, 1.0, 1234567, &count);
    result("%d %d", count, snprintf(small, sizeof(small), "%d", 123456));
    result("%s %d", small, snprintf(NULL, 0, "%300s", ""));
    char *made;
    count = asprintf(&made, "%s-%05.1f", small, 2.25);
    result("%d %s", count, made);
    free(made);
    result("%s", strerror(ERANGE));
    result("%s", strerror(9999));
}

static void float_formats(void)
{
    static const char *const letters[] = {"f", "e", "g", "F", "E", "G", "a", "A"};
    static const char *const long_letters[] = {"Lf", "Le", "Lg"};
    for (int round = 0; round < 4000; round++) {
        double value = any_double();
        result(format_for(PICK(letters)), value);
        if (round % 4 == 0)
            result(format_for(PICK(long_letters)), value / 3.0L);
    }
    for (int thousandths = 5; thousandths < 3000; thousandths += 10)
        result("%.2f", thousandths / 1000.0);
    result("%Lf %.30Le %Lg", LDBL_MAX, LDBL_TRUE_MIN, LDBL_MIN);
}

static void read_float(const char *text)
{
    char *end;
    errno = 0;
    double value = strtod(text, &end);
    int error = errno;
    result("%s: %a %a %td %d", text, value, strtof(text, NULL), end - text, error);
}

static void float_parsing(void)
{
    static const char *const texts[] = {"",
                                        "-",
                                        ".",
                                        "1e",
                                        "1e+",
                                        " +.5e1x",
                                        "0x",
                                        "0x1.8p1",
                                        "0x.1",
                                        "-inf",
                                        "INFINITY",
                                        "infinit",
                                        "nan",
                                        "1e999",
                                        "1e-999",
                                        "4.9e-324",
                                        "1.2.3",
                                        "000.00",
                                        "-0",
                                        "2e-324",
                                        "3e-324",
                                        "1e99999999999",
                                        "0x1.00000000000008p0",
                                        "0x1.000000000000080000001p0",
                                        "1.7976931348623158e308",
                                        "1.7976931348623159e308",
                                        "9007199254740993",
                                        "9007199254740993.00000000000000000001"};
    for (size_t index = 0; index < COUNT(texts); index++)
        read_float(texts[index]);
    for (int round = 0; round < 1500; round++) {
        char text[128];
        double value = any_double();
        long double midpoint = value + ldexpl(value, -DBL_MANT_DIG) / (2 * frexp(value, &(int){0}));
        int precision = (int)below(60);
        if (value == 0 || !isfinite(value))
            continue;
        (void)snprintf(text, sizeof(text), "%.*Le", precision, round % 2 ? midpoint : value);
        read_float(text);
    }
}

static void integer_parsing(void)
{
    static const char *const texts[] = {"",
                                        "-",
                                        " 42x",
                                        "+017",
                                        "0x",
                                        "0xfF",
                                        "-0x10",
                                        "zz",
                                        "08",
                                        "9223372036854775807",
                                        "9223372036854775808",
                                        "-9223372036854775808",
                                        "-9223372036854775809",
                                        "18446744073709551615",
                                        "18446744073709551616",
                                        "\t\n-1"};
    static const int bases[] = {0, 2, 8, 10, 16, 36};
    for (size_t index = 0; index < COUNT(texts) * COUNT(bases); index++) {
        const char *text = texts[index / COUNT(bases)];
        char *end;
        errno = 0;
        long value = strtol(text, &end, bases[index % COUNT(bases)]);
        result("%s %ld %td %d", text, value, end - text, errno);
        errno = 0;
        unsigned long positive = strtoull(text, NULL, bases[index % COUNT(bases)]);
        result("%lu %d", positive, errno);
    }
}

static void scanning(void)
{
    static const char *const inputs[] = {"12 0x1f 2.5 abc,de% q", "-7 ff 1e3 z,9", "5", "", "x",
                                         "123456 1 1 cab,-% !"};
    for (size_t index = 0; index < COUNT(inputs); index++) {
        int number = 0, used = 0;
        unsigned long hex = 0;
        double real = 0;
        char word[8] = "", rest[8] = "", letter = '?';
        int count = sscanf(inputs[index], "%4d%lx %lf %7[a-z],%2s%% %c%n", &number, &hex, &real,
                           word, rest, &letter, &used);
        result("%d %d %lx %g %s %s %c %d", count, number, hex, real, word, rest, letter, used);
    }
}

static char *any_string(char *buffer, uint32_t longest)
{
    char *string = buffer + below(8);
    uint32_t length = below(longest);
    for (uint32_t index = 0; index < length; index++)
        string[index] = "aabAB\x01\x80\xFF"[below(longest > 8 ? 8 : 3)];
    string[length] = '\0';
    return string;
}

static long place(const void *found, const char *string)
{
    return found ? (const char *)found - string : -1;
}

static int sign(int value)
{
    return (value > 0) - (value < 0);
}

static void strings(void)
{
    for (int round = 0; round < 1500; round++) {
        char buffers[3][64], to[160], *rest;
        char *text = any_string(buffers[0], 40), *part = any_string(buffers[1], 4);
        char *similar = strcpy(buffers[2] + below(8), text);
        size_t length = strlen(text), limit = below(length + 1);
        char wanted = *part;
        similar[below(length + 1)] &= (char)~0x20;
        result("%zu %zu %ld %ld %ld %ld %ld", length, strnlen(text, limit),
               place(strchr(text, wanted), text), place(strrchr(text, wanted), text),
               place(strchrnul(text, wanted), text), place(memchr(text, wanted, limit), text),
               place(memrchr(text, wanted, limit), text));
        result("%d %d %d %d %d", sign(strcmp(text, similar)), sign(strncmp(text, similar, limit)),
               sign(memcmp(text, similar, limit)), sign(strcasecmp(text, similar)),
               sign(strncasecmp(text, part, limit)));
        result("%ld %ld %ld %ld %zu %zu", place(strstr(text, part), text),
               place(strcasestr(text, part), text), place(strpbrk(text, part), text),
               place(memmem(text, limit, part, strlen(part)), text), strspn(text, part),
               strcspn(text, part));
        memset(to, '.', sizeof(to) - 1);
        to[sizeof(to) - 1] = '\0';
        strncpy(to + below(8), part, limit);
        strncat(strcat(stpcpy(to + 8, text), part), text, limit);
        size_t shift = below(16);
        memmove(to + shift, to + 8, limit);
        result("%s %s", to, to + 8);
        for (char *token = strtok_r(text, part, &rest); token; token = strtok_r(NULL, part, &rest))
            result("%s", token);
    }
}

static void characters(void)
{
    static int (*const tests[])(int) = {isalnum, isalpha, isblank, iscntrl, isdigit, isgraph,
                                        islower, isprint, ispunct, isspace, isupper, isxdigit};
    for (int code = EOF; code <= UCHAR_MAX; code++) {
        result("%x %d %d %d %d", (*__ctype_b_loc())[code], tolower(code), toupper(code),
               (*__ctype_tolower_loc())[code], (*__ctype_toupper_loc())[code]);
        for (size_t index = 0; index < COUNT(tests); index++)
            result("%d", tests[index](code) != 0);
    }
}

static void random_numbers(void)
{
    static const unsigned seeds[] = {0, 42, INT_MAX, UINT_MAX};
    for (size_t index = 0; index <= COUNT(seeds); index++) {
        for (int round = 0; round < 100; round++) {
            result("%d", rand());
            result("%ld", round % 2 ? lrand48() : mrand48());
            result("%a %d", drand48(), rand_r(&(unsigned){(unsigned)bits()}));
        }
        srand(seeds[index % COUNT(seeds)]);
        srand48(seeds[index % COUNT(seeds)]);
    }
}

static int by_bytes(const void *left, const void *right, void *size)
{
    return memcmp(left, right, *(size_t *)size);
}

static int by_first_byte(const void *left, const void *right)
{
    return *(const char *)left - *(const char *)right;
}

static void sorting(void)
{
    for (size_t size = 1; size <= 24; size++) {
        char items[24 * 200 + 1] = "";
        size_t count = below(200);
        for (size_t index = 0; index < count * size; index++)
            items[index] = (char)('a' + below(20));
        qsort(items, count, size, by_first_byte);
        for (char key = 'a'; key <= 'z'; key++)
            result("%d", bsearch(&key, items, count, size, by_first_byte) != NULL);
        qsort_r(items, count, size, by_bytes, &size);
        result("%s", items);
    }
}

static void dates(void)
{
    for (int round = 0; round < 300; round++) {
        time_t when = (time_t)(bits() % 20000000000) - 8000000000;
        struct tm date;
        char text[200];
        size_t length = strftime(text, sizeof(text), "%c|%F %T|%A %B %j %u %w %y %r %D %%",
                                 gmtime_r(&when, &date));
        result("%s", asctime(&date));
        date.tm_mon += (int)below(60) - 30;
        date.tm_mday += (int)below(100) - 50;
        result("%zu %s %ld", length, text, timegm(&date));
        result("%d %zu", date.tm_yday, strftime(text, 5, "%F", &date));
    }
}

static void jumps(void)
{
    static jmp_buf back;
    static volatile int sent;
    switch (setjmp(back)) {
    case 0:
        longjmp(back, 0);
    case 1:
        result("%d", sent++);
        longjmp(back, -2);
    case -2:
        result("%d", sent);
        break;
    default:
        result("lost");
    }
}

static int next_option(uint32_t form, int count, char **words, const char *letters, int *index)
{
    static int flag;
    static const struct option known[] = {
        {"all", no_argument, NULL, 'a'},         {"size", required_argument, NULL, 's'},
        {"sizes", optional_argument, NULL, 'z'}, {"flag", no_argument, &flag, 7},
        {"flags", no_argument, &flag, 7},        {0}};
    flag = 0;
    int option = form == 0 ? getopt(count, words, letters)
                           : (form == 1 ? getopt_long : getopt_long_only)(count, words, letters,
                                                                          known, index);
    return option + 1000 * flag;
}

static void options(void)
{
    static const char *const letters[] = {"abn:o::", ":abn:o::s", "+an:", "-abn:", "+:n:"};
    static char *const pool[] = {
        "-a",    "-ab", "-abn", "-n",   "-n5",    "-o",    "-o1",       "-x",      "-axb",
        "--",    "-",   "one",  "two",  "",       "--all", "--al=1",    "--size",  "--size=3",
        "--siz", "-s",  "-:",   "--fl", "--none", "-size", "--sizes=2", "--sizes", "-all"};
    result("%d %d %d", optind, opterr, optopt);
    opterr = 0;
    for (int round = 0; round < 3000; round++) {
        char *words[8] = {"program"};
        int count = 1 + (int)below(COUNT(words) - 1), option, index = -1;
        for (int at = 1; at < count; at++)
            words[at] = PICK(pool);
        const char *chosen = PICK(letters);
        uint32_t form = below(3);
        optind = 0;
        while ((option = next_option(form, count, words, chosen, &index)) != -1)
            result("%d %s %d %d", option, optarg ? optarg : "none", index,
                   option == '?' || option == ':' ? optopt : 0);
        for (int at = 1; at < count; at++)
            result("%d %s", optind, words[at]);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } groups[] = {{"integer_formats", integer_formats},
                  {"other_formats", other_formats},
                  {"float_formats", float_formats},
                  {"float_parsing", float_parsing},
                  {"integer_parsing", integer_parsing},
                  {"scanning", scanning},
                  {"strings", strings},
                  {"characters", characters},
                  {"random_numbers", random_numbers},
                  {"sorting", sorting},
                  {"dates", dates},
                  {"options", options},
                  {"jumps", jumps}};
    verbose = argc > 2;
    for (size_t index = 0; index < COUNT(groups); index++)
        if (argc > 1 && strcmp(argv[1], groups[index].name) == 0)
            groups[index].run();
    printf("%lu results, hash %016lx\n", result_count, hash);
    return result_count == 0;
}

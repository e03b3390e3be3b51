/* The formatter against the host's printf, users' text as text, and the integer arithmetic. */
#include "tests/unit/support/host.h"

#include "profiler/core/numbers.h"
#include "profiler/core/print.h"
#include "profiler/report/functions.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static uint64_t random_state = 7;

static uint64_t any_size_of_number(void)
{
    return prof_random_below(&random_state, UINT64_MAX) >> prof_random_below(&random_state, 64);
}

static int attach(void **state)
{
    (void)state;
    return host_attach(host_port(1, 1 << 16));
}

static void numbers_print_as_printf_prints_them(void **state)
{
    (void)state;
#define FORMAT "%d|%u|%8x|%08X|%-7d|%05d|%ld|%lu|%016lX|%zu|%*u|%-6s|%6s|%.*s|%c|%%"
#define VALUES                                                                                     \
    (int)n, (unsigned)n, (unsigned)n, (unsigned)n, (int)n, (short)n, (long)n, n, n, (size_t)n, 12, \
        (unsigned)n, "ab", "cd", (int)(n % 5), "wxyz", 'q'
    for (int i = 0; i < 2000; i++) {
        uint64_t n = i % 2 ? any_size_of_number() : -any_size_of_number();
        char expected[256];
        snprintf(expected, sizeof expected, FORMAT, VALUES);
        prof_print(FORMAT, VALUES);
        assert_string_equal(host_output(), expected);
    }
}

static void users_text_cannot_steer_the_terminal(void **state)
{
    (void)state;
    prof_print("%s|%c|%-4s|", "a\033[2J\n\x7f\xc2\x9b\xff\xe2\x82", '\a', "é€");
    assert_string_equal(host_output(), "a\\x1b[2J\\x0a\\x7f\\xc2\\x9b\\xff\\xe2\\x82|\\x07|é€  |");
}

static void styles_follow_the_colour_setting(void **state)
{
    (void)state;
    prof_print(PROF_RED "hot" PROF_PLAIN "\033[2J");
    assert_string_equal(host_output(), "hot\033[2J");
    prof_host.color = true;
    prof_print(PROF_RED "hot" PROF_PLAIN);
    assert_string_equal(host_output(), "\033[91mhot\033[0m");
}

static void cells_and_bars_take_their_exact_width(void **state)
{
    (void)state;
    prof_print_fitted("déjà vu", 5);
    prof_print_fitted("ab", 4);
    prof_print_fitted("a\033b", 4);
    prof_print_bar(1, 2, 4);
    assert_string_equal(host_output(), "déjà~ab  a~  ##  ");
    prof_host.color = true;
    prof_print_bar(3, 8, 4);
    assert_string_equal(host_output(), "█▌  ");
}

static void decimals_are_rounded(void **state)
{
    (void)state;
    assert_string_equal(prof_percent(2, 3).text, "66.67");
    assert_string_equal(prof_percent(1, 1).text, "100.00");
    assert_string_equal(prof_percent(0, 0).text, "0.00");
    assert_string_equal(prof_decimal(5, 6).text, "0.000005");
    assert_string_equal(prof_decimal(UINT64_MAX, 0).text, "18446744073709551615");
}

static void arithmetic_agrees_with_wide_integers(void **state)
{
    (void)state;
    for (int i = 0; i < 20000; i++) {
        uint64_t a = any_size_of_number(), b = any_size_of_number(), c = any_size_of_number() | 1;
        unsigned __int128 exact = ((unsigned __int128)a * b + c / 2) / c;
        assert_int_equal(prof_scale(a, b, c), exact > UINT64_MAX ? UINT64_MAX : (uint64_t)exact);
        unsigned __int128 root = prof_square_root(a);
        assert_true(root * root <= a && (root + 1) * (root + 1) > a);
    }
}

static void margins_agree_with_floating_point(void **state)
{
    (void)state;
    for (uint64_t whole = 1; whole < 5000000; whole = whole * 3 + 1) {
        for (uint64_t tenths = 0; tenths <= 10; tenths++) {
            uint64_t part = whole * tenths / 10;
            double share = (part + 2.0) / (whole + 4.0);
            double expected = 19600 * sqrt(share * (1 - share) / (whole + 4.0));
            assert_true(fabs(prof_margin(part, whole) - expected) <= 1);
        }
    }
}

static void numbers_are_read_strictly(void **state)
{
    (void)state;
    uint64_t number;
    assert_true(prof_text_to_number(prof_text_of("0XfF"), &number) && number == 255);
    assert_true(prof_text_to_number(prof_text_of("010"), &number) && number == 10);
    const char *wrong[] = {"", "0x", "-1", "1.5", "1e3", "0xg", "1 ", "18446744073709551616"};
    for (size_t i = 0; i < PROF_COUNT_OF(wrong); i++)
        assert_false(prof_text_to_number(prof_text_of(wrong[i]), &number));
}

static const char *suggestion_for(const char *typed)
{
    const char *names[] = {"deflate", "deflate_slow", "inflate", "longest_match", "main"};
    struct prof_nearest nearest = {.wanted = prof_text_of(typed)};
    for (size_t i = 0; i < PROF_COUNT_OF(names); i++)
        prof_nearest_offer(&nearest, names[i]);
    prof_nearest_print(&nearest);
    return host_output();
}

static void near_names_are_suggested(void **state)
{
    (void)state;
    assert_string_equal(suggestion_for("Defalte"), " Did you mean deflate?");
    assert_string_equal(suggestion_for("flate"), " Did you mean deflate, inflate or deflate_slow?");
    assert_string_equal(suggestion_for("match"), " Did you mean longest_match?");
    assert_string_equal(suggestion_for("qqqq"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(numbers_print_as_printf_prints_them, attach),
        cmocka_unit_test_setup(users_text_cannot_steer_the_terminal, attach),
        cmocka_unit_test_setup(styles_follow_the_colour_setting, attach),
        cmocka_unit_test_setup(cells_and_bars_take_their_exact_width, attach),
        cmocka_unit_test(decimals_are_rounded),
        cmocka_unit_test(arithmetic_agrees_with_wide_integers),
        cmocka_unit_test(margins_agree_with_floating_point),
        cmocka_unit_test(numbers_are_read_strictly),
        cmocka_unit_test_setup(near_names_are_suggested, attach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The formatter against the host's printf, users' text as text, and the integer arithmetic. */
#include "tests/unit/support/host.h"

#include "profiler/base/numbers.h"
#include "profiler/base/port.h"
#include "profiler/profile/significance.h"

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
    prof_console.color = true;
    prof_print(PROF_RED "hot" PROF_PLAIN);
    assert_string_equal(host_output(), "\033[91mhot\033[0m");
}

static void cells_and_bars_take_their_exact_width(void **state)
{
    (void)state;
    prof_put_fitted(&prof_console, "déjà vu", 5);
    prof_put_fitted(&prof_console, "ab", 4);
    prof_put_fitted(&prof_console, "a\033b", 4);
    prof_put_bar(&prof_console, 1, 2, 4);
    assert_string_equal(host_output(), "déjà~ab  a~  ##  ");
    prof_console.color = true;
    prof_put_bar(&prof_console, 3, 8, 4);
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
    prof_put_nearest(&prof_console, &nearest);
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

static uint32_t distance_by_table(const char *left, const char *right)
{
    uint64_t table[32][32];
    size_t height = strlen(left), width = strlen(right);
    for (size_t i = 0; i <= height; i++) {
        for (size_t j = 0; j <= width; j++) {
            uint64_t cost = i + j;
            if (i && j)
                cost = prof_min(prof_min(table[i - 1][j], table[i][j - 1]) + 1,
                                table[i - 1][j - 1] + (left[i - 1] != right[j - 1]));
            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1])
                cost = prof_min(cost, table[i - 2][j - 2] + 1);
            table[i][j] = cost;
        }
    }
    return (uint32_t)table[height][width];
}

static void distances_agree_with_the_whole_table(void **state)
{
    (void)state;
    for (int round = 0; round < 100000; round++) {
        char names[2][20] = {""};
        for (size_t i = 0; i < 2; i++)
            for (size_t left = prof_random_below(&random_state, 20); left-- > 0;)
                names[i][left] = (char)('a' + prof_random_below(&random_state, 3));
        struct prof_nearest nearest = {.wanted = prof_text_of(names[0])};
        prof_nearest_offer(&nearest, names[1]);
        uint32_t distance = distance_by_table(names[0], names[1]);
        if (nearest.count)
            assert_int_equal(nearest.distances[0], distance);
        else
            assert_true(distance > prof_min(1 + nearest.wanted.length / 3, 6));
    }
}

static bool always(const struct prof_sink *sink)
{
    return sink;
}

static void a_cancelled_search_compares_no_more_names(void **state)
{
    (void)state;
    struct prof_nearest nearest = {.wanted = prof_text_of("mian"),
                                   .sink = &(struct prof_sink){.cancelled = always}};
    prof_nearest_offer(&nearest, "main");
    assert_int_equal(nearest.count, 0);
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
        cmocka_unit_test(distances_agree_with_the_whole_table),
        cmocka_unit_test(a_cancelled_search_compares_no_more_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

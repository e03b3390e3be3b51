/* Taking names apart, and making them short. */
#include "profiler/image/name.h"
#include "profiler/profile/label.h"
#include "tests/unit/support/collector.h"
#include "tests/unit/support/host.h"

#include <stdio.h>

static void put_as_it_is(struct prof_sink *out, struct prof_text text)
{
    prof_put_bytes(out, text.bytes, text.length);
}

#define WRITER(collector) (&(struct prof_name_writer){&(collector).sink, put_as_it_is, "~"})

static void expect_short(const char *name, uint32_t columns, const char *expected)
{
    struct collector out = new_collector();
    assert_int_equal(prof_put_short_name(WRITER(out), name, 0, columns),
                     prof_string_columns(expected));
    assert_string_equal(out.bytes, expected);
    free(out.bytes);
}

static void a_name_loses_its_arguments_and_then_its_middle(void **state)
{
    (void)state;
    static const char *const plain[][2] = {
        {"mm::Bitmap<16>::alloc<a<b> >(int) const (a.cpp:3)", "mm::Bitmap::alloc"},
        {"(anonymous namespace)::f(int)::{lambda(int)#1}::operator()",
         "(anonymous namespace)::f::{lambda#1}::operator()"},
        {"Box<int>::operator<", "Box::operator<"},
        {"Box<int>::operator->", "Box::operator->"},
        {"Box<int>::operator<<", "Box::operator<<"},
        {"Box::operator()<int>(char)", "Box::operator()"},
        {"<Vec<T> as Drop>::drop::<fn(u8) -> u8>", "<Vec as Drop>::drop"},
        {"map.Map(u64,Context(u64),80).get", "map.Map.get"},
        {"never<closed", "never<closed"}};
    for (size_t i = 0; i < PROF_COUNT_OF(plain); i++)
        expect_short(plain[i][0], 80, plain[i][1]);
    expect_short("kernel::memory::Bitmap<16>::alloc_frame", 25, "kernel::~map::alloc_frame");
    expect_short("kernel::memory::Bitmap<16>::alloc_frame", 13, "~:alloc_frame");
    expect_short("größe::ändern::übermäßig", 18, "größe~n::übermäßig");
}

static void endings_match_only_at_a_scope(void **state)
{
    (void)state;
    const char *name = "mm::Bitmap<16>::alloc<u8>(int) (a.cpp)";
    static const char *const fitting[] = {"alloc", "Bitmap::alloc", "Bitmap<16>::alloc",
                                          "mm::Bitmap::alloc", "alloc<u8>(int)"};
    static const char *const others[] = {"lloc", "Bitmap", "Bitmap<17>::alloc", "u8", "cpp", ""};
    for (size_t i = 0; i < PROF_COUNT_OF(fitting); i++)
        assert_int_equal(prof_match_name(name, prof_text_of(fitting[i])), PROF_MATCH_ENDING);
    for (size_t i = 0; i < PROF_COUNT_OF(others); i++)
        assert_int_equal(prof_match_name(name, prof_text_of(others[i])), PROF_MATCH_NONE);
}

static void a_method_in_rust_is_found_by_its_type(void **state)
{
    (void)state;
    static const char *const names[] = {"<a::Rng<T> as core::Iterator>::next",
                                        "<a::Rng<u8>>::next::<X>"};
    for (size_t i = 0; i < PROF_COUNT_OF(names); i++) {
        assert_int_equal(prof_match_name(names[i], prof_text_of("Rng::next")), PROF_MATCH_ENDING);
        assert_int_equal(prof_match_name(names[i], prof_text_of("ng::next")), PROF_MATCH_NONE);
        assert_int_equal(prof_match_name(names[i], prof_text_of("Rng::nest")), PROF_MATCH_NONE);
    }
}

#define NAME_COUNT 300

/* Random names from few words, so that many differ only in their middle or their arguments. */
static void no_two_names_are_shortened_alike(void **state)
{
    (void)state;
    static const char *const tails[] = {"get",       "operator()", "alloc_one_frame",
                                        "get (a.c)", "get(int)",   "alloc_two_frame"};
    static char names[NAME_COUNT][128];
    uint32_t numbers[NAME_COUNT] = {0};
    struct prof_arena arena = new_arena(1 << 16);
    struct prof_hash endings;
    assert_true(prof_hash_init(&endings, &arena));
    srand(1);
    for (int i = 0; i < NAME_COUNT; i++) {
        snprintf(names[i], sizeof names[i],
                 rand() % 2 ? "kernel::memory::T<%d>::cache::%s" : "kernel::memory::t%d::cache::%s",
                 i, tails[rand() % PROF_COUNT_OF(tails)]);
        assert_true(prof_number_name(&endings, names[i], &numbers[i]));
    }
    for (uint32_t columns = 13; columns < 60; columns++) {
        struct collector shown[NAME_COUNT];
        for (int i = 0; i < NAME_COUNT; i++) {
            shown[i] = new_collector();
            prof_put_short_name(WRITER(shown[i]), names[i], numbers[i], columns);
            assert_in_range(shown[i].size, 1, columns);
            for (int other = 0; other < i; other++)
                assert_string_not_equal(shown[i].bytes, shown[other].bytes);
        }
        for (int i = 0; i < NAME_COUNT; i++)
            free(shown[i].bytes);
    }
    free(arena.start);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_loses_its_arguments_and_then_its_middle),
        cmocka_unit_test(endings_match_only_at_a_scope),
        cmocka_unit_test(a_method_in_rust_is_found_by_its_type),
        cmocka_unit_test(no_two_names_are_shortened_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

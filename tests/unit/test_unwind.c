/* The unwinder on stacks that are laid out by hand, under the rules of tests/image/rare_rules.s. */
#include <stdlib.h>
#include <string.h>

#include "profiler/image/lookup.h"
#include "profiler/image/pc.h"
#include "profiler/record/session.h"
#include "tests/image/files.h"
#include "tests/unit/support/host.h"

enum {
    WORDS = 128,
    CALL_SIZE = 5,
    KERNEL_CS = 0x08,
    USER_CS = 0x23,
    GARBAGE = 0x12345678
};

static struct prof_tables *tables;
static uint64_t task_stack[WORDS], interrupt_stack[WORDS];
static struct prof_context context;

static uint64_t start_of(const char *name)
{
    struct prof_symbol symbol;
    assert_int_equal(prof_tables_find_name(tables, prof_text_of(name), &symbol), 1);
    return prof_tables_summarize(tables).code_address + symbol.start;
}

/* Return addresses. Some of these functions end in their call. */
#define IN_OUTERMOST (start_of("outermost") + CALL_SIZE)
#define IN_PLAIN (start_of("plain") + 1 + CALL_SIZE)
#define IN_FRAMED (start_of("framed") + CALL_SIZE)
#define IN_INTERRUPT (start_of("interrupt") + CALL_SIZE)
#define INTERRUPTED(name) (start_of(name) ^ PROF_PC_INTERRUPTED)
#define TASK_WORD(index) ((uintptr_t)&task_stack[index])

#define LIST(...) (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)
#define NOBODY NULL, 0

static void lay(uint64_t *at, const uint64_t *words, size_t count)
{
    memcpy(at, words, count * sizeof *words);
}

static void stand_at(uint64_t rip, const uint64_t *rsp, uint64_t rbp)
{
    context.rip = rip;
    context.rsp = (uintptr_t)rsp;
    context.rbp = rbp;
}

static void crowd(struct prof_unwind_cache *cache)
{
    struct prof_context elsewhere = {0};
    uint64_t caller;
    for (elsewhere.rip = GARBAGE; elsewhere.rip < GARBAGE + 100; elsewhere.rip++)
        prof_unwind(cache, &elsewhere, &caller, 1);
}

/* Walks with an empty cache, with what that left, and with one that is full of other pcs. */
static void expect_walk(uint32_t depth, enum prof_stack_end end, const uint64_t *callers,
                        size_t count)
{
    struct prof_unwind_cache cache = {.map = &prof_live.map, .entries = malloc(256), .size = 256};
    prof_unwind_cache_clear(&cache);
    uint64_t *found = malloc(depth * sizeof *found);
    for (int round = 0; round < 3; round++) {
        if (round == 2)
            crowd(&cache);
        struct prof_walk walk = prof_unwind(&cache, &context, found, depth);
        assert_int_equal(walk.callers, count);
        assert_int_equal(walk.end, end);
        for (size_t i = 0; i < count; i++)
            assert_int_equal(found[i], callers[i]);
    }
    free(found);
    free(cache.entries);
}

static int without_tables(void **state)
{
    (void)state;
    for (size_t i = 0; i < WORDS; i++)
        task_stack[i] = interrupt_stack[i] = GARBAGE;
    context = (struct prof_context){.stack_low = TASK_WORD(0),
                                    .stack_high = TASK_WORD(WORDS),
                                    .interrupt_stack_low = (uintptr_t)interrupt_stack,
                                    .interrupt_stack_high = (uintptr_t)&interrupt_stack[WORDS]};
    return host_attach(host_port(1, 1 << 16));
}

static int with_tables(void **state)
{
    return without_tables(state) || prof_attach_tables("rules", tables, 0);
}

static void exactly_depth_callers_is_complete(void **state)
{
    (void)state;
    lay(task_stack, LIST(IN_PLAIN, 0, IN_PLAIN, 0, IN_OUTERMOST));
    stand_at(start_of("plain"), task_stack, 0);
    expect_walk(4, PROF_STACK_COMPLETE, LIST(IN_PLAIN, IN_PLAIN, IN_OUTERMOST));
    expect_walk(3, PROF_STACK_COMPLETE, LIST(IN_PLAIN, IN_PLAIN, IN_OUTERMOST));
    expect_walk(2, PROF_STACK_TOO_DEEP, LIST(IN_PLAIN, IN_PLAIN));
    expect_walk(0, PROF_STACK_TOO_DEEP, NOBODY);
}

static void rbp_comes_from_its_slot_or_after_the_pop_from_the_register(void **state)
{
    (void)state;
    lay(task_stack, LIST(TASK_WORD(4), IN_FRAMED, GARBAGE, GARBAGE, 0, IN_OUTERMOST));
    stand_at(IN_PLAIN, task_stack, GARBAGE);
    expect_walk(9, PROF_STACK_COMPLETE, LIST(IN_FRAMED, IN_OUTERMOST));
    task_stack[0] = GARBAGE;
    stand_at(IN_PLAIN + 1, task_stack + 1, TASK_WORD(4));
    expect_walk(9, PROF_STACK_COMPLETE, LIST(IN_FRAMED, IN_OUTERMOST));
}

static void what_is_not_known_ends_the_walk(void **state)
{
    (void)state;
    lay(task_stack, LIST(IN_FRAMED, 0, IN_OUTERMOST));
    stand_at(start_of("loses_rbp"), task_stack, TASK_WORD(1));
    expect_walk(9, PROF_STACK_LOST, LIST(IN_FRAMED));

    context.r10 = TASK_WORD(3);
    const char *unsupported_in_a_caller[] = {"by_rbx", "by_r10"};
    for (size_t i = 0; i < 2; i++) {
        task_stack[0] = start_of(unsupported_in_a_caller[i]) + CALL_SIZE;
        stand_at(start_of("plain"), task_stack, TASK_WORD(1));
        expect_walk(9, PROF_STACK_LOST, LIST(task_stack[0]));
    }
}

static void garbage_is_never_a_frame_or_a_root(void **state)
{
    (void)state;
    stand_at(start_of("plain"), task_stack, 0);
    expect_walk(9, PROF_STACK_LOST, NOBODY);
    task_stack[0] = 0;
    expect_walk(9, PROF_STACK_LOST, NOBODY);
    stand_at(start_of("plain"), (uint64_t *)8, 0);
    expect_walk(9, PROF_STACK_LOST, NOBODY);

    lay(task_stack + 2, LIST(TASK_WORD(2), IN_FRAMED)); /* a cycle */
    stand_at(start_of("framed"), task_stack, TASK_WORD(2));
    expect_walk(9, PROF_STACK_LOST, LIST(IN_FRAMED));
    uint64_t bad_rbps[] = {0, 8, TASK_WORD(WORDS), UINT64_MAX - 7};
    for (size_t i = 0; i < 4; i++) {
        context.rbp = bad_rbps[i];
        expect_walk(9, PROF_STACK_LOST, NOBODY);
    }
}

static void a_task_may_start_on_a_zero_or_on_nothing(void **state)
{
    (void)state;
    lay(task_stack + WORDS - 3, LIST(IN_PLAIN, GARBAGE, 0));
    stand_at(start_of("plain"), task_stack + WORDS - 3, GARBAGE);
    expect_walk(9, PROF_STACK_COMPLETE, LIST(IN_PLAIN));

    uint64_t in_start = start_of("bare_start") + 3 + CALL_SIZE;
    task_stack[WORDS - 1] = task_stack[0] = in_start;
    stand_at(start_of("plain"), task_stack + WORDS - 1, GARBAGE);
    expect_walk(9, PROF_STACK_COMPLETE, LIST(in_start));
    stand_at(start_of("plain"), task_stack, 0);
    expect_walk(9, PROF_STACK_COMPLETE, LIST(in_start));
    context.rbp = GARBAGE;
    expect_walk(9, PROF_STACK_LOST, LIST(in_start));
}

static void a_task_may_start_on_the_entry_of_its_exit_function(void **state)
{
    (void)state;
    uint64_t exits[] = {start_of("task_exit"), start_of("after_ret"), 0};
    for (size_t i = 0; i < 3; i++) {
        lay(task_stack + WORDS - 4, LIST(IN_PLAIN, GARBAGE, exits[i], GARBAGE));
        stand_at(start_of("plain"), task_stack + WORDS - 4, GARBAGE);
        expect_walk(9, PROF_STACK_COMPLETE, LIST(IN_PLAIN));
        expect_walk(1, PROF_STACK_COMPLETE, LIST(IN_PLAIN));

        /* Far from the top it is garbage, unless the chain of frame pointers ends there too. */
        lay(task_stack, LIST(IN_FRAMED, GARBAGE, exits[i]));
        stand_at(start_of("plain"), task_stack, TASK_WORD(1));
        expect_walk(9, PROF_STACK_LOST, LIST(IN_FRAMED));
        task_stack[1] = 0;
        expect_walk(9, PROF_STACK_COMPLETE, LIST(IN_FRAMED));
    }
}

static void a_function_that_was_jumped_to_on_an_empty_stack_is_the_outermost(void **state)
{
    (void)state;
    lay(task_stack + WORDS - 2, LIST(IN_FRAMED, GARBAGE));
    stand_at(start_of("plain"), task_stack + WORDS - 2, TASK_WORD(WORDS - 1));
    expect_walk(9, PROF_STACK_COMPLETE, LIST(IN_FRAMED));
}

static void an_entry_that_follows_a_call_is_a_return_address(void **state)
{
    (void)state;
    lay(task_stack + WORDS - 3,
        LIST(start_of("after_call"), start_of("after_indirect_call"), IN_OUTERMOST));
    stand_at(start_of("plain"), task_stack + WORDS - 3, 0);
    expect_walk(9, PROF_STACK_COMPLETE, task_stack + WORDS - 3, 3);
}

/* `framed` has changed stacks: to an array in its caller's frame, or to the second stack. */
static void a_frame_pointer_leads_back_from_another_stack(void **state)
{
    (void)state;
    uint64_t *stacks[] = {task_stack + 40, interrupt_stack};
    for (size_t i = 0; i < 2; i++) {
        lay(task_stack + 10, LIST(TASK_WORD(60), IN_FRAMED));
        lay(task_stack + 60, LIST(0, IN_OUTERMOST));
        lay(stacks[i], LIST(IN_PLAIN, TASK_WORD(10), IN_FRAMED));
        stand_at(start_of("plain"), stacks[i], GARBAGE);
        expect_walk(9, PROF_STACK_COMPLETE, LIST(IN_PLAIN, IN_FRAMED, IN_FRAMED, IN_OUTERMOST));

        task_stack[60] = TASK_WORD(10); /* a cycle */
        task_stack[61] = IN_FRAMED;
        expect_walk(9, PROF_STACK_LOST, LIST(IN_PLAIN, IN_FRAMED, IN_FRAMED, IN_FRAMED));
    }
}

static void lay_interrupt(uint64_t *stack, uint64_t cs, uint64_t rsp)
{
    lay(stack, LIST(IN_INTERRUPT, TASK_WORD(22), TASK_WORD(30), start_of("by_r10"), cs, 0, rsp, 0));
    stand_at(start_of("plain"), stack, GARBAGE);
    task_stack[21] = IN_FRAMED;
    task_stack[31] = IN_OUTERMOST;
}

static void an_interrupt_frame_gives_back_every_register(void **state)
{
    (void)state;
    uint64_t *stacks[] = {task_stack, interrupt_stack};
    for (size_t i = 0; i < 2; i++) {
        lay_interrupt(stacks[i], KERNEL_CS, TASK_WORD(20));
        expect_walk(9, PROF_STACK_COMPLETE,
                    LIST(IN_INTERRUPT, INTERRUPTED("by_r10"), IN_FRAMED, IN_OUTERMOST));
    }
}

static void an_interrupt_frame_never_leads_down_or_outside(void **state)
{
    (void)state;
    uint64_t bad_rsps[] = {TASK_WORD(0), (uintptr_t)interrupt_stack, 8};
    for (size_t i = 0; i < 3; i++) {
        lay_interrupt(task_stack, KERNEL_CS, bad_rsps[i]);
        expect_walk(9, PROF_STACK_LOST, LIST(IN_INTERRUPT, INTERRUPTED("by_r10")));
    }
}

static void an_interrupt_from_ring_3_is_the_root(void **state)
{
    (void)state;
    lay_interrupt(task_stack, USER_CS, 8);
    expect_walk(9, PROF_STACK_COMPLETE, LIST(IN_INTERRUPT));
}

static void a_stub_without_unwind_information_is_known_by_its_iretq(void **state)
{
    (void)state;
    uint64_t in_stub = start_of("bare_stub") + 1 + CALL_SIZE;
    lay(task_stack,
        LIST(in_stub, TASK_WORD(30), 0, start_of("framed"), KERNEL_CS, 0, TASK_WORD(20), 0));
    task_stack[31] = IN_OUTERMOST;
    stand_at(start_of("plain"), task_stack, GARBAGE);
    expect_walk(9, PROF_STACK_COMPLETE, LIST(in_stub, INTERRUPTED("framed"), IN_OUTERMOST));

    /* On top of its stack is no return address, though it looks like one. */
    stand_at(start_of("bare_vector"), task_stack + 31, 0);
    expect_walk(9, PROF_STACK_LOST, NOBODY);
}

static void frame_pointers_serve_when_there_are_no_tables(void **state)
{
    (void)state;
    lay(task_stack + 2, LIST(TASK_WORD(6), 0x100100, GARBAGE, GARBAGE, 0, 0x100200));
    stand_at(0x100000, task_stack, TASK_WORD(2));
    expect_walk(9, PROF_STACK_COMPLETE, LIST(0x100100, 0x100200));
    task_stack[6] = TASK_WORD(2);
    expect_walk(9, PROF_STACK_LOST, LIST(0x100100, 0x100200));
    context.rbp = 0;
    expect_walk(9, PROF_STACK_LOST, NOBODY);
}

int main(void)
{
    struct prof_elf elf = read_elf("build/image-tests/rare_rules.elf");
    tables = build_tables(elf).output;
    free((void *)elf.file);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(exactly_depth_callers_is_complete, with_tables),
        cmocka_unit_test_setup(rbp_comes_from_its_slot_or_after_the_pop_from_the_register,
                               with_tables),
        cmocka_unit_test_setup(what_is_not_known_ends_the_walk, with_tables),
        cmocka_unit_test_setup(garbage_is_never_a_frame_or_a_root, with_tables),
        cmocka_unit_test_setup(a_task_may_start_on_a_zero_or_on_nothing, with_tables),
        cmocka_unit_test_setup(a_task_may_start_on_the_entry_of_its_exit_function, with_tables),
        cmocka_unit_test_setup(a_function_that_was_jumped_to_on_an_empty_stack_is_the_outermost,
                               with_tables),
        cmocka_unit_test_setup(an_entry_that_follows_a_call_is_a_return_address, with_tables),
        cmocka_unit_test_setup(a_frame_pointer_leads_back_from_another_stack, with_tables),
        cmocka_unit_test_setup(an_interrupt_frame_gives_back_every_register, with_tables),
        cmocka_unit_test_setup(an_interrupt_frame_never_leads_down_or_outside, with_tables),
        cmocka_unit_test_setup(an_interrupt_from_ring_3_is_the_root, with_tables),
        cmocka_unit_test_setup(a_stub_without_unwind_information_is_known_by_its_iretq,
                               with_tables),
        cmocka_unit_test_setup(frame_pointers_serve_when_there_are_no_tables, without_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

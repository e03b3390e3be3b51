/* Garbage registers and stacks, under the specimen's rules and one garbage rule. The two stacks
 * are allocations of their own, so that a read of one byte outside them is caught. */
#include "profiler/image/format.h"
#include "profiler/image/pc.h"
#include "profiler/record/session.h"
#include "profiler/unwind/unwind.h"
#include "tests/fuzz/specimen.h"
#include "tests/unit/support/host.h"

enum {
    STACK_SIZE = 256,
    CACHE_SIZE = 256,
    MAX_DEPTH = 16
};

struct input {
    const uint8_t *at, *end;
    struct prof_context context;
    struct prof_tables *tables;
};

static uint8_t next_byte(struct input *input)
{
    return input->at < input->end ? *input->at++ : 0;
}

/* Mostly words that look like code or stack addresses, since others end a walk at once. */
static uint64_t next_word(struct input *input)
{
    uint8_t kind = next_byte(input);
    uint8_t byte = next_byte(input);
    uint64_t value = (uint64_t)(kind >> 3) << 8 | byte;
    uint64_t code = input->tables->code_address + value % input->tables->code_size;
    uint64_t words[] = {value,
                        code,
                        input->context.stack_low + value - 8,
                        input->context.interrupt_stack_low + value - 8,
                        input->context.stack_low + byte,
                        ~value,
                        code ^ PROF_PC_INTERRUPTED,
                        value << 51};
    return words[kind % PROF_COUNT_OF(words)];
}

static void fill_stack(struct input *input, uint64_t low)
{
    for (size_t i = 0; i < STACK_SIZE / sizeof(uint64_t); i++)
        ((uint64_t *)low)[i] = next_word(input);
}

static struct prof_walk walk_and_check(const struct input *input, struct prof_unwind_cache *cache,
                                       uint32_t depth)
{
    uint64_t *callers = malloc(depth * sizeof *callers);
    struct prof_walk walk = prof_unwind(cache, &input->context, callers, depth);
    assert(walk.callers <= depth && walk.end <= PROF_STACK_LOST);
    assert(walk.end != PROF_STACK_TOO_DEEP || walk.callers == depth);
    for (uint32_t i = 0; i < walk.callers; i++)
        assert(prof_mapping_at(&prof_live.map, prof_pc_instruction(callers[i])));
    free(callers);
    return walk;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct prof_tables *tables;
    if (!tables) {
        tables = build_and_check(specimen()).output;
        host_attach(host_port(1, 1 << 16));
        if (prof_attach_tables("specimen", tables, 0) != PROF_OK)
            abort();
    }
    struct input input = {data, data + size, .tables = tables};
    struct prof_stored_row *rows = (void *)prof_tables_at(tables, tables->rows.offset);
    struct prof_stored_row *changed = &rows[next_byte(&input) % tables->rows.count];
    struct prof_rule original = changed->rule;
    for (size_t i = 0; i < sizeof original; i++)
        ((uint8_t *)&changed->rule)[i] ^= next_byte(&input);

    struct prof_context *context = &input.context;
    context->stack_low = (uintptr_t)malloc(STACK_SIZE);
    context->stack_high = context->stack_low + STACK_SIZE;
    context->interrupt_stack_low = (uintptr_t)malloc(STACK_SIZE);
    context->interrupt_stack_high = context->interrupt_stack_low + STACK_SIZE;
    uint32_t depth = next_byte(&input) % MAX_DEPTH;
    uint64_t *registers[] = {&context->rip, &context->rsp, &context->rbp, &context->r10,
                             &context->r11};
    for (size_t i = 0; i < PROF_COUNT_OF(registers); i++)
        *registers[i] = next_word(&input);
    fill_stack(&input, context->stack_low);
    fill_stack(&input, context->interrupt_stack_low);

    struct prof_unwind_cache cache = {
        .map = &prof_live.map, .entries = malloc(CACHE_SIZE), .size = CACHE_SIZE};
    prof_unwind_cache_clear(&cache);
    walk_and_check(&input, &cache, depth);
    walk_and_check(&input, &cache, depth); /* now from the cache */

    changed->rule = original;
    free(cache.entries);
    free((void *)context->stack_low);
    free((void *)context->interrupt_stack_low);
    return 0;
}

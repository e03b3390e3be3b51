/* A stack, by the tick's own unwinder, for a fault or a breakpoint. */
#include "profiler/base/port.h"
#include "profiler/record/session.h"

#define PROF_BACKTRACE_FRAMES 32
#define PROF_NULL_PAGE_SIZE 4096

/* One call of prof_print for each line, since tasks on several CPUs may crash at once. */
static void print_backtrace_frame(uint32_t number, uint64_t pc)
{
    struct prof_place place;
    prof_locate(&prof_live.map, pc, &place);
    struct prof_line line = prof_line_at(&place);
    char address[sizeof "0x0123456789ABCDEF"];
    if (place.symbol.name)
        prof_format_string(address, sizeof address, "+0x%04X", place.offset - place.symbol.start);
    else
        prof_format_string(address, sizeof address, "0x%016lX", place.address);
    prof_print(PROF_DIM "  #%-2u " PROF_PLAIN "%s%s" PROF_DIM "%s%s%s%s%s%s" PROF_PLAIN "\n",
               number, place.symbol.name ? place.symbol.name : "", address,
               place.image ? " in " : "", place.image ? place.image->name : "",
               line.file ? " at " : "", line.file ? line.file : "", line.file ? ":" : "",
               line.file ? prof_decimal(line.line, 0).text : "");
}

/* A call through a null pointer is in no function, so its backtrace starts at the call. */
static void undo_null_call(struct prof_context *context)
{
    if (context->rip >= PROF_NULL_PAGE_SIZE || context->rsp < context->stack_low ||
        context->rsp >= context->stack_high || context->stack_high - context->rsp < PROF_WORD)
        return;
    uint64_t in_call = *(const uint64_t *)context->rsp - 1;
    if (prof_mapping_at(&prof_live.map, in_call)) {
        context->rip = in_call;
        context->rsp += PROF_WORD;
    }
}

/* After an overflow rsp is below the stack, where no walk starts. The return address is still on
 * the stack, so the walk may start if its first step reads nothing from below. */
static void allow_overflowed_frame(struct prof_context *context)
{
    const struct prof_mapping *mapping = prof_mapping_at(&prof_live.map, context->rip);
    if (context->rsp >= context->stack_low || !mapping ||
        (context->rsp >= context->interrupt_stack_low &&
         context->rsp < context->interrupt_stack_high))
        return;
    struct prof_rule rule =
        prof_tables_find_rule(mapping->image->tables, (uint32_t)(context->rip - mapping->start));
    int64_t lowest_slot = rule.rbp_slot < 0 ? rule.rbp_slot : -1;
    uint64_t lowest_read = context->rsp + (uint64_t)(rule.cfa_offset + lowest_slot * PROF_WORD);
    if (rule.kind == PROF_RULE_RBP)
        context->rsp = context->stack_low;
    else if (rule.kind == PROF_RULE_RSP && rule.rbp_slot <= 0 && lowest_read >= context->stack_low)
        context->stack_low = context->rsp;
}

void prof_print_backtrace(const struct prof_context *context)
{
    struct prof_context start = *context;
    undo_null_call(&start);
    allow_overflowed_frame(&start);

    /* A cache of its own, since a tick may be using the CPU's at any moment. */
    _Alignas(16) uint64_t cache_entries[32];
    struct prof_unwind_cache cache = {
        .map = &prof_live.map, .entries = cache_entries, .size = sizeof cache_entries};
    prof_unwind_cache_clear(&cache);
    uint64_t pcs[PROF_BACKTRACE_FRAMES];

    pcs[0] = start.rip ^ PROF_PC_INTERRUPTED;
    struct prof_walk walk = prof_unwind(&cache, &start, pcs + 1, PROF_BACKTRACE_FRAMES - 1);
    for (uint32_t i = 0; i <= walk.callers; i++) {
        print_backtrace_frame(i, pcs[i]);
        uint32_t repeats = 0;
        while (i + repeats < walk.callers && pcs[i + repeats + 1] == pcs[i])
            repeats++;
        if (repeats > 2) {
            prof_print("      and the same %u more times\n", repeats);
            i += repeats;
        }
    }
    if (walk.end != PROF_STACK_COMPLETE)
        prof_print("  [truncated]\n");
}

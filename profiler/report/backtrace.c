#include "profiler/report/backtrace.h"

#include "profiler/core/format.h"
#include "profiler/core/print.h"
#include "profiler/report/place.h"
#include "profiler/sample/frame.h"
#include "profiler/sample/unwind.h"

#define PROF_BACKTRACE_FRAMES 32

__attribute__((format(printf, 2, 3))) static void add_to_frame_line(struct prof_output *output,
                                                                    const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    prof_output_format(output, format, arguments);
    va_end(arguments);
}

/* In one write, since tasks on several CPUs may crash at once. */
static void print_backtrace_frame(uint32_t number, uint64_t frame)
{
    struct prof_place place;
    struct prof_line line;
    struct prof_output output;
    prof_locate(frame, &place);
    prof_output_open_console(&output);

    add_to_frame_line(&output, PROF_DIM "  #%-2u " PROF_PLAIN, number);
    if (place.symbol.name)
        add_to_frame_line(&output, "%s+0x%04X", place.symbol.name,
                          place.offset - place.symbol.start);
    else
        add_to_frame_line(&output, "0x%016lX", place.address);
    if (place.image)
        add_to_frame_line(&output, PROF_DIM " in %s", place.image->name);
    if (place.image && prof_tables_find_line(place.image->tables, place.instruction, &line))
        add_to_frame_line(&output, " at %s:%u", line.file, line.line);
    add_to_frame_line(&output, PROF_PLAIN "\n");
    prof_output_flush(&output);
}

void prof_print_backtrace(const struct prof_context *context)
{
    /* A cache of its own, since a tick may be using the CPU's at any moment. */
    _Alignas(16) uint64_t cache_entries[32] = {0};
    struct prof_unwind_cache cache = {.entries = cache_entries, .size = sizeof cache_entries};
    uint64_t frames[PROF_BACKTRACE_FRAMES];

    frames[0] = context->rip ^ PROF_FRAME_INTERRUPTED;
    struct prof_walk walk = prof_unwind(context, &cache, frames + 1, PROF_BACKTRACE_FRAMES - 1);
    for (uint32_t i = 0; i <= walk.callers; i++) {
        print_backtrace_frame(i, frames[i]);
        uint32_t repeats = 0;
        while (i + repeats < walk.callers && frames[i + repeats + 1] == frames[i])
            repeats++;
        if (repeats > 2) {
            prof_print("      and the same %u more times\n", repeats);
            i += repeats;
        }
    }
    if (walk.end != PROF_STACK_COMPLETE)
        prof_print("  [truncated]\n");
}

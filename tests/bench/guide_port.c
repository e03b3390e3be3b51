/* The second kernel under the porting guide's own text for tiers 3 and 4, with the work of
 * fixed_work.c behind a command that takes the same words. */
#include "../port/tiers/guided.h"
#include "waits.h"
#include "work.h"

#define DIGITS 20

static void print_cycles(uint64_t cycles)
{
    char digits[DIGITS];
    for (int at = DIGITS - 1; at >= 0; at--, cycles /= 10)
        digits[at] = (char)('0' + cycles % 10);
    serial_print("cycles=");
    serial_write(digits, DIGITS);
    serial_print("\n");
}

enum {
    RUN_MODULE,
    RUN_KIND,
    RUN_FIRST,
    RUN_SECOND
};

enum {
    KIND_CLOCK,
    KIND_STACK,
    KIND_PLAIN,
    KIND_MARKED,
    KIND_WAITS
};

static enum prof_status run_work(const struct prof_arguments *arguments)
{
    uint32_t kind = prof_argument_number(arguments, RUN_KIND);
    uint32_t first = prof_argument_number(arguments, RUN_FIRST);
    is_waiting = kind == KIND_WAITS;
    uint64_t start = kind == KIND_CLOCK ? 0 : __builtin_ia32_rdtsc();
    if (kind == KIND_STACK || is_waiting)
        chains[first - 1](prof_argument_number(arguments, RUN_SECOND));
    else if (kind != KIND_CLOCK)
        (kind == KIND_PLAIN ? plain : marked)(first);
    print_cycles(__builtin_ia32_rdtsc() - start);
    return PROF_OK;
}

static void add_run_command(void)
{
    static const char *const kinds[] = {"clock", "stack", "plain", "marked", "waits", NULL};
    static const struct prof_parameter parameters[] = {
        [RUN_MODULE] = {.name = "module", .kind = PROF_PARAMETER_TEXT},
        [RUN_KIND] = {.name = "kind", .kind = PROF_PARAMETER_CHOICE, .choices = kinds},
        [RUN_FIRST] = {.name = "first", .max = UINT32_MAX},
        [RUN_SECOND] = {.name = "second", .max = UINT32_MAX}};
    static const struct prof_command run = {
        .name = "Run", .run = run_work, PROF_PARAMETERS(parameters)};
    static const struct prof_command *const commands[] = {&run, NULL};
    static const struct prof_command_group group = {"Work", commands};
    prof_add_commands(&group);
}

void kernel_main(void)
{
    static char block[2048 * 1024];
    attach_profiler(block, sizeof block, 1);
    sleeper.stack_low = (uint64_t)shell_stack;
    sleeper.stack_high = sleeper.stack_low + STACK_SIZE;
    on_switch(0, &sleeper);
    add_run_command();
    for (;;) {
        static char line[256];
        serial_print("second> ");
        serial_read_line(line, sizeof line);
        serial_print(prof_command(line) == PROF_OK ? "" : "FAULT\n");
    }
}

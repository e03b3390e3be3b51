/* The start and the end of a program. */
#include "kernel/libc/libc.h"

#include "kernel/console/console.h"
#include "kernel/memory/heap.h"
#include "kernel/task/guard.h"
#include "kernel/task/thread.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* It catches mistakes, not attackers, so it may be fixed. Its zero byte stops a runaway string. */
#define STACK_CANARY 0x5AFE57AC4CA9A700U

int __cpu_indicator_init(void); /* libgcc's, for __builtin_cpu_supports */

static char *const no_variables[] = {NULL};
char *const *const environ_of_program = no_variables;
const void *const __dso_handle = NULL;

struct libc *libc_create(const struct program *program)
{
    struct libc *state = heap_allocate(sizeof(*state));
    if (!state)
        return NULL;
    state->program = *program;
    state->thread_ns_at_start = thread_cpu_ns();
    state->readers[STDIN_FILENO].state = READER_UNUSED;
    arena_open(&state->arena, thread_current()->slot);
    *program->thread_block =
        (struct thread_block){.self = program->thread_block,
                              .libc = state,
                              .canary = STACK_CANARY,
                              .options = {.index = 1, .prints_errors = 1, .bad_option = '?'},
                              .standard_input = &state->readers[STDIN_FILENO].stream};
    thread_set_fs_base((uint64_t)program->thread_block);
    fpu_restore(&fpu_initial_state);
    return state;
}

struct program_notes libc_destroy(struct libc *state)
{
    struct program_notes notes = state->notes;
    libc_flush(state);
    if (state->mid_line)
        console_start_line();
    thread_set_fs_base(0);
    arena_close(&state->arena);
    heap_free(state);
    return notes;
}

int libc_start_main(void *state)
{
    const struct program *program = &((struct libc *)state)->program;
    char **environment = (char **)no_variables;
    __cpu_indicator_init();
    for (size_t index = 0; index < program->constructor_count; index++)
        program->constructors[index](program->argc, program->argv, environment);
    exit(program->main(program->argc, program->argv, environment));
}

/* Each handler is taken off its list before it runs, so that it may itself call exit. */
void exit(int status)
{
    struct libc *state = libc();
    while (state->exit_handler_count) {
        struct exit_handler handler = state->exit_handlers[--state->exit_handler_count];
        handler.function(handler.argument);
    }
    while (state->program.destructor_count)
        state->program.destructors[--state->program.destructor_count]();
    guard_exit(status);
}

void _Exit(int status)
{
    guard_exit(status);
}

int __cxa_atexit(void (*function)(void *), void *argument, void *library)
{
    (void)library;
    struct libc *state = libc();
    if (state->exit_handler_count == MAX_EXIT_HANDLERS)
        return -1;
    state->exit_handlers[state->exit_handler_count++] = (struct exit_handler){function, argument};
    return 0;
}

int atexit(void (*function)(void))
{
    return __cxa_atexit((void (*)(void *))function, NULL, NULL);
}

void libc_abort(const char *format, ...)
{
    struct program_notes *notes = &libc()->notes;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(notes->abort_reason, sizeof(notes->abort_reason), format, arguments);
    va_end(arguments);
    guard_abort();
}

void abort(void)
{
    libc_abort("called abort");
}

void __assert_fail(const char *assertion, const char *file, unsigned line, const char *function)
{
    (void)fprintf(stderr, "%s:%u: %s: Assertion `%s' failed.\n", file, line, function, assertion);
    libc_abort("failed an assertion");
}

void __stack_chk_fail(void)
{
    libc_abort("wrote past the end of a buffer on its stack");
}

int *__errno_location(void)
{
    return &libc()->error_number;
}

/* `entry` is the loader's struct got_entry, whose second word is an offset from %fs. */
void *__tls_get_addr(const uint64_t entry[2])
{
    return (char *)libc()->program.thread_block + entry[1];
}

char *getenv(const char *name)
{
    (void)name;
    return NULL;
}

pid_t getpid(void)
{
    return (pid_t)thread_current()->identity.id;
}

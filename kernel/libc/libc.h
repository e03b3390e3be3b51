/* The C library's state, of which each run has its own, and what its files share.
 *
 * The library runs as part of the module: it may use SSE, follow the module's pointers, fault and
 * be ended at any instruction, and so holds no kernel lock while it does. It is compiled against
 * glibc's headers, which keeps its ABI the one that modules were compiled for. */
#ifndef KERNEL_LIBC_LIBC_H
#define KERNEL_LIBC_LIBC_H

#include "kernel/libc/arena.h"
#include "kernel/libc/program.h"
#include "kernel/libc/reader.h"

#include <errno.h>
#include <stdarg.h>
#include <time.h>

#define OUTPUT_BUFFER_SIZE 1024
#define MAX_EXIT_HANDLERS 128
#define RANDOM_WORDS 31

struct exit_handler {
    void (*function)(void *);
    void *argument;
};

struct libc {
    struct arena arena;
    struct program program;
    struct program_notes notes;
    int error_number;
    uint64_t thread_ns_at_start;

    bool mid_line; /* the last byte given to the console was no newline */
    size_t output_count;
    char output[OUTPUT_BUFFER_SIZE];

    struct reader readers[MAX_DESCRIPTORS];

    size_t exit_handler_count;
    struct exit_handler exit_handlers[MAX_EXIT_HANDLERS];

    bool random_seeded;
    uint32_t random_words[RANDOM_WORDS], random_rear;
    uint64_t rand48;

    char *token_rest;
    char error_text[32];
    struct tm calendar;
    char date_text[48];
};

/* The calling run's. */
static inline struct libc *libc(void)
{
    struct libc *state;
    __asm__("mov %%fs:%c1, %0" : "=r"(state) : "i"(offsetof(struct thread_block, libc)));
    return state;
}

static inline FILE *libc_stdin(void)
{
    return libc()->program.thread_block->standard_input;
}

/* Ends the run. The reason follows the module's name in the report. */
_Noreturn void libc_abort(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Memory that the program will free. */
void *libc_allocate_for_program(size_t size);
void *libc_reallocate_for_program(void *memory, size_t size);

/* Fails with ENOSYS, and returns `result`. */
long libc_refuse(const char *function, long result);

void libc_flush(struct libc *state);

/* The body of a function such as printf, whose last named parameter is `format`:
 * it returns function(..., the variable arguments). */
#define RETURN_WITH_ARGUMENTS(function, ...)                                                       \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    int returned = function(__VA_ARGS__, arguments);                                               \
    va_end(arguments);                                                                             \
    return returned

/* ---- What the functions that read numbers share ---- */

#define MAX_BASE 36

/* 0 to 35 for a digit or letter, else MAX_BASE. */
uint32_t parse_digit(char character);

/* Steps over a sign. True if it was a minus. */
bool parse_sign(const char **at);

const char *parse_skip_spaces(const char *at);

long libc_strtol(const char *text, char **end, int base);
unsigned long libc_strtoul(const char *text, char **end, int base);

#endif

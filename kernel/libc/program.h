/* How the module loader starts and ends a program on this C library. */
#ifndef KERNEL_LIBC_PROGRAM_H
#define KERNEL_LIBC_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef int program_main(int argc, char **argv, char **environment);
typedef void program_constructor(int argc, char **argv, char **environment);
typedef void program_destructor(void);

struct option_variables {
    char *argument;                       /* optarg */
    int index, prints_errors, bad_option; /* optind, opterr and optopt */
    int letters_taken;                    /* of a word such as -abc */
};

/* What %fs points to. Compilers know the places of `self` and `canary`. */
struct thread_block {
    struct thread_block *self;
    struct libc *libc;
    uint64_t unused[3];
    uint64_t canary;
    struct option_variables options;
    void *standard_input; /* stdin */
};

#define MAX_REFUSED_CALLS 6
#define NOTED_PATH_SIZE 48

/* What failed for want of an operating system. */
struct refused_calls {
    const char *names[MAX_REFUSED_CALLS]; /* the first distinct functions */
    size_t count;
    char missing_path[NOTED_PATH_SIZE], written_path[NOTED_PATH_SIZE]; /* the first of each */
    bool lacked_standard_input;
};

struct program {
    program_main *main;
    /* Its own, or NULL: what strdup and getline give must suit its own free. */
    void *(*malloc)(size_t size);
    void *(*realloc)(void *memory, size_t size);
    program_constructor *const *constructors;
    program_destructor *const *destructors;
    size_t constructor_count, destructor_count;
    struct thread_block *thread_block;
    int argc;
    char **argv;
    struct refused_calls *refused; /* the library adds to it */
};

/* What the library knows of how a program ended. */
struct program_notes {
    char abort_reason[96]; /* as in "failed an assertion" */
};

/* Call it once, before any program starts. */
void libc_init(void);

/* The library's state for one run on the calling thread. NULL if there is no memory. */
struct libc *libc_create(const struct program *program);

/* Runs constructors, main and exit. It is the function to give to guard_call, with the state. */
int libc_start_main(void *state);

/* Finishes its output and frees all that the run took, however it ended. */
struct program_notes libc_destroy(struct libc *state);

bool libc_find_export(const char *name, uint64_t *address);

/* For a variable of which each run has its own: its offset in the thread block. */
bool libc_find_run_variable(const char *name, uint64_t *offset);

/* What code compiled with -mtls-dialect=gnu2 calls. It is not callable from C. */
void libc_tls_descriptor(void);

#endif

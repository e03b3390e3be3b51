/* What export_list.asm puts in the place of an operating system's calls. They ignore their
 * arguments, and a long in rax serves as an int, a size or a pointer. */
#include "kernel/libc/libc.h"

static void note_refusal(struct refused_calls *refused, const char *function)
{
    for (size_t index = 0; index < refused->count; index++)
        if (refused->names[index] == function)
            return;
    if (refused->count < MAX_REFUSED_CALLS)
        refused->names[refused->count++] = function;
}

/* The call is noted for the user, since the program may not check its result. */
long libc_refuse(const char *function, long result)
{
    note_refusal(libc()->program.refused, function);
    errno = ENOSYS;
    return result;
}

const char *dlerror(void)
{
    return "a module cannot load shared libraries";
}

/* For calls that have nothing to do: one thread needs no lock, and a file in memory no advice. */
long libc_return_zero(void)
{
    return 0;
}

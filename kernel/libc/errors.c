/* The texts of the errno values that can arise here, or that portable code sets itself, and
 * the functions that print them. */
#include "kernel/libc/libc.h"

#include "profiler/base/compiler.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const error_texts[] = {
    [0] = "Success",
    [EPERM] = "Operation not permitted",
    [ENOENT] = "No such file or directory",
    [EINTR] = "Interrupted system call",
    [EIO] = "Input/output error",
    [EBADF] = "Bad file descriptor",
    [EAGAIN] = "Resource temporarily unavailable",
    [ENOMEM] = "Cannot allocate memory",
    [EACCES] = "Permission denied",
    [EEXIST] = "File exists",
    [ENOTDIR] = "Not a directory",
    [EINVAL] = "Invalid argument",
    [EMFILE] = "Too many open files",
    [ENOSPC] = "No space left on device",
    [ESPIPE] = "Illegal seek",
    [EROFS] = "Read-only file system",
    [EDOM] = "Numerical argument out of domain",
    [ERANGE] = "Numerical result out of range",
    [ENOSYS] = "Function not implemented",
    [EOVERFLOW] = "Value too large for defined data type",
};

char *strerror(int number)
{
    if ((unsigned)number < PROF_COUNT_OF(error_texts) && error_texts[number])
        return (char *)error_texts[number];
    struct libc *state = libc();
    (void)snprintf(state->error_text, sizeof(state->error_text), "Unknown error %d", number);
    return state->error_text;
}

void perror(const char *prefix)
{
    if (prefix && *prefix)
        (void)fprintf(stderr, "%s: ", prefix);
    (void)fprintf(stderr, "%s\n", strerror(errno));
}

static void print_warning(const char *format, va_list arguments, const char *cause)
{
    (void)fprintf(stderr, "%s: ", libc()->program.argv[0]);
    if (format)
        (void)vfprintf(stderr, format, arguments);
    (void)fprintf(stderr, "%s%s\n", format && *cause ? ": " : "", cause);
}

void vwarn(const char *format, va_list arguments)
{
    print_warning(format, arguments, strerror(errno));
}

void vwarnx(const char *format, va_list arguments)
{
    print_warning(format, arguments, "");
}

#define WARN_BY(function)                                                                          \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    function(format, arguments);                                                                   \
    va_end(arguments)

void warn(const char *format, ...)
{
    WARN_BY(vwarn);
}

void warnx(const char *format, ...)
{
    WARN_BY(vwarnx);
}

void err(int status, const char *format, ...)
{
    WARN_BY(vwarn);
    exit(status);
}

void errx(int status, const char *format, ...)
{
    WARN_BY(vwarnx);
    exit(status);
}

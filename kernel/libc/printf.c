/* The printf family: the same formats, to a stream or to memory. */
#include "kernel/libc/format.h"
#include "kernel/libc/libc.h"

#include <limits.h>
#include <unistd.h>

#define STREAM_PIECE_SIZE 256

static int length_of(const struct sink *sink)
{
    if (sink->total <= INT_MAX)
        return (int)sink->total;
    errno = EOVERFLOW;
    return -1;
}

int vfprintf(FILE *stream, const char *format, va_list arguments)
{
    char piece[STREAM_PIECE_SIZE];
    struct sink sink = {.buffer = piece, .size = sizeof(piece), .stream = stream};
    format_all(&sink, format, arguments);
    return fwrite(piece, 1, sink.used, stream) == sink.used ? length_of(&sink) : -1;
}

int vsnprintf(char *to, size_t size, const char *format, va_list arguments)
{
    struct sink sink = {.buffer = to, .size = size ? size - 1 : 0};
    format_all(&sink, format, arguments);
    if (size)
        to[sink.used] = '\0';
    return length_of(&sink);
}

int vprintf(const char *format, va_list arguments)
{
    return vfprintf(stdout, format, arguments);
}

int vdprintf(int descriptor, const char *format, va_list arguments)
{
    return write(descriptor, "", 0) < 0 ? -1 : vfprintf(stderr, format, arguments);
}

int vsprintf(char *to, const char *format, va_list arguments)
{
    return vsnprintf(to, SIZE_MAX, format, arguments);
}

/* format_all works on a copy, so the arguments can be read twice. */
int vasprintf(char **result, const char *format, va_list arguments)
{
    int length = vsnprintf(NULL, 0, format, arguments);
    *result = length < 0 ? NULL : libc_allocate_for_program((size_t)length + 1);
    return *result ? vsprintf(*result, format, arguments) : -1;
}

int printf(const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(vfprintf, stdout, format);
}

int fprintf(FILE *stream, const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(vfprintf, stream, format);
}

int dprintf(int descriptor, const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(vdprintf, descriptor, format);
}

int sprintf(char *to, const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(vsprintf, to, format);
}

int snprintf(char *to, size_t size, const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(vsnprintf, to, size, format);
}

int asprintf(char **result, const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(vasprintf, result, format);
}

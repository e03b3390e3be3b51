/* What code compiled with _FORTIFY_SOURCE calls. `room` is the size of the destination, as far as
 * the compiler knew it. The `level` of a format check asks for nothing more here. */
#include "kernel/libc/libc.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LEVEL __attribute__((unused)) int level

static inline void check(size_t needed, size_t room)
{
    if (needed > room)
        libc_abort("was about to write %zu bytes to a buffer of %zu", needed, room);
}

void __chk_fail(void)
{
    libc_abort("was about to overflow a buffer");
}

#define CHECKED_BY_COUNT(name, source_type)                                                        \
    void *__##name##_chk(void *to, source_type from, size_t count, size_t room)                    \
    {                                                                                              \
        check(count, room);                                                                        \
        return name(to, from, count);                                                              \
    }

CHECKED_BY_COUNT(memcpy, const void *)
CHECKED_BY_COUNT(mempcpy, const void *)
CHECKED_BY_COUNT(memmove, const void *)
CHECKED_BY_COUNT(memset, int)
CHECKED_BY_COUNT(strncpy, const char *)
CHECKED_BY_COUNT(stpncpy, const char *)

void __explicit_bzero_chk(void *to, size_t count, size_t room)
{
    __memset_chk(to, 0, count, room);
}

char *__strcpy_chk(char *to, const char *from, size_t room)
{
    return __memcpy_chk(to, from, strlen(from) + 1, room);
}

char *__stpcpy_chk(char *to, const char *from, size_t room)
{
    return (char *)__mempcpy_chk(to, from, strlen(from) + 1, room) - 1;
}

char *__strncat_chk(char *to, const char *from, size_t limit, size_t room)
{
    check(strlen(to) + strnlen(from, limit) + 1, room);
    return strncat(to, from, limit);
}

char *__strcat_chk(char *to, const char *from, size_t room)
{
    return __strncat_chk(to, from, SIZE_MAX, room);
}

/* Older glibc headers lack these two. */
size_t strlcpy(char *to, const char *from, size_t size);
size_t strlcat(char *to, const char *from, size_t size);

size_t __strlcpy_chk(char *to, const char *from, size_t size, size_t room)
{
    check(size, room);
    return strlcpy(to, from, size);
}

size_t __strlcat_chk(char *to, const char *from, size_t size, size_t room)
{
    check(size, room);
    return strlcat(to, from, size);
}

ssize_t __read_chk(int descriptor, void *to, size_t count, size_t room)
{
    check(count, room);
    return read(descriptor, to, count);
}

ssize_t __pread_chk(int descriptor, void *to, size_t count, off_t offset, size_t room)
{
    check(count, room);
    return pread(descriptor, to, count, offset);
}

size_t __fread_chk(void *to, size_t room, size_t size, size_t count, FILE *stream)
{
    size_t total;
    check(__builtin_mul_overflow(size, count, &total) ? SIZE_MAX : total, room);
    return fread(to, size, count, stream);
}

/* As in glibc, a `size` that is too large is an error only if the line is too. */
char *__fgets_chk(char *to, size_t room, int size, FILE *stream)
{
    if (size <= 0 || (size_t)size <= room)
        return fgets(to, size, stream);
    const struct reader *reader = reader_of_stream(stream);
    for (size_t length = 0; reader && reader_peek(reader, length) != EOF; length++) {
        check(length + 2, room);
        if (reader_peek(reader, length) == '\n')
            break;
    }
    return fgets(to, size, stream);
}

/* The two forms of a printf whose destination has no size to check. */
#define UNCHECKED_FORMAT(name, destination_type)                                                   \
    int __v##name##_chk(destination_type to, LEVEL, const char *format, va_list arguments)         \
    {                                                                                              \
        return v##name(to, format, arguments);                                                     \
    }                                                                                              \
    int __##name##_chk(destination_type to, LEVEL, const char *format, ...)                        \
    {                                                                                              \
        RETURN_WITH_ARGUMENTS(v##name, to, format);                                                \
    }

UNCHECKED_FORMAT(fprintf, FILE *)
UNCHECKED_FORMAT(asprintf, char **)
UNCHECKED_FORMAT(dprintf, int)

int __vprintf_chk(LEVEL, const char *format, va_list arguments)
{
    return vprintf(format, arguments);
}

int __vsnprintf_chk(char *to, size_t size, LEVEL, size_t room, const char *format,
                    va_list arguments)
{
    check(size, room);
    return vsnprintf(to, size, format, arguments);
}

int __vsprintf_chk(char *to, LEVEL, size_t room, const char *format, va_list arguments)
{
    int length = vsnprintf(to, room, format, arguments);
    if (length >= 0)
        check((size_t)length + 1, room);
    return length;
}

int __printf_chk(LEVEL, const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(vprintf, format);
}

int __snprintf_chk(char *to, size_t size, int level, size_t room, const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(__vsnprintf_chk, to, size, level, room, format);
}

int __sprintf_chk(char *to, int level, size_t room, const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(__vsprintf_chk, to, level, room, format);
}

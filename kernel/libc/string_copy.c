/* The functions of <string.h> that write. memcpy, memmove and memset are the kernel's own. */
#include "kernel/libc/libc.h"

#include <string.h>

void *mempcpy(void *to, const void *from, size_t count)
{
    return (char *)memcpy(to, from, count) + count;
}

void *memccpy(void *to, const void *from, int stop, size_t count)
{
    const char *found = memchr(from, stop, count);
    void *end = mempcpy(to, from, found ? (size_t)(found + 1 - (const char *)from) : count);
    return found ? end : NULL;
}

void bzero(void *to, size_t count)
{
    memset(to, 0, count);
}

void bcopy(const void *from, void *to, size_t count)
{
    memmove(to, from, count);
}

char *stpcpy(char *to, const char *from)
{
    return (char *)mempcpy(to, from, strlen(from) + 1) - 1;
}

char *strcpy(char *to, const char *from)
{
    return memcpy(to, from, strlen(from) + 1);
}

char *stpncpy(char *to, const char *from, size_t size)
{
    size_t length = strnlen(from, size);
    return memset(mempcpy(to, from, length), 0, size - length);
}

char *strncpy(char *to, const char *from, size_t size)
{
    stpncpy(to, from, size);
    return to;
}

char *strcat(char *to, const char *from)
{
    stpcpy(to + strlen(to), from);
    return to;
}

char *strncat(char *to, const char *from, size_t limit)
{
    *(char *)mempcpy(to + strlen(to), from, strnlen(from, limit)) = '\0';
    return to;
}

size_t strlcpy(char *to, const char *from, size_t size)
{
    size_t length = strlen(from);
    if (size)
        *(char *)mempcpy(to, from, length < size ? length : size - 1) = '\0';
    return length;
}

size_t strlcat(char *to, const char *from, size_t size)
{
    size_t used = strnlen(to, size);
    return used + strlcpy(to + used, from, size - used);
}

char *strndup(const char *string, size_t limit)
{
    size_t length = strnlen(string, limit);
    char *copy = libc_allocate_for_program(length + 1);
    if (copy)
        *(char *)mempcpy(copy, string, length) = '\0';
    return copy;
}

char *strdup(const char *string)
{
    return strndup(string, SIZE_MAX);
}

char *strsep(char **rest, const char *separators)
{
    char *token = *rest;
    if (token) {
        *rest = strpbrk(token, separators);
        if (*rest)
            *(*rest)++ = '\0';
    }
    return token;
}

char *strtok_r(char *string, const char *separators, char **rest)
{
    char *at = string ? string : *rest;
    if (!at)
        return NULL;
    *rest = at + strspn(at, separators);
    return **rest ? strsep(rest, separators) : NULL;
}

char *strtok(char *string, const char *separators)
{
    return strtok_r(string, separators, &libc()->token_rest);
}

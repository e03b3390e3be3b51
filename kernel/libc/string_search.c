/* The functions of <string.h> that only read. The common ones take a word at a time, and never
 * read from a page that the string does not reach. A name in parentheses is a macro in newer glibc.
 */
#include "kernel/libc/libc.h"

#include "kernel/memory/pages.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#define EACH_BYTE 0x0101010101010101U

typedef uint64_t __attribute__((may_alias, aligned(1))) word;

/* The lowest set bit lies in the first zero byte. */
static inline uint64_t zero_bytes(uint64_t bytes)
{
    return (bytes - EACH_BYTE) & ~bytes & (EACH_BYTE << 7);
}

static inline bool word_is_in_page(const void *at)
{
    return (uint64_t)at % PAGE_SIZE <= PAGE_SIZE - sizeof(word);
}

/* The offset of the first byte that equals either value, or `limit`. */
static inline __attribute__((always_inline)) size_t find_either(const void *start, uint8_t first,
                                                                uint8_t second, size_t limit)
{
    size_t skipped = (uint64_t)start % sizeof(word);
    uint64_t ignored = ((uint64_t)1 << (skipped * CHAR_BIT)) - 1;
    const word *at = (const word *)((const char *)start - skipped);
    for (size_t offset = 0; offset < limit; offset = (size_t)((char *)++at - (char *)start)) {
        uint64_t found = zero_bytes((*at ^ (first * EACH_BYTE)) | ignored) |
                         zero_bytes((*at ^ (second * EACH_BYTE)) | ignored);
        if (found) {
            offset = (size_t)((char *)at - (char *)start) + __builtin_ctzll(found) / CHAR_BIT;
            return offset < limit ? offset : limit;
        }
        ignored = 0;
    }
    return limit;
}

size_t strlen(const char *string)
{
    return find_either(string, 0, 0, SIZE_MAX);
}

size_t strnlen(const char *string, size_t limit)
{
    return find_either(string, 0, 0, limit);
}

void *(memchr)(const void *bytes, int value, size_t count)
{
    size_t offset = find_either(bytes, (uint8_t)value, (uint8_t)value, count);
    return offset < count ? (char *)bytes + offset : NULL;
}

void *rawmemchr(const void *bytes, int value)
{
    return (char *)bytes + find_either(bytes, (uint8_t)value, (uint8_t)value, SIZE_MAX);
}

void *memrchr(const void *bytes, int value, size_t count)
{
    while (count--)
        if (((const char *)bytes)[count] == (char)value)
            return (char *)bytes + count;
    return NULL;
}

char *strchrnul(const char *string, int value)
{
    return (char *)string + find_either(string, 0, (uint8_t)value, SIZE_MAX);
}

char *(strchr)(const char *string, int value)
{
    char *at = (char *)string + find_either(string, 0, (uint8_t)value, SIZE_MAX);
    return *at == (char)value ? at : NULL;
}

char *(strrchr)(const char *string, int value)
{
    return memrchr(string, value, strlen(string) + 1);
}

static inline __attribute__((always_inline)) int compare(const char *left, const char *right,
                                                         size_t limit)
{
    size_t at = 0;
    while (at < limit) {
        if (word_is_in_page(left + at) && word_is_in_page(right + at)) {
            uint64_t bytes = *(const word *)(left + at);
            uint64_t stops = (bytes ^ *(const word *)(right + at)) | zero_bytes(bytes);
            at += stops ? (size_t)__builtin_ctzll(stops) / CHAR_BIT : sizeof(word);
            if (stops)
                break;
        } else if (left[at] && left[at] == right[at]) {
            at++;
        } else {
            break;
        }
    }
    return at < limit ? (uint8_t)left[at] - (uint8_t)right[at] : 0;
}

int strcmp(const char *left, const char *right)
{
    return compare(left, right, SIZE_MAX);
}

int strncmp(const char *left, const char *right, size_t limit)
{
    return compare(left, right, limit);
}

int strncasecmp(const char *left, const char *right, size_t limit)
{
    for (size_t at = 0; at < limit; at++) {
        int difference = tolower((uint8_t)left[at]) - tolower((uint8_t)right[at]);
        if (difference || !left[at])
            return difference;
    }
    return 0;
}

int strcasecmp(const char *left, const char *right)
{
    return strncasecmp(left, right, SIZE_MAX);
}

/* Inlined, so that a profile names the function that the program called. */
static inline __attribute__((always_inline)) size_t span(const char *string, const char *members,
                                                         bool inside)
{
    uint64_t set[4] = {0};
    for (const uint8_t *member = (const uint8_t *)members; *member; member++)
        set[*member / 64] |= (uint64_t)1 << *member % 64;
    const uint8_t *at = (const uint8_t *)string;
    while (*at && ((set[*at / 64] >> *at % 64) & 1) == inside)
        at++;
    return (size_t)((const char *)at - string);
}

size_t strspn(const char *string, const char *accepted)
{
    return span(string, accepted, true);
}

size_t strcspn(const char *string, const char *rejected)
{
    return span(string, rejected, false);
}

char *(strpbrk)(const char *string, const char *wanted)
{
    string += span(string, wanted, false);
    return *string ? (char *)string : NULL;
}

char *(strstr)(const char *string, const char *wanted)
{
    size_t length = strlen(wanted);
    if (length == 0)
        return (char *)string;
    for (const char *at = strchr(string, *wanted); at; at = strchr(at + 1, *wanted))
        if (strncmp(at, wanted, length) == 0)
            return (char *)at;
    return NULL;
}

char *strcasestr(const char *string, const char *wanted)
{
    size_t length = strlen(wanted);
    do {
        if (strncasecmp(string, wanted, length) == 0)
            return (char *)string;
    } while (*string++);
    return NULL;
}

void *memmem(const void *bytes, size_t count, const void *wanted, size_t length)
{
    if (length == 0 || length > count)
        return length ? NULL : (void *)bytes;
    const char *end = (const char *)bytes + (count - length) + 1;
    for (const char *at = bytes; at < end; at++) {
        at = memchr(at, *(const char *)wanted, (size_t)(end - at));
        if (!at || memcmp(at, wanted, length) == 0)
            return (void *)at;
    }
    return NULL;
}

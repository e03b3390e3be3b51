/* Its own definitions win, also for the memory that the library hands to it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Alignas(16) char pool[256];
static size_t used;

void *malloc(size_t size)
{
    used += size;
    return pool + used - size;
}

int rand(void)
{
    return 4;
}

int main(void)
{
    char *first = malloc(16);
    char *copy = strdup("copy");
    printf("%td %td %s %d\n", first - pool, copy - pool, copy, rand());
    return 0;
}

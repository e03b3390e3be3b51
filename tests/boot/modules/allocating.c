/* Of 4,000,000 bytes, few() asks for 75 % in three calls, and many() for 25 % in 50,000. */
#include <stdlib.h>

static void *volatile kept;

static __attribute__((noipa)) void few(void)
{
    kept = malloc(1000000);
    kept = realloc(kept, 1200000);
    free(kept);
    free(kept = calloc(1000, 800));
}

static __attribute__((noipa)) void many(void)
{
    for (int i = 0; i < 50000; i++)
        free(kept = i % 2 ? malloc(8) : aligned_alloc(16, 32));
}

int main(void)
{
    many();
    few();
    return 0;
}

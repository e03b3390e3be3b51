/* Linked with a demo whose main is renamed, this makes the whole of it one section. Its memory
 * functions win over the kernel's and over glibc's, so that both run the same code. */
#include <stddef.h>
#include <tickprof.h>

int demo_main(int argc, char **argv);

int main(int argc, char **argv)
{
    if (argc > 1) /* plain emulation's timer runs on the host's time, and would blur the counts */
        __asm__ volatile("cli");
    PROF_SCOPE("whole");
    return demo_main(1, argv);
}

void *memcpy(void *to, const void *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *memset(void *to, int value, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((char *)to)[i] = (char)value;
    return to;
}

int memcmp(const void *left, const void *right, size_t count)
{
    int difference = 0;
    for (size_t i = 0; i < count && !difference; i++)
        difference = ((const unsigned char *)left)[i] - ((const unsigned char *)right)[i];
    return difference;
}

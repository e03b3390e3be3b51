/* Goes wrong in the way that its argument names, two calls below main, with memory still taken. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickprof.h>
#include <unistd.h>

#define IOAPIC ((volatile unsigned *)0xFFFF8000FEC00000)
#define RTC_ENTRY 0x20
#define MASKED 0x10000
#define BLOCK_SIZE (32 << 20)
#define KEPT __attribute__((noipa))

static volatile int zero;
static char *volatile block;

static KEPT int recurse(int depth)
{
    volatile char frame[200];
    frame[0] = (char)depth;
    return zero ? 0 : recurse(depth + 1) + frame[0];
}

static KEPT void fill(char *to, size_t count)
{
    memset(to, 'x', count);
}

static KEPT void smash(void)
{
    char buffer[16];
    fill(buffer, sizeof(buffer) + 16);
}

/* Nearly all of its time is in the profiler, where it cannot be ended. The RTC is as silent as KVM
 * leaves it after one NMI. */
static KEPT void spin_in_markers(void)
{
    __asm__ volatile("cli");
    IOAPIC[0] = RTC_ENTRY;
    IOAPIC[4] = MASKED;
    while (!zero) {
        PROF_BEGIN("spin");
        PROF_END("spin");
    }
}

static KEPT void spin(const char *how)
{
    puts("spinning");
    if (strcmp(how, "markers") == 0)
        spin_in_markers();
    if (strncmp(how, "cli", 3) == 0)
        __asm__ volatile("cli");
    while (!zero) {
        if (strcmp(how, "cli_memset") == 0)
            fill(block, BLOCK_SIZE);
        if (strcmp(how, "sleep") == 0)
            sleep(1000);
        if (strcmp(how, "malloc") == 0)
            free(realloc(block = malloc(100000), 200000));
    }
}

static KEPT void misuse_heap(const char *how)
{
    char *volatile first = malloc(24);
    char *second = malloc(24);
    if (strcmp(how, "double_free") == 0)
        free(first);
    if (strcmp(how, "stray_free") == 0)
        first = (char *)&zero;
    if (strcmp(how, "heap_overrun") == 0)
        fill(first, 64);
    free(second);
    free(first);
}

static KEPT int go_wrong(const char *how)
{
    char small[4];
    if (strcmp(how, "null") == 0)
        return *(volatile int *)(long)zero;
    if (strcmp(how, "null_call") == 0)
        return ((int (*)(void))(long)zero)() + 1;
    if (strcmp(how, "library") == 0)
        return printf("%s%d", (char *)(long)(zero + 8), 1) + 1;
    if (strcmp(how, "divide") == 0)
        return 7 / zero;
    if (strcmp(how, "overflow") == 0)
        return recurse(0) + 1;
    if (strcmp(how, "constant") == 0)
        fill((char *)"constant", 1);
    if (strcmp(how, "fortify") == 0)
        return puts(strcpy(small, how));
    if (strcmp(how, "smash") == 0)
        smash();
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "trap") == 0)
        __builtin_trap();
    if (strcmp(how, "file") == 0)
        return tmpfile() ? 0 : 1;
    assert(strcmp(how, "assert") != 0);
    misuse_heap(how);
    return 3;
}

int main(int argc, char **argv)
{
    block = malloc(BLOCK_SIZE);
    printf("no newline");
    if (argc > 2)
        spin(argv[2]);
    volatile int result = go_wrong(argv[1]);
    return result;
}

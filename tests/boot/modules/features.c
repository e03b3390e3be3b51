/* What compilers put into objects. It prints the same as a module as it does when linked by ld. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

extern void absent(void) __attribute__((weak));
extern const int __start_plugins[], __stop_plugins[];

int tentative[100];
int counter = 5;
_Alignas(8192) char aligned[3] = "ab";
_Thread_local int exported_local = 7;
static _Thread_local _Alignas(128) long zeroed_local[3];
static _Thread_local int private_local = 9;
static const int plugin_ids[] __attribute__((section("plugins"), used)) = {11, 12};
static const char *const names[] = {"zero", "one", "two"};
int (*volatile indirect)(const char *) = puts;

__attribute__((constructor)) static void plain_constructor(void)
{
    puts("constructor");
}

__attribute__((constructor(300))) static void later_constructor(void)
{
    puts("constructor 300");
}

__attribute__((constructor(200))) static void earlier_constructor(void)
{
    puts("constructor 200");
}

__attribute__((destructor(200))) static void last_destructor(void)
{
    puts("destructor 200");
}

__attribute__((destructor)) static void plain_destructor(void)
{
    puts("destructor");
}

static void at_exit(void)
{
    puts("atexit");
}

static unsigned misalignment(const void *pointer, unsigned alignment)
{
    volatile uintptr_t address = (uintptr_t)pointer;
    return (unsigned)(address % alignment);
}

int main(int argc, char **argv)
{
    volatile unsigned __int128 wide = (unsigned __int128)argc << 100;
    (void)atexit(at_exit);
    indirect(names[argc % 3]);
    printf("data %d %d\n", counter++, tentative[argc]++);
    printf("thread-locals %d %d %ld\n", exported_local++, private_local++, zeroed_local[argc]++);
    printf("alignment %u %u\n", misalignment(aligned, 8192), misalignment(zeroed_local, 128));
    printf("weak %d, plugins %td %d\n", absent != NULL, __stop_plugins - __start_plugins,
           __start_plugins[1]);
    printf("libgcc %d %lu %d\n", __builtin_popcountl((uintptr_t)argc * 255),
           (uint64_t)(wide / (wide >> 60 | 3)), __builtin_cpu_supports("sse2") != 0);
    printf("x87 %.20Lf, last argument %s\n", 1.0L / (argc + 1), argv[argc - 1]);
    exit(0);
}

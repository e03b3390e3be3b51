/* Code in which every function has just one possible chain of callers, and which needs every kind
 * of unwind rule that compilers write. Build it with -fstack-clash-protection.
 * Its argument is the number of rounds. */
#include <setjmp.h>
#include <stdlib.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

volatile unsigned sink;
volatile int variable_size = 40;
static jmp_buf escape_point;

/* Each call is followed by a store, unless it is meant to become a jump. */
KEPT void tiny_leaf(void)
{
    sink++;
}

KEPT void chain_inner(void)
{
    for (int i = 0; i < 3; i++)
        tiny_leaf();
    sink++;
}

/* Keeps enough values alive that rbp serves as an ordinary register. */
KEPT void chain_outer(void)
{
    unsigned a = sink, b = sink, c = sink, d = sink, e = sink, f = sink;
    chain_inner();
    sink = a * b + c * d + e * f;
}

KEPT void bottom(void)
{
    sink++;
}

KEPT void recurse(int left)
{
    if (left > 1)
        recurse(left - 1);
    else
        bottom();
    sink++;
}

KEPT void tail_callee(void)
{
    sink += 3;
}

KEPT void tail_caller(void)
{
    sink++;
    tail_callee();
}

KEPT int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

KEPT void sort(void)
{
    int numbers[] = {3, 1, 2};
    qsort(numbers, 3, sizeof *numbers, compare);
    sink += (unsigned)numbers[0];
}

KEPT void fill(char *first, char *second)
{
    *first = *second = (char)sink;
}

KEPT void realigned(int size)
{
    _Alignas(64) char aligned[64];
    char variable[size];
    fill(aligned, variable);
    sink++;
}

KEPT void touch(char *byte)
{
    *byte = (char)sink;
}

KEPT void big_frame(void)
{
    char bytes[35072];
    touch(bytes);
    sink++;
}

KEPT _Noreturn void escape(void)
{
    for (int i = 0; i < 3; i++)
        sink++;
    longjmp(escape_point, 1);
}

/* Its return address is the first byte after it. */
KEPT void ends_in_call(void)
{
    sink++;
    escape();
}

KEPT void catcher(void)
{
    if (!setjmp(escape_point))
        ends_in_call();
    sink++;
}

KEPT __attribute__((cold)) void rarely(void)
{
    sink++;
}

/* gcc moves the branch to split.cold. */
KEPT void split(void)
{
    unsigned kept = sink;
    if (variable_size) {
        rarely();
        sink += kept;
    }
    sink++;
}

KEPT void called_back(void)
{
    sink++;
}

KEPT void hooked(void)
{
    sink++;
}

void (*volatile hook)(void) = hooked;

KEPT void through_pointer(void)
{
    hook();
    sink++;
}

/* No unwind information: one with a frame pointer, and one without even a size. */
void bare_framed(void);
__asm__(".pushsection .text\n"
        ".type bare_framed, @function\n"
        "bare_framed: endbr64; push %rbp; xor %eax, %eax; mov %rsp, %rbp; and $-32, %rsp\n"
        "    call bare_frameless; leave; xor %eax, %eax; ret\n"
        ".size bare_framed, . - bare_framed\n"
        "bare_frameless: push %rbp; mov $7, %ebp; sub $16, %rsp\n"
        "    call called_back; add $16, %rsp; pop %rbp; ret\n"
        ".popsection");

/* Its array makes it need rbp, whatever its callees did with that. */
KEPT void one_round(int size)
{
    volatile char variable[size];
    variable[0] = 1;
    chain_outer();
    recurse(5);
    tail_caller();
    sort();
    realigned(size);
    big_frame();
    catcher();
    split();
    through_pointer();
    bare_framed();
    sink += (unsigned)variable[0];
}

int main(int argc, char **argv)
{
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 1; left > 0; left--)
        one_round(variable_size);
    return 0;
}

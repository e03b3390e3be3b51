/* Sections and functions of known length: SPIN(n) is exactly n instructions, for an odd n.
 * The first argument picks a scene. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickprof.h>
#include <unistd.h>

#define SPIN(n)                                                                                    \
    __asm__ volatile("mov %0, %%ecx; 1: dec %%ecx; jnz 1b" : : "i"((n) / 2) : "rcx", "cc")
#define REPEAT(n) for (int round = 0; round < (n); round++)
#define SEPARATE __attribute__((noipa))

SEPARATE static void nested(void)
{
    PROF_BEGIN("outer");
    SPIN(101);
    PROF_BEGIN("middle");
    SPIN(51);
    PROF_BEGIN("inner");
    SPIN(21);
    PROF_END("inner");
    PROF_WORK("middle", "bytes", 3);
    PROF_END("middle");
    PROF_END("outer");
    SPIN(1001);
}

SEPARATE static void recurse(int depth)
{
    PROF_SCOPE("recurse");
    SPIN(2001);
    if (depth > 1)
        recurse(depth - 1);
}

SEPARATE static void waits(void)
{
    PROF_SCOPE("job");
    SPIN(10001);
    PROF_SCOPE("wait");
    SPIN(30001);
}

SEPARATE static void long_call(void)
{
    PROF_SCOPE("long");
    SPIN(5000001);
}

SEPARATE static void sleeps(void)
{
    PROF_SCOPE("sleep");
    usleep(20000);
}

/* Returns the registers that changed. */
long by_interrupts(void);
__asm__(".macro each_register action\n"
        ".irp r, rax, rbx, rcx, rdx, rsi, rbp, r8, r9, r10, r11, r12, r13, r14, r15\n"
        "\\action \\r\n.endr\n.endm\n"
        ".macro fill r\n mov $0x1234567, %\\r\n.endm\n"
        ".macro check r\n xor $0x1234567, %\\r\n or %\\r, %rdi\n.endm\n"
        ".pushsection .rodata\ntrap_name: .asciz \"trapped\"\n.popsection\n"
        ".type by_interrupts, @function\nby_interrupts:\n"
        ".irp r, rbx, rbp, r12, r13, r14, r15\n push %\\r\n.endr\n"
        "each_register fill\n lea trap_name(%rip), %rdi\n"
        "int $0x7C\n .rept 199\n nop\n .endr\n stc\n int $0x7D\n"
        "sbb trap_address(%rip), %rdi\n inc %rdi\n each_register check\n mov %rdi, %rax\n"
        ".irp r, r15, r14, r13, r12, rbp, rbx\n pop %\\r\n.endr\n"
        "ret\n.size by_interrupts, . - by_interrupts\n"
        ".pushsection .data\ntrap_address: .quad trap_name\n.popsection\n");

/* For probes. The comments give each function's length, with its `ret`. */
#define FUNCTION(name, code)                                                                       \
    long name(long);                                                                               \
    __asm__(".globl " #name "\n.type " #name ", @function\n" #name ":\n.cfi_startproc\n" code      \
            "\n.cfi_endproc\n.size " #name ", . - " #name)
#define PUSH(what) "push" what "\n.cfi_adjust_cfa_offset 8\n"
#define POP(what) "pop" what "\n.cfi_adjust_cfa_offset -8\n"

FUNCTION(leaf, PUSH(" %rbx") "mov $48, %ecx\n1: dec %ecx\njnz 1b\n" POP(" %rbx") "ret"); /* 100 */
FUNCTION(twice, "call leaf\ncall leaf\nret");                                            /* 203 */
FUNCTION(tail, "jmp leaf");                                                              /* 101 */
FUNCTION(looping, "dec %rdi\njnz looping\nret"); /* 2n + 1 */
FUNCTION(ping, "dec %rdi\njnz pong\nret");
FUNCTION(pong, "jmp ping");
FUNCTION(descend, "dec %rdi\njz 1f\ncall descend\n1: ret"); /* 4n - 1 */
FUNCTION(only_ret, "ret");
FUNCTION(read_flags, PUSH("f") POP(" %rax") "ret");
FUNCTION(flags_off, "cli\njmp read_flags");
FUNCTION(flags_on, "sti\njmp read_flags");
FUNCTION(write_flags, PUSH(" %rdi") POP("f") "jmp read_flags");
FUNCTION(repeating, "rep stosb\nret");

static char filled[100];
static jmp_buf back;

static int flags_are_untouched(void)
{
    enum {
        TRAP = 0x100,
        INTERRUPTS = 0x200,
        BOTH = TRAP | INTERRUPTS
    };
    long flags = read_flags(0);
    char *to = filled;
    long count = sizeof filled;
    __asm__ volatile("sub $128, %%rsp; call repeating; add $128, %%rsp"
                     : "+D"(to), "+c"(count)
                     : "a"(7)
                     : "memory", "cc");
    return (flags & BOTH) == INTERRUPTS && (flags_off(0) & BOTH) == 0 &&
           (flags_on(0) & BOTH) == INTERRUPTS && (write_flags(flags & ~INTERRUPTS) & BOTH) == 0 &&
           (write_flags(flags) & BOTH) == INTERRUPTS && filled[sizeof filled - 1] == 7;
}

SEPARATE void jumps_out(void)
{
    longjmp(back, 1);
}

SEPARATE void ranged(int skips_the_end)
{
    SPIN(1001); /* the range begins */
    if (skips_the_end)
        return;
    SPIN(3001); /* the range has ended */
}

SEPARATE static void functions(void)
{
    REPEAT(50) twice(0);
    REPEAT(30) looping(500);
    REPEAT(20) descend(100);
    REPEAT(10) ranged(0);
    REPEAT(5) only_ret(round - 2);
    REPEAT(5) ping(1000); /* so that some call meets no timer interrupt */
}

SEPARATE static void mistakes(void)
{
    PROF_END("never_begun");
    PROF_BEGIN("first");
    PROF_BEGIN("second");
    PROF_END("first");
    PROF_END("second");
    PROF_BEGIN("around");
    if (!setjmp(back)) {
        PROF_BEGIN("abandoned");
        jumps_out();
    }
    PROF_END("around");
    recurse(200);
    PROF_END("shell's");
    PROF_BEGIN("forgotten");
}

static void flood(void)
{
    REPEAT(600)
    {
        char name[16];
        sprintf(name, "s%d", round);
        __asm__ volatile("int $0x7C; int $0x7D" : : "D"(name) : "memory");
    }
}

int main(int argc, char **argv)
{
    int rounds = argc > 2 ? atoi(argv[2]) : 2000;
#define SCENE(name) if (argc > 1 && !strcmp(argv[1], name))
    SCENE("nested") REPEAT(rounds) nested();
    SCENE("recursive") REPEAT(100) recurse(10);
    SCENE("waits") REPEAT(20) waits();
    SCENE("long") REPEAT(4) long_call();
    SCENE("sleeps") sleeps();
    SCENE("traps") REPEAT(rounds) if (by_interrupts()) return 1;
    SCENE("functions") functions();
    SCENE("tail") REPEAT(40) tail(0);
    SCENE("flags") return !flags_are_untouched();
    SCENE("jumps") for (volatile int left = 3; left; left--) if (!setjmp(back)) jumps_out();
    SCENE("skips") REPEAT(2) ranged(!round);
    SCENE("mistakes") mistakes();
    SCENE("flood") flood();
    SCENE("hot") REPEAT(10000) twice(0);
    SCENE("brief") REPEAT(5000) only_ret(0);
    SCENE("strlen") REPEAT(100) printf("%.*s", (int)strlen(argv[round & 1]) / 100, "");
    SCENE("fault") __asm__ volatile("int $0x7C" : : "D"(8L));
    SCENE("int3") __asm__ volatile("int3");
    SCENE("forever")
    {
        PROF_SCOPE("forever");
        puts("spinning");
        for (;;) {
            nested();
            twice(0);
        }
    }
    return 0;
}

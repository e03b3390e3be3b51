/* Stacks that are not one plain run of calls. The argument picks one, which ends in `spin`. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define KEPT __attribute__((noipa))
#define STACK_WORDS 2048

volatile unsigned sink;

KEPT void spin(void)
{
    for (int i = 0; i < 1000000; i++)
        sink++;
}

KEPT void body(void)
{
    spin();
    sink++;
}

/* With unwind rules: calls `function` on the stack that ends at `top`. */
void switch_stack(void (*function)(void), void *top);
__asm__(".pushsection .text\n"
        ".type switch_stack, @function\n"
        "switch_stack: .cfi_startproc\n"
        "    push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16\n"
        "    mov %rsp, %rbp; .cfi_def_cfa_register rbp\n"
        "    mov %rsi, %rsp; call *%rdi\n"
        "    leave; .cfi_def_cfa rsp, 8\n"
        "    ret; .cfi_endproc\n"
        ".size switch_stack, . - switch_stack\n"
        ".popsection");

/* Without any: in mid-body it has a jump whose target only the loader knows. */
void tail_jumper(int jumps);
__asm__(".pushsection .text\n"
        ".type tail_jumper, @function\n"
        "tail_jumper: push %rbx; test %edi, %edi; jz 1f\n"
        "    pop %rbx; jmp abort\n"
        "1:  call body; pop %rbx; ret\n"
        ".size tail_jumper, . - tail_jumper\n"
        ".popsection");

KEPT void carved(void)
{
    _Alignas(16) uint64_t stack[STACK_WORDS];
    switch_stack(body, stack + STACK_WORDS);
    sink++;
}

KEPT void on_heap(void)
{
    uint64_t *stack = malloc(STACK_WORDS * sizeof *stack);
    switch_stack(body, stack + STACK_WORDS);
    free(stack);
}

KEPT __attribute__((aligned(64), force_align_arg_pointer)) void thread_exit(void)
{
    exit(0);
}

/* As a kernel starts a thread: it returns into the exit function, which nobody called. */
KEPT void start_thread(void)
{
    __asm__ volatile("and $-16, %%rsp; push %0; xor %%ebp, %%ebp; jmp *%1"
                     :
                     : "D"(thread_exit), "S"(body));
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 1;
    if (strcmp(argv[1], "carved") == 0)
        carved();
    if (strcmp(argv[1], "heap") == 0)
        on_heap();
    if (strcmp(argv[1], "jump") == 0)
        tail_jumper(0);
    if (strcmp(argv[1], "thread") == 0)
        start_thread();
    return 0;
}

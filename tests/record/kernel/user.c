/* Built twice, as PROGRAM alpha and beta, at one address. Only WORK tells their code apart. */
#define JOIN_NAMES(program, name) program##_##name
#define JOIN(program, name) JOIN_NAMES(program, name)
#define OWN(name) JOIN(PROGRAM, name)
#define AS_WRITTEN __attribute__((noipa))

static AS_WRITTEN void OWN(call)(long number)
{
    __asm__ volatile("syscall"
                     : "+D"(number)
                     :
                     : "rax", "rcx", "rdx", "rsi", "r8", "r9", "r10", "r11", "memory");
}

static AS_WRITTEN void OWN(work)(void)
{
    int left = WORK;
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(left));
}

static AS_WRITTEN void OWN(main)(void)
{
    for (int round = 0; round < 200; round++) {
        OWN(work)();
        OWN(call)(1);
    }
}

__attribute__((section(".text.start"))) void user_start(void)
{
    unsigned short selector;
    __asm__ volatile("mov %%cs, %0" : "=r"(selector));
    if (selector % 4 == 0) { /* it was called in ring 0 */
        OWN(work)();
        return;
    }
    OWN(main)();
    for (;;)
        OWN(call)(0);
}

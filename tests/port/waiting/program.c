/* Three programs for ring 3, which are linked at the same address. Their stacks are known:
 *
 *     reader: _start -> main -> { parse, fetch -> read_disk, note -> append }
 *     writer: _start -> main -> { render, store -> append }
 *     wild:   its stack and frame pointers lead nowhere
 *
 * read_disk and append are wrappers with no frame, as a C library's are. */
#define AS_WRITTEN __attribute__((noipa))

#ifdef PROGRAM_wild
__asm__(".globl _start; .type _start, @function\n"
        "_start: mov $0x40000000, %esp; mov %rsp, %rbp\n"
        "1: mov $20000, %ecx; 2: dec %ecx; jnz 2b; mov $1, %edi; syscall; jmp 1b\n"
        ".size _start, . - _start");
#else
__asm__(".globl _start; .type _start, @function\n"
        "_start: xor %ebp, %ebp; call main; ud2; .size _start, . - _start\n"
        ".type append, @function\n"
        "append: mov $1, %edi; syscall; ret; .size append, . - append\n"
        ".type read_disk, @function\n"
        "read_disk: mov $2, %edi; syscall; ret; .size read_disk, . - read_disk");

void append(void);
void read_disk(void);

#define SPIN(count)                                                                                \
    for (unsigned left = (count); left; left--)                                                    \
    __asm__ volatile("")

#ifdef PROGRAM_reader
static AS_WRITTEN void parse(void)
{
    SPIN(__builtin_ia32_rdtsc() * 2654435761U >> 16 & 0x1FFFF); /* out of step with the tick */
}

static AS_WRITTEN void fetch(void)
{
    read_disk();
}

static AS_WRITTEN void note(void)
{
    append();
}

int main(void)
{
    for (;;) {
        parse();
        fetch();
        note();
    }
}
#else
static AS_WRITTEN void store(void)
{
    append();
}

static AS_WRITTEN void render(void)
{
    SPIN(__builtin_ia32_rdtsc() * 2654435761U >> 16 & 0x7FFF);
}

int main(void)
{
    for (;;) {
        render();
        store();
    }
}
#endif
#endif

/* Runs v1.0/tables/image.bin, samples it at each breakpoint, and then runs its own arguments as
 * commands. It uses only the public interface. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "tickprof.h"

enum {
    IMAGE_ROOM = 4096,
    ENTRY_OFFSET = 2048, /* `outer` follows the array of tables */
    KERNEL_CS = 8,
    CLI = 0xFA,
    STI = 0xFB
};

static uint64_t stack_high;

static void write_out(const char *bytes, size_t count)
{
    fwrite(bytes, 1, count, stdout);
}

static void take_sample(int signal, siginfo_t *info, void *interrupted)
{
    const greg_t *registers = ((ucontext_t *)interrupted)->uc_mcontext.gregs;
    prof_tick(&(struct prof_context){.rip = registers[REG_RIP],
                                     .cs = KERNEL_CS,
                                     .rsp = registers[REG_RSP],
                                     .rbp = registers[REG_RBP],
                                     .stack_low = registers[REG_RSP],
                                     .stack_high = stack_high});
}

/* The library is built for ring 0, and may turn interrupts off and on. */
static void skip_cli_and_sti(int signal, siginfo_t *info, void *interrupted)
{
    greg_t *rip = &((ucontext_t *)interrupted)->uc_mcontext.gregs[REG_RIP];
    if (*(uint8_t *)*rip != CLI && *(uint8_t *)*rip != STI)
        abort();
    ++*rip;
}

static void handle(int signal, void (*handler)(int, siginfo_t *, void *))
{
    sigaction(signal, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, NULL);
}

int main(int count, char **arguments)
{
    handle(SIGTRAP, take_sample);
    handle(SIGSEGV, skip_cli_and_sti);
    stack_high = (uint64_t)__builtin_frame_address(0);

    char *image = mmap(NULL, IMAGE_ROOM, PROT_READ | PROT_WRITE | PROT_EXEC,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (image == MAP_FAILED || !fread(image, 1, IMAGE_ROOM, stdin))
        abort();

    static char block[64 * 1024];
    struct prof_port port = {
        .memory = block, .memory_size = sizeof block, .write = write_out, .tick_hz = 100};
    if (prof_init(&port) || prof_load_embedded(image) || prof_start(8, 0, 0))
        return 1;
    ((void (*)(unsigned long))(image + ENTRY_OFFSET))(100);
    prof_stop();

    for (int at = 1; at < count; at++) {
        if (prof_command(arguments[at]))
            return 1;
    }
    return 0;
}

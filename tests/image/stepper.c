/* stepper LIBRARY runs the library's main one instruction at a time, on the host's own CPU. It
 * keeps the true stack by watching each call, and compares the unwinder's answer with it at every
 * step. */
#include <dlfcn.h>
#include <err.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "profiler/record/session.h"
#include "tests/image/files.h"

enum {
    TRAP_FLAG = 0x100,
    MAX_DEPTH = 64,
    STACK_REACH = 1 << 20
};

static struct {
    uint64_t slot, address;
    const void *inside; /* the function, if it called a place in itself */
} calls[MAX_DEPTH];
static uint32_t call_count, steps, lost, wrong;
static uint64_t last_rip, last_rsp, first_wrong, stack_top;
static struct link_map *library, *c_library;
static uint64_t library_end;
static _Alignas(16) uint8_t entries[1024];
static struct prof_unwind_cache cache = {
    .map = &prof_live.map, .entries = entries, .size = sizeof entries};

static bool is_call(const uint8_t *code)
{
    while (*code >> 4 == 4 || *code == 0x3E || *code == 0x67 || *code == 0xF2)
        code++;
    return code[0] == 0xE8 || (code[0] == 0xFF && (code[1] >> 3 & 7) == 2);
}

/* A retpoline's call never returns: what follows it is `pause; lfence`. */
static bool is_trap(uint64_t address)
{
    return memcmp((const void *)address, "\xF3\x90\x0F\xAE\xE8", 5) == 0;
}

static const void *function_at(uint64_t address)
{
    Dl_info found;
    return dladdr((const void *)address, &found) ? found.dli_saddr : NULL;
}

static void note_call(uint64_t from, uint64_t to, uint64_t rsp)
{
    const void *function = function_at(from);
    bool stays = function && function == function_at(to) && (uint64_t)function != to;
    calls[call_count].slot = rsp;
    calls[call_count].inside = stays ? function : NULL;
    calls[call_count++].address = *(const uint64_t *)rsp;
    stack_top = calls[0].slot + sizeof(uint64_t);
}

static void check_stack(const greg_t *registers)
{
    /* An inline retpoline is no frame of its own. */
    const void *inside = calls[call_count - 1].inside;
    uint32_t count = call_count - (inside && inside == function_at(last_rip));
    struct prof_context context = {
        .rip = last_rip,
        .rsp = last_rsp,
        .rbp = (uint64_t)registers[REG_RBP],
        .r10 = (uint64_t)registers[REG_R10],
        .r11 = (uint64_t)registers[REG_R11],
        .stack_low = stack_top - STACK_REACH,
        .stack_high = stack_top,
    };
    uint64_t callers[MAX_DEPTH];
    struct prof_walk walk = prof_unwind(&cache, &context, callers, MAX_DEPTH);

    /* The outermost call is this program's, which has no tables. */
    bool is_right = walk.end == PROF_STACK_LOST ? walk.callers < count : walk.callers == count - 1;
    for (uint32_t i = 0; is_right && i < walk.callers; i++)
        is_right = callers[i] == calls[count - 1 - i].address;
    steps++;
    if (!is_right && !wrong++)
        first_wrong = last_rip - library->l_addr;
    /* The C library's longjmp has rules that are not supported, and its PLT no symbols. */
    lost += walk.end == PROF_STACK_LOST && last_rip >= library->l_addr && last_rip < library_end;
}

static void on_step(int signal, siginfo_t *information, void *interrupted)
{
    (void)signal, (void)information;
    const greg_t *registers = ((ucontext_t *)interrupted)->uc_mcontext.gregs;
    uint64_t rsp = (uint64_t)registers[REG_RSP];
    while (call_count && calls[call_count - 1].slot < rsp)
        call_count--;
    if (last_rip && is_call((const uint8_t *)last_rip) && !is_trap(*(const uint64_t *)rsp))
        note_call(last_rip, (uint64_t)registers[REG_RIP], rsp);
    last_rip = (uint64_t)registers[REG_RIP];
    last_rsp = rsp;
    if (call_count)
        check_stack(registers);
}

static void write_out(const char *bytes, size_t count)
{
    fwrite(bytes, 1, count, stderr);
}

/* Returns the end of its code. */
static uint64_t attach(void *handle, struct link_map **map)
{
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, map) != 0)
        errx(1, "%s", dlerror());
    struct prof_elf elf = read_elf((*map)->l_name);
    const void *tables = build_tables(elf).output;
    free((void *)elf.file);
    if (prof_attach_tables((*map)->l_name, tables, (*map)->l_addr) != PROF_OK)
        errx(1, "cannot attach %s", (*map)->l_name);
    struct prof_tables_summary summary = prof_tables_summarize(tables);
    return (*map)->l_addr + summary.code_address + summary.code_size;
}

int main(int argc, char **argv)
{
    void *handle = dlopen(argv[argc - 1], RTLD_NOW);
    static char block[1 << 16];
    prof_init(
        &(struct prof_port){.memory = block, .memory_size = sizeof block, .write = write_out});
    library_end = attach(handle, &library);
    attach(dlopen("libc.so.6", RTLD_NOW), &c_library);
    prof_unwind_cache_clear(&cache);
    int (*library_main)(int, char **);
    *(void **)&library_main = dlsym(handle, "main");
    library_main(0, NULL); /* so that nothing is left to be bound lazily */

    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
    __asm__ volatile("nop; nop");
    library_main(0, NULL);
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~(uint64_t)TRAP_FLAG);
    printf("{\"steps\": %u, \"lost\": %u, \"wrong\": %u, \"first_wrong\": \"%lx\"}\n", steps, lost,
           wrong, first_wrong);
    return 0;
}

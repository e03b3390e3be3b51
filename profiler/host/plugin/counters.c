/* Simulated counters. Every instruction and memory access goes to its CPU's model, whose counts
 * lie in a file that the guest also has, as the memory of an ivshmem device.
 *
 * It counts by instruction and not by translated block, since a fault, or I/O under -icount, cuts
 * a block short. QEMU does not announce an instruction again when it re-runs it for I/O. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "profiler/host/plugin/core.h"
#include "profiler/host/plugin/plugin.h"
#include "profiler/host/plugin/qemu.h"

/* An instruction travels in the callback's pointer, so nothing is allocated for it. */
enum {
    KIND_BITS = 3,
    SIZE_BITS = 4
};

static struct core *cores[PROF_SHARED_MAX_CPUS];

static void *pack(uint64_t address, size_t size, enum instruction_kind kind)
{
    return (void *)((address << SIZE_BITS | size) << KIND_BITS | kind);
}

static void on_instruction(unsigned cpu, void *packed)
{
    uint64_t bits = (uint64_t)packed;
    core_execute(cores[cpu], (struct instruction){
                                 .address = (uint64_t)((int64_t)bits >> (SIZE_BITS + KIND_BITS)),
                                 .size = (bits >> KIND_BITS) % (1U << SIZE_BITS),
                                 .kind = bits % (1U << KIND_BITS)});
}

static void on_access(unsigned cpu, qemu_plugin_meminfo_t access, uint64_t address, void *unused)
{
    (void)unused;
    core_access(cores[cpu], address, 1U << qemu_plugin_mem_size_shift(access),
                qemu_plugin_mem_is_store(access));
}

static void watch_block(struct qemu_plugin_tb *block)
{
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
        struct qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(block, i);
        uint8_t bytes[MAX_INSTRUCTION_SIZE];
        size_t size = qemu_instruction_bytes(instruction, bytes);
        qemu_plugin_register_vcpu_insn_exec_cb(
            instruction, on_instruction, QEMU_PLUGIN_CB_NO_REGS,
            pack(qemu_plugin_insn_vaddr(instruction), size, instruction_kind_of(bytes, size)));
        qemu_plugin_register_vcpu_mem_cb(instruction, on_access, QEMU_PLUGIN_CB_NO_REGS,
                                         QEMU_PLUGIN_MEM_RW, NULL);
    }
}

/* A file of another size is not ours, and is left as it is. Sets errno if it returns NULL. */
static struct prof_shared_counts *map_counts(const char *path)
{
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return NULL;
    void *memory = MAP_FAILED;
    off_t size = lseek(file, 0, SEEK_END);
    if (size != 0 && size != PROF_SIMULATED_COUNTERS_SIZE)
        errno = EEXIST;
    else if (ftruncate(file, PROF_SIMULATED_COUNTERS_SIZE) == 0)
        memory =
            mmap(NULL, PROF_SIMULATED_COUNTERS_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return memory == MAP_FAILED ? NULL : memory;
}

const char *counters_start(const struct plugin_settings *settings)
{
    struct prof_shared_counts *shared = map_counts(settings->path);
    if (!shared)
        return strerror(errno);
    *shared = (struct prof_shared_counts){.magic = PROF_SHARED_MAGIC,
                                          .cpu_count = settings->cpu_count,
                                          .icache = settings->icache,
                                          .dcache = settings->dcache};
    for (uint32_t cpu = 0; cpu < settings->cpu_count; cpu++) {
        cores[cpu] = core_create(shared->cpus[cpu].events, settings->icache, settings->dcache);
        if (!cores[cpu])
            return strerror(ENOMEM);
    }
    qemu_on_translation(watch_block);
    return NULL;
}

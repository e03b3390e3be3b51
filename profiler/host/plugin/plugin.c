/* The QEMU plugin. It feeds every instruction and memory access to its CPU's model, whose counts
 * lie in a file that the guest also has, as the memory of an ivshmem device:
 *
 *     -plugin tickprof-counters.so,counts=FILE[,icache=32K:8:64][,dcache=32K:8:64]
 *
 * It counts by instruction and not by translated block, since a fault, or I/O under -icount, cuts
 * a block short. QEMU does not announce an instruction again when it re-runs it for I/O. */
#include "profiler/host/plugin/core.h"
#include "profiler/host/plugin/qemu_api.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Versions of QEMU's interface. */
#define API_WITHOUT_N_VCPUS 2
#define API_COPIES_BYTES 3
#define API_PASSES_USER_DATA 7

/* An instruction travels in the callback's pointer, so nothing is allocated for it. */
enum {
    KIND_BITS = 2,
    SIZE_BITS = 4
};

struct settings {
    const char *path;
    struct prof_cache_shape icache, dcache;
};

static struct core *cores[PROF_SHARED_MAX_CPUS];
static int api_version;

#ifdef QEMU_PLUGIN_VERSION
QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;
#else
QEMU_PLUGIN_EXPORT int qemu_plugin_version;

/* QEMU reads the number once it has loaded us, and no one number suits both old and new. */
static __attribute__((constructor)) void choose_version(void)
{
    qemu_plugin_version = dlsym(RTLD_DEFAULT, "qemu_plugin_n_vcpus") ? 1 : API_WITHOUT_N_VCPUS;
}
#endif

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

/* The function changed its form, and a QEMU may be newer than the header that we were built with.
 */
static void copy_bytes(const struct qemu_plugin_insn *instruction, uint8_t *to, size_t size)
{
    typedef const void *points(const struct qemu_plugin_insn *);
    typedef size_t copies(const struct qemu_plugin_insn *, void *, size_t);
    void (*volatile function)(void) = (void (*)(void))qemu_plugin_insn_data;
    if (api_version >= API_COPIES_BYTES)
        ((copies *)function)(instruction, to, size);
    else
        memcpy(to, ((points *)function)(instruction), size);
}

static void watch_block(struct qemu_plugin_tb *block)
{
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
        struct qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(block, i);
        uint8_t bytes[MAX_INSTRUCTION_SIZE];
        size_t size = qemu_plugin_insn_size(instruction);
        size = size < sizeof bytes ? size : sizeof bytes;
        copy_bytes(instruction, bytes, size);
        qemu_plugin_register_vcpu_insn_exec_cb(
            instruction, on_instruction, QEMU_PLUGIN_CB_NO_REGS,
            pack(qemu_plugin_insn_vaddr(instruction), size, instruction_kind_of(bytes, size)));
        qemu_plugin_register_vcpu_mem_cb(instruction, on_access, QEMU_PLUGIN_CB_NO_REGS,
                                         QEMU_PLUGIN_MEM_RW, NULL);
    }
}

#if defined QEMU_PLUGIN_VERSION && QEMU_PLUGIN_VERSION >= API_PASSES_USER_DATA
#define WATCH_TRANSLATIONS(id) qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation, NULL)
static void on_translation(struct qemu_plugin_tb *block, void *unused)
#else
#define WATCH_TRANSLATIONS(id) qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation)
static void on_translation(qemu_plugin_id_t unused, struct qemu_plugin_tb *block)
#endif
{
    (void)unused;
    watch_block(block);
}

/* Returns what makes QEMU stop. */
static int refuse(const char *what, const char *why)
{
    fprintf(stderr, "tickprof-counters: %s: %s\n", what, why);
    return -1;
}

static const char *value_of(const char *argument, const char *key)
{
    return strncmp(argument, key, strlen(key)) ? NULL : argument + strlen(key);
}

/* Returns NULL, or what is wrong. */
static const char *take_argument(const char *argument, struct settings *settings)
{
    if (value_of(argument, "icache="))
        return cache_parse_shape(value_of(argument, "icache="), &settings->icache);
    if (value_of(argument, "dcache="))
        return cache_parse_shape(value_of(argument, "dcache="), &settings->dcache);
    settings->path = value_of(argument, "counts=");
    return settings->path ? NULL : "the arguments are counts=, icache= and dcache=";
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

static int create_cores(const struct settings *settings, uint32_t cpu_count)
{
    struct prof_shared_counts *shared = map_counts(settings->path);
    if (!shared)
        return refuse(settings->path, strerror(errno));
    *shared = (struct prof_shared_counts){.magic = PROF_SHARED_MAGIC,
                                          .cpu_count = cpu_count,
                                          .icache = settings->icache,
                                          .dcache = settings->dcache};
    for (uint32_t cpu = 0; cpu < cpu_count; cpu++) {
        cores[cpu] = core_create(shared->cpus[cpu].events, settings->icache, settings->dcache);
        if (!cores[cpu])
            return refuse("the models", strerror(ENOMEM));
    }
    return 0;
}

QEMU_PLUGIN_EXPORT int qemu_plugin_install(qemu_plugin_id_t id, const qemu_info_t *info, int argc,
                                           char **argv)
{
    if (!info->system_emulation || strcmp(info->target_name, "x86_64") != 0 ||
        info->system.max_vcpus > PROF_SHARED_MAX_CPUS)
        return refuse(info->target_name, "it needs qemu-system-x86_64, with at most 255 CPUs");
    struct settings settings = {.icache = CACHE_DEFAULT_SHAPE, .dcache = CACHE_DEFAULT_SHAPE};
    for (int i = 0; i < argc; i++) {
        const char *problem = take_argument(argv[i], &settings);
        if (problem)
            return refuse(argv[i], problem);
    }
    if (!settings.path)
        return refuse("counts=FILE", "it is missing");
    api_version = info->version.cur;
    int status = create_cores(&settings, (uint32_t)info->system.max_vcpus);
    if (status == 0)
        WATCH_TRANSLATIONS(id);
    return status;
}

#include "profiler/host/plugin/qemu.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

/* Versions of the interface. */
enum {
    API_FIRST = 1,
    API_WITHOUT_N_VCPUS = 2,
    API_COPIES_BYTES = 3,
    API_PASSES_USER_DATA = 7
};

#define VERSION_PREFIX "QEMU emulator version "
#define VERSION_WITH_USER_DATA "11.0.50" /* where the work on 11.1 began */

/* Before version 7 they take no `data`, and ignore it. */
void qemu_plugin_register_vcpu_tb_trans_cb(qemu_plugin_id_t id, void (*call)(void), void *data);
void qemu_plugin_register_flush_cb(qemu_plugin_id_t id, void (*call)(void), void *data);
/* Before version 3 it takes the instruction alone, and returns where its bytes are. */
const void *qemu_plugin_insn_data(const struct qemu_plugin_insn *instruction, void *to,
                                  size_t size);

QEMU_PLUGIN_EXPORT int qemu_plugin_version;

static qemu_plugin_id_t plugin_id;
static int api_version;
static void (*translated)(struct qemu_plugin_tb *block);

void *qemu_find(const char *name)
{
    return dlsym(RTLD_DEFAULT, name);
}

/* The first object is QEMU itself, which holds the text of its --version. */
static int find_version_text(struct dl_phdr_info *program, size_t size, void *found)
{
    (void)size;
    const char **text = found;
    for (const ElfW(Phdr) *part = program->dlpi_phdr;
         !*text && part < program->dlpi_phdr + program->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD && (part->p_flags & PF_R) && !(part->p_flags & PF_W))
            *text = memmem((const void *)(program->dlpi_addr + part->p_vaddr), part->p_filesz,
                           VERSION_PREFIX, strlen(VERSION_PREFIX));
    return 1;
}

/* Version 7 refuses older plugins, and has no function that version 6 lacks. */
static bool needs_user_data(void)
{
    const char *text = NULL;
    if (qemu_find("qemu_plugin_set_pc"))
        dl_iterate_phdr(find_version_text, (void *)&text);
    return text && strverscmp(text, VERSION_PREFIX VERSION_WITH_USER_DATA) >= 0;
}

/* QEMU reads the number once it has loaded us, and no one number suits all. */
static __attribute__((constructor)) void choose_version(void)
{
    qemu_plugin_version = qemu_find("qemu_plugin_n_vcpus") ? API_FIRST
                          : needs_user_data()              ? API_PASSES_USER_DATA
                                                           : API_WITHOUT_N_VCPUS;
}

void qemu_attach(qemu_plugin_id_t id, const qemu_info_t *info)
{
    plugin_id = id;
    api_version = info->version.cur;
}

static void translated_with_id(qemu_plugin_id_t id, struct qemu_plugin_tb *block)
{
    (void)id;
    translated(block);
}

static void translated_with_data(struct qemu_plugin_tb *block, void *data)
{
    (void)data;
    translated(block);
}

void qemu_on_translation(void (*call)(struct qemu_plugin_tb *block))
{
    translated = call;
    qemu_plugin_register_vcpu_tb_trans_cb(plugin_id,
                                          api_version >= API_PASSES_USER_DATA
                                              ? (void (*)(void))translated_with_data
                                              : (void (*)(void))translated_with_id,
                                          NULL);
}

void qemu_on_flush(void (*call)(void))
{
    qemu_plugin_register_flush_cb(plugin_id, call, NULL);
}

size_t qemu_instruction_bytes(const struct qemu_plugin_insn *instruction,
                              uint8_t bytes[MAX_INSTRUCTION_SIZE])
{
    size_t size = qemu_plugin_insn_size(instruction);
    size = size < MAX_INSTRUCTION_SIZE ? size : MAX_INSTRUCTION_SIZE;
    const void *held = qemu_plugin_insn_data(instruction, bytes, size);
    if (api_version < API_COPIES_BYTES && size)
        memcpy(bytes, held, size);
    return size;
}

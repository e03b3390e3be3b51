/* Loads a plugin as a QEMU with interface MOCK_VERSION would, and runs a loop 100 times.
 * Usage: mock PLUGIN ARGUMENT */
#include "qemu-plugin.h"

#include <assert.h>
#include <dlfcn.h>
#include <string.h>

#define OLDEST_VERSION (MOCK_VERSION >= 7 ? 7 : MOCK_VERSION >= 2 ? 2 : 0)

struct qemu_plugin_insn {
    uint64_t address;
    const char *bytes;
    mock_on_execute *on_execute;
    mock_on_access *on_access;
    void *data;
};

static struct qemu_plugin_tb {
    mock_instruction code[2];
} loop = {
    {{0xFFFFFFFF80001000, "\xFF\x08"}, {0xFFFFFFFF80001002, "\x75\xFC"}}}; /* dec [rax]; jnz */

/* clang-format off */
#if MOCK_VERSION >= 7
void qemu_plugin_register_vcpu_tb_trans_cb(qemu_plugin_id_t id, void (*call)(mock_block *, void *),
                                           void *data) { call(&loop, data); }
#else
void qemu_plugin_register_vcpu_tb_trans_cb(qemu_plugin_id_t id,
                                           void (*call)(qemu_plugin_id_t, mock_block *))
{ call(id, &loop); }
#endif
#if MOCK_VERSION >= 3
size_t qemu_plugin_insn_data(const mock_instruction *it, void *to, size_t size)
{ memcpy(to, it->bytes, size); return size; }
#else
const void *qemu_plugin_insn_data(const mock_instruction *it) { return it->bytes; }
#endif
#if MOCK_VERSION >= 6
void qemu_plugin_set_pc(uint64_t address) {}
const char version_text[] = "QEMU emulator version " MOCK_RELEASE " (mock)";
#endif
#if MOCK_VERSION < 2
int qemu_plugin_n_vcpus(void) { return 1; }
#endif

void qemu_plugin_register_vcpu_insn_exec_cb(mock_instruction *it, mock_on_execute *call, int flags,
                                            void *data) { it->on_execute = call; it->data = data; }
void qemu_plugin_register_vcpu_mem_cb(mock_instruction *it, mock_on_access *call, int flags,
                                      int directions, void *data) { it->on_access = call; }
void qemu_plugin_register_vcpu_tb_exec_cb(void) {}
void qemu_plugin_register_flush_cb(void) {}
size_t qemu_plugin_tb_n_insns(const mock_block *block) { return 2; }
mock_instruction *qemu_plugin_tb_get_insn(const mock_block *b, size_t i) { return &loop.code[i]; }
uint64_t qemu_plugin_insn_vaddr(const mock_instruction *it) { return it->address; }
size_t qemu_plugin_insn_size(const mock_instruction *it) { return 2; }
unsigned qemu_plugin_mem_size_shift(qemu_plugin_meminfo_t is_store) { return 2; }
bool qemu_plugin_mem_is_store(qemu_plugin_meminfo_t is_store) { return is_store; }
/* clang-format on */

int main(int argc, char **argv)
{
    void *plugin = dlopen(argv[1], RTLD_NOW);
    assert(plugin);
    int version = *(int *)dlsym(plugin, "qemu_plugin_version");
    assert(version >= OLDEST_VERSION && version <= MOCK_VERSION);
    mock_install *install = dlsym(plugin, "qemu_plugin_install");
    qemu_info_t info = {"x86_64", {OLDEST_VERSION, MOCK_VERSION}, true, {1, 1}};
    if (install(1, &info, argc - 2, argv + 2) != 0)
        return 1;
    for (int round = 0; round < 100; round++) {
        loop.code[0].on_execute(0, loop.code[0].data);
        loop.code[0].on_access(0, false, 0x1000, NULL);
        loop.code[0].on_access(0, true, 0x1000, NULL);
        loop.code[1].on_execute(0, loop.code[1].data);
    }
    return 0;
}

/* What our plugin uses of QEMU's interface, as it is in version MOCK_VERSION. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define QEMU_PLUGIN_VERSION MOCK_VERSION
#define QEMU_PLUGIN_EXPORT __attribute__((visibility("default")))
#define QEMU_PLUGIN_CB_NO_REGS 0
#define QEMU_PLUGIN_MEM_RW 3

typedef uint64_t qemu_plugin_id_t;
typedef uint32_t qemu_plugin_meminfo_t;
typedef struct qemu_plugin_tb mock_block;
typedef struct qemu_plugin_insn mock_instruction;
typedef void mock_on_execute(unsigned, void *);
typedef void mock_on_access(unsigned, qemu_plugin_meminfo_t, uint64_t, void *);

typedef struct {
    const char *target_name;
    struct {
        int min, cur;
    } version;
    bool system_emulation;
    struct {
        int smp_vcpus, max_vcpus;
    } system;
} qemu_info_t;

typedef int mock_install(qemu_plugin_id_t, const qemu_info_t *, int, char **);
QEMU_PLUGIN_EXPORT mock_install qemu_plugin_install;

#if MOCK_VERSION >= 7
void qemu_plugin_register_vcpu_tb_trans_cb(qemu_plugin_id_t, void (*)(mock_block *, void *),
                                           void *);
#else
void qemu_plugin_register_vcpu_tb_trans_cb(qemu_plugin_id_t,
                                           void (*)(qemu_plugin_id_t, mock_block *));
#endif
#if MOCK_VERSION >= 3
size_t qemu_plugin_insn_data(const mock_instruction *, void *, size_t);
#else
const void *qemu_plugin_insn_data(const mock_instruction *);
#endif

void qemu_plugin_register_vcpu_insn_exec_cb(mock_instruction *, mock_on_execute *, int, void *);
void qemu_plugin_register_vcpu_mem_cb(mock_instruction *, mock_on_access *, int, int, void *);
size_t qemu_plugin_tb_n_insns(const mock_block *);
mock_instruction *qemu_plugin_tb_get_insn(const mock_block *, size_t);
uint64_t qemu_plugin_insn_vaddr(const mock_instruction *);
size_t qemu_plugin_insn_size(const mock_instruction *);
unsigned qemu_plugin_mem_size_shift(qemu_plugin_meminfo_t);
bool qemu_plugin_mem_is_store(qemu_plugin_meminfo_t);

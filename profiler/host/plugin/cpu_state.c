/* The plugin interface has registers from QEMU 9.0 on, and memory from 9.2. Before that, the
 * functions behind QEMU's gdb stub serve. A build with modules, as distributions make, exports
 * them, but nothing promises what they do: hence the check. */
#include "profiler/host/plugin/cpu_state.h"

#include <glib.h>

#include "profiler/host/plugin/qemu.h"

#define PHYSICAL_PAGE_MASK 0x000FFFFFFFFFF000U
#define NO_PAGE UINT64_MAX

enum {
    RESET_CS = 0xF000,
    RESET_CR0 = 0x60000010
};

/* Where a PC has devices whatever its memory's size, for a QEMU that does not tell. */
#define VGA_START 0xA0000U
#define VGA_END 0xC0000U
#define PCI_START 0xE0000000U
#define PCI_END 0x100000000U

static const struct {
    const char *name;
    int gdb_number;
} registers[GUEST_REGISTERS] = {
    [GUEST_RCX] = {"rcx", 2},   [GUEST_RSP] = {"rsp", 7},  [GUEST_RBP] = {"rbp", 6},
    [GUEST_R10] = {"r10", 10},  [GUEST_R11] = {"r11", 11}, [GUEST_CS] = {"cs", 18},
    [GUEST_SS] = {"ss", 19},    [GUEST_CR0] = {"cr0", 27}, [GUEST_CR3] = {"cr3", 29},
    [GUEST_EFER] = {"efer", 32}};

/* How each entry of qemu_plugin_get_registers begins. */
struct register_descriptor {
    void *handle;
    const char *name;
};

/* Each is NULL where this QEMU lacks it. */
static struct {
    GArray *(*get_registers)(void);
    void (*read_register)(void *handle, GByteArray *to); /* its result changed type */
    bool (*read_memory)(uint64_t address, GByteArray *to, size_t size);
    bool (*translate)(uint64_t address, uint64_t *physical);
    void *handles[GUEST_REGISTERS];
} api;

static struct {
    void *(*get_cpu)(int index);
    int (*read_register)(void *cpu, GByteArray *to, int number);
    int (*access_memory)(void *cpu, uint64_t address, void *to, size_t size, bool is_write);
    uint64_t (*translate)(void *cpu, uint64_t address);
    bool (*is_device)(uint64_t physical);
    bool (*is_device_in)(void *space, uint64_t physical);
    void *memory_space;
} internal;

static bool is_connected;

static GByteArray *emptied(GByteArray **buffer)
{
    return *buffer = *buffer ? g_byte_array_set_size(*buffer, 0) : g_byte_array_new();
}

uint64_t guest_register(unsigned cpu, enum guest_register name)
{
    static _Thread_local GByteArray *buffer;
    if (!is_connected)
        return 0;
    GByteArray *bytes = emptied(&buffer);
    if (api.read_register)
        api.read_register(api.handles[name], bytes);
    else
        internal.read_register(internal.get_cpu((int)cpu), bytes, registers[name].gdb_number);
    uint64_t value = 0;
    if (bytes->len)
        memcpy(&value, bytes->data, MIN(bytes->len, sizeof value));
    return value;
}

uint64_t guest_address_space(unsigned cpu)
{
    return guest_register(cpu, GUEST_CR3) & PHYSICAL_PAGE_MASK;
}

static bool is_device(uint64_t physical)
{
    if (internal.is_device)
        return internal.is_device(physical);
    if (internal.is_device_in && internal.memory_space)
        return internal.is_device_in(internal.memory_space, physical);
    return (physical >= VGA_START && physical < VGA_END) ||
           (physical >= PCI_START && physical < PCI_END);
}

static bool may_read(unsigned cpu, uint64_t page)
{
    uint64_t physical = NO_PAGE;
    if (api.translate)
        api.translate(page, &physical);
    else if (internal.translate && internal.get_cpu)
        physical = internal.translate(internal.get_cpu((int)cpu), page);
    else
        return true;
    return physical != NO_PAGE && !is_device(physical);
}

static const uint8_t *read_to_page_end(unsigned cpu, uint64_t address)
{
    static _Thread_local GByteArray *buffer;
    guint size = (guint)(PAGE_SIZE - address % PAGE_SIZE);
    GByteArray *bytes = g_byte_array_set_size(emptied(&buffer), size);
    bool is_read = api.read_memory ? api.read_memory(address, bytes, size)
                                   : internal.access_memory(internal.get_cpu((int)cpu), address,
                                                            bytes->data, size, false) == 0;
    return is_read ? bytes->data : NULL;
}

const uint8_t *guest_read_page(unsigned cpu, uint64_t address)
{
    return is_connected && may_read(cpu, address - address % PAGE_SIZE)
               ? read_to_page_end(cpu, address)
               : NULL;
}

static void find_functions(void)
{
    QEMU_FIND(api.get_registers, "qemu_plugin_get_registers");
    QEMU_FIND(api.read_register, "qemu_plugin_read_register");
    QEMU_FIND(api.read_memory, "qemu_plugin_read_memory_vaddr");
    QEMU_FIND(api.translate, "qemu_plugin_translate_vaddr");
    QEMU_FIND(internal.get_cpu, "qemu_get_cpu");
    QEMU_FIND(internal.read_register, "x86_cpu_gdb_read_register");
    QEMU_FIND(internal.access_memory, "cpu_memory_rw_debug");
    QEMU_FIND(internal.translate, "cpu_get_phys_page_debug");
    QEMU_FIND(internal.is_device, "cpu_physical_memory_is_io");
    QEMU_FIND(internal.is_device_in, "address_space_is_io");
    QEMU_FIND(internal.memory_space, "address_space_memory");
}

static bool find_handles(void)
{
    g_autoptr(GArray) all = api.get_registers();
    size_t found = 0;
    for (guint i = 0; all && i < all->len; i++) {
        const struct register_descriptor *descriptor =
            (const void *)(all->data + (size_t)i * g_array_get_element_size(all));
        for (size_t name = 0; name < GUEST_REGISTERS; name++) {
            if (strcmp(descriptor->name, registers[name].name) == 0) {
                api.handles[name] = descriptor->handle;
                found++;
            }
        }
    }
    return found == GUEST_REGISTERS;
}

/* A machine that is restored from a snapshot does not start at the reset vector. */
static bool gives_sane_values(unsigned cpu, uint64_t address, const uint8_t *bytes, size_t size)
{
    if (address == RESET_VECTOR &&
        (guest_register(cpu, GUEST_CS) != RESET_CS || guest_register(cpu, GUEST_CR0) != RESET_CR0 ||
         guest_register(cpu, GUEST_RSP) || guest_register(cpu, GUEST_CR3)))
        return false;
    const uint8_t *held = read_to_page_end(cpu, address);
    return held && memcmp(held, bytes, MIN(size, PAGE_SIZE - address % PAGE_SIZE)) == 0;
}

bool guest_connect(unsigned cpu, uint64_t address, const uint8_t *bytes, size_t size)
{
    find_functions();
    bool has_registers = api.read_register ? api.get_registers && find_handles()
                                           : internal.get_cpu && internal.read_register;
    bool has_memory = api.read_memory || (internal.get_cpu && internal.access_memory);
    is_connected = has_registers && has_memory;
    is_connected = is_connected && gives_sane_values(cpu, address, bytes, size);
    return is_connected;
}

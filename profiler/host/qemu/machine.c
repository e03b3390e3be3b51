/* Builds QEMU's command line, one part a function. The user's arguments come last, and win. */
#include "profiler/host/qemu/machine.h"

#include <sys/mman.h>

#include "profiler/base/input_pack.h"
#include "profiler/host/qemu/plugin_option.h"
#include "profiler/host/symbols/tables.h"
#include "profiler/host/system/installed.h"
#include "profiler/host/system/process.h"
#include "profiler/host/system/terminal.h"

#define VERSION_PREFIX "QEMU emulator version "
#define FAIR_VERSION "8.1"
#define QCOW2_MAGIC "QFI\xFB"

enum {
    BASE_MEMORY_MIB = 512,
    MEMORY_MIB_PER_FURTHER_CPU = 32,
    FIRMWARE_FILE_SLOTS = 32 /* QEMU's default, which its own files come close to filling */
};

const char *const mode_names[] = {"exact", "fast", "kvm"};

/* Whole images, which boot without a store for variables. */
static const char *const uefi_firmware[] = {
    "/usr/share/ovmf/OVMF.fd",           "/usr/share/qemu/OVMF.fd",
    "/usr/share/edk2/ovmf/OVMF_CODE.fd", "/usr/share/edk2/x64/OVMF.4m.fd",
    "/usr/share/edk2/x64/OVMF.fd",       "/usr/share/qemu/ovmf-x86_64.bin",
};

bool is_other_kernel(const struct machine *machine)
{
    return machine->iso || machine->disk;
}

void machine_check_display(struct machine *machine)
{
    if (!machine->has_window || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"))
        return;
    print_note("No window: neither DISPLAY nor WAYLAND_DISPLAY is set.");
    machine->has_window = false;
}

#define add_option(command, flag, ...)                                                             \
    (command_add(command, flag), command_printf(command, __VA_ARGS__))

/* Under -icount the CPUs take turns. Before 8.1, the first busy one took all of every turn. */
static bool can_starve_a_cpu(const struct machine *machine)
{
    if (machine->cpus == 1)
        return false;
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_autoptr(GString) printed = g_string_new("");
    command_add(command, QEMU_PROGRAM, "--version");
    process_run(command, printed, NULL);
    const char *version = strstr(printed->str, VERSION_PREFIX);
    return !version || strverscmp(version, VERSION_PREFIX FAIR_VERSION) < 0;
}

/* QEMU refuses -icount together with KVM or thread=multi. The latter is its default for several
 * CPUs, so whoever names any accelerator for those wants them to run at once. */
static bool has_own_accelerator(const struct machine *machine)
{
    const char *pattern = machine->cpus > 1
                              ? "^--?(accel|enable-kvm)$|(^|,)accel="
                              : "(^|^--?enable-|accel=)kvm($|[,:])|(^|,)thread=multi($|,)";
    for (guint i = 0; i < machine->qemu_arguments->len; i++)
        if (g_regex_match_simple(pattern, machine->qemu_arguments->pdata[i], 0, 0))
            return true;
    return false;
}

static bool counts_instructions(const struct machine *machine)
{
    if (machine->mode == MODE_BEST)
        return !has_own_accelerator(machine) && !can_starve_a_cpu(machine);
    if (machine->mode == MODE_EXACT && can_starve_a_cpu(machine))
        print_note("Before QEMU " FAIR_VERSION ", a busy CPU can starve the others in exact mode.");
    return machine->mode == MODE_EXACT;
}

static void add_processors(const struct machine *machine, GStrvBuilder *command)
{
    add_option(command, "-smp", "%u", machine->cpus);
    add_option(command, "-m", "%u",
               BASE_MEMORY_MIB + MEMORY_MIB_PER_FURTHER_CPU * (machine->cpus - 1) +
                   (uint32_t)(machine->inputs.size >> 20));
    if (machine->mode == MODE_KVM) {
        if (access("/dev/kvm", R_OK | W_OK) != 0)
            fail(STATUS_FAILURE, "--mode kvm needs /dev/kvm: %s. Use exact or fast",
                 strerror(errno));
        command_add(command, "-enable-kvm", "-cpu", "host");
    } else if (machine->needs_newest_cpu) {
        command_add(command, "-cpu", "max");
    }
    bool uses_icount = counts_instructions(machine);
    if (uses_icount)
        command_add(command, "-icount",
                    machine->is_interactive ? "shift=3,sleep=on" : "shift=3,sleep=off");
    if (machine->recorder)
        machine->recorder->uses_icount = uses_icount;
}

static void add_firmware(const struct machine *machine, GStrvBuilder *command)
{
    if (!machine->uefi)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(uefi_firmware); i++) {
        if (access(uefi_firmware[i], R_OK) == 0) {
            command_add(command, "-bios", uefi_firmware[i]);
            return;
        }
    }
    fail(STATUS_FAILURE, "--uefi needs %s. On Debian: apt-get install ovmf", uefi_firmware[0]);
}

static const char *disk_format(const char *path)
{
    char magic[sizeof QCOW2_MAGIC] = "";
    FILE *file = fopen(path, "rbe");
    bool is_qcow2 = file && fgets(magic, sizeof magic, file) && !strcmp(magic, QCOW2_MAGIC);
    if (file)
        fclose(file);
    return is_qcow2 ? "qcow2" : "raw";
}

static void add_drive(GStrvBuilder *command, const char *path, const char *settings)
{
    file_require(path);
    g_autofree char *escaped = escape_commas(path);
    /* Without a slash first, a colon in the name would make it a protocol. */
    add_option(command, "-drive", "file=%s%s,format=%s,%s", *path == '/' ? "" : "./", escaped,
               disk_format(path), settings);
}

/* The firmware reads a drive on AHCI by DMA, which boots sooner. Other kernels may know only IDE.
 */
static void add_own_iso(GStrvBuilder *command)
{
    g_autofree char *iso = installed_file("tickprof.iso");
    add_drive(command, iso, "if=none,media=cdrom,id=tickprof-iso");
    command_add(command, "-device", "ahci,id=tickprof-ahci");
    command_add(command, "-device", "ide-cd,drive=tickprof-iso,bus=tickprof-ahci.0", "-boot", "d");
}

static void add_other_kernel(const struct machine *machine, GStrvBuilder *command)
{
    if (machine->iso)
        add_drive(command, machine->iso, "index=2,media=cdrom");
    if (machine->disk) /* every boot starts from the same image */
        add_drive(command, machine->disk, "index=0,media=disk,snapshot=on");
    command_add(command, "-boot", machine->iso ? "d" : "c");
}

/* The content is in a file without a name, so nothing is left behind however the launcher ends. */
static void add_file(GStrvBuilder *command, const char *prefix, const char *name,
                     const GString *content)
{
    int file = memfd_create("tickprof", 0);
    if (file < 0 || !write_all(file, content->str, content->len))
        fail(STATUS_FAILURE, "cannot hand %s to QEMU: %s", name, strerror(errno));
    g_autofree char *escaped = escape_commas(name);
    add_option(command, "-fw_cfg", "name=%s%s,file=/proc/self/fd/%d", prefix, escaped, file);
}

/* Only the host can find inlined functions and demangle names, so a module gets its tables here.
 * The loader says what is wrong with a file that has none. */
static void add_file_with_tables(GStrvBuilder *command, const struct named_file *file)
{
    g_autoptr(GString) content = g_string_new_len(file->content->str, (gssize)file->content->len);
    struct tables_source source;
    if (!tables_read(&source, content, (struct tables_request){.path = file->name}) &&
        source.linked.elf.relocatable) {
        g_autofree struct prof_tables *tables = tables_make(&source, TABLES_WITH_CALLS);
        tables_append(content, tables);
        tables_print_notes(&source, false);
    }
    tables_source_clear(&source);
    add_file(command, QEMU_FILE_PREFIX, file->name, content);
}

static void add_files(const struct machine *machine, GStrvBuilder *command)
{
    uint32_t columns, rows;
    terminal_size(&columns, &rows);
    add_option(command, "-fw_cfg",
               "name=opt/tickprof-settings,string=columns=%u\nrows=%u\ncolor=%s\ninteractive=%s\n",
               columns, rows, wants_color(STDOUT_FILENO) ? "on" : "off",
               machine->is_interactive ? "on" : "off");
    const struct file_set *set = &machine->files;
    add_option(command, "-global", "fw_cfg_io.x-file-slots=%zu",
               FIRMWARE_FILE_SLOTS + 2 + set->count);
    if (machine->inputs.count) {
        g_autoptr(GString) pack = input_files_pack(&machine->inputs);
        add_file(command, "", PROF_INPUT_PACK_NAME, pack);
    }
    for (size_t i = 0; i < set->count; i++)
        if (is_other_kernel(machine))
            add_file(command, QEMU_FILE_PREFIX, set->files[i].name, set->files[i].content);
        else
            add_file_with_tables(command, &set->files[i]);
}

static void add_shared_memory(GStrvBuilder *command, const char *name, uint32_t size, int file)
{
    add_option(command, "-object",
               "memory-backend-file,id=tickprof-%s,share=on,size=%u,mem-path=/proc/self/fd/%d",
               name, size, file);
    add_option(command, "-device", "ivshmem-plain,memdev=tickprof-%s", name);
}

/* The plugin and the guest share a file without a name. */
static void add_counters(const struct machine *machine, GStrvBuilder *command)
{
    if (!machine->counters)
        return;
    int file = memfd_create("tickprof-counters", 0);
    if (file < 0)
        fail(STATUS_FAILURE, "cannot make the memory for --counters: %s", strerror(errno));
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    g_autofree char *option = plugin_option(machine, "counts", path);
    plugin_require(QEMU_PROGRAM, "--counters");
    command_add(command, "-plugin", option);
    add_shared_memory(command, "counts", PROF_SIMULATED_COUNTERS_SIZE, file);
}

static void add_socket(GStrvBuilder *command, const char *name, int socket)
{
    add_option(command, "-chardev", "socket,id=tickprof-%s,fd=%d", name, socket);
}

static void add_channels(const struct channels *channels, GStrvBuilder *command)
{
    g_autofree char *path = escape_commas(channels->serial_path);
    add_option(command, "-chardev", "pipe,id=tickprof-serial,path=%s", path);
    add_socket(command, "debug", channels->theirs[CHANNEL_DEBUG]);
    add_socket(command, "monitor", channels->theirs[CHANNEL_MONITOR]);
    command_add(command, "-serial", "chardev:tickprof-serial");
    command_add(command, "-device", "isa-debugcon,chardev=tickprof-debug");
    command_add(command, "-qmp", "chardev:tickprof-monitor");
    if (channels->ring)
        add_shared_memory(command, "exports", PROF_EXPORT_RING_SIZE, channels->ring_file);
}

GStrvBuilder *machine_command(const struct machine *machine, const struct channels *channels)
{
    GStrvBuilder *command = g_strv_builder_new();
    command_add(command, QEMU_PROGRAM, "-name", "Tickprof", "-nic", "none", "-no-reboot");
    command_add(command, "-display", machine->has_window ? "gtk" : "none");
    if (machine->lacks_screen)
        command_add(command, "-vga", "none");
    add_processors(machine, command);
    add_firmware(machine, command);
    if (is_other_kernel(machine))
        add_other_kernel(machine, command);
    else
        add_own_iso(command);
    add_files(machine, command);
    add_counters(machine, command);
    if (machine->recorder)
        plugin_add_recorder(machine, command);
    add_channels(channels, command);
    for (guint i = 0; i < machine->qemu_arguments->len; i++)
        command_add(command, machine->qemu_arguments->pdata[i]);
    return command;
}

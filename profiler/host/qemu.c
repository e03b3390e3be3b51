/* Builds QEMU's command line, one concern a function. The user's words come last, and win. */
#include "profiler/host/qemu.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "profiler/host/compile.h"
#include "profiler/host/installed.h"
#include "profiler/host/process.h"
#include "profiler/host/status.h"
#include "profiler/host/terminal.h"

#define QCOW2_MAGIC "QFI\xFB"

enum {
    BASE_MEMORY_MIB = 512,
    MEMORY_MIB_PER_FURTHER_CPU = 32,
    FIRMWARE_FILE_SLOTS = 32 /* QEMU's default, which its own files come close to filling */
};

/* Whole images, which boot without a store for variables. */
static const char *const uefi_firmware[] = {
    "/usr/share/ovmf/OVMF.fd",           "/usr/share/qemu/OVMF.fd",
    "/usr/share/edk2/ovmf/OVMF_CODE.fd", "/usr/share/edk2/x64/OVMF.4m.fd",
    "/usr/share/edk2/x64/OVMF.fd",       "/usr/share/qemu/ovmf-x86_64.bin",
};

bool is_other_kernel(const struct options *options)
{
    return options->iso || options->disk;
}

/* In QEMU's options a comma is written twice. */
static char *escape_commas(const char *text)
{
    struct buffer escaped = {0};
    buffer_clear(&escaped);
    for (; *text; text++)
        buffer_add(&escaped, *text == ',' ? ",," : text, *text == ',' ? 2 : 1);
    return escaped.bytes;
}

static bool has_machine_flag(const struct words *compiler_flags)
{
    for (size_t i = 0; i < compiler_flags->count; i++)
        if (starts_with(compiler_flags->items[i], "-m"))
            return true;
    return false;
}

static void add_processors(const struct machine *machine, struct words *command)
{
    const struct options *options = machine->options;
    words_add(command, "-smp");
    words_format(command, "%u", options->cpus);
    words_add(command, "-m");
    words_format(command, "%u", BASE_MEMORY_MIB + MEMORY_MIB_PER_FURTHER_CPU * (options->cpus - 1));
    if (options->mode == MODE_KVM) {
        if (access("/dev/kvm", R_OK | W_OK) != 0)
            fail(STATUS_FAILURE, "--mode kvm needs /dev/kvm: %s. Use exact or fast",
                 strerror(errno));
        WORDS_ADD(command, "-enable-kvm", "-cpu", "host");
    } else if (has_machine_flag(&options->compiler_flags)) {
        WORDS_ADD(command, "-cpu", "max"); /* the default lacks POPCNT, SSE4 and AVX */
    }
    if (options->mode != MODE_EXACT)
        return;
    if (options->cpus > 1)
        print_note("Exact mode is unfair with several CPUs: a busy one can starve the others.");
    WORDS_ADD(command, "-icount",
              machine->is_interactive ? "shift=3,sleep=on" : "shift=3,sleep=off");
}

static void add_firmware(const struct options *options, struct words *command)
{
    if (!options->uefi)
        return;
    for (size_t i = 0; i < sizeof uefi_firmware / sizeof *uefi_firmware; i++) {
        if (access(uefi_firmware[i], R_OK) == 0) {
            WORDS_ADD(command, "-bios", uefi_firmware[i]);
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

static void add_drive(struct words *command, const char *path, const char *settings)
{
    require_file(path);
    char *escaped = escape_commas(path);
    words_add(command, "-drive");
    /* Without a slash first, a colon in the name would make it a protocol. */
    words_format(command, "file=%s%s,format=%s,%s", *path == '/' ? "" : "./", escaped,
                 disk_format(path), settings);
    free(escaped);
}

static void add_drives(const struct options *options, struct words *command)
{
    char *own_iso = is_other_kernel(options) ? NULL : installed_file("tickprof.iso");
    const char *iso = own_iso ? own_iso : options->iso;
    if (iso)
        add_drive(command, iso, "index=2,media=cdrom");
    if (options->disk) /* every boot starts from the same image */
        add_drive(command, options->disk, "index=0,media=disk,snapshot=on");
    WORDS_ADD(command, "-boot", iso ? "d" : "c");
    free(own_iso);
}

/* The content is in a file without a name, so nothing is left behind however the launcher ends. */
static void add_file(struct words *command, const char *name, const struct buffer *content)
{
    int file = memfd_create("tickprof", 0);
    if (file < 0 || !write_all(file, content->bytes, content->length))
        fail(STATUS_FAILURE, "cannot hand %s to QEMU: %s", name, strerror(errno));
    char *escaped = escape_commas(name);
    words_add(command, "-fw_cfg");
    words_format(command, "name=" QEMU_FILE_PREFIX "%s,file=/proc/self/fd/%d", escaped, file);
    free(escaped);
}

static void add_files(const struct machine *machine, struct words *command)
{
    uint32_t columns, rows;
    terminal_size(&columns, &rows);
    words_add(command, "-fw_cfg");
    words_format(
        command,
        "name=opt/tickprof-settings,string=columns=%u\nrows=%u\ncolor=%s\ninteractive=%s\n",
        columns, rows, wants_color(STDOUT_FILENO) ? "on" : "off",
        machine->is_interactive ? "on" : "off");
    const struct file_set *set = &machine->files;
    words_add(command, "-global");
    words_format(command, "fw_cfg_io.x-file-slots=%zu", FIRMWARE_FILE_SLOTS + 1 + set->count);
    for (size_t i = 0; i < set->count; i++)
        add_file(command, set->files[i].name, &set->files[i].content);
}

/* Tried apart, since its failure in the real run could not be told from any other. */
static void require_plugin(const char *plugin)
{
    struct words command = {0};
    struct buffer printed = {0};
    WORDS_ADD(&command, QEMU_PROGRAM, "-nodefaults", "-display", "none", "-S", "-plugin", plugin);
    /* Devices come after plugins, and this one ends QEMU. */
    WORDS_ADD(&command, "-device", "no-such-device");
    if (process_run(&command, &printed) >= 0 && printed.bytes &&
        !strstr(printed.bytes, "no-such-device"))
        fail(STATUS_FAILURE,
             "this QEMU cannot load the plugin that --counters needs. It says:\n%s"
             "It must be 6.0 or later, built with --enable-plugins. If it is newer than the\n"
             "plugin, build Tickprof again with that QEMU's qemu-plugin.h installed",
             printed.bytes);
    buffer_free(&printed);
    words_free(&command);
}

/* The plugin and the guest share a file without a name. */
static void add_counters(const struct options *options, struct words *command)
{
    if (!options->counters)
        return;
    char *path = installed_file("tickprof-counters.so"), *escaped = escape_commas(path);
    int file = memfd_create("tickprof-counters", 0);
    if (file < 0)
        fail(STATUS_FAILURE, "cannot make the memory for --counters: %s", strerror(errno));
    const struct prof_cache_shape *code = &options->icache, *data = &options->dcache;
    char *plugin = format_text("file=%s,counts=/proc/self/fd/%d,icache=%u:%u:%u,dcache=%u:%u:%u",
                               escaped, file, code->size, code->ways, code->line_size, data->size,
                               data->ways, data->line_size);
    require_plugin(plugin);
    WORDS_ADD(command, "-plugin", plugin, "-object");
    words_format(
        command,
        "memory-backend-file,id=tickprof-counts,share=on,size=%d,mem-path=/proc/self/fd/%d",
        PROF_SIMULATED_COUNTERS_SIZE, file);
    WORDS_ADD(command, "-device", "ivshmem-plain,memdev=tickprof-counts");
    free(plugin);
    free(escaped);
    free(path);
}

static void add_socket(struct words *command, const char *name, int socket)
{
    words_add(command, "-chardev");
    words_format(command, "socket,id=tickprof-%s,fd=%d", name, socket);
}

static void add_channels(const struct channels *channels, struct words *command)
{
    char *path = escape_commas(channels->serial_path);
    words_add(command, "-chardev");
    words_format(command, "pipe,id=tickprof-serial,path=%s", path);
    free(path);
    add_socket(command, "debug", channels->theirs[CHANNEL_DEBUG]);
    add_socket(command, "monitor", channels->theirs[CHANNEL_MONITOR]);
    WORDS_ADD(command, "-serial", "chardev:tickprof-serial");
    WORDS_ADD(command, "-device", "isa-debugcon,chardev=tickprof-debug");
    WORDS_ADD(command, "-mon", "chardev=tickprof-monitor,mode=control");
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

bool has_display(void)
{
    return is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
}

void qemu_command(const struct machine *machine, const struct channels *channels,
                  struct words *command)
{
    const struct options *options = machine->options;
    WORDS_ADD(command, QEMU_PROGRAM, "-name", "Tickprof", "-nic", "none", "-no-reboot");
    WORDS_ADD(command, "-display", machine->has_window ? "gtk" : "none");
    if (machine->lacks_screen)
        WORDS_ADD(command, "-vga", "none");
    add_processors(machine, command);
    add_firmware(options, command);
    add_drives(options, command);
    add_files(machine, command);
    add_counters(options, command);
    add_channels(channels, command);
    words_add_all(command, &options->qemu_arguments);
}

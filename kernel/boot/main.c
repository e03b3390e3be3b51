/* The order in which the kernel comes up. */
#include "kernel/boot/smp.h"
#include "kernel/commands/commands.h"
#include "kernel/console/console.h"
#include "kernel/console/input.h"
#include "kernel/cpu/clock.h"
#include "kernel/drivers/acpi.h"
#include "kernel/drivers/apic.h"
#include "kernel/drivers/files.h"
#include "kernel/drivers/input_files.h"
#include "kernel/drivers/launcher.h"
#include "kernel/drivers/multiboot.h"
#include "kernel/drivers/serial.h"
#include "kernel/libc/program.h"
#include "kernel/memory/paging.h"
#include "kernel/port.h"
#include "kernel/probe/probe.h"
#include "kernel/task/scheduler.h"

/* Called by start.asm. */
_Noreturn void kernel_main(uint64_t boot_information);

void kernel_main(uint64_t boot_information)
{
    interrupt_init();
    thread_create_idle(0);
    cpu_init(0);
    serial_init();
    uint64_t real_mode_page = multiboot_init(boot_information);
    launcher_read_settings();
    console_init();

    acpi_init(multiboot_acpi_root());
    clock_calibrate();
    apic_init();
    smp_start_cpus(real_mode_page);
    paging_protect_kernel();

    input_files_init();
    files_init();
    libc_init();
    size_t advised_memory = port_init();
    probe_init();
    scheduler_init(input_poll);
    shell_start(advised_memory);
    console_start_drawing();
    input_init();
    smp_run();
}

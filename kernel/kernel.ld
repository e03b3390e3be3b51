/* The kernel runs where GRUB loads it. Each part starts a page, so that it can be protected. */
ENTRY(boot_start)

PHDRS {
    code PT_LOAD FLAGS(5);
    constants PT_LOAD FLAGS(4);
    data PT_LOAD FLAGS(6);
}

SECTIONS {
    . = 1M;
    kernel_start = .;
    .multiboot : { KEEP(*(.multiboot)) } :code
    .text : {
        /* A module is never ended by force inside the library. */
        library_text_start = .;
        */kernel/profiler/*.o(.text .text.*)
        library_text_end = .;
        /* Probes may sit only here: no interrupt, scheduler or profiler calls these objects. */
        probe_text_start = .;
        */kernel/kernel/commands/*.o(.text .text.*)
        */kernel/kernel/module/*.o(.text .text.*)
        /* Only modules call the C library, so there it may be, even with interrupts off. */
        libc_text_start = .;
        */kernel/kernel/libc/*.o(.text .text.*)
        libc_text_end = .;
        probe_text_end = .;
        bytes_text_start = .;
        */kernel/memory/bytes.o(.text .text.*)
        bytes_text_end = .;
        *(.text .text.*)
    } :code
    . = ALIGN(4K);
    kernel_text_end = .;

    .rodata : { *(.rodata .rodata.*) } :constants
    .eh_frame : { KEEP(*(.eh_frame)) } :constants
    . = ALIGN(4K);
    kernel_data_start = .;

    .data : { *(.data .data.*) *(.got .got.*) } :data
    .bss : { *(.bss .bss.*) *(COMMON) } :data
    . = ALIGN(4K);
    kernel_end = .;

    /DISCARD/ : { *(.note .note.*) *(.comment) }
}

/* OVMF keeps memory of its own from 8 MiB up. */
ASSERT(kernel_end <= 8M, "the kernel is too large to boot by UEFI")

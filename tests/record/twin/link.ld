/* Valgrind reads symbols only from a file that maps both code and data. */
ENTRY(as_process)
PHDRS { code PT_LOAD FLAGS(5); data PT_LOAD FLAGS(6); }
SECTIONS {
    . = 0x10000;
    .text : { *(.text.start) *(.text .text.*) } :code
    .rodata : { *(.rodata .rodata.*) }
    .eh_frame : { *(.eh_frame) }
    .data ALIGN(4096) : { QUAD(0) *(.data .data.* .got .got.plt) } :data
    .bss 0x100000 : { bss_start = .; *(.bss .bss.* COMMON) bss_end = .; }
    /DISCARD/ : { *(.note.* .comment) }
}

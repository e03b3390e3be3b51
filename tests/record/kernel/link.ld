/* Give BASE with --defsym. The user programs are linked by this too. */
SECTIONS {
    . = BASE;
    .text : { *(.text.start) *(.text .text.*) }
    .rodata : { *(.rodata .rodata.*) }
    .data : { *(.data .data.* .got .got.plt) }
    .bss : { bss_start = .; *(.bss .bss.* COMMON) bss_end = .; }
    .eh_frame : { *(.eh_frame) }
    /DISCARD/ : { *(.note.* .comment) }
}

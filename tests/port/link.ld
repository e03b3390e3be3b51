/* In the higher half, beyond the reach of every code model but the large one. */
HIGHER_HALF = 0xFFFF800000000000;
ENTRY(start)

PHDRS {
    code PT_LOAD;
    data PT_LOAD;
    zero PT_LOAD;
}

SECTIONS {
    . = HIGHER_HALF + 0x10000;
    .text : { *(.text.start) *(.text .text.* .ltext .ltext.*) } :code
    .rodata : { *(.rodata .rodata.* .lrodata .lrodata.*) } :code
    .data : { *(.data .data.* .ldata .ldata.*) } :data
    ASSERT(. <= HIGHER_HALF + 0x98000, "The boot sector loads no more than 544 KiB")

    . = HIGHER_HALF + 0x100000;
    .bss : { bss_start = .; *(.bss .bss.* .lbss .lbss.* COMMON) bss_end = .; } :zero

    /DISCARD/ : { *(.eh_frame .note.* .comment) }
}

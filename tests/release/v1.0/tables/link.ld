ENTRY(outer)
SECTIONS {
    . = 0x100000;
    .data : { *(.data) }
    .text : { *(.entry) *(.text) }
    .eh_frame : { KEEP(*(.eh_frame)) }
}

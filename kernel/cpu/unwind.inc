; Sized function symbols and .eh_frame rows for NASM, which has no .cfi directives.
;
; Put code between `function NAME` and `end_function`. Move rsp only with `save`, `restore` and
; `reserve`, or follow the instruction with `cfa_offset`, so that every instruction has a true row.
; Start inner labels with `..@`: the linker drops those from the symbol table.

default abs

%define DWARF_rax 0
%define DWARF_rdx 1
%define DWARF_rcx 2
%define DWARF_rbx 3
%define DWARF_rsi 4
%define DWARF_rdi 5
%define DWARF_rbp 6
%define DWARF_rsp 7
%assign number 8
%rep 8
    %xdefine DWARF_r%[number] number
    %assign number number + 1
%endrep
%define DWARF_rip 16

%define DW_CFA_advance_loc2 0x03
%define DW_CFA_undefined 0x07
%define DW_CFA_def_cfa 0x0C
%define DW_CFA_def_cfa_offset 0x0E
%define DW_CFA_offset_extended_sf 0x11
%define DW_CFA_offset 0x80
%define DW_CFA_restore 0xC0
%define DW_EH_PE_pcrel_sdata4 0x1B

%define HARDWARE_FRAME_SIZE 40

%macro common_information 2+ ; augmentation, first row
    dd %%end - %%start
%%start:
    dd 0
    db 1, %1, 0                 ; version
    db 1, 0x78, DWARF_rip       ; code in bytes, data in units of -8
    db 1, DW_EH_PE_pcrel_sdata4
    db %2
    align 8, db 0
%%end:
%endmacro

section .note.GNU-stack noalloc noexec nowrite progbits
section .eh_frame progbits alloc noexec nowrite align=8
..@call_cie:
    common_information "zR", DW_CFA_def_cfa, DWARF_rsp, 8, DW_CFA_offset | DWARF_rip, 1
..@interrupt_cie:
    common_information "zRS", DW_CFA_def_cfa, DWARF_rsp, HARDWARE_FRAME_SIZE, \
        DW_CFA_offset | DWARF_rip, 5, DW_CFA_offset | DWARF_rsp, 2
section .text

%macro open_function 3 ; name, CIE, the CFA's offset from rsp
    %push function
    global %1:function (%$end - %1)
%1:
    %xdefine %$row_start %1
    %assign %$cfa %3
    [section .eh_frame]
    dd %$description_end - %$description
%$description:
    dd %$description - %2
    dd %1 - $
    dd %$end - %1
    db 0
    __?SECT?__
%endmacro

%macro function 1
    open_function %1, ..@call_cie, 8
%endmacro

; Code that starts with the CPU's interrupt frame on top of the stack.
%macro interrupt_function 1
    open_function %1, ..@interrupt_cie, HARDWARE_FRAME_SIZE
%endmacro

%macro end_function 0
%$end:
    [section .eh_frame]
    align 8, db 0
%$description_end:
    __?SECT?__
    %pop function
%endmacro

; Rules that hold from the next instruction on.
%macro row 1+
%%here:
    [section .eh_frame]
    %if %%here - %$row_start
        db DW_CFA_advance_loc2
        dw %%here - %$row_start
    %endif
    db %1
    __?SECT?__
    %xdefine %$row_start %%here
%endmacro

%macro cfa_offset 1
    %assign %$cfa %1
    %if %$cfa < 0x80
        row DW_CFA_def_cfa_offset, %$cfa
    %else
        row DW_CFA_def_cfa_offset, (%$cfa & 0x7F) | 0x80, %$cfa >> 7
    %endif
%endmacro

; The caller's register is at CFA + offset, within 504 bytes.
%macro saved_at 2
    row DW_CFA_offset_extended_sf, DWARF_%1, (-(%2) // 8) & 0x7F
%endmacro

%macro restored 1
    row DW_CFA_restore | DWARF_%1
%endmacro

; The last instruction moved rsp down by this many bytes, or up if negative.
%macro pushed 1
    cfa_offset %$cfa + (%1)
%endmacro

%macro reserve 1
    lea rsp, [rsp - (%1)]
    pushed %1
%endmacro

%macro save 1-*
    %rep %0
        push %1
        pushed 8
        saved_at %1, -%$cfa
        %rotate 1
    %endrep
%endmacro

%macro restore 1-*
    %rep %0
        pop %1
        pushed -8
        restored %1
        %rotate 1
    %endrep
%endmacro

; Nothing called this code: a stack ends here.
%macro outermost 0
    row DW_CFA_undefined, DWARF_rip
%endmacro

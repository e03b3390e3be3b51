; From GRUB's 32-bit mode, and from another CPU's real mode, to C in long mode.

%include "kernel/cpu/unwind.inc"

extern kernel_main, smp_cpu_main, smp_stack_top

%define MULTIBOOT2_MAGIC 0xE85250D6
%define PAGE 4096
%define LARGE_PAGE 0x200000
%define PRESENT_WRITABLE 3
%define LARGE 0x80
%define DIRECT_MAP_SLOT 256
%define CR0_PROTECTED 1
%define CR0_LONG_MODE 0x80010033 ; paging, write protection, native x87 errors; caches on
%define CR4_PAE 0x20
%define MSR_EFER 0xC0000080
%define EFER_LONG_MODE_AND_NX 0x900
%define CPUID_LONG_MODE_AND_NX (1 << 29 | 1 << 20)
%define CODE_64 8
%define DATA 16
%define CODE_32 24
%define REAL_MODE_NMI_VECTOR 8
%define COM1 0x3F8
%define BOOT_STACK_SIZE 16384

section .multiboot progbits alloc noexec nowrite align=8
..@header:
    dd MULTIBOOT2_MAGIC, 0, ..@header_end - ..@header
    dd 0x100000000 - MULTIBOOT2_MAGIC - (..@header_end - ..@header)
    dw 5, 1                     ; a framebuffer, if there is one
    dd 20, 1024, 768, 32
    align 8, db 0
    dw 6, 0                     ; modules aligned to pages
    dd 8
    dw 0, 0
    dd 8
..@header_end:

section .text
bits 32
function boot_start
    outermost
    mov esp, boot_stack + BOOT_STACK_SIZE
    mov edi, ebx                ; the boot information, for kernel_main
    mov eax, 0x80000001
    cpuid
    not edx
    test edx, CPUID_LONG_MODE_AND_NX
    jnz ..@too_old

    ; Map the first 4 GiB both where they are and at DIRECT_MAP. paging.c takes it from there.
    xor ecx, ecx
..@next_page:
    imul eax, ecx, LARGE_PAGE
    or eax, PRESENT_WRITABLE | LARGE
    mov [boot_directories + ecx * 8], eax
    inc ecx
    cmp ecx, 4 * 512
    jb ..@next_page
%assign gibibyte 0
%rep 4
    mov dword [boot_pointers + gibibyte * 8], boot_directories + gibibyte * PAGE + PRESENT_WRITABLE
    %assign gibibyte gibibyte + 1
%endrep
    mov dword [root_table], boot_pointers + PRESENT_WRITABLE
    mov dword [root_table + DIRECT_MAP_SLOT * 8], boot_pointers + PRESENT_WRITABLE
    lgdt [..@descriptors_pointer]
    mov ebp, boot_cpu_start
    jmp enter_long_mode

..@too_old:
    mov esi, ..@too_old_text
    mov ecx, ..@too_old_end - ..@too_old_text
    mov dx, COM1
    rep outsb
..@halt:
    hlt
    jmp ..@halt
end_function

; Goes on at the 64-bit code at ebp.
function enter_long_mode
    outermost
    mov ax, DATA
    mov ds, ax
    mov es, ax
    mov ss, ax
    mov eax, CR4_PAE
    mov cr4, eax
    mov eax, root_table
    mov cr3, eax
    mov ecx, MSR_EFER
    rdmsr
    or eax, EFER_LONG_MODE_AND_NX
    wrmsr
    mov eax, CR0_LONG_MODE
    mov cr0, eax
    jmp CODE_64:..@long_mode
bits 64
..@long_mode:
    mov ebp, ebp
    jmp rbp
end_function

function boot_cpu_start
    outermost
    mov esp, boot_stack + BOOT_STACK_SIZE
    mov edi, edi
    call kernel_main
    ud2
end_function

function other_cpu_start
    outermost
    mov rsp, [smp_stack_top]
    call smp_cpu_main
    ud2
end_function

section .rodata
align 8
..@descriptors:                 ; marked as accessed, since the CPU could not write that here
    dq 0, 0x00AF9B000000FFFF, 0x00CF93000000FFFF, 0x00CF9B000000FFFF

; smp.c copies this to a page below 1 MiB.
global smp_trampoline, smp_trampoline_end
bits 16
smp_trampoline:
    o32 lgdt [cs:..@descriptors_pointer - smp_trampoline]
    mov eax, cr0
    or al, CR0_PROTECTED
    mov cr0, eax
    mov ebp, other_cpu_start
    jmp dword CODE_32:enter_long_mode
..@descriptors_pointer:
    dw 4 * 8 - 1
    dd ..@descriptors
smp_trampoline_end:

; And then this, for the CPUs that are not used. The profiler's NMI goes to every CPU, and would
; send one that was never started into the firmware, which resets the machine.
global smp_parking, smp_parking_end
smp_parking:
    mov ax, cs
    mov ss, ax
    mov sp, PAGE
    xor bx, bx
    mov ds, bx
    mov word [REAL_MODE_NMI_VECTOR], ..@parked - smp_parking
    mov [REAL_MODE_NMI_VECTOR + 2], ax
..@parked:                      ; with no iret, the first NMI blocks all later ones
    hlt
    jmp ..@parked
smp_parking_end:

..@too_old_text:
    db "ERROR: Tickprof needs a 64-bit CPU with NX; use qemu-system-x86_64.", 13, 10
..@too_old_end:

section .bss nobits alloc write align=PAGE
global root_table
root_table: resb PAGE
boot_pointers: resb PAGE
boot_directories: resb 4 * PAGE
boot_stack: resb BOOT_STACK_SIZE

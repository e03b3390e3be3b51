; The boot sector. It loads the flat kernel that follows it on the disk, and enters it in long
; mode. Nothing of the kernel's ELF file is left at run time.

KERNEL_SEGMENT  equ 0x1000
KERNEL_ENTRY    equ 0xFFFF800000010000
CHUNK_SECTORS   equ 64
PML4            equ 0x1000
PDPT            equ 0x2000
DIRECTORY       equ 0x3000
WRITABLE        equ 0x03
USER            equ 0x04
HUGE            equ 0x80

        bits 16
        org 0x7C00

        jmp 0:start
start:  xor ax, ax
        mov ds, ax
        mov es, ax
        mov ss, ax
        mov sp, 0x7C00
        cld

.load:  mov si, packet
        mov ah, 0x42
        int 0x13
        jc $
        add word [packet.segment], CHUNK_SECTORS * 512 / 16
        add word [packet.sector], CHUNK_SECTORS
        cmp word [packet.sector], SECTORS
        jb .load

        cli
        mov al, 2                       ; address line 20
        out 0x92, al

        ; The first 2 MiB are the kernel's and the next the user's, in both halves.
        mov di, PML4
        mov cx, 3 * 4096
        xor al, al
        rep stosb
        mov word [PML4], PDPT | WRITABLE | USER
        mov word [PML4 + 256 * 8], PDPT | WRITABLE
        mov word [PDPT], DIRECTORY | WRITABLE | USER
        mov word [DIRECTORY], HUGE | WRITABLE
        mov dword [DIRECTORY + 8], 0x200000 | HUGE | WRITABLE | USER

        mov eax, PML4
        mov cr3, eax
        mov eax, 1 << 5                 ; PAE
        mov cr4, eax
        mov ecx, 0xC0000080             ; EFER
        rdmsr
        or ax, 1 << 8                   ; long mode
        wrmsr
        lgdt [gdt_pointer]
        mov eax, 0x80000011             ; paging and protection
        mov cr0, eax
        jmp 8:long_mode

        bits 64
long_mode:
        mov rax, KERNEL_ENTRY
        jmp rax

        align 8
gdt:    dq 0, 0x00209A0000000000
gdt_pointer:
        dw 15
        dd gdt

packet: dw 16, CHUNK_SECTORS, 0
.segment:
        dw KERNEL_SEGMENT
.sector:
        dq 1

        times 510 - ($ - $$) db 0
        dw 0xAA55

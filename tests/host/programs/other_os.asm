; A boot sector that stands in for somebody else's kernel: it has a prompt on COM1 and no debug
; console. It acts on a line's first letter: e exports, r resets, h hangs, x leaves by isa-debug-exit.
bits 16
org 0x7C00

COM1 equ 0x3F8
LINE_STATUS equ COM1 + 5
DEBUG_EXIT equ 0xF4
%ifndef PROMPT
    %define PROMPT "os$ "
%endif

    xor ax, ax
    mov ds, ax
%ifdef SLOW                     ; it shows a bar of progress, and is then silent for over 4 s
    mov si, progress_text
    call print
    mov cx, 5
    xor al, al                  ; the RTC's seconds, which follow the host's clock
    out 0x70, al
.second:
    in al, 0x71
    mov bl, al
.same:
    hlt
    in al, 0x71
    cmp al, bl
    je .same
    loop .second
%endif
    mov dx, COM1 + 2            ; like any driver, it empties the port when it starts
    mov al, 7
    out dx, al
    mov si, greeting
    call print
prompt:
    mov si, prompt_text
    call print
    call read
    mov bl, al
.rest:
    cmp al, 13
    je .act
    call read
    jmp .rest
.act:
    mov si, newline
    call print
    cmp bl, 'r'
    je reset
    cmp bl, 'h'
    je hang
    cmp bl, 'x'
    je leave_qemu
    cmp bl, 'e'
    jne prompt
    mov si, export_text
    call print
    jmp prompt

reset:
    mov al, 0xFE
    out 0x64, al
leave_qemu:
    mov al, 3
    out DEBUG_EXIT, al
hang:
    cli
    hlt
    jmp hang

read:                           ; into al, with an echo
    mov dx, LINE_STATUS
    in al, dx
    test al, 1
    jz read
    mov dx, COM1
    in al, dx
    out dx, al
    ret

print:                          ; the text at si
    mov dx, LINE_STATUS
    in al, dx
    test al, 0x20
    jz print
    lodsb
    test al, al
    jz .done
    mov dx, COM1
    out dx, al
    jmp print
.done:
    ret

greeting: db 27, "[2J", 27, "[1;1HOther OS"
newline: db 13, 10, 0
progress_text: db "Loading ###", 0
prompt_text: db PROMPT, 0
export_text: incbin "export.txt"
    db 0

times 510 - ($ - $$) db 0
dw 0xAA55

; Two ways into one program: as a kernel, from ../../port/boot.asm, and as a Linux process. From
; `run` on, both have the same code, data, heap and stack at the same addresses, and no interrupts.

        extern main, bss_start, bss_end
        global as_kernel, as_process, run:function, finished:function

DIRECTORY       equ 0x3000
FS_BASE         equ 0xC0000100
ARCH_SET_FS     equ 0x1002

        section .text.start progbits alloc exec
as_kernel:
        mov edi, DIRECTORY              ; map the first GiB
        mov eax, 0x83
.map:   stosq
        add eax, 2 << 20
        cmp edi, DIRECTORY + 4096
        jb .map
        mov rax, cr4                    ; allow SSE
        or eax, 3 << 9
        mov cr4, rax
        mov edi, bss_start
        mov ecx, bss_end
        sub ecx, edi
        shr ecx, 3
        xor eax, eax
        rep stosq
        mov ecx, FS_BASE
        mov eax, thread
        xor edx, edx
        wrmsr
        mov ebx, power_off
        mov eax, run
        jmp rax

power_off:
        mov dx, 0x604
        mov ax, 0x2000
        out dx, ax
        hlt

as_process:
        mov eax, 158                    ; arch_prctl
        mov edi, ARCH_SET_FS
        mov esi, thread
        syscall
        mov ebx, exit_process
        jmp run

exit_process:
        mov edi, eax
        mov eax, 60
        syscall

        section .text align=256         ; shares no line of a cache with the above
run:    mov esp, stack_end
        mov qword [thread], thread
        mov edi, 1
        xor esi, esi
        call main
finished:
        jmp rbx

        section .bss align=4096
        resb 1 << 20
stack_end:
        resb 4096                       ; thread-local variables
thread: resb 4096

        section .note.GNU-stack noalloc noexec nowrite progbits

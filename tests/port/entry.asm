; The way in from the boot sector and from interrupts, and the program that runs in ring 3.

        default rel
        extern kernel_main, on_timer, on_fault, bss_start, bss_end, shell_stack
        global start:function, timer_entry:function, fault_entry:function
        global user_program, user_program_end

STACK_SIZE equ 4096

        section .text.start progbits alloc exec
start:  xor eax, eax
        mov ss, eax
        lea rdi, [bss_start]
        lea rcx, [bss_end]
        sub rcx, rdi
        rep stosb
        lea rsp, [shell_stack + STACK_SIZE]
        xor ebp, ebp                    ; the end of the chain of frame pointers
        call kernel_main
        ud2

%macro each 2-*
%define %%operation %1
%rep %0 - 1
%rotate 1
        %%operation %1
%endrep
%endmacro

        section .text
; on_timer takes a struct trap_frame and returns the one to go on with.
timer_entry:
        each push, rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15, rbp
        mov rdi, rsp
        call on_timer
        mov rsp, rax
        each pop, rbp, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rbx, rax
        iretq

fault_entry:
        call on_fault
        ud2

        section .rodata
%include "tests/port/user.asm"

        section .note.GNU-stack noalloc noexec nowrite progbits

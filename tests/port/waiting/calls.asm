; The way in by `syscall`, and the programs.

        default rel
        extern on_system_call, kernel_stack_top
        global system_call_entry:function, programs

        section .text
; It builds the top of an interrupt's frame, and rbp below that.
system_call_entry:
        mov rax, rsp
        mov rsp, [kernel_stack_top]
        push 0x20 | 3
        push rax
        push r11
        push 0x18 | 3
        push rcx
        push rbp
        mov rsi, rsp
        call on_system_call
        pop rbp
        iretq

%macro program 1
%%start:
        incbin %1
%%end:
        section .data
        dq %%start, %%end - %%start
        section .rodata
%endmacro

        section .data
programs:
        section .rodata
        program "reader.bin"
        program "writer.bin"
        program "wild.bin"

        section .note.GNU-stack noalloc noexec nowrite progbits

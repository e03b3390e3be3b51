; A system call's way in and out. Each part has a name, so that the test can tell where ticks fell.

        default rel
        global run_program:function, system_call_entry:function
        global on_user_stack:function, in_kernel:function, after_swapgs:function

        section .text
run_program:
        mov [kernel_rsp], rsp
        mov [calls_left], rdi
        mov ecx, 0x200000
        mov r11d, 2
        mov esp, 0x40000000
        jmp leave_kernel

system_call_entry:                      ; ring 0, with the program's GS base and stack
        nop
        nop
        swapgs
on_user_stack:
        mov rax, rsp
        nop
        mov rsp, [kernel_rsp]
in_kernel:
        mov rdx, [gs:0]
        dec qword [calls_left]
        jnz .again
        ret
.again: mov rsp, rax
leave_kernel:
        swapgs
after_swapgs:
        nop
        nop
        o64 sysret

        section .bss
kernel_rsp: resq 1
calls_left: resq 1

        section .note.GNU-stack noalloc noexec nowrite progbits

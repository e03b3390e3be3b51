# Unwind rules that compilers do not write. This code is never run.

        .macro function name
        .globl \name
        .type \name, @function
\name:
        .endm

        .text
function outermost
        .cfi_startproc
        .cfi_undefined rip
        call plain
        .cfi_endproc
        .size outermost, . - outermost

function plain
        .cfi_startproc
        push %rbp
        .cfi_def_cfa_offset 16
        .cfi_offset rbp, -16
        call plain
        pop %rbp
        .cfi_def_cfa_offset 8
        ret
        .cfi_endproc
        .size plain, . - plain

function framed
        .cfi_startproc
        .cfi_def_cfa rbp, 16
        .cfi_offset rbp, -16
        call plain
        .cfi_endproc
        .size framed, . - framed

# No call ends before this one, but one ends before the next.
        .balign 16
function task_exit
        .cfi_startproc
        call plain
        .cfi_endproc
        .size task_exit, . - task_exit

function after_call
        .cfi_startproc
        ret
        .cfi_endproc
        .size after_call, . - after_call

function calls_indirectly
        .cfi_startproc
        call *0x100(%rax, %rcx, 8)
        .cfi_endproc
        .size calls_indirectly, . - calls_indirectly

function after_indirect_call
        .cfi_startproc
        mov $0xE8, %eax                 # the last five bytes read as a call
        ret
        .cfi_endproc
        .size after_indirect_call, . - after_indirect_call

function after_ret
        .cfi_startproc
        ret
        .cfi_endproc
        .size after_ret, . - after_ret

# Below the CPU's five words are rbp and r10.
function interrupt
        .cfi_startproc simple
        .cfi_signal_frame
        .cfi_def_cfa rsp, 56
        .cfi_offset rip, -40
        .cfi_offset rsp, -16
        .cfi_offset rbp, -48
        .cfi_offset r10, -56
        call plain
        .cfi_endproc
        .size interrupt, . - interrupt

function by_r10
        .cfi_startproc
        .cfi_def_cfa r10, 0
        call plain
        .cfi_endproc
        .size by_r10, . - by_r10

function by_rbx
        .cfi_startproc
        .cfi_def_cfa rbx, 8
        call plain
        .cfi_endproc
        .size by_rbx, . - by_rbx

function loses_rbp
        .cfi_startproc
        .cfi_register rbp, r12
        nop
        .cfi_endproc
        .size loses_rbp, . - loses_rbp

# The rest has no unwind information, and no sizes. This stub is entered with an error code.
        .globl bare_stub
bare_stub:
        push %rbp
        call plain
        pop %rbp
        add $8, %rsp
        iretq

        .globl bare_vector
bare_vector:
        push $0
        jmp bare_stub

        .globl bare_start
bare_start:
        mov %rdi, %rsp
        call plain
1:      hlt
        jmp 1b

        .section .note.GNU-stack, "", @progbits

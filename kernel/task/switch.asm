; Going from one stack to another, and the code at the bottom of every stack.

%include "kernel/cpu/unwind.inc"
%include "kernel/cpu/layout.inc"

%define FLAG_ALWAYS_SET 2

; switch_stack(uint64_t *save_rsp, uint64_t rsp, struct stack stack), with interrupts off.
; A tick must never see the low end of one stack with the high end of another, so the range is
; empty in between.
function switch_stack
    save rbp, rbx, r12, r13, r14, r15
    push FLAG_ALWAYS_SET                        ; no flag that a module left set goes along
    pushed 8
    popf
    pushed -8
    mov [rdi], rsp
    mov qword [gs:CPU_CONTEXT + CONTEXT_STACK_LOW], -1
    mov [gs:CPU_CONTEXT + CONTEXT_STACK_HIGH], rcx
    mov rsp, rsi
    mov [gs:CPU_CONTEXT + CONTEXT_STACK_LOW], rdx
    jmp resume_stack
end_function

; Goes on from a saved rsp. It is a function so that an interrupt can return to it.
function resume_stack
    cfa_offset 56
    saved_at rbp, -16
    saved_at rbx, -24
    saved_at r12, -32
    saved_at r13, -40
    saved_at r14, -48
    saved_at r15, -56
    restore r15, r14, r13, r12, rbx, rbp
    ret
end_function

; A new stack "returns" to the second byte, since a return address is looked up minus one.
function task_entry
    outermost
    nop
    call rbx
    ud2
end_function

; idle_loop(uint64_t stack_top). Interrupt handlers do all that the idle thread ever does.
function idle_loop
    outermost
    mov rsp, rdi
    sti
..@wait:
    hlt
    jmp ..@wait
end_function

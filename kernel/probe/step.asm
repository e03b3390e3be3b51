; The debug trap. It finishes the usual step by itself, at a constant cost, and leaves any other
; to traps.c. If the probe has gone meanwhile, the next hit takes the int3 out.

%include "kernel/cpu/unwind.inc"
%include "kernel/cpu/layout.inc"

extern interrupt_entry, quick_step_cycles

%define BREAKPOINT_BYTE 16
%define BREAKPOINT_STEPPERS 44
%define FRAME rsp + %$cfa - HARDWARE_FRAME_SIZE

interrupt_function step_entry
    cmp qword [gs:CPU_QUICK_STEP], 0
    jne ..@quick
    push 1
    pushed 8
    jmp interrupt_entry
    pushed -8
..@quick:
    save rax, rcx
    xor eax, eax
    xchg rax, [gs:CPU_QUICK_STEP]
    dec dword [rax + BREAKPOINT_STEPPERS]
    mov rax, [rax + BREAKPOINT_BYTE]
    mov byte [rax], 0xCC
    mov rax, [gs:CPU_QUICK_STEP_FLAGS]
    xor [FRAME + 16], rax
    mov rax, [FRAME]
    mov [gs:CPU_TRAP_RETURNED_TO], rax
    mov rax, [gs:CPU_SECTION_CLOCK]
    mov rcx, [quick_step_cycles]
    sub [rax], rcx
    restore rcx, rax
    iretq
end_function

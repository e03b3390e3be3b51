; The first and last instructions of every interrupt. interrupt.h describes the stacks.

%include "kernel/cpu/unwind.inc"
%include "kernel/cpu/layout.inc"

extern fault_handle, interrupt_handlers, nmi_handle_other, nmi_overhead, prof_pit_claim, prof_tick

%define RED_ZONE 128
%define HANDLER_STACK 12288
%define STUB_SIZE 16
%define FIRST_EXTERNAL 32
%define STAYS_ON_FAULT_STACK(vector) (vector < FIRST_EXTERNAL && vector != 1 && vector != 3)
%define HAS_ERROR_CODE(vector) ((0x60227D00 >> vector) & 1)

; One stub for each vector, STUB_SIZE bytes apart.
align STUB_SIZE
interrupt_function interrupt_stubs
%assign vector 0
%rep 256
    %if STAYS_ON_FAULT_STACK(vector)
        %if HAS_ERROR_CODE(vector)
            cfa_offset HARDWARE_FRAME_SIZE + 8
        %else
            push 0
            pushed 8
        %endif
        push vector
        pushed 8
        jmp near fault_entry
    %else
        push vector
        pushed 8
        jmp near interrupt_entry
    %endif
    cfa_offset HARDWARE_FRAME_SIZE
    align STUB_SIZE, int3
    %assign vector vector + 1
%endrep
end_function

; Builds struct fault_frame. A fault never goes back to the code that caused it.
interrupt_function fault_entry
    cfa_offset HARDWARE_FRAME_SIZE + 16
    save rbp, r10, r11
    mov rdi, rsp
    cld
    call fault_handle
    ud2
end_function

; int3, once probes may exist. It moves rip back at once, so that a tick sees the true instruction.
interrupt_function breakpoint_entry
    dec qword [rsp]
..@moved_back:
    push 3
    pushed 8
end_function                                    ; it runs on into interrupt_entry

; Moves the frame from the entry stack to the interrupted one, as struct interrupt_frame.
interrupt_function interrupt_entry
    cfa_offset HARDWARE_FRAME_SIZE + 8
    save rax
    mov rax, [rsp + 40]                         ; the interrupted rsp
    sub rax, RED_ZONE + 64
    and rax, -16                                ; where rax goes: the whole frame is then aligned
global interrupt_stack_probe
interrupt_stack_probe:
    test [rax - 8 - HANDLER_STACK], eax         ; a full stack faults here, before any work is begun
    mov [rax - 8], rcx
    pop qword [rax]                             ; rax
    pushed -8
    row DW_CFA_undefined, DWARF_rax, DW_CFA_undefined, DWARF_rcx
    pop qword [rax + 8]                         ; the vector
    pushed -8
%assign offset 0
%rep HARDWARE_FRAME_SIZE / 8
    mov rcx, [rsp + offset]
    mov [rax + 16 + offset], rcx
    %assign offset offset + 8
%endrep
    lea rsp, [rax - 8]
    cfa_offset HARDWARE_FRAME_SIZE + 24
    saved_at rax, -HARDWARE_FRAME_SIZE - 16
    saved_at rcx, -HARDWARE_FRAME_SIZE - 24
    mov eax, [rsp + 16]
    save rbx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
    mov rdi, rsp
    cld
    call [interrupt_handlers + rax * 8]
    restore r15, r14, r13, r12, r11, r10, r9, r8, rbp, rdi, rsi, rdx, rbx, rcx, rax
    reserve -8
    iretq
end_function

; The profiler's tick. The CPU's struct prof_context lies just above this stack, and the scheduler
; keeps most of it up to date, so only the registers are written here. See also handlers/nmi.c.
%define CONTEXT rsp + %$cfa
%define FRAME rsp + %$cfa - HARDWARE_FRAME_SIZE
%macro tick 0
    mov [CONTEXT + CONTEXT_RBP], rbp
    mov [CONTEXT + CONTEXT_R10], r10
    saved_at r10, CONTEXT_R10
    mov [CONTEXT + CONTEXT_R11], r11
    saved_at r11, CONTEXT_R11
    mov rax, [FRAME]
    mov [CONTEXT + CONTEXT_RIP], rax
    mov rax, [FRAME + 24]
    mov [CONTEXT + CONTEXT_RSP], rax
    mov eax, [FRAME + 16]
    mov [CONTEXT + CONTEXT_FLAGS], eax
    test ah, 2                                  ; the idle thread has IF clear only in a handler
    setz [CONTEXT + CONTEXT_IN_INTERRUPT]       ; the library reads it only on an idle CPU
    cld
    mov edi, [CONTEXT + CONTEXT_CPU]
    call prof_pit_claim
    test al, al
    jz %%other
    lea rdi, [CONTEXT]
    call prof_tick
    dec dword [CONTEXT - CPU_CONTEXT + CPU_NMI_COUNTDOWN]
    jnz %%leave
%%other:
    lea rdi, [FRAME]
    call nmi_handle_other
%%leave:
    mov r10, [CONTEXT + CONTEXT_R10]
    mov r11, [CONTEXT + CONTEXT_R11]
%endmacro

interrupt_function nmi_entry
    save rax, rcx, rdx, rsi, rdi, r8, r9
    tick
    restore r9, r8, rdi, rsi, rdx, rcx, rax
    iretq
end_function

%macro stop_section_clock 0
    rdtsc
    mov [CONTEXT - CPU_CONTEXT + CPU_NMI_BEGAN_AT], eax
%endmacro

%macro resume_section_clock 0
    rdtsc
    sub eax, [CONTEXT - CPU_CONTEXT + CPU_NMI_BEGAN_AT]
    jns %%forward
    xor eax, eax                                ; the clock has stepped back
%%forward:
    add eax, [nmi_overhead]
    mov rcx, [CONTEXT - CPU_CONTEXT + CPU_SECTION_CLOCK]
    sub [rcx], rax
%endmacro

; The tick once sections are in use: its time is taken out of them.
interrupt_function nmi_entry_timed
    save rax, rcx, rdx, rsi, rdi, r8, r9
    stop_section_clock
    cmp qword [FRAME], breakpoint_entry
    jne ..@tick
    mov rax, [FRAME + 24]                       ; finish moving rip back for breakpoint_entry
    dec qword [rax]
    mov qword [FRAME], ..@moved_back
..@tick:
    tick
    resume_section_clock
    restore r9, r8, rdi, rsi, rdx, rcx, rax
    iretq
end_function

; The timed entry with no tick, for calibrating its overhead.
interrupt_function nmi_entry_calibration
    save rax, rcx, rdx, rsi, rdi, r8, r9
    stop_section_clock
    resume_section_clock
    restore r9, r8, rdi, rsi, rdx, rcx, rax
    iretq
end_function

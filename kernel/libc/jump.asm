; The parts of the C library that C cannot spell. There are no signals, so no mask is saved.

%include "kernel/cpu/unwind.inc"

extern probe_note_longjmp, probes_exist

struc jump_buffer
    .rbx: resq 1
    .rbp: resq 1
    .r12: resq 1
    .r13: resq 1
    .r14: resq 1
    .r15: resq 1
    .rsp: resq 1                ; where setjmp's return address was
    .rip: resq 1
endstruc

function setjmp
    mov [rdi + jump_buffer.rbx], rbx
    mov [rdi + jump_buffer.rbp], rbp
    mov [rdi + jump_buffer.r12], r12
    mov [rdi + jump_buffer.r13], r13
    mov [rdi + jump_buffer.r14], r14
    mov [rdi + jump_buffer.r15], r15
    mov [rdi + jump_buffer.rsp], rsp
    mov rax, [rsp]
    mov [rdi + jump_buffer.rip], rax
    xor eax, eax
    ret
end_function

; It rebuilds setjmp's frame and returns from that, so that a sample always finds a valid stack.
function longjmp
    cmp byte [probes_exist], 0
    je ..@jump
    save rdi, rsi, rax          ; the third aligns the stack
    mov rdi, [rdi + jump_buffer.rsp]
    call probe_note_longjmp
    restore rax, rsi, rdi
..@jump:
    cmp esi, 1
    mov eax, esi
    adc eax, 0                  ; 0 becomes 1
    mov rbx, [rdi + jump_buffer.rbx]
    mov r12, [rdi + jump_buffer.r12]
    mov r13, [rdi + jump_buffer.r13]
    mov r14, [rdi + jump_buffer.r14]
    mov r15, [rdi + jump_buffer.r15]
    mov rcx, [rdi + jump_buffer.rsp]
    mov rdx, [rdi + jump_buffer.rip]
    save rbp
    mov rbp, [rdi + jump_buffer.rbp]
    mov [rcx], rdx
    mov rsp, rcx
    cfa_offset 8
    restored rbp
    ret
end_function

function libc_tls_descriptor
    mov rax, [rax + 8]          ; struct got_entry's value
    ret
end_function

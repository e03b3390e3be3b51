; A kernel that knows nothing of Tickprof, with stubs as hobby kernels write them: no unwind
; rules, a jump to a common part, and a change of stacks. ../../port/boot.asm loads it.

        default rel
        extern kernel_main, on_interrupt, on_syscall, bss_start, bss_end, kernel_rsp
        global start, timer_entry, page_fault_entry, syscall_entry, switch_stacks, enter_user
        global spin, touch, straddle, spin_on_stack, alpha_image, beta_image
        global first_module, second_module
        global touch_if, touch_pages, recurse, fill, patched

%macro each 2-*
%define %%operation %1
%rep %0 - 1
%rotate 1
        %%operation %1
%endrep
%endmacro

        section .text.start progbits alloc exec
start:  lea rdi, [bss_start]
        lea rcx, [bss_end]
        sub rcx, rdi
        xor eax, eax
        rep stosb
        lea rsp, [boot_stack_end]
        jmp kernel_main                 ; with no return address

        section .text
timer_entry:
        push 0
        push 32
        jmp interrupt_common

page_fault_entry:
        push 14
        jmp interrupt_common

interrupt_common:
        each push, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbp
        mov rdi, [rsp + 80]
        mov rbp, rsp
        and rsp, -16
        call on_interrupt
        mov rsp, rbp
        each pop, rbp, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
        add rsp, 16
        iretq

syscall_entry:
        mov rax, rsp
        mov rsp, [kernel_rsp]
        each push, rax, rcx, r11, r11
        sti                             ; so an interrupt may come before the first call
        mov ecx, 100
.wait:  loop .wait
        cli
        call on_syscall
        each pop, r11, r11, rcx, rsp
        o64 sysret

; (where to save rsp, the rsp to go on with)
switch_stacks:
        each push, rbx, rbp, r12, r13, r14, r15
        mov [rdi], rsp
        mov rsp, rsi
        each pop, r15, r14, r13, r12, rbp, rbx
        ret

; (rip, rsp)
enter_user:
        mov rcx, rdi
        mov rsp, rsi
        mov r11d, 0x202
        o64 sysret

; A loop back to the entry: 2 x rdi + 1 instructions.
spin:   dec rdi
        jnz spin
        ret

; An access that may fault or reach a device, in the midst of a block: 7 instructions.
touch:  times 2 nop
        mov eax, [rdi]
        times 3 nop
        ret

; The same unless esi is 0, so that the rest of the block can first run by itself: 7, or else 6.
touch_if:
        test esi, esi
        jz .rest
        mov eax, [rdi]
.rest:  times 3 nop
        ret

; (address, pages), with the access at the loop's head: 4 x pages + 2 instructions.
touch_pages:
        nop
.again: mov eax, [rdi]
        add rdi, 4096
        dec rsi
        jnz .again
        ret

; Its last block returns to its own start: 6 x depth - 3 instructions.
recurse:
        dec rdi
        jz .last
        call recurse
        times 2 nop
.last:  ret

; (address, bytes)
fill:   mov rcx, rsi
        rep stosb
        ret

patched:
        mov eax, 1
        ret

; (rounds, rsp, rbp)
spin_on_stack:
        push rbp
        mov rax, rsp
        mov rsp, rsi
        mov rbp, rdx
.again: dec rdi
        jnz .again
        mov rsp, rax
        pop rbp
        ret

; An instruction that crosses a page: 4 instructions.
        align 4096
        times 4096 - 4 int3
straddle:
        times 2 nop
        mov eax, 0x12345678
        ret

        section .rodata
alpha_image:
        incbin "alpha.bin"
beta_image:
        incbin "beta.bin"

        align 256
        dq 0
first_module:
        incbin "first.bin"
        align 8
second_module:
        incbin "second.bin"

        section .data
        align 16
        times 4096 db 0
boot_stack_end:
        dq 0x1234                       ; what kernel_main has for a return address

        section .note.GNU-stack noalloc noexec nowrite progbits

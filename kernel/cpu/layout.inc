; What NASM code knows of struct cpu, which GS points to. cpu.c asserts the same numbers.

%define CPU_CONTEXT 4096        ; just above the NMI's stack
%define CONTEXT_RIP 0
%define CONTEXT_RSP 16
%define CONTEXT_RBP 24
%define CONTEXT_R10 32
%define CONTEXT_R11 40
%define CONTEXT_STACK_LOW 48
%define CONTEXT_STACK_HIGH 56
%define CONTEXT_CPU 80
%define CONTEXT_IN_INTERRUPT 97
%define CONTEXT_FLAGS 100
%define CPU_NMI_COUNTDOWN (CPU_CONTEXT + 104)
%define CPU_NMI_BEGAN_AT (CPU_CONTEXT + 108)
%define CPU_SECTION_CLOCK (CPU_CONTEXT + 112)
%define CPU_QUICK_STEP (CPU_CONTEXT + 120)
%define CPU_QUICK_STEP_FLAGS (CPU_CONTEXT + 128)
%define CPU_TRAP_RETURNED_TO (CPU_CONTEXT + 136)

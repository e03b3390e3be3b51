; The smallest code that takes each kind of trap, for overhead.c to time.

%include "kernel/cpu/unwind.inc"

function trial_nothing
    ret
end_function

function trial_nop
    nop
    ret
end_function

function trial_breakpoint
    ret
end_function

function trial_marker
    int 0x7D
    ret
end_function

function trial_tick
    int 2
    ret
end_function

; The least code that takes each kind of trap, for cost.c to time.

%include "kernel/cpu/unwind.inc"

function rehearse_nothing
    ret
end_function

function rehearse_nop
    nop
    ret
end_function

function rehearse_site
    ret
end_function

function rehearse_marker
    int 0x7D
    ret
end_function

function rehearse_tick
    int 2
    ret
end_function

; The screen's font, as the build unpacked it.

section .note.GNU-stack noalloc noexec nowrite progbits
section .rodata
align 4
global font_file, font_file_end
font_file:
    incbin FONT_FILE
font_file_end:

; The program that runs in ring 3.

user_program:
        inc rax
        jmp user_program
user_program_end:

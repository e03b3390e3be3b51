/* Built twice. It has no relocation, so its bytes run wherever they lie. */
void NAME(void)
{
    int left = WORK;
    __asm__ volatile("1: .rept 20; nop; .endr; dec %0; jnz 1b" : "+r"(left));
}

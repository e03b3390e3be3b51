/* Built twice. It has no relocation, so its bytes run wherever they lie. */
void NAME(void)
{
    for (int left = WORK; left; left--)
        __asm__ volatile(".rept 20; nop; .endr");
}

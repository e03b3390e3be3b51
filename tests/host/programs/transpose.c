/* Several ROWS at a time take more instructions than one, and miss the cache less. */
#define SIZE 1024

int from[SIZE][SIZE], to[SIZE][SIZE];

__attribute__((noinline)) static void transpose(void)
{
    for (int first = 0; first < SIZE; first += ROWS)
        for (int column = 0; column < SIZE; column++)
            for (int row = first; row < first + ROWS; row++)
                to[column][row] = from[row][column];
}

int main(void)
{
    transpose();
    return 0;
}

/* Two pairs of sections that run the same instructions, and yet differ on a real CPU.
 * Try `Counters dcache Run misses; Sections`, and the same with `branch`. */
#include "demo.h"

#include <tickprof.h>

#define DEFAULT_ROUNDS 2
#define SIDE 512UL
#define VALUE_COUNT 65536UL
#define HALF 128

const char module_summary[] = "For Counters: rows against columns, sorted against shuffled";

static _Alignas(4096) uint32_t matrix[SIDE * SIDE];
static uint8_t shuffled[VALUE_COUNT], sorted[VALUE_COUNT];

/* Hides a value from the compiler, which would otherwise swap or vectorize the loops. */
#define HIDE(value) __asm__ volatile("" : "+r"(value))

static inline __attribute__((always_inline)) uint64_t sum_matrix(size_t outer_step,
                                                                 size_t inner_step)
{
    uint64_t sum = 0;
    HIDE(outer_step);
    HIDE(inner_step);
    for (size_t outer = 0; outer < SIDE; outer++) {
        for (size_t inner = 0; inner < SIDE; inner++) {
            sum += matrix[outer * outer_step + inner * inner_step];
            HIDE(sum);
        }
    }
    return sum;
}

static inline __attribute__((always_inline)) uint64_t sum_large_values(const uint8_t *values)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < VALUE_COUNT; i++) {
        if (values[i] >= HALF) {
            HIDE(sum); /* it may run only if the test holds, so the branch cannot become a cmov */
            sum += values[i];
        }
    }
    return sum;
}

static __attribute__((noinline)) uint64_t sum_rows(void)
{
    return sum_matrix(SIDE, 1);
}

static __attribute__((noinline)) uint64_t sum_columns(void)
{
    return sum_matrix(1, SIDE);
}

static __attribute__((noinline)) uint64_t sum_sorted(void)
{
    return sum_large_values(sorted);
}

static __attribute__((noinline)) uint64_t sum_shuffled(void)
{
    return sum_large_values(shuffled);
}

static __attribute__((noinline)) void make_data(void)
{
    for (size_t i = 0; i < SIDE * SIDE; i++)
        matrix[i] = (uint32_t)i;
    uint64_t state = 1;
    for (size_t i = 0; i < VALUE_COUNT; i++) {
        size_t other = demo_random(&state) % (i + 1);
        sorted[i] = (uint8_t)(i * (UINT8_MAX + 1) / VALUE_COUNT);
        shuffled[i] = shuffled[other];
        shuffled[other] = sorted[i];
    }
}

#define MEASURE(name, unit, count, sum, call)                                                      \
    do {                                                                                           \
        PROF_BEGIN(name);                                                                          \
        (sum) += (call);                                                                           \
        PROF_END(name);                                                                            \
        PROF_WORK(name, unit, count);                                                              \
    } while (0)

int main(int argc, char **argv)
{
    long rounds = demo_rounds(argc, argv, DEFAULT_ROUNDS);
    make_data();
    uint64_t by_rows = 0, by_columns = 0, of_sorted = 0, of_shuffled = 0;
    for (long round = 0; round < rounds; round++) {
        MEASURE("rows", "cell", SIDE * SIDE, by_rows, sum_rows());
        MEASURE("columns", "cell", SIDE * SIDE, by_columns, sum_columns());
        MEASURE("sorted", "value", VALUE_COUNT, of_sorted, sum_sorted());
        MEASURE("shuffled", "value", VALUE_COUNT, of_shuffled, sum_shuffled());
    }
    if (by_rows != (uint64_t)rounds * SIDE * SIDE * (SIDE * SIDE - 1) / 2 ||
        by_columns != by_rows || of_shuffled != of_sorted)
        return demo_fail("misses", "the sums differ");
    printf("misses: rows, columns, sorted and shuffled ran %ld time%s each; checked\n", rounds,
           rounds == 1 ? "" : "s");
    return 0;
}

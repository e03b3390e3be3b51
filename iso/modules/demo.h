/* What the demo modules share. Each is an ordinary C program that would also build for Linux. */
#ifndef DEMO_H
#define DEMO_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define DEMO_MAX_ROUNDS 1000000
#define DEMO_WRONG_USAGE 2
#define DEMO_MULTIPLIER 6364136223846793005U

/* `Modules` shows it. */
extern const char module_summary[];

/* The optional argument. Anything wrong ends the program. */
static inline long demo_rounds(int argc, char **argv, long preset)
{
    if (argc < 2)
        return preset;
    char *end;
    long rounds = strtol(argv[1], &end, 0);
    if (argc == 2 && !*end && rounds >= 1 && rounds <= DEMO_MAX_ROUNDS)
        return rounds;
    (void)fprintf(stderr, "Usage: Run %s [rounds], with 1 to %d rounds (default %ld)\n", argv[0],
                  DEMO_MAX_ROUNDS, preset);
    exit(DEMO_WRONG_USAGE);
}

/* Prints why, and returns main's result. */
static inline int demo_fail(const char *name, const char *why)
{
    (void)fprintf(stderr, "%s: %s\n", name, why);
    return EXIT_FAILURE;
}

static inline uint32_t demo_random(uint64_t *state)
{
    *state = *state * DEMO_MULTIPLIER + 1;
    return (uint32_t)(*state >> 33);
}

/* Work of a known length. As a macro it counts for the function that uses it, even in views that
 * show inlined functions. */
#define DEMO_WORK(start, steps)                                                                    \
    __extension__({                                                                                \
        uint64_t product = (start);                                                                \
        for (uint64_t left = (steps); left; left--) {                                              \
            product *= DEMO_MULTIPLIER;                                                            \
            __asm__ volatile("" : "+r"(product));                                                  \
        }                                                                                          \
        product;                                                                                   \
    })

/* What DEMO_WORK makes of 1 in that many steps, found by squaring. */
static inline uint64_t demo_work_result(uint64_t steps)
{
    uint64_t result = 1;
    for (uint64_t factor = DEMO_MULTIPLIER; steps; steps >>= 1, factor *= factor)
        result *= steps & 1 ? factor : 1;
    return result;
}

#endif

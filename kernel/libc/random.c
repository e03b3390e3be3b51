/* rand and drand48, with glibc's sequences, so that a program does the same work here and there. */
#include "kernel/libc/libc.h"

#include <stdlib.h>

/* An additive feedback generator, seeded by Park and Miller's. */
#define FEEDBACK_DISTANCE 3
#define SEED_MULTIPLIER 16807
#define SEED_MODULUS 2147483647
#define WARM_UP_STEPS (10 * RANDOM_WORDS)

#define EXAMPLE_MULTIPLIER 1103515245U
#define EXAMPLE_INCREMENT 12345

/* POSIX fixes these. */
#define RAND48_BITS 48
#define RAND48_MULTIPLIER 0x5DEECE66DU
#define RAND48_INCREMENT 0xB
#define RAND48_SEED_LOW 0x330E

static inline int32_t next_random(struct libc *state)
{
    uint32_t rear = state->random_rear;
    uint32_t front = rear + FEEDBACK_DISTANCE;
    front -= front >= RANDOM_WORDS ? RANDOM_WORDS : 0;
    state->random_rear = rear + 1 < RANDOM_WORDS ? rear + 1 : 0;
    state->random_words[front] += state->random_words[rear];
    return (int32_t)(state->random_words[front] >> 1);
}

void srand(unsigned seed)
{
    struct libc *state = libc();
    int64_t word = seed ? (int32_t)seed : 1;
    for (uint32_t index = 0; index < RANDOM_WORDS; index++) {
        state->random_words[index] = (uint32_t)word;
        word = (word * SEED_MULTIPLIER % SEED_MODULUS + SEED_MODULUS) % SEED_MODULUS;
    }
    state->random_rear = 0;
    state->random_seeded = true;
    for (uint32_t step = 0; step < WARM_UP_STEPS; step++)
        next_random(state);
}

int rand(void)
{
    if (!libc()->random_seeded)
        srand(1);
    return next_random(libc());
}

long random(void)
{
    return rand();
}

/* Three steps of ISO C's example generator give 11, 10 and 10 bits. */
int rand_r(unsigned *seed)
{
    uint32_t result = 0;
    for (uint32_t step = 0; step < 3; step++) {
        *seed = *seed * EXAMPLE_MULTIPLIER + EXAMPLE_INCREMENT;
        result = result << 10 | (*seed >> 16) % (step ? 1U << 10 : 1U << 11);
    }
    return (int)result;
}

void srand48(long seed)
{
    libc()->rand48 = (uint64_t)(uint32_t)seed << 16 | RAND48_SEED_LOW;
}

static uint64_t next_rand48(void)
{
    uint64_t *state = &libc()->rand48;
    *state = (*state * RAND48_MULTIPLIER + RAND48_INCREMENT) % ((uint64_t)1 << RAND48_BITS);
    return *state;
}

double drand48(void)
{
    return (double)next_rand48() / (double)((uint64_t)1 << RAND48_BITS);
}

long lrand48(void)
{
    return (long)(next_rand48() >> (RAND48_BITS - 31));
}

long mrand48(void)
{
    return (int32_t)(next_rand48() >> (RAND48_BITS - 32));
}

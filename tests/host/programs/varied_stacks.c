/* Recursion through four functions chosen at random, so that nearly every stack differs.
 * Usage: varied_stacks DEPTH ROUNDS. */
#include <stdlib.h>

typedef long step(int depth);
static step parse_expr, parse_term, parse_list, parse_call;
static step *const steps[] = {parse_expr, parse_term, parse_list, parse_call};

static volatile unsigned long sink;
static unsigned long random_bits = 1;

/* The constant keeps the compiler from merging the four, and the call from being a jump. */
#define DEFINE_STEP(name, constant)                                                                \
    static __attribute__((noinline)) long name(int depth)                                          \
    {                                                                                              \
        for (int i = 0; !depth && i < 300; i++)                                                    \
            sink += i;                                                                             \
        if (!depth)                                                                                \
            return 0;                                                                              \
        random_bits = random_bits * 6364136223846793005UL + 1;                                     \
        long below = steps[random_bits >> 62](depth - 1);                                          \
        sink += (constant);                                                                        \
        return below + 1;                                                                          \
    }

DEFINE_STEP(parse_expr, 2)
DEFINE_STEP(parse_term, 3)
DEFINE_STEP(parse_list, 4)
DEFINE_STEP(parse_call, 5)

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int depth = atoi(argv[1]);
    for (long rounds = atol(argv[2]); rounds > 0; rounds--)
        parse_expr(depth);
    return 0;
}

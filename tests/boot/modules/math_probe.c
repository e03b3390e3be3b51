/* Prints what <math.h> makes of fixed inputs, a line for each function, to compare with glibc. */
#include <math.h>
#include <stdio.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NAMED(function)                                                                            \
    {                                                                                              \
#function, function                                                                        \
    }

static const double inputs[] = {0,   -0.0, 1,  -1,  0.5,   -2.5,   3,   1e-9,     0.999,     1.001,
                                0.3, 10,   22, -77, 700.1, 1e-310, 1e9, INFINITY, -INFINITY, NAN};

static double exponent_of(double x)
{
    int exponent;
    double fraction = frexp(x, &exponent);
    return isfinite(x) ? fraction + exponent : fraction;
}

static double fraction_of(double x)
{
    return modf(x, &(double){0});
}

static double scaled_down(double x)
{
    return ldexp(x, -1030);
}

static double single_precision(double x)
{
    return floorf(sqrtf((float)x)) + fmodf((float)x, 4);
}

int main(void)
{
    static const struct {
        const char *name;
        double (*function)(double);
    } unary[] = {NAMED(fabs),
                 NAMED(rint),
                 NAMED(floor),
                 NAMED(ceil),
                 NAMED(trunc),
                 NAMED(round),
                 NAMED(sqrt),
                 NAMED(cbrt),
                 NAMED(exp),
                 NAMED(exp2),
                 NAMED(expm1),
                 NAMED(log),
                 NAMED(log2),
                 NAMED(log10),
                 NAMED(log1p),
                 NAMED(sin),
                 NAMED(cos),
                 NAMED(tan),
                 NAMED(asin),
                 NAMED(acos),
                 NAMED(atan),
                 NAMED(sinh),
                 NAMED(cosh),
                 NAMED(tanh),
                 NAMED(asinh),
                 NAMED(acosh),
                 NAMED(atanh),
                 NAMED(exponent_of),
                 NAMED(fraction_of),
                 NAMED(scaled_down),
                 NAMED(single_precision)};
    static const struct {
        const char *name;
        double (*function)(double, double);
    } binary[] = {NAMED(pow),       NAMED(atan2), NAMED(fmod),
                  NAMED(remainder), NAMED(hypot), NAMED(fdim)};

    for (size_t index = 0; index < COUNT(unary); index++) {
        printf("%s", unary[index].name);
        for (size_t x = 0; x < COUNT(inputs); x++)
            printf(" %a", unary[index].function(inputs[x]));
        printf("\n");
    }
    for (size_t index = 0; index < COUNT(binary); index++)
        for (size_t x = 0; x < COUNT(inputs); x++) {
            printf("%s(%g,)", binary[index].name, inputs[x]);
            for (size_t y = 0; y < COUNT(inputs); y++)
                printf(" %a", binary[index].function(inputs[x], inputs[y]));
            printf("\n");
        }
    return 0;
}

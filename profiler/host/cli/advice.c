#include "profiler/host/cli/advice.h"

#include <math.h>

#include "profiler/host/cli/options.h"
#include "profiler/host/report/report.h"

enum {
    ENOUGH_SAMPLES = 1000 /* with fewer, a share is uncertain by more than 3 points */
};

/* In seconds. In a shorter run, the kernel's calls around main take several percent. */
static const double short_run = 0.0005;

struct findings {
    double samples;
    GString *math; /* the functions of libm that ran */
};

static bool has_kernel_function(const struct prof_tally *tally, const char *name)
{
    const struct prof_function *at = tally->functions;
    while (at && (strcmp(at->name, name) != 0 || strcmp(prof_function_module(at), "kernel") != 0))
        at = at->next;
    return at != NULL;
}

/* An x87 instruction such as fsin costs what any other does, so these shares say little. */
static void find_math(const struct prof_tally *tally, GString *used)
{
    static const char *const names[] = {"sin",  "cos",  "sincos", "tan", "asin",
                                        "acos", "atan", "atan2",  "exp", "exp2",
                                        "log",  "log2", "log10",  "pow", "tanh"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *for_floats = g_strconcat(names[i], "f", NULL);
        if (has_kernel_function(tally, names[i]) || has_kernel_function(tally, for_floats))
            g_string_append_printf(used, "%s%s", used->len ? ", " : "", names[i]);
    }
}

static enum prof_status examine(struct prof_tally *tally, struct prof_sink *out,
                                const void *options)
{
    (void)out;
    struct findings *found = (struct findings *)options;
    found->samples = (double)tally->busy;
    find_math(tally, found->math);
    return PROF_OK;
}

static void warn_if_short(double samples, const struct run_facts *facts)
{
    if (samples < ENOUGH_SAMPLES) {
        /* So few samples are a rough measure of the run, so aim high. */
        double repeat = facts->repeats * 2.0 * ENOUGH_SAMPLES / fmax(samples, 1);
        double step = pow(10, floor(log10(repeat)));
        print_note("This run is too short for a sound profile: the module got %.0f of %d samples.\n"
                   "Give it more work, or add --repeat %.0f.",
                   samples, ENOUGH_SAMPLES, fmin(ceil(repeat / step) * step, MAX_REPEAT));
    }
    if (samples < short_run * facts->rate * facts->repeats)
        print_note(
            "Each run is so short that its start and exit may show: a loop inside main is best.");
}

void print_advice(const struct run_facts *facts)
{
    g_autoptr(GString) math = g_string_new("");
    struct findings found = {.math = math};
    struct prof_report report;
    prof_report_begin(&report);
    prof_run_view(&report, &(struct prof_filter){.cpu = PROF_ALL_CPUS, .by_symbol = true}, examine,
                  &found);
    prof_report_end();
    if (math->len)
        print_note("The kernel's libm (%s) is x87 code, so its shares differ from glibc's.",
                   math->str);
    /* Repeats stop at a failure, and the sums of --with are sound however short the run. */
    if (facts->is_complete && facts->status == STATUS_OK && !facts->kinds)
        warn_if_short(found.samples, facts);
}

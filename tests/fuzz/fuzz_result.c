/* What `tickprof diff` reads: the same bytes as profile.csv and as profile.pb. */
#include <stdint.h>
#include <stdlib.h>

#include "profiler/host/compare.h"
#include "profiler/host/pprof_comments.h"

static void compare_with_itself(const struct result *result)
{
    struct comparison comparison;
    compare_results(result, result, &comparison);
    if (is_regression(&comparison, &comparison.total, 0))
        abort();
    free(comparison.changes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer file = {0}, comments = {0};
    buffer_add(&file, data, size);
    pprof_read_comments(&file, &comments);
    struct result result = {.facts.repeats = 1};
    char *fault = function_times_parse(&file, &result.times);
    if (!fault && result.times.busy_samples > 0)
        compare_with_itself(&result);
    free(fault);
    function_times_free(&result.times);
    buffer_free(&comments);
    buffer_free(&file);
    return 0;
}

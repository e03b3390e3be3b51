/* What `tickprof diff` reads: the same bytes as profile.csv and as profile.pb. */
#include "profiler/host/result/function_times.h"
#include "profiler/host/result/pprof_comments.h"

static void compare_with_itself(const struct function_times *times)
{
    static char memory[1 << 20];
    struct prof_arena arena;
    prof_arena_init(&arena, memory, sizeof memory);
    struct prof_function_times side = {(void *)times->functions->data,
                                       times->functions->len,
                                       {times->busy_samples + times->idle_samples, times->busy_ns},
                                       false,
                                       0};
    struct prof_diff diff = {.time = times->has_totals, .is_gate = true};
    if (prof_compare(&arena, &side, &side, &diff) && (diff.marked || diff.all.is_marked))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) file = g_string_new_len((const char *)data, (gssize)size);
    g_autoptr(GString) comments = g_string_new("");
    pprof_read_comments(file, comments);
    struct function_times times = {0};
    char *fault = function_times_parse(file->str, &times);
    if (!fault && times.busy_samples > 0)
        compare_with_itself(&times);
    free(fault);
    g_free(times.unit);
    for (size_t i = 0; times.functions && i < times.functions->len; i++) {
        g_free((char *)g_array_index(times.functions, struct prof_function_time, i).name);
        g_free((char *)g_array_index(times.functions, struct prof_function_time, i).module);
    }
    if (times.functions)
        g_array_unref(times.functions);
    if (times.as_exported)
        g_string_free(times.as_exported, true);
    return 0;
}

/* full_capture DEPTH ADDRESSES FUNCTIONS > profile.tick
 *
 * Four CPUs' arrays, each full with ADDRESSES addresses. Every frame is drawn at random from
 * FUNCTIONS functions of 256 bytes at 0x400000, so nearly every deep stack differs. */
#include "profiler/profile/capture.h"
#include "tests/unit/support/collector.h"

#include <stdio.h>

#define CPUS 4
#define CODE 0x400000
#define PERIOD_NS 100000

static void write_out(struct prof_sink *sink, const char *bytes, size_t count)
{
    (void)sink;
    fwrite(bytes, 1, count, stdout);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    uint32_t depth = atoi(argv[1]);
    uint64_t samples = atol(argv[2]) / (depth + 1), functions = atol(argv[3]), random = 1;
    struct prof_task_entry tasks[] = {{0, PROF_NO_TASK_ID, "idle"},
                                      {0, PROF_NO_TASK_ID, "[interrupts]"},
                                      {0, PROF_NO_TASK_ID, "[other tasks]"},
                                      {samples * PERIOD_NS, 1, "work"}};
    struct prof_cpu_profile cpus[CPUS];
    struct prof_sample_array arrays[CPUS];
    struct prof_kind ticks = {"time", "samples", .capacity = samples, .arrays = arrays};
    struct prof_profile profile = {.number = 1,
                                   .depth = depth,
                                   .sampled_cpu = PROF_ALL_CPUS,
                                   .rate_hz = PROF_NS_PER_SECOND / PERIOD_NS,
                                   .clock = {PROF_CLOCK_FAST, PROF_NS_PER_SECOND},
                                   .cycles = samples * PERIOD_NS,
                                   .cpu_count = CPUS,
                                   .cpus = cpus,
                                   .kind_count = 1,
                                   .kinds = &ticks};
    for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
        cpus[cpu] = (struct prof_cpu_profile){
            .tasks = tasks, .task_capacity = PROF_COUNT_OF(tasks), .knows_tasks = true};
        arrays[cpu] = (struct prof_sample_array){
            .samples = calloc(samples, prof_sample_size(depth, false)), .seen = samples};
        for (uint64_t i = 0; i < samples; i++) {
            struct prof_sample *sample = prof_sample_at(&profile, &ticks, cpu, i);
            prof_sample_begin(sample, i * PERIOD_NS + prof_random_below(&random, PERIOD_NS));
            prof_sample_set_task(sample, PROF_FIXED_TASKS);
            prof_sample_set_walk(sample, (struct prof_walk){depth, !depth});
            sample->pcs[0] =
                (CODE + prof_random_below(&random, functions * 256)) ^ PROF_PC_INTERRUPTED;
            for (uint32_t level = 1; level <= depth; level++)
                sample->pcs[level] = CODE + prof_random_below(&random, functions) * 256 + 64;
        }
    }
    struct prof_arena arena = new_arena(1 << 20);
    return prof_write_capture(&profile, &arena, &(struct prof_sink){.write = write_out}) != PROF_OK;
}

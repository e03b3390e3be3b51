/* scaling ADDRESSES COMMAND: fills four CPUs' arrays with addresses that all differ, then runs
 * the command, and prints the memory that it touched. Callgrind counts `measured`. */
#include "tests/unit/support/samples.h"

#include "profiler/include/tickprof_shell.h"

#include <stdio.h>
#include <stdlib.h>

#define CPUS 4
#define ADDRESSES_PER_CPU 0x100000
#define FUNCTIONS (CPUS * ADDRESSES_PER_CPU / FAKE_FUNCTION_SIZE)
#define CODE 0x400000

static __attribute__((noipa)) const char *measured(const char *command)
{
    return output_of(command);
}

static long resident_kib(void)
{
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    assert_int_equal(fscanf(file, "%*d %ld", &pages), 1);
    fclose(file);
    return pages * 4;
}

int main(int argc, char **argv)
{
    static char text[FUNCTIONS][12];
    static const char *names[FUNCTIONS + 1];
    if (argc != 3)
        return 2;
    for (int i = 0; i < FUNCTIONS; i++) {
        sprintf(text[i], "f%d", i);
        names[i] = text[i];
    }
    struct prof_port port = host_port(CPUS, (size_t)1 << 30);
    port.max_addresses = ADDRESSES_PER_CPU;
    assert_int_equal(host_attach(port), PROF_OK);
    fake_image("code", CODE, names);

    output_of("Prof cpu=all");
    for (long i = 0; i < atol(argv[1]); i++) {
        /* An odd multiplier visits every address once, in no useful order. */
        uint64_t address = CODE + i * 2654435761 % (CPUS * ADDRESSES_PER_CPU);
        FAKE_TICKS(1, .cpu = i % CPUS, .task_name = "work", .frames = {address});
    }
    long before = resident_kib();
    const char *report = measured(argv[2]);
    printf("%skib=%ld\n", report, resident_kib() - before);
    return 0;
}

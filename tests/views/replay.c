/* The library on the host, fed with made-up samples. replay.py writes its input, a line each:
 *
 *   port CPUS MEMORY ADDRESSES COLUMNS COLOR TSC_HZ TICK_HZ
 *   image BASE NAME FUNCTION...
 *   tick TIMES CPU TASK_ID TASK_NAME KIND FRAME...
 *   switch TASK_ID NAME   on CPU 0; the id 0 is idle
 *   wait CYCLES
 *   cancel WRITES         the command is cancelled after so many writes of an export
 *   run LINE              answers "STATUS FREE_MEMORY LENGTH\n" and the output
 *
 * Text is in hexadecimal, so that it may hold any byte. */
#define _POSIX_C_SOURCE 200809L

#include "profiler/base/port.h"
#include "profiler/include/tickprof_shell.h"
#include "tests/unit/support/samples.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FUNCTIONS 4096
#define MAX_TASKS 64

static uint32_t columns;
static uint64_t writes_until_cancel = UINT64_MAX;

static uint64_t next_number(void)
{
    const char *word = strtok(NULL, " \n");
    return word ? strtoull(word, NULL, 10) : 0;
}

/* Decoded in place. NULL at the end of the line. */
static char *next_text(void)
{
    char *word = strtok(NULL, " \n");
    size_t length = word ? strlen(word) / 2 : 0;
    for (size_t i = 0; i < length; i++)
        word[i] = (char)strtoul((char[]){word[2 * i], word[2 * i + 1], '\0'}, NULL, 16);
    if (word)
        word[length] = '\0';
    return word;
}

static void console_size(uint32_t *given_columns, uint32_t *rows)
{
    *given_columns = columns;
    *rows = 24;
}

static void write_export(const char *bytes, size_t count)
{
    writes_until_cancel -= writes_until_cancel > 0;
    host_port(1, 0).write(bytes, count);
}

static bool cancelled(void)
{
    return writes_until_cancel == 0;
}

static void attach_port(void)
{
    uint32_t cpus = next_number();
    struct prof_port port = host_port(cpus, next_number());
    port.max_addresses = next_number();
    columns = next_number();
    port.color = next_number();
    port.tsc_hz = next_number();
    port.tick_hz = next_number();
    port.console_size = console_size;
    port.write_export = write_export;
    port.cancelled = cancelled;
    assert_int_equal(host_attach(port), PROF_OK);
}

static void attach_image(void)
{
    static const char *names[MAX_FUNCTIONS + 1];
    uint64_t base = next_number();
    const char *name = next_text();
    for (size_t i = 0; (names[i] = next_text()) != NULL; i++)
        assert_true(i < MAX_FUNCTIONS);
    fake_image(name, base, names);
}

static void tick(void)
{
    struct fake_sample sample = {0};
    uint32_t times = next_number();
    sample.cpu = next_number();
    sample.task_id = next_number();
    sample.task_name = next_text();
    const char *kind = strtok(NULL, " \n");
    sample.idle = !strcmp(kind, "idle");
    sample.lost = !strcmp(kind, "lost");
    for (size_t i = 0; i < sizeof sample.frames / sizeof *sample.frames; i++)
        sample.frames[i] = next_number();
    fake_ticks(times, &sample);
}

static void switch_task(void)
{
    static struct prof_task tasks[MAX_TASKS];
    static char names[MAX_TASKS][64];
    uint32_t id = next_number();
    assert_true(id < MAX_TASKS);
    snprintf(names[id], sizeof names[id], "%s", next_text());
    tasks[id] = (struct prof_task){.id = id, .name = names[id], .idle = id == 0};
    prof_task_switch(0, &tasks[id]);
}

static void run(void)
{
    enum prof_status status = prof_command(next_text());
    const char *output = host_output();
    writes_until_cancel = UINT64_MAX;
    printf("%d %zu %zu\n%s", status, prof_arena_room(&prof_block), strlen(output), output);
    fflush(stdout);
}

int main(void)
{
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 0;) {
        const char *verb = strtok(line, " \n");
        if (!strcmp(verb, "port"))
            attach_port();
        else if (!strcmp(verb, "image"))
            attach_image();
        else if (!strcmp(verb, "tick"))
            tick();
        else if (!strcmp(verb, "switch"))
            switch_task();
        else if (!strcmp(verb, "wait"))
            host_cycles += next_number();
        else if (!strcmp(verb, "cancel"))
            writes_until_cancel = next_number();
        else
            run();
    }
    free(line);
    host_detach();
    return 0;
}

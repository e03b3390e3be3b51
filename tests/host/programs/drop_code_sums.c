/* Copies a capture from standard input to standard output, without its checksums of code. */
#include <stdio.h>

#include "profiler/profile/capture.h"

static void write_output(struct prof_sink *sink, const char *bytes, size_t count)
{
    (void)sink;
    fwrite(bytes, 1, count, stdout);
}

int main(void)
{
    static char bytes[1 << 20], memory[16 << 20];
    struct prof_arena arena;
    struct prof_profile profile;
    prof_arena_init(&arena, memory, sizeof memory);
    if (prof_read_capture(bytes, fread(bytes, 1, sizeof bytes, stdin), &arena, &profile))
        return 1;
    profile.code_page_count = 0;
    return prof_write_capture(&profile, &arena, &(struct prof_sink){.write = write_output}) !=
           PROF_OK;
}

#include "tests/image/files.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

struct prof_elf read_elf(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END) != 0)
        err(1, "%s", path);
    size_t size = (size_t)ftell(file);
    void *bytes = malloc(size);
    rewind(file);
    if (fread(bytes, 1, size, file) != size)
        err(1, "%s", path);
    fclose(file);
    struct prof_elf elf;
    const char *problem = prof_elf_open(&elf, bytes, size);
    if (problem)
        errx(1, "%s %s", path, problem);
    return elf;
}

struct prof_build build_tables(struct prof_elf elf)
{
    struct prof_build build = {.elf = elf, .scratch_size = prof_build_scratch_needed(&elf)};
    build.scratch = malloc(build.scratch_size);
    prof_build_tables(&build);
    build.output_size = build.size;
    build.output = malloc(build.size);
    if (prof_build_tables(&build) != PROF_OK || !prof_tables_open(build.output))
        errx(1, "the build failed");
    free(build.scratch);
    return build;
}

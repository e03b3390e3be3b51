/* Tables for a module that the kernel loads, in memory that the kernel gives. */
#include "profiler/base/port.h"
#include "profiler/image/build/build.h"

enum prof_status prof_make_tables(const char *name, const void *file, size_t file_size,
                                  void *memory, size_t *size, bool *warned)
{
    struct prof_build build = {.output = memory};
    const char *problem = prof_elf_open_any(&build.elf, file, file_size);
    if (problem)
        return prof_fail(PROF_ERROR_FORMAT, "%s %s.", name, problem);

    /* The scratch space comes last. Tables seldom outgrow their file, which makes a first guess. */
    enum prof_status status = PROF_ERROR_MEMORY;
    build.scratch_size = prof_build_scratch_needed(&build.elf);
    build.size = file_size;
    if (*size >= build.scratch_size) {
        build.output_size = (*size - build.scratch_size) & -(size_t)sizeof(uint64_t);
        build.scratch = (char *)memory + build.output_size;
        status = prof_build_tables(&build);
    }
    *size = build.size + (status == PROF_OK ? 0 : build.scratch_size);
    *warned = status == PROF_OK && prof_build_notes(&build, name, prof_note);
    return build.problem ? prof_fail(status, "%s %s.", name, build.problem) : status;
}

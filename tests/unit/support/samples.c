#include "tests/unit/support/samples.h"

#include "profiler/image/build/build.h"
#include "profiler/include/tickprof_shell.h"
#include "profiler/library/library.h"
#include "profiler/profile/weights.h"
#include "profiler/record/session.h"
#include "profiler/section/table.h"
#include "profiler/unwind/unwind.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *tables_made[256];
static size_t tables_made_count;
static _Thread_local const struct fake_sample *sample_in_tick;
static _Thread_local struct fake_sample lasting_sample;

static const void *build_tables(const char *file, size_t file_size, const Elf64_Shdr *sections)
{
    struct prof_build build = {.elf = {.sections = (const void *)sections,
                                       .section_count = 4,
                                       .names_index = 3,
                                       .file = file,
                                       .file_size = file_size}};
    build.scratch_size = prof_build_scratch_needed(&build.elf);
    build.scratch = malloc(build.scratch_size);
    assert_int_equal(prof_build_tables(&build), PROF_ERROR_MEMORY);
    build.output_size = build.size;
    build.output = malloc(build.size);
    assert_int_equal(prof_build_tables(&build), PROF_OK);
    free(build.scratch);
    assert_true(tables_made_count < sizeof tables_made / sizeof *tables_made);
    return tables_made[tables_made_count++] = build.output;
}

const void *fake_tables(uint64_t base, const char *const *names)
{
    size_t count = 0, strings_size = 1;
    for (; names[count]; count++)
        strings_size += strlen(names[count]) + 1;
    size_t code_size = count * FAKE_FUNCTION_SIZE;
    size_t symbols_size = (count + 1) * sizeof(Elf64_Sym);
    size_t file_size = code_size + symbols_size + strings_size;

    char *file = calloc(1, file_size);
    Elf64_Sym *symbols = (Elf64_Sym *)(file + code_size);
    for (size_t i = 0, at = 1; i < count; at += strlen(names[i++]) + 1) {
        strcpy(file + code_size + symbols_size + at, names[i]);
        symbols[i + 1] = (Elf64_Sym){.st_name = at,
                                     .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                                     .st_shndx = 1,
                                     .st_value = base + i * FAKE_FUNCTION_SIZE,
                                     .st_size = FAKE_FUNCTION_SIZE};
    }
    const Elf64_Shdr sections[] = {
        {0},
        {.sh_type = SHT_PROGBITS,
         .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
         .sh_addr = base,
         .sh_size = code_size},
        {.sh_type = SHT_SYMTAB,
         .sh_offset = code_size,
         .sh_size = symbols_size,
         .sh_link = 3,
         .sh_entsize = sizeof(Elf64_Sym)},
        {.sh_type = SHT_STRTAB, .sh_offset = code_size + symbols_size, .sh_size = strings_size},
    };
    const void *tables = build_tables(file, file_size, sections);
    free(file);
    return tables;
}

void fake_image(const char *name, uint64_t base, const char *const *names)
{
    assert_int_equal(prof_attach_tables(name, fake_tables(base, names), 0), PROF_OK);
}

/* The unit tests are linked with --wrap=prof_unwind. */
__typeof__(prof_unwind) __wrap_prof_unwind;
__typeof__(prof_unwind) __real_prof_unwind;

struct prof_walk __wrap_prof_unwind(struct prof_unwind_cache *cache,
                                    const struct prof_context *context, uint64_t *callers,
                                    size_t depth)
{
    const struct fake_sample *sample = sample_in_tick;
    if (!sample)
        return __real_prof_unwind(cache, context, callers, depth);

    uint32_t count = 0;
    for (; count + 1 < sizeof sample->frames / sizeof *sample->frames && sample->frames[count + 1];
         count++) {
        if (count == depth)
            return (struct prof_walk){count, PROF_STACK_TOO_DEEP};
        callers[count] = sample->frames[count + 1];
    }
    return (struct prof_walk){count, sample->lost ? PROF_STACK_LOST : PROF_STACK_COMPLETE};
}

void fake_ticks(uint32_t times, const struct fake_sample *sample)
{
    struct prof_context context = {.rip = sample->frames[0],
                                   .cs = sample->user ? 0x1B : 0x08,
                                   .stack_high = 1,
                                   .cpu = sample->cpu,
                                   .task_id = sample->task_id,
                                   .task_name = sample->task_name,
                                   .idle = sample->idle,
                                   .in_interrupt = sample->in_interrupt};
    sample_in_tick = sample;
    for (; times > 0; times--) {
        if (sample->cpu == 0)
            __atomic_fetch_add(&host_cycles, 1000000, __ATOMIC_RELAXED);
        assert_int_equal(prof_tick(&context), PROF_OK);
    }
    sample_in_tick = NULL;
}

void fake_callers(const struct fake_sample *sample)
{
    if (sample)
        lasting_sample = *sample;
    sample_in_tick = sample ? &lasting_sample : NULL;
}

double total_share_of(const char *function, const char *options)
{
    char line[200], name[100];
    snprintf(line, sizeof line, "ProfFuncs top=1000 %s", options);
    for (const char *row = output_of(line); row; row = strchr(row + 1, '\n')) {
        double share;
        int at = 0;
        snprintf(name, sizeof name, "%s ", function);
        if (sscanf(row, "%*f %*f %lf %*s %n", &share, &at) == 1 &&
            strncmp(row + at, name, strlen(name)) == 0)
            return share;
    }
    return 0;
}

uint64_t weight_of_kind(const char *name)
{
    const struct prof_kind *kind = prof_find_kind(&prof_live, prof_text_of(name));
    uint64_t weight = 0;
    for (uint32_t cpu = 0; cpu < prof_live.cpu_count; cpu++)
        for (uint64_t i = 0; i < prof_samples_kept(kind, cpu); i++)
            weight += prof_sample_weight(prof_sample_at(&prof_live, kind, cpu, i), prof_live.depth)
                          ->amount;
    return weight;
}

const char *error_of(const char *line)
{
    host_output();
    assert_int_not_equal(prof_command(line), PROF_OK);
    return host_output();
}

const char *output_of(const char *line)
{
    host_output();
    enum prof_status status = prof_command(line);
    const char *output = host_output();
    if (status != PROF_OK)
        fail_msg("%s returned %d:\n%s", line, status, output);
    return output;
}

struct prof_section_totals totals_of(const char *name, struct prof_counter_setup *setup)
{
    struct prof_section_totals found = {0};
    assert_int_equal(prof_lock(), PROF_OK);
    const struct prof_section_profile *profile = prof_sections_snapshot(&prof_block, false);
    for (uint32_t i = 0; i < profile->section_count; i++)
        if (prof_string_equal(profile->sections[i].name, name))
            found = profile->sections[i];
    if (setup)
        *setup = profile->counters;
    prof_unlock();
    return found;
}

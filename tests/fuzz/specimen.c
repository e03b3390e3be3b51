#include "tests/fuzz/specimen.h"

#include "profiler/image/lookup.h"
#include "profiler/image/name.h"

enum {
    LOOKUPS = 16
};

struct prof_elf specimen(void)
{
    static struct prof_elf elf;
    if (!elf.file)
        elf = read_elf(SPECIMEN_PATH);
    return elf;
}

void look_everything_up(const struct prof_tables *tables)
{
    struct prof_tables_summary summary = prof_tables_summarize(tables);
    struct prof_symbol symbol;
    for (uint32_t i = 0; i < summary.symbol_count; i++) {
        symbol = prof_tables_symbol(tables, i);
        assert(strlen(symbol.name) + strlen(symbol.function_name) < UINT32_MAX);
        assert(symbol.function < prof_tables_function_count(tables));
    }
    for (uint32_t i = 0; i < prof_tables_function_count(tables); i++) {
        struct prof_function_names names = prof_tables_function(tables, i);
        assert(prof_name_tail(names.name).length + strlen(names.linkage_name) < UINT32_MAX);
    }
    for (uint64_t i = 0; summary.code_size && i <= LOOKUPS; i++) {
        uint32_t offset = (uint32_t)((summary.code_size - 1) * i / LOOKUPS);
        prof_tables_find_rule(tables, offset);
        prof_tables_is_boundary(tables, offset);
        uint32_t depth = 0;
        for (uint32_t call = prof_tables_find_inlined_call(tables, offset); call; depth++) {
            struct prof_inlined_call inlined = prof_tables_inlined_call(tables, call);
            assert(strlen(inlined.name) < UINT32_MAX && depth < PROF_MAX_INLINE_DEPTH);
            call = inlined.outer;
        }
        if (prof_tables_find_symbol(tables, offset, &symbol))
            assert(offset - symbol.start < symbol.size);
        struct prof_line line = prof_tables_find_line(tables, offset);
        if (line.file && i == LOOKUPS / 2)
            prof_tables_find_source(tables, prof_text_of(line.file), line.line, &offset);
    }
    prof_tables_id(tables);
    prof_tables_find_name(tables, prof_text_of("main"), &symbol);
}

struct prof_build build_and_check(struct prof_elf elf)
{
    struct prof_build build = {.elf = elf, .with_checksums = true};
    build.scratch_size = prof_build_scratch_needed(&elf);
    build.scratch = malloc(build.scratch_size);
    if (prof_build_tables(&build) == PROF_ERROR_MEMORY) {
        build.output_size = build.size;
        build.output = malloc(build.size);
        enum prof_status status = prof_build_tables(&build);
        assert(status == PROF_OK && build.size == build.output_size);
        assert(prof_tables_open(build.output));
        look_everything_up(build.output);
    }
    free(build.scratch);
    return build;
}

struct prof_build build_with_section(const char *name, const uint8_t *data, size_t size,
                                     const char *left_out)
{
    struct prof_elf elf = specimen();
    size_t offset = elf.file_size;
    uint8_t *file = malloc(offset + size);
    memcpy(file, elf.file, offset);
    memcpy(file + offset, data, size);
    prof_elf_open(&elf, file, offset + size);

    struct prof_elf_section *section = (void *)prof_elf_find_section(&elf, name, NULL);
    section->offset = offset;
    section->size = size;
    ((struct prof_elf_section *)prof_elf_find_section(&elf, left_out, NULL))->name = 0;
    struct prof_build build = build_and_check(elf);
    free(build.output);
    free(file);
    return build;
}

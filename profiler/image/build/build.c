/* How tables are built. The output is written once, from front to back, in this order:
 *
 *   symbols.c, names.c    choose one symbol for each address, and group f, f.cold and so on
 *   rows.c                gives every address an unwind row, from one of two sources:
 *     fde.c, cfi.c          .eh_frame and .debug_frame, whose known mistakes correct.c fixes
 *     infer.c, trace.c      where that is missing, the instructions' effects on rsp and rbp
 *   lines.c               flattens .debug_line
 *
 * The header is filled in last. Damaged unwind or line data drops only that part. */
#include "profiler/image/build/builder.h"

/* Code farther than this from the largest code section, as a higher-half kernel's boot code is,
 * stays out of the image, whose offsets have 32 bits. */
#define PROF_CODE_REACH ((uint64_t)1 << 29)

static bool choose_code_range(struct prof_builder *builder)
{
    const struct prof_elf_section *sections = builder->elf->sections;
    const struct prof_elf_section *largest = NULL;
    for (uint32_t i = 0; i < builder->elf->section_count; i++)
        if (prof_elf_is_code(&sections[i]) && (!largest || sections[i].size > largest->size))
            largest = &sections[i];
    if (!largest)
        return false;

    uint64_t low = largest->address;
    uint64_t high = low + largest->size;
    for (uint32_t i = 0; i < builder->elf->section_count; i++) {
        uint64_t start = sections[i].address;
        uint64_t end = start + sections[i].size;
        if (prof_elf_is_code(&sections[i]) &&
            prof_sub_saturating(largest->address, start) <= PROF_CODE_REACH &&
            prof_sub_saturating(end, largest->address + largest->size) <= PROF_CODE_REACH) {
            low = prof_min(low, start);
            high = prof_max(high, end);
        }
    }
    builder->main_code = largest;
    builder->header.code_address = low;
    builder->header.code_size = (uint32_t)(high - low);
    return true;
}

size_t prof_build_scratch_needed(const struct prof_elf *elf)
{
    /* The symbols stay while the rows are made, and the lines start afresh. */
    size_t for_rows = prof_symbols_scratch(elf) + prof_rows_scratch(elf);
    return prof_max(for_rows, prof_lines_scratch(elf)) + PROF_WORD;
}

/* Ends the output with at least one zero byte, at a multiple of 8. */
static size_t padded_size(size_t size)
{
    return prof_builder_room(size + 1, 1);
}

static enum prof_status finish_tables(struct prof_builder *builder)
{
    struct prof_build *build = builder->build;
    uint64_t zero = 0;
    prof_builder_put(builder, &zero, padded_size(builder->size) - builder->size);
    if (builder->size > UINT32_MAX) {
        build->problem = "needs more than 4 GiB of tables";
        return PROF_ERROR_FORMAT;
    }
    build->size = builder->size;
    build->has_symbols = builder->header.symbols.count > 0;
    build->unsupported_row_count = builder->header.unsupported_row_count;
    if (build->size > build->output_size)
        return PROF_ERROR_MEMORY;
    builder->header.size = (uint32_t)builder->size;
    builder->header.flags = (build->unwind_damaged ? PROF_TABLES_UNWIND_DAMAGED : 0) |
                            (build->lines_damaged ? PROF_TABLES_LINES_DAMAGED : 0);
    *(struct prof_tables *)build->output = builder->header;
    return PROF_OK;
}

enum prof_status prof_build_tables(struct prof_build *build)
{
    struct prof_builder builder = {
        .build = build,
        .elf = &build->elf,
        .header = {.magic = PROF_TABLES_MAGIC, .version = PROF_TABLES_VERSION},
        .size = sizeof builder.header,
    };
    __builtin_memset(&build->size, 0, sizeof *build - offsetof(struct prof_build, size));
    if (((uintptr_t)build->scratch | (uintptr_t)build->output) % PROF_WORD ||
        (build->output_size && !build->output))
        return PROF_ERROR_ARGUMENT;
    if (!choose_code_range(&builder)) {
        build->problem = "has no code";
        return PROF_ERROR_FORMAT;
    }
    if (!build->scratch || build->scratch_size < prof_build_scratch_needed(&build->elf))
        return PROF_ERROR_MEMORY;

    prof_build_symbols(&builder);
    prof_build_rows(&builder);
    build->size_without_lines = padded_size(builder.size);
    builder.scratch_used = 0;
    if (!build->without_lines)
        prof_build_lines(&builder);
    return finish_tables(&builder);
}

bool prof_build_notes(const struct prof_build *build, const char *name,
                      void (*note)(const char *format, ...))
{
    if (!build->has_symbols)
        note("%s has no symbols, so its addresses show as numbers; do not strip it", name);
    if (build->unwind_damaged)
        note("%s: .eh_frame is damaged and was ignored, so stacks may be [truncated]", name);
    if (build->debug_frame_damaged)
        note("%s: .debug_frame is damaged and was ignored, so stacks may be [truncated]", name);
    if (build->lines_damaged)
        note("%s: .debug_line is damaged and was ignored, so there are no source lines", name);
    if (build->lines_compressed)
        note("%s: .debug_line is compressed; build with -gz=none for source lines", name);
    if (build->unsupported_row_count)
        note("%s: stacks end in [truncated] at %u unsupported unwind %s", name,
             build->unsupported_row_count, build->unsupported_row_count == 1 ? "rule" : "rules");
    return !build->has_symbols || build->unwind_damaged || build->debug_frame_damaged ||
           build->lines_damaged || build->lines_compressed || build->unsupported_row_count;
}

/* Builds a kernel's tables at run time, in the port's block, and attaches them. */
#include "profiler/image/build/build.h"
#include "profiler/image/tables.h"
#include "profiler/library/library.h"

/* Lines are a luxury: they may not take more than this share of the block's free memory. */
#define PROF_LINES_SHARE_DIVISOR 2

static enum prof_status refuse_for_memory(const char *name, size_t size)
{
    return prof_fail(PROF_ERROR_MEMORY,
                     "%s's tables need %zu KiB more; enlarge the block or use `tickprof embed`",
                     name, size / 1024 + 1);
}

/* Leaves the build with its scratch space and its output. */
static enum prof_status make_room_for_tables(const char *name, struct prof_build *build)
{
    build->scratch_size = prof_build_scratch_needed(&build->elf);
    build->scratch = prof_alloc(&prof_block, build->scratch_size, 1);
    if (!build->scratch)
        return refuse_for_memory(name, 2 * build->scratch_size);
    if (prof_build_tables(build) == PROF_ERROR_FORMAT)
        return prof_fail(PROF_ERROR_FORMAT, "%s %s", name, build->problem);

    size_t lines_size = build->size - build->size_without_lines;
    build->without_lines =
        lines_size && (build->size > prof_arena_left(&prof_block) ||
                       lines_size > prof_arena_room(&prof_block) / PROF_LINES_SHARE_DIVISOR);
    build->output_size = build->without_lines ? build->size_without_lines : build->size;
    build->output = prof_alloc_persistent(&prof_block, build->output_size);
    if (!build->output)
        return refuse_for_memory(name, build->output_size);
    if (build->without_lines)
        prof_note("%s: no room for %zu KiB of source lines; enlarge the block to have them", name,
                  lines_size / 1024 + 1);
    return PROF_OK;
}

static enum prof_status load_tables(const char *name, struct prof_build *build, uint64_t bias)
{
    enum prof_status status = make_room_for_tables(name, build);
    if (status == PROF_OK)
        status = prof_build_tables(build);
    if (status == PROF_OK && !prof_tables_match_code(build->output, bias))
        status = prof_fail(PROF_ERROR_STALE,
                           "%s's ELF file is not the running code: another build, or a wrong bias",
                           name);
    if (status != PROF_OK) {
        prof_free_persistent(&prof_block, build->output);
        return status;
    }
    prof_build_notes(build, name, prof_note);
    prof_arena_release(&prof_block, 0);
    return prof_images_attach(name, build->output, build->output_size, bias);
}

enum prof_status prof_load_elf(const char *name, const void *file, size_t size, uint64_t bias)
{
    enum prof_status status = name ? prof_lock() : PROF_ERROR_ARGUMENT;
    if (status != PROF_OK)
        return status;
    struct prof_build build = {.with_checksums = true};
    const char *problem = prof_elf_open(&build.elf, file, size);
    status = problem ? prof_fail(PROF_ERROR_FORMAT, "%s %s", name, problem)
                     : load_tables(name, &build, bias);
    prof_unlock();
    return status;
}

enum {
    PROF_MULTIBOOT_END = 0,
    PROF_MULTIBOOT_ELF_SECTIONS = 9,
    PROF_MULTIBOOT_ALIGNMENT = 8
};

/* GRUB's layout: the specification's text gives the three counts 16 bits, and its header 32. */
struct __attribute__((packed, may_alias)) prof_multiboot_tag {
    uint32_t type, size;
    uint32_t section_count, section_size, names_index;
};

static bool find_multiboot_sections(const uint8_t *info, struct prof_elf *elf)
{
    uint32_t total_size;
    __builtin_memcpy(&total_size, info, sizeof total_size);
    for (size_t at = PROF_MULTIBOOT_ALIGNMENT;
         at + sizeof(struct prof_multiboot_tag) <= total_size;) {
        const struct prof_multiboot_tag *tag = (const void *)(info + at);
        if (tag->type == PROF_MULTIBOOT_END || !tag->size || tag->size > total_size - at)
            return false;
        if (tag->type == PROF_MULTIBOOT_ELF_SECTIONS) {
            elf->sections = (const void *)(tag + 1);
            elf->section_count = tag->section_count;
            elf->names_index = tag->names_index;
            return tag->section_size == sizeof(struct prof_elf_section) &&
                   sizeof *tag + (uint64_t)tag->section_count * tag->section_size <= tag->size;
        }
        at +=
            ((size_t)tag->size + PROF_MULTIBOOT_ALIGNMENT - 1) & -(size_t)PROF_MULTIBOOT_ALIGNMENT;
    }
    return false;
}

enum prof_status prof_load_multiboot2(const void *info, uint64_t physical_offset)
{
    enum prof_status status = info ? prof_lock() : PROF_ERROR_ARGUMENT;
    if (status != PROF_OK)
        return status;
    struct prof_build build = {.elf.unallocated_offset = physical_offset};
    status = find_multiboot_sections(info, &build.elf)
                 ? load_tables("kernel", &build, 0)
                 : prof_fail(PROF_ERROR_NOT_FOUND,
                             "The boot loader gave no 64-bit ELF sections; use `tickprof embed`");
    prof_unlock();
    return status;
}

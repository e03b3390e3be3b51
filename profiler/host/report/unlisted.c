/* With no tables, the kernel has no hashes of its build. It puts checksums of the sampled pages of
 * its code into the capture instead, and here they are compared with the file. */
#include "profiler/host/report/unlisted.h"

#include <elf.h>
#include <inttypes.h>

#include "profiler/image/elf.h"

#define ADDRESS_ADVICE "give it as FILE@ADDRESS, with the address at which its first segment runs"

/* Assembly often keeps data that changes, such as a GDT, between the functions of its code. */
static bool is_in_function(const struct prof_elf *elf, uint64_t block)
{
    struct prof_bytes table = prof_elf_contents(elf, prof_elf_symbol_section(elf));
    const struct prof_elf_symbol *symbols = (const void *)table.start;
    for (size_t i = 0; i < table.size / sizeof *symbols; i++)
        if (ELF64_ST_TYPE(symbols[i].info) == STT_FUNC &&
            (block - symbols[i].value < symbols[i].size ||
             symbols[i].value - block < PROF_CODE_BLOCK_SIZE))
            return true;
    return false;
}

/* Adds the number of each page that fits the file to `checked`. A function that differs ends the
 * program. */
static void compare_pages(const struct prof_profile *profile, const struct image_file *file,
                          uint64_t bias, GHashTable *checked)
{
    struct prof_elf elf;
    prof_elf_open(&elf, file->content->str, file->content->len);
    for (uint32_t i = 0; i < profile->code_page_count; i++) {
        const struct prof_code_page *page = &profile->code_pages[i];
        for (size_t block = 0; block < PROF_CODE_BLOCKS; block++) {
            uint64_t address = page->address + block * PROF_CODE_BLOCK_SIZE;
            struct prof_bytes code = image_file_code_at(file, address - bias);
            if (code.size < PROF_CODE_BLOCK_SIZE)
                continue;
            if (prof_code_sum(code.start) == page->sums[block])
                g_hash_table_add(checked, GSIZE_TO_POINTER(address / PROF_CODE_PAGE_SIZE));
            else if (is_in_function(&elf, address - bias))
                fail(STATUS_FAILURE,
                     "%s is not the build that was profiled: other instructions ran at 0x%" PRIx64
                     ".\nGive the file that ran. If it was relocated,\n" ADDRESS_ADVICE,
                     file->path, address);
        }
    }
}

struct coverage {
    bool has_sample;    /* some stack has an address in the file */
    bool has_unchecked; /* a sample was taken in a page of the file that was not compared */
};

static void cover_sample(struct coverage *coverage, const struct prof_sample *sample,
                         const struct prof_mapping *mapping, GHashTable *checked)
{
    for (uint32_t level = 0; level < prof_sample_pc_count(sample); level++) {
        uint64_t address = prof_pc_instruction(sample->pcs[level]);
        if (address - mapping->start >= mapping->size)
            continue;
        coverage->has_sample = true;
        coverage->has_unchecked |=
            !level &&
            !g_hash_table_contains(checked, GSIZE_TO_POINTER(address / PROF_CODE_PAGE_SIZE));
    }
}

static void check_file(const struct prof_profile *profile, const struct image_file *file,
                       const struct prof_mapping *mapping, uint64_t bias)
{
    g_autoptr(GHashTable) checked = g_hash_table_new(NULL, NULL);
    compare_pages(profile, file, bias, checked);
    struct coverage coverage = {0};
    for (const struct prof_kind *kind = profile->kinds; kind < profile->kinds + profile->kind_count;
         kind++)
        for (uint32_t cpu = 0; cpu < profile->cpu_count; cpu++)
            for (uint64_t i = 0; i < prof_samples_kept(kind, cpu); i++)
                cover_sample(&coverage, prof_sample_at(profile, kind, cpu, i), mapping, checked);

    bool has_checked = g_hash_table_size(checked) > 0;
    if (!has_checked && !coverage.has_sample)
        fail(STATUS_FAILURE,
             "no sample lies in the code of %s, from 0x%" PRIx64 " to 0x%" PRIx64 ".\n"
             "If it is the file that ran and it was relocated,\n" ADDRESS_ADVICE,
             file->path, mapping->start, mapping->start + mapping->size);
    if (!has_checked || coverage.has_unchecked)
        print_note("%s could not be checked%s: the capture lacks checksums of its code.\n"
                   "If it is another build, or ran at another address, its names are wrong.",
                   file->path, has_checked ? " in full" : "");
    if (profile->depth)
        print_note("%s had no tables, so its callers come from frame pointers.\n"
                   "A function that sets up no frame hides its direct caller.",
                   file->path);
}

void unlisted_image_add(struct capture *capture, const struct image_file *file, uint64_t bias)
{
    struct prof_profile *profile = &capture->profile;
    const struct prof_image *image = capture_add_image(capture, file);
    struct prof_mapping *mapping = prof_alloc(&capture->arena, 1, sizeof *mapping);
    if (!mapping)
        fail(STATUS_FAILURE, "there is no memory for %s", file->path);
    *mapping = (struct prof_mapping){profile->map.mappings, image, image->code_address + bias,
                                     image->code_size};
    check_file(profile, file, mapping, bias);
    profile->map.mappings = mapping;
}

/* The pack has read-only pages of its own, so that no run can change what the next one reads. */
#include "kernel/drivers/input_files.h"

#include "kernel/cpu/panic.h"
#include "kernel/drivers/fw_cfg.h"
#include "kernel/memory/pages.h"
#include "kernel/memory/paging.h"

#define INPUT_AREA ((uint64_t)1 << 43)

static const struct prof_input_pack *pack; /* or NULL */

void input_files_init(void)
{
    struct fw_cfg_file source;

    if (!fw_cfg_find(PROF_INPUT_PACK_NAME, &source))
        return;
    size_t size = pages_for(source.size) * PAGE_SIZE;
    if (!paging_map(INPUT_AREA, size))
        panic("there is no memory for the input files; raise QEMU's -m");
    fw_cfg_read(&source, paging_alias(INPUT_AREA), PAGE_SIZE);
    for (size_t done = PAGE_SIZE; done < size; done += PAGE_SIZE)
        fw_cfg_read_on(paging_alias(INPUT_AREA + done), PAGE_SIZE);
    paging_protect(INPUT_AREA, size, PAGE_READ);
    pack = (const struct prof_input_pack *)INPUT_AREA;
}

/* `at` starts a part of a path. */
static const char *skip_empty_parts(const char *at)
{
    while (*at == '/' || (at[0] == '.' && at[1] == '/'))
        at++;
    return at;
}

static bool is_same_path(const char *left, const char *right)
{
    if ((*left == '/') != (*right == '/'))
        return false;
    for (bool starts_part = true;; starts_part = *left++ == '/', right++) {
        if (starts_part) {
            left = skip_empty_parts(left);
            right = skip_empty_parts(right);
        }
        if (*left != *right || !*left)
            return *left == *right;
    }
}

const struct prof_input *input_file_named(const char *path)
{
    for (uint32_t index = 0; pack && index < pack->count; index++)
        if (is_same_path(path, (const char *)pack + pack->files[index].path_offset))
            return &pack->files[index];
    return NULL;
}

uint32_t input_file_index(const struct prof_input *file)
{
    return (uint32_t)(file - pack->files);
}

const char *input_file_bytes(const struct prof_input *file)
{
    return (const char *)pack + file->offset;
}

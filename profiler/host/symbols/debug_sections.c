/* Contents are appended to the file, and then new section names and headers that point to them. */
#include "profiler/host/symbols/debug_sections.h"

#include <libelf.h>

struct gathering {
    GString *bytes;
    GArray *headers;
    GString *names;
};

static struct prof_bytes section_names(const struct prof_elf *elf)
{
    return prof_elf_contents(elf, prof_elf_section_at(elf, elf->names_index));
}

const char *debug_section_name(const struct prof_elf *elf, const struct prof_elf_section *section)
{
    const char *name = prof_elf_string(section_names(elf), section->name);
    return name && g_str_has_prefix(name, ".debug_") ? name : NULL;
}

static uint64_t append_aligned(GString *bytes, const void *data, size_t size)
{
    while (bytes->len % sizeof(uint64_t))
        g_string_append_c(bytes, '\0');
    g_string_append_len(bytes, data, (gssize)size);
    return bytes->len - size;
}

/* Returns the section's header in the gathered file. */
static struct prof_elf_section take_section(struct gathering *gathering, Elf *source, size_t index,
                                            struct prof_elf_section header)
{
    Elf_Scn *section = elf_getscn(source, index);
    const Elf64_Chdr *method = header.flags & SHF_COMPRESSED ? elf64_getchdr(section) : NULL;
    bool is_zlib = method && method->ch_type == ELFCOMPRESS_ZLIB;
    bool is_plain = !(header.flags & SHF_COMPRESSED) || elf_compress(section, 0, 0) == 1;
    const Elf_Data *data = is_plain ? elf_getdata(section, NULL) : NULL;
    header.offset = UINT64_MAX;
    if (data && data->d_buf) {
        header.offset = append_aligned(gathering->bytes, data->d_buf, data->d_size);
        header.size = data->d_size;
    }
    if (is_plain || is_zlib || !method)
        header.flags &= ~(uint64_t)SHF_COMPRESSED;
    return header;
}

/* One of another file takes the place of any namesake. */
static void add_header(struct gathering *gathering, struct prof_elf_section header,
                       const char *name)
{
    struct prof_elf_section *headers = (void *)gathering->headers->data;
    for (guint i = 0; i < gathering->headers->len; i++) {
        if (headers[i].name < gathering->names->len &&
            strcmp(gathering->names->str + headers[i].name, name) == 0) {
            header.name = headers[i].name;
            headers[i] = header;
            return;
        }
    }
    header.name = (uint32_t)gathering->names->len;
    g_string_append_len(gathering->names, name, (gssize)strlen(name) + 1);
    if (gathering->headers->len < SHN_LORESERVE)
        g_array_append_val(gathering->headers, header);
}

static bool is_compressed(const struct prof_elf *elf, uint32_t index)
{
    return elf->sections[index].flags & SHF_COMPRESSED &&
           debug_section_name(elf, &elf->sections[index]);
}

static void take_sections(struct gathering *gathering, const GString *file, bool is_separate)
{
    /* A copy, since the file may be the one that grows. libelf changes what it expands. */
    g_autofree char *copy = g_memdup2(file->str, file->len);
    Elf *source = elf_memory(copy, file->len);
    struct prof_elf elf;
    prof_elf_open_any(&elf, copy, file->len);
    for (uint32_t i = 0; i < elf.section_count; i++) {
        const char *name = debug_section_name(&elf, &elf.sections[i]);
        if (is_separate && name)
            add_header(gathering, take_section(gathering, source, i, elf.sections[i]), name);
        else if (is_compressed(&elf, i))
            g_array_index(gathering->headers, struct prof_elf_section, i) =
                take_section(gathering, source, i, elf.sections[i]);
    }
    elf_end(source);
}

void debug_sections_gather(struct linked_file *linked, const GString *debug)
{
    struct prof_elf *elf = &linked->elf;
    struct prof_bytes old_names = section_names(elf);
    bool has_work = debug != NULL;
    for (uint32_t i = 0; i < elf->section_count; i++)
        has_work |= is_compressed(elf, i);
    if (!has_work || !old_names.size)
        return;

    GString *bytes = linked->bytes;
    g_autoptr(GArray) headers = g_array_new(false, false, sizeof *elf->sections);
    g_autoptr(GString) names = g_string_new_len((char *)old_names.start, (gssize)old_names.size);
    g_array_append_vals(headers, elf->sections, elf->section_count);
    elf_version(EV_CURRENT);
    take_sections(&(struct gathering){bytes, headers, names}, debug ? debug : bytes, debug != NULL);

    struct prof_elf_section *all = (void *)headers->data;
    all[elf->names_index].offset = append_aligned(bytes, names->str, names->len);
    all[elf->names_index].size = names->len;
    uint64_t offset = append_aligned(bytes, all, headers->len * sizeof *all);
    ((Elf64_Ehdr *)bytes->str)->e_shoff = offset;
    ((Elf64_Ehdr *)bytes->str)->e_shnum = (Elf64_Half)headers->len;
    prof_elf_open_any(elf, bytes->str, bytes->len);
}

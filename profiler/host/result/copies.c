#include "profiler/host/result/copies.h"

#include <sys/stat.h>

#include "profiler/host/system/text.h"

#define COPIES_LIST "copies.txt"
#define LIST_HEADING "# tickprof wrote these, and replaces them with its next result.\n"

enum {
    SOURCE_NAME_BYTES = 64
};

static const char *const subfolders[] = {"images", "sources"};

char *copies_image_name(const char *image, bool is_object)
{
    g_autofree char *escaped = g_uri_escape_string(image, "+,=@ ", true);
    return g_strdup_printf("images/%s.%s", escaped, is_object ? "o" : "elf");
}

/* The hash of the whole path tells files of one name apart. */
char *copies_source_name(const char *path)
{
    const char *name = basename(path);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, path, -1);
    g_autofree char *escaped = g_uri_escape_string(
        name + strlen(name) - MIN(strlen(name), SOURCE_NAME_BYTES), "+,=@ ", true);
    return g_strdup_printf("sources/%.8s-%s", hash, escaped);
}

/* The S_IFMT bits of what has that name, without following a link; 0 if nothing has. */
static mode_t file_type(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat facts;
    return lstat(path, &facts) == 0 ? facts.st_mode & S_IFMT : 0;
}

/* False unless the name is directly inside one of the subfolders, and that is no link. */
static bool is_place_for_copy(const char *folder, const char *name)
{
    g_autofree char *subfolder = g_path_get_dirname(name);
    for (size_t i = 0; i < G_N_ELEMENTS(subfolders); i++)
        if (strcmp(subfolder, subfolders[i]) == 0)
            return !file_type(folder, subfolder) || file_type(folder, subfolder) == S_IFDIR;
    return false;
}

/* Its lines, which are not trusted. NULL if there is no list, or a user's file has its name. */
static GStrv read_list(const char *folder)
{
    g_autoptr(GString) bytes =
        file_type(folder, COPIES_LIST) == S_IFREG ? folder_read(folder, COPIES_LIST) : NULL;
    g_autoptr(GString) text = bytes ? text_from_bytes(bytes) : NULL;
    return text && g_str_has_prefix(text->str, LIST_HEADING) ? g_strsplit(text->str, "\n", -1)
                                                             : NULL;
}

static void remove_listed(const char *folder, GStrv list, const struct file_set *kept)
{
    for (; list && *list; list++)
        if (!file_set_find(kept, *list) && is_place_for_copy(folder, *list) &&
            file_type(folder, *list) == S_IFREG)
            folder_remove(folder, *list);
}

static void remove_empty_subfolders(const char *folder)
{
    for (size_t i = 0; i < G_N_ELEMENTS(subfolders); i++)
        if (file_type(folder, subfolders[i]) == S_IFDIR)
            folder_remove(folder, subfolders[i]);
}

static bool may_write(const char *folder, GStrv list, const struct named_file *copy)
{
    mode_t type = file_type(folder, copy->name);
    if ((list || !file_type(folder, COPIES_LIST)) && is_place_for_copy(folder, copy->name) &&
        (!type || (list && g_strv_contains((const char **)list, copy->name))))
        return true;
    g_autoptr(GString) present = type == S_IFREG ? folder_read(folder, copy->name) : NULL;
    if (!present || !g_string_equal(present, copy->content))
        print_note("%s/%s was not saved: a file or link of your own is in the way.", folder,
                   copy->name);
    return false;
}

bool copies_write(const char *folder, const struct file_set *files, const struct file_set *copies)
{
    g_auto(GStrv) earlier = read_list(folder);
    g_autoptr(GString) list = g_string_new(LIST_HEADING);
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct named_file));
    for (size_t i = 0; i < copies->count; i++) {
        if (may_write(folder, earlier, &copies->files[i])) {
            g_array_append_val(all, copies->files[i]);
            g_string_append_printf(list, "%s\n", copies->files[i].name);
        }
    }
    if (all->len || earlier)
        g_array_append_vals(all, &(struct named_file){COPIES_LIST, list}, 1);
    g_array_append_vals(all, files->files, (guint)files->count);

    bool is_written = folder_write(folder, &(struct file_set){(void *)all->data, all->len});
    if (is_written)
        remove_listed(folder, earlier, copies);
    remove_empty_subfolders(folder);
    return is_written;
}

void copies_remove(const char *folder)
{
    g_auto(GStrv) list = read_list(folder);
    remove_listed(folder, list, &(struct file_set){0});
    remove_empty_subfolders(folder);
    if (list)
        folder_remove(folder, COPIES_LIST);
}

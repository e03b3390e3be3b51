#include "profiler/host/annotate/source.h"

#include <sys/stat.h>

#include "profiler/host/result/copies.h"
#include "profiler/host/system/text.h"

enum {
    TAB_COLUMNS = 4
};

static GStrv split_lines(const GString *text)
{
    g_autoptr(GString) spaced = g_string_sized_new(text->len);
    for (size_t i = 0, line = 0; i < text->len; i++) {
        char byte = text->str[i];
        do
            g_string_append_c(spaced, byte == '\t' || !byte ? ' ' : byte);
        while (byte == '\t' && (spaced->len - line) % TAB_COLUMNS);
        line = byte == '\n' ? spaced->len : line;
    }
    if (g_str_has_suffix(spaced->str, "\n"))
        g_string_truncate(spaced, spaced->len - 1);
    return g_strsplit(spaced->str, "\n", -1);
}

/* It frees the path, or keeps it in `source`. A device or a file of /proc may never end. */
static void try_source(struct source_text *source, char *path)
{
    g_autofree char *owned = path, *bytes = NULL;
    struct stat facts;
    size_t size;
    if (source->lines || stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) || !facts.st_size ||
        facts.st_size > MAX_SOURCE_MIB << 20 || !g_file_get_contents(path, &bytes, &size, NULL))
        return;
    g_autoptr(GString) text = text_from_bytes(&(GString){.str = bytes, .len = size});
    if (!text) {
        print_note("cannot read %s: " TEXT_DAMAGED, path);
        return;
    }
    source->lines = split_lines(text);
    source->line_count = g_strv_length(source->lines);
    source->path = g_steal_pointer(&owned);
}

struct source_text source_read(const char *path, const GPtrArray *folders,
                               const char *result_folder)
{
    struct source_text source = {0};
    if (result_folder) {
        g_autofree char *name = copies_source_name(path);
        try_source(&source, g_build_filename(result_folder, name, NULL));
        source.is_copy = source.lines != NULL;
    }
    for (guint i = 0; i < folders->len; i++) {
        for (const char *end = path; end; end = *end ? strchr(end + 1, '/') : NULL)
            try_source(&source, g_build_filename(folders->pdata[i], end, NULL));
    }
    try_source(&source, g_strdup(path));
    return source;
}

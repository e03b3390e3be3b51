/* Finds a capture and reads it. */
#include "profiler/host/report/capture.h"

#include <elf.h>
#include <sys/mman.h>

#include "profiler/host/result/block.h"
#include "profiler/host/result/result.h"
#include "profiler/host/system/text.h"

/* Only the pages that are used take memory. */
#define LARGEST_ARENA ((size_t)64 << 30)
#define SMALLEST_ARENA ((size_t)16 << 20)

/* Under a limit on address space, it settles for less. */
void capture_map_arena(struct prof_arena *arena)
{
    for (size_t size = LARGEST_ARENA; size >= SMALLEST_ARENA; size /= 4) {
        void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (memory != MAP_FAILED) {
            madvise(memory, size, MADV_HUGEPAGE); /* tallies read all over it */
            prof_arena_init(arena, memory, size);
            return;
        }
    }
    fail(STATUS_FAILURE, "there is no memory for the profile: %s", strerror(errno));
}

struct capture *capture_new(const GString *bytes, const char **problem)
{
    struct capture *capture = g_new0(struct capture, 1);
    capture->bytes = g_string_new_len(bytes->str, (gssize)bytes->len);
    capture->files = g_ptr_array_new();
    capture_map_arena(&capture->arena);
    *problem = prof_read_capture(bytes->str, bytes->len, &capture->arena, &capture->profile);
    if (*problem)
        g_clear_pointer(&capture, capture_free);
    return capture;
}

void capture_free(struct capture *capture)
{
    munmap(capture->arena.start, (size_t)(capture->arena.end - capture->arena.start));
    g_string_free(capture->bytes, true);
    g_ptr_array_unref(capture->files);
    g_free(capture);
}

struct prof_image *capture_add_image(struct capture *capture, const struct image_file *file)
{
    struct prof_image *image = prof_alloc(&capture->arena, 1, sizeof *image);
    if (!image)
        fail(STATUS_FAILURE, "there is no memory for %s", file->path);
    struct prof_tables_summary code = prof_tables_summarize(file->tables);
    *image = (struct prof_image){.tables = file->tables,
                                 .id = file->id,
                                 .code_size = code.code_size,
                                 .code_address = code.code_address};
    g_strlcpy(image->name, file->name, sizeof image->name);
    struct prof_image **link = &capture->profile.map.images;
    for (; *link; link = &(*link)->next)
        image->index = (*link)->index + 1;
    return *link = image;
}

struct log_search {
    GString *content; /* of the last capture */
    size_t count, line;
    const char *damage;
};

/* A block that has lost its name may have been a capture too. */
static void keep_capture(void *context, const struct block *block)
{
    struct log_search *search = context;
    if (strcmp(block->name, PROF_CAPTURE_NAME) != 0 && !block->has_lost_name)
        return;
    g_string_append_len(g_string_truncate(search->content, 0), block->content->str,
                        (gssize)block->content->len);
    search->count++;
    search->line = block->first_line;
    search->damage = block->damage;
}

static GString *last_capture_in_log(const char *path, const GString *bytes)
{
    g_autoptr(GString) text = text_from_bytes(bytes);
    if (!text)
        fail(STATUS_FAILURE, "cannot read %s: " TEXT_DAMAGED, path);
    struct log_search search = {.content = g_string_new("")};
    struct block_reader reader = block_reader_new(keep_capture, &search);
    for (size_t i = 0; i < text->len; i++)
        block_reader_step(&reader, text->str[i]);
    block_reader_finish(&reader);

    if (!search.count)
        fail(STATUS_FAILURE,
             "%s is not a capture, nor a log that holds one.\n"
             "Give a result folder, or type ProfExport raw while the log is recorded",
             path);
    if (search.damage)
        fail(STATUS_FAILURE, "the last capture in %s (line %zu) cannot be read: %s%s", path,
             search.line, search.damage,
             search.count > 1 ? ".\ntickprof extract saves the earlier ones that are whole" : "");
    if (search.count > 1)
        print_note("%s holds %zu captures. This is the last, from line %zu.", path, search.count,
                   search.line);
    return search.content;
}

static char *capture_in_folder(const char *folder)
{
    char *path = g_build_filename(folder, PROF_CAPTURE_NAME, NULL);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return path;
    if (folder_has(folder, RESULT_FACTS))
        fail(STATUS_FAILURE,
             "%s has no " PROF_CAPTURE_NAME ", which results of release 1.0 lack.\n"
             "Its exports and tickprof diff still work. For a report, repeat the tickprof run",
             folder);
    fail(STATUS_FAILURE,
         "%s has no " PROF_CAPTURE_NAME ".\n"
         "Make one with tickprof run, or with ProfExport raw under tickprof boot",
         folder);
}

struct capture *capture_load(const char *source, char **folder)
{
    bool is_folder = g_file_test(source, G_FILE_TEST_IS_DIR);
    g_autofree char *path = is_folder ? capture_in_folder(source) : g_strdup(source);
    *folder = strcmp(basename(path), PROF_CAPTURE_NAME) == 0 ? g_path_get_dirname(path) : NULL;

    g_autoptr(GString) file = file_read(strcmp(path, "-") == 0 ? "/dev/stdin" : path);
    if (g_str_has_prefix(file->str, ELFMAG))
        fail(STATUS_USAGE, "%s is an ELF file, not a profile. Give it with --symbols", path);
    bool is_log =
        !g_str_has_suffix(path, ".tick") && !g_str_has_prefix(file->str, PROF_CAPTURE_MAGIC);
    g_autoptr(GString) from_log = is_log ? last_capture_in_log(path, file) : NULL;

    const char *problem;
    struct capture *capture = capture_new(is_log ? from_log : file, &problem);
    if (!capture)
        fail(STATUS_FAILURE, "%s%s %s", is_log ? "the capture in " : "", path, problem);
    return capture;
}

/* tickprof extract: takes the exports out of a serial log. */
#include "profiler/host/cli/options.h"
#include "profiler/host/result/block.h"
#include "profiler/host/result/result.h"
#include "profiler/host/system/text.h"
#include "profiler/profile/capture.h"

enum {
    MAX_BLOCKS = 1000
};

struct extraction {
    struct file_set files;
    size_t damaged;
};

static void give_number(const struct file_set *files, struct named_file *file)
{
    const char *dot = strrchr(file->name, '.');
    int stem = (int)(dot ? (size_t)(dot - file->name) : strlen(file->name));
    char *numbered = NULL;
    for (size_t number = 1; !numbered || file_set_find(files, numbered); number++) {
        g_free(numbered);
        numbered = g_strdup_printf("%.*s-%zu%s", stem, file->name, number, file->name + stem);
    }
    g_free(file->name);
    file->name = numbered;
}

/* Only the last block of a name gets that name, even if it is damaged. Earlier ones are numbered:
 * profile-1.svg. Of a name that was cut, only the start is known. */
static void number_earlier_files(struct file_set *files, const struct block *block)
{
    for (struct named_file *file = files->files; file < files->files + files->count; file++)
        if (block->is_name_cut ? g_str_has_prefix(file->name, block->name)
                               : strcmp(file->name, block->name) == 0)
            give_number(files, file);
}

static void keep_block(void *context, const struct block *block)
{
    struct extraction *extraction = context;
    number_earlier_files(&extraction->files, block);
    if (block->damage) {
        block_print_damage(block);
        extraction->damaged++;
        return;
    }
    if (extraction->files.count == MAX_BLOCKS)
        fail(STATUS_FAILURE, "the log holds more than %d exports; split it", MAX_BLOCKS);
    file_set_put(&extraction->files, block->name, block->content);
}

static void read_log(const char *path, struct block_reader reader)
{
    int input = file_open_input(path);
    struct text_decoder decoder = {0};
    g_autoptr(GString) text = g_string_new("");
    for (bool has_more = true; has_more; g_string_truncate(text, 0)) {
        has_more = text_read(&decoder, input, path, text);
        for (size_t i = 0; i < text->len; i++)
            block_reader_step(&reader, text->str[i]);
    }
    block_reader_finish(&reader);
}

int extract_command(const struct options *options)
{
    if (options->files->len != 1)
        fail(STATUS_USAGE, "extract takes one log: tickprof extract LOG [--out DIR]");
    const char *path = options->files->pdata[0];
    const char *out = options->out ? options->out : DEFAULT_FOLDER;
    static struct extraction extraction;
    read_log(path, block_reader_new(keep_block, &extraction));

    const struct file_set *set = &extraction.files;
    if (!set->count && !extraction.damaged)
        fail(STATUS_FAILURE, "%s holds no export. Type ProfExport svg while the log is recorded",
             path);
    if (!set->count)
        return STATUS_FAILURE;
    G_GNUC_UNUSED g_auto(folder_lock) lock = folder_lock_to_write(out);
    g_autofree char *folder =
        file_set_find(set, PROF_CAPTURE_NAME) ? result_folder_for_capture(out) : g_strdup(out);
    if (!folder_write(folder, set))
        return STATUS_FAILURE;
    for (size_t i = 0; i < set->count; i++)
        printf("Saved %s/%s (%zu bytes)\n", folder, set->files[i].name, set->files[i].content->len);
    return extraction.damaged ? STATUS_FAILURE : STATUS_OK;
}

/* tickprof extract: takes the exports out of a serial log. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profiler/host/folder.h"
#include "profiler/host/log.h"
#include "profiler/host/options.h"
#include "profiler/host/status.h"

enum {
    MAX_BLOCKS = 1000
};

struct harvest {
    struct file_set files;
    size_t damaged;
};

/* The last block of a name gets that name, and earlier ones are numbered: profile-1.svg. */
static void set_aside(struct file_set *files, const char *name)
{
    const char *dot = strrchr(name, '.');
    int stem = (int)(dot ? (size_t)(dot - name) : strlen(name));
    char *numbered = NULL;
    for (size_t number = 1; !numbered || file_set_find(files, numbered); number++) {
        free(numbered);
        numbered = format_text("%.*s-%zu%s", stem, name, number, name + stem);
    }
    struct buffer earlier = *file_set_find(files, name);
    file_set_put(files, numbered, &earlier);
    free(numbered);
}

static void keep_block(void *context, const struct block *block)
{
    struct harvest *harvest = context;
    if (block->damage) {
        block_print_damage(block);
        harvest->damaged++;
        return;
    }
    if (harvest->files.count == MAX_BLOCKS)
        fail(STATUS_FAILURE, "the log holds more than %d exports; split it", MAX_BLOCKS);
    if (file_set_find(&harvest->files, block->name))
        set_aside(&harvest->files, block->name);
    file_set_put(&harvest->files, block->name, &block->content);
}

int extract_command(const struct options *options)
{
    if (options->files.count != 1)
        fail(STATUS_USAGE, "extract takes one log: tickprof extract LOG [--out DIR]");
    const char *path = options->files.items[0];
    const char *folder = options->out ? options->out : DEFAULT_FOLDER;
    static struct harvest harvest;
    struct block_reader reader = {.found = keep_block, .context = &harvest};
    FILE *log = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    if (!log || !log_read(log, &reader))
        fail(STATUS_FAILURE, "cannot read %s: %s", path, strerror(errno));
    fclose(log);

    const struct file_set *set = &harvest.files;
    if (!set->count && !harvest.damaged)
        fail(STATUS_FAILURE, "%s holds no export. Type ProfExport svg while the log is recorded",
             path);
    if (!set->count || !folder_write(folder, set))
        return STATUS_FAILURE;
    for (size_t i = 0; i < set->count; i++)
        printf("Saved %s/%s (%zu bytes)\n", folder, set->files[i].name,
               set->files[i].content.length);
    return harvest.damaged ? STATUS_FAILURE : STATUS_OK;
}

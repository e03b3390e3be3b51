#include "profiler/host/report/sources.h"

#include <sys/stat.h>

#include "profiler/base/port.h"
#include "profiler/host/result/copies.h"
#include "profiler/profile/stack.h"

enum {
    MAX_ALL_SOURCES_MIB = 64
};

struct gathering {
    const struct file_set *guest_files;
    struct file_set *copies;
    GHashTable *seen; /* the tables' pointers to paths */
    size_t bytes;
};

static void copy_source(struct gathering *gathering, const char *path)
{
    struct stat facts;
    g_autofree char *name = copies_source_name(path), *bytes = NULL;
    /* The files of /proc call themselves empty, and may never end. */
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) || !facts.st_size ||
        file_set_find(gathering->copies, name))
        return;
    size_t size = (size_t)facts.st_size;
    if (size > MAX_SOURCE_MIB << 20 || gathering->bytes + size > MAX_ALL_SOURCES_MIB << 20) {
        print_note("%s was not copied: the limit is %d MiB a source, and %d MiB in all.", path,
                   MAX_SOURCE_MIB, MAX_ALL_SOURCES_MIB);
    } else if (g_file_get_contents(path, &bytes, &size, NULL)) {
        file_set_put(gathering->copies, name, &(GString){.str = bytes, .len = size});
        gathering->bytes += size;
    }
}

/* Our own kernel's paths are relative too, and here they could name files of another kernel. */
static enum prof_status gather(struct prof_tally *tally, struct prof_sink *out, const void *options)
{
    (void)out;
    struct gathering *gathering = (struct gathering *)options;
    for (const struct prof_location *at = tally->locations; at; at = at->next) {
        struct prof_place place = prof_place_of(tally, at);
        for (const struct prof_frame *frame = &at->frame; frame; frame = frame->outer) {
            const char *path = prof_frame_line(&place, frame).file;
            if (path && g_hash_table_add(gathering->seen, (char *)path) &&
                (g_path_is_absolute(path) ||
                 file_set_find(gathering->guest_files, place.image->name)))
                copy_source(gathering, path);
        }
    }
    return PROF_OK;
}

void sources_add_copies(struct capture *capture, const struct file_set *guest_files,
                        struct file_set *copies)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    struct gathering gathering = {guest_files, copies, seen, 0};
    for (uint32_t i = 0; i < capture->profile.kind_count; i++) {
        const char *kind = i == PROF_KIND_TIME ? "" : capture->profile.kinds[i].name;
        prof_run_view(&(struct prof_report){&capture->profile, &capture->arena, &prof_console},
                      &(struct prof_filter){.cpu = PROF_ALL_CPUS,
                                            .of = prof_text_of(kind),
                                            .may_choose_no_sample = true},
                      gather, &gathering);
    }
}

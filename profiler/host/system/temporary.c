/* The temporary folder. */
#include "profiler/host/system/temporary.h"

#include <ftw.h>

#include "profiler/host/system/process.h"

static char *folder;

static int remove_entry(const char *path, const struct stat *facts, int type, struct FTW *place)
{
    (void)facts, (void)type, (void)place;
    return remove(path);
}

void temporary_folder_remove(void)
{
    if (folder)
        nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    g_clear_pointer(&folder, g_free);
}

const char *temporary_folder_make(void)
{
    GError *error = NULL;
    temporary_folder_remove();
    signals_catch(); /* so that Ctrl-C leaves by exit */
    folder = g_dir_make_tmp("tickprof-XXXXXX", &error);
    if (!folder)
        fail(STATUS_FAILURE, "cannot make a temporary folder: %s", error->message);
    atexit(temporary_folder_remove);
    return folder;
}

/* The temporary folder. */
#include "profiler/host/temporary.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profiler/host/process.h"
#include "profiler/host/status.h"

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
    free(folder);
    folder = NULL;
}

const char *temporary_folder_make(void)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent)
        parent = P_tmpdir;
    temporary_folder_remove();
    signals_catch(); /* so that Ctrl-C leaves by exit */
    folder = format_text("%s/tickprof-XXXXXX", parent);
    if (!mkdtemp(folder))
        fail(STATUS_FAILURE, "cannot make a temporary folder in %s: %s", parent, strerror(errno));
    atexit(temporary_folder_remove);
    return folder;
}

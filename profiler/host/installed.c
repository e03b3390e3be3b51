/* Finds the ISO and the header. */
#include "profiler/host/installed.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "profiler/host/folder.h"
#include "profiler/host/status.h"

/* The folder above bin/. */
static const char *prefix(void)
{
    static char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        fail(STATUS_FAILURE, "cannot tell where tickprof is installed: %s", strerror(errno));
    return dirname(dirname(program));
}

char *installed_file(const char *name)
{
    char *shared = format_text("%s/share/tickprof", prefix());
    const char *folder = folder_has(shared, name) ? shared : prefix();
    if (!folder_has(folder, name))
        fail(STATUS_FAILURE, "%s/%s is missing; run make, or make install, again", shared, name);
    char *path = format_text("%s/%s", folder, name);
    free(shared);
    return path;
}

char *installed_include_folder(void)
{
    return format_text("%s/include", prefix());
}

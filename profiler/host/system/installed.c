/* Finds the ISO, its images, the plugin and the header. */
#include "profiler/host/system/installed.h"

#include "profiler/host/system/message.h"

#define SHARED_FOLDER "share/tickprof"

char *installed_path(const char *path)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    if (!program)
        fail(STATUS_FAILURE, "cannot tell where tickprof is installed: /proc is not mounted");
    g_autofree char *from_program = g_build_filename("../..", path, NULL);
    return g_canonicalize_filename(from_program, program);
}

char *installed_file_if_any(const char *name)
{
    g_autofree char *shared = g_build_filename(SHARED_FOLDER, name, NULL);
    g_autofree char *path = installed_path(shared), *built = installed_path(name);
    return g_strdup(access(path, F_OK) == 0 ? path : access(built, F_OK) == 0 ? built : NULL);
}

char *installed_file(const char *name)
{
    char *path = installed_file_if_any(name);
    if (!path)
        fail(STATUS_FAILURE, "%s/%s is missing; run make, or make install, again",
             installed_path(SHARED_FOLDER), name);
    return path;
}

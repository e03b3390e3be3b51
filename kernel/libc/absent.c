/* Libraries such as zlib, stb, Lua and SQLite refer to files, processes and threads even when the
 * program uses none. So that they load unchanged, those calls exist here, and fail.
 *
 * No header declares them in this file: they ignore their arguments, and a long in rax serves as
 * an int, a size or a pointer. */
#include "kernel/libc/libc.h"

#define FAILED (-1)
#define NOTHING 0

void libc_refuse(const char *function)
{
    libc()->notes.refused = function;
    errno = ENOSYS;
}

#define REFUSED(name, result)                                                                      \
    long name(void)                                                                                \
    {                                                                                              \
        libc_refuse(#name);                                                                        \
        return (result);                                                                           \
    }

REFUSED(access, FAILED)
REFUSED(close, FAILED)
REFUSED(closedir, FAILED)
REFUSED(dlclose, FAILED)
REFUSED(dlopen, NOTHING)
REFUSED(dlsym, NOTHING)
REFUSED(fchmod, FAILED)
REFUSED(fchown, FAILED)
REFUSED(fcntl, FAILED)
REFUSED(fdopen, NOTHING)
REFUSED(fopen, NOTHING)
REFUSED(freopen, NOTHING)
REFUSED(fseek, FAILED)
REFUSED(fstat, FAILED)
REFUSED(fsync, FAILED)
REFUSED(ftell, FAILED)
REFUSED(ftruncate, FAILED)
REFUSED(getcwd, NOTHING)
REFUSED(lseek, FAILED)
REFUSED(mkdir, FAILED)
REFUSED(mkstemp, FAILED)
REFUSED(mmap, FAILED)
REFUSED(mremap, FAILED)
REFUSED(munmap, FAILED)
REFUSED(open, FAILED)
REFUSED(opendir, NOTHING)
REFUSED(pclose, FAILED)
REFUSED(popen, NOTHING)
REFUSED(pread, FAILED)
REFUSED(pthread_create, ENOSYS)
REFUSED(pthread_join, ENOSYS)
REFUSED(pwrite, FAILED)
REFUSED(readdir, NOTHING)
REFUSED(readlink, FAILED)
REFUSED(remove, FAILED)
REFUSED(rename, FAILED)
REFUSED(rmdir, FAILED)
REFUSED(sigaction, FAILED)
REFUSED(signal, FAILED)
REFUSED(stat, FAILED)
REFUSED(sysconf, FAILED)
REFUSED(system, FAILED)
REFUSED(tmpfile, NOTHING)
REFUSED(unlink, FAILED)
REFUSED(utime, FAILED)

const char *dlerror(void)
{
    return "a module cannot load shared libraries";
}

/* For calls that have nothing to do: one thread needs no lock, and the input has no more. */
long libc_return_zero(void)
{
    return 0;
}

long libc_return_end_of_file(void)
{
    return FAILED;
}

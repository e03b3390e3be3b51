/* The calls on paths and descriptors, for the files that the launcher gave. */
#include "kernel/libc/libc.h"

#include "kernel/drivers/launcher.h"
#include "kernel/memory/pages.h"
#include "kernel/task/guard.h"
#include "kernel/task/thread.h"
#include "profiler/base/numbers.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAT_BLOCK_SIZE 512
#define ELLIPSIS "..."

static int fail_with(int error)
{
    errno = error;
    return -1;
}

static bool is_console(int descriptor)
{
    return descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO;
}

/* Keeps the first path for the note that ends the run; of a long one, its end. */
static void note_path(char noted[NOTED_PATH_SIZE], const char *path)
{
    size_t length = strlen(path);
    if (*noted)
        return;
    if (length >= NOTED_PATH_SIZE) {
        noted = stpcpy(noted, ELLIPSIS);
        path += length - (NOTED_PATH_SIZE - sizeof(ELLIPSIS));
    }
    memcpy(noted, path, strlen(path) + 1);
}

/* The launcher reads the file and starts the machine again, so that no profile holds the wait. */
static _Noreturn void ask_launcher_for(const struct prof_input *file)
{
    launcher_report("input", input_file_index(file));
    for (;;) {
        thread_sleep_ns(PROF_NS_PER_SECOND);
        guard_end_if_cancelled();
    }
}

/* NULL, with errno, if the file is not there or the flags of open ask for more than reading. */
static const struct prof_input *find_file(const char *path, int flags)
{
    struct refused_calls *refused = libc()->program.refused;
    const struct prof_input *file = input_file_named(path);
    if ((flags & (O_ACCMODE | O_TRUNC)) != O_RDONLY || (!file && (flags & O_CREAT))) {
        note_path(refused->written_path, path);
        errno = EROFS;
        return NULL;
    }
    if (!file) {
        note_path(refused->missing_path, path);
        errno = ENOENT;
    } else if (file->offset == PROF_INPUT_DEFERRED) {
        ask_launcher_for(file);
    }
    return file;
}

static void attach(struct reader *reader, const struct prof_input *file)
{
    char *start = (char *)(file ? input_file_bytes(file) : "");
    size_t size = file ? file->size : 0;
    *reader = (struct reader){.stream = {._fileno = (int)(reader - libc()->readers),
                                         ._IO_read_base = start,
                                         ._IO_read_ptr = start,
                                         ._IO_read_end = start + size},
                              .state = READER_OPEN,
                              .file = file,
                              .size = size};
}

static void attach_standard_input(struct reader *reader)
{
    bool is_given = input_file_named(PROF_STANDARD_INPUT_PATH);
    libc()->program.refused->lacked_standard_input |= !is_given;
    attach(reader, is_given ? find_file(PROF_STANDARD_INPUT_PATH, O_RDONLY) : NULL);
}

struct reader *reader_of_descriptor(int descriptor)
{
    struct reader *reader =
        (unsigned)descriptor < MAX_DESCRIPTORS ? &libc()->readers[descriptor] : NULL;
    if (!reader || reader->state == READER_CLOSED) {
        errno = EBADF;
        return NULL;
    }
    if (reader->state == READER_UNUSED)
        attach_standard_input(reader);
    return reader;
}

struct reader *reader_open(const char *path, int flags, int wanted)
{
    const struct prof_input *file = find_file(path, flags);
    if (!file)
        return NULL;
    if (flags & (O_DIRECTORY | O_EXCL)) {
        errno = flags & O_DIRECTORY ? ENOTDIR : EEXIST;
        return NULL;
    }
    for (int descriptor = 0; descriptor < MAX_DESCRIPTORS; descriptor++) {
        struct reader *reader = &libc()->readers[descriptor];
        bool suits = wanted < 0 ? reader->state == READER_CLOSED : descriptor == wanted;
        if (suits && !is_console(descriptor)) {
            attach(reader, file);
            return reader;
        }
    }
    errno = wanted < 0 ? EMFILE : EBADF;
    return NULL;
}

int open(const char *path, int flags, ...)
{
    const struct reader *reader = reader_open(path, flags, -1);
    return reader ? reader->stream._fileno : -1;
}

/* No descriptor is ever a folder's. */
int openat(int folder, const char *path, int flags, ...)
{
    return folder == AT_FDCWD || *path == '/' ? open(path, flags) : fail_with(ENOTDIR);
}

int close(int descriptor)
{
    if (is_console(descriptor))
        return 0;
    if ((unsigned)descriptor >= MAX_DESCRIPTORS ||
        libc()->readers[descriptor].state == READER_CLOSED)
        return fail_with(EBADF);
    libc()->readers[descriptor] = (struct reader){.stream._fileno = -1};
    return 0;
}

ssize_t read(int descriptor, void *to, size_t count)
{
    struct reader *reader = reader_of_descriptor(descriptor);
    return reader ? (ssize_t)reader_read(reader, to, count) : -1;
}

ssize_t pread(int descriptor, void *to, size_t count, off_t offset)
{
    const struct reader *reader = reader_of_descriptor(descriptor);
    if (!reader || offset < 0)
        return fail_with(reader ? EINVAL : EBADF);
    count = prof_min(count, prof_sub_saturating(reader->size, (size_t)offset));
    if (count)
        memcpy(to, reader->stream._IO_read_base + offset, count);
    return (ssize_t)count;
}

off_t lseek(int descriptor, off_t offset, int whence)
{
    if (is_console(descriptor))
        return fail_with(ESPIPE);
    struct reader *reader = reader_of_descriptor(descriptor);
    return reader ? reader_seek(reader, offset, whence) : -1;
}

/* With no file, it is a device. */
static int describe(const struct prof_input *file, struct stat *status)
{
    off_t size = file ? file->size : 0;
    *status = (struct stat){.st_ino = file ? input_file_index(file) + 1 : 0,
                            .st_mode = (file ? S_IFREG : S_IFCHR) | S_IRUSR | S_IRGRP | S_IROTH,
                            .st_nlink = 1,
                            .st_size = size,
                            .st_blksize = PAGE_SIZE,
                            .st_blocks = (size + STAT_BLOCK_SIZE - 1) / STAT_BLOCK_SIZE};
    return 0;
}

int fstat(int descriptor, struct stat *status)
{
    if (is_console(descriptor))
        return describe(NULL, status);
    const struct reader *reader = reader_of_descriptor(descriptor);
    return reader ? describe(reader->file, status) : -1;
}

int stat(const char *path, struct stat *status)
{
    const struct prof_input *file = find_file(path, O_RDONLY);
    return file ? describe(file, status) : -1;
}

int access(const char *path, int mode)
{
    if (!find_file(path, mode & W_OK ? O_WRONLY : O_RDONLY))
        return -1;
    return mode & X_OK ? fail_with(EACCES) : 0;
}

/* A file is in memory already, so a mapping is its own pages, and there is nothing to unmap. */
void *mmap(void *address, size_t length, int protection, int flags, int descriptor, off_t offset)
{
    (void)address;
    if (protection != PROT_READ || (flags & (MAP_ANONYMOUS | MAP_FIXED)))
        return (void *)libc_refuse("mmap", (long)MAP_FAILED);
    const struct reader *reader = reader_of_descriptor(descriptor);
    if (!reader)
        return MAP_FAILED;
    /* What follows the file's last page is another file's. */
    if (!length || offset < 0 || offset % PAGE_SIZE ||
        pages_for((size_t)offset) + pages_for(length) > pages_for(reader->size)) {
        errno = EINVAL;
        return MAP_FAILED;
    }
    return reader->stream._IO_read_base + offset;
}

int getpagesize(void)
{
    return PAGE_SIZE;
}

long sysconf(int name)
{
    return name == _SC_PAGESIZE ? getpagesize() : libc_refuse("sysconf", -1);
}

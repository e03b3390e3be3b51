/* Result folders. */
#include "profiler/host/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/host/status.h"

static struct named_file *find_file(const struct file_set *set, const char *name)
{
    for (size_t i = 0; i < set->count; i++)
        if (strcmp(set->files[i].name, name) == 0)
            return &set->files[i];
    return NULL;
}

const struct buffer *file_set_find(const struct file_set *set, const char *name)
{
    const struct named_file *file = find_file(set, name);
    return file ? &file->content : NULL;
}

void file_set_put(struct file_set *set, const char *name, const struct buffer *content)
{
    struct named_file *file = find_file(set, name);
    if (!file) {
        set->files = resize_array(set->files, set->count + 1, sizeof *set->files);
        file = &set->files[set->count++];
        *file = (struct named_file){.name = format_text("%s", name)};
    }
    buffer_clear(&file->content);
    buffer_add(&file->content, content->bytes, content->length);
}

bool write_all(int descriptor, const char *bytes, size_t count)
{
    while (count) {
        ssize_t written = write(descriptor, bytes, count);
        if (written >= 0) {
            bytes += written;
            count -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

static bool make_folders(const char *folder)
{
    char *path = format_text("%s/", folder);
    bool is_made = true;
    for (char *slash = path; is_made && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        is_made = mkdir(path, ACCESSPERMS) == 0 || errno == EEXIST;
        if (!is_made)
            print_error("cannot make the folder %s: %s", path, strerror(errno));
        *slash = '/';
    }
    free(path);
    return is_made;
}

static bool write_new_file(const char *path, const struct buffer *content)
{
    unlink(path);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (file < 0)
        return false;
    bool is_written = write_all(file, content->bytes, content->length);
    return close(file) == 0 && is_written;
}

/* Finds out before the first rename what would stop a later one. */
static bool is_replaceable(const char *path)
{
    struct stat facts;
    if (lstat(path, &facts) != 0 || !S_ISDIR(facts.st_mode))
        return true;
    errno = EISDIR;
    return false;
}

bool folder_write(const char *folder, const struct file_set *set)
{
    struct words hidden = {0}, final = {0};
    bool is_good = make_folders(folder);
    for (size_t i = 0; is_good && i < set->count; i++) {
        words_format(&hidden, "%s/.%s.%d", folder, set->files[i].name, getpid());
        words_format(&final, "%s/%s", folder, set->files[i].name);
        is_good = is_replaceable(final.items[i]) &&
                  write_new_file(hidden.items[i], &set->files[i].content);
        if (!is_good)
            print_error("cannot write %s: %s", final.items[i], strerror(errno));
    }
    for (size_t i = 0; i < hidden.count; i++) {
        if (is_good && rename(hidden.items[i], final.items[i]) != 0) {
            print_error("cannot write %s: %s", final.items[i], strerror(errno));
            is_good = false;
        }
        if (!is_good)
            unlink(hidden.items[i]);
    }
    words_free(&hidden);
    words_free(&final);
    return is_good;
}

bool folder_write_one(const char *folder, const char *name, const struct buffer *content)
{
    struct named_file file = {(char *)name, *content};
    return folder_write(folder, &(struct file_set){&file, 1});
}

void folder_require_writable(const char *folder)
{
    char *copy = format_text("%s", folder), *nearest = copy;
    while (access(nearest, F_OK) != 0 && errno == ENOENT && strcmp(nearest, ".") != 0)
        nearest = dirname(nearest);
    char *inside = format_text("%s/.", nearest);
    int error = access(inside, W_OK | X_OK) == 0 ? 0 : errno;
    free(inside);
    free(copy);
    if (error)
        fail(STATUS_FAILURE, "cannot write to the folder %s: %s", folder, strerror(error));
}

bool folder_has(const char *folder, const char *name)
{
    char *path = format_text("%s/%s", folder, name);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

void folder_remove(const char *folder, const char *name)
{
    char *path = format_text("%s/%s", folder, name);
    remove(path);
    free(path);
}

bool folder_read(const char *folder, const char *name, struct buffer *content)
{
    char *path = format_text("%s/%s", folder, name);
    bool is_read = buffer_read_file(content, path);
    free(path);
    return is_read;
}

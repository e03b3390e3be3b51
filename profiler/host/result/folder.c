/* Result folders. */
#include "profiler/host/result/folder.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "profiler/host/system/text.h"

static char *hidden_path(const char *folder, const char *name)
{
    const char *slash = strrchr(name, '/'), *last = slash ? slash + 1 : name;
    return g_strdup_printf("%s/%.*s.%s.%d", folder, (int)(last - name), name, last, getpid());
}

int folder_open_hidden(const char *folder, const char *name)
{
    g_autofree char *hidden = hidden_path(folder, name), *parent = g_path_get_dirname(hidden);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    /* A folder in the way would stop a rename, and by then others may have been made. */
    if (g_file_test(path, G_FILE_TEST_IS_DIR) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
        errno = EISDIR;
        return -1;
    }
    if (g_mkdir_with_parents(parent, ACCESSPERMS) != 0)
        return -1;
    unlink(hidden);
    return open(hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
}

GString *folder_read_hidden(const char *folder, const char *name)
{
    g_autofree char *hidden = hidden_path(folder, name);
    return file_read(hidden);
}

bool folder_rename_hidden(const char *folder, const char *name)
{
    g_autofree char *hidden = hidden_path(folder, name);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return rename(hidden, path) == 0;
}

void folder_discard_hidden(const char *folder, const char *name)
{
    g_autofree char *hidden = hidden_path(folder, name);
    unlink(hidden);
}

static bool write_hidden(const char *folder, const struct named_file *file)
{
    int output = folder_open_hidden(folder, file->name);
    if (output < 0)
        return false;
    bool is_written = write_all(output, file->content->str, file->content->len);
    return close(output) == 0 && is_written;
}

bool folder_write(const char *folder, const struct file_set *set)
{
    bool is_good = g_mkdir_with_parents(folder, ACCESSPERMS) == 0;
    if (!is_good)
        print_error("cannot make the folder %s: %s", folder, strerror(errno));
    for (size_t i = 0; is_good && i < set->count; i++)
        if (!(is_good = write_hidden(folder, &set->files[i])))
            print_error("cannot write %s/%s: %s", folder, set->files[i].name, strerror(errno));
    for (size_t i = 0; i < set->count; i++) {
        if (is_good && !(is_good = folder_rename_hidden(folder, set->files[i].name)))
            print_error("cannot write %s/%s: %s", folder, set->files[i].name, strerror(errno));
        folder_discard_hidden(folder, set->files[i].name);
    }
    return is_good;
}

void folder_require_writable(const char *folder)
{
    g_autofree char *copy = g_strdup(folder);
    char *nearest = copy;
    while (access(nearest, F_OK) != 0 && errno == ENOENT && strcmp(nearest, ".") != 0)
        nearest = dirname(nearest);
    g_autofree char *inside = g_strconcat(nearest, "/.", NULL);
    if (access(inside, W_OK | X_OK) != 0)
        fail(STATUS_FAILURE, "cannot write to the folder %s: %s", folder, strerror(errno));
}

bool folder_has(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return access(path, F_OK) == 0;
}

void folder_remove(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    remove(path);
}

GString *folder_read(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return file_read(path);
}

GString *folder_read_text(const char *folder, const char *name)
{
    g_autoptr(GString) bytes = folder_read(folder, name);
    GString *text = text_from_bytes(bytes);
    if (!text)
        fail(STATUS_FAILURE, "cannot read %s/%s: " TEXT_DAMAGED, folder, name);
    if (strlen(text->str) != text->len)
        fail(STATUS_FAILURE, "%s/%s holds a zero byte; save it as UTF-8 text", folder, name);
    return text;
}

/* A folder that cannot be opened gets its message when a file in it is used. */
static folder_lock lock_folder(const char *folder, int kind)
{
    folder_lock lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0 || flock(lock, kind | LOCK_NB) == 0)
        return lock;
    /* The wait may be long, so signals that would wait to be taken end it. */
    sigset_t none, blocked;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, &blocked);
    progress_show("waiting for another program that uses %s", folder);
    flock(lock, kind);
    progress_clear();
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    return lock;
}

folder_lock folder_lock_to_write(const char *folder)
{
    g_mkdir_with_parents(folder, ACCESSPERMS);
    return lock_folder(folder, LOCK_EX);
}

folder_lock folder_lock_to_read(const char *folder)
{
    return lock_folder(folder, LOCK_SH);
}

/* Reading, writing and sets of files. */
#include "profiler/host/system/file.h"

#include <fcntl.h>
#include <poll.h>
#include <zlib.h>

void file_require(const char *path)
{
    if (access(path, R_OK) != 0)
        fail(STATUS_FAILURE, "cannot read %s: %s", path, strerror(errno));
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        fail(STATUS_FAILURE, "%s is a folder, not a file", path);
}

GString *file_read(const char *path)
{
    g_autofree char *bytes = NULL;
    size_t length;
    GError *error = NULL;
    file_require(path);
    if (!g_file_get_contents(path, &bytes, &length, &error))
        fail(STATUS_FAILURE, "%s", error->message);
    return g_string_new_len(bytes, (gssize)length);
}

GString *file_read_gzip(const char *path)
{
    gzFile input = gzdopen(file_open_input(path), "rb");
    GString *bytes = g_string_new("");
    char chunk[BUFSIZ];
    for (int count; (count = gzread(input, chunk, sizeof chunk)) > 0;)
        g_string_append_len(bytes, chunk, count);
    gzclose(input);
    return bytes;
}

int file_open_input(const char *path)
{
    if (strcmp(path, "-") == 0)
        return STDIN_FILENO;
    file_require(path);
    int input = open(path, O_RDONLY | O_CLOEXEC);
    if (input < 0)
        fail(STATUS_FAILURE, "cannot read %s: %s", path, strerror(errno));
    return input;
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

GString *file_set_find(const struct file_set *set, const char *name)
{
    for (size_t i = 0; i < set->count; i++)
        if (strcmp(set->files[i].name, name) == 0)
            return set->files[i].content;
    return NULL;
}

void file_set_take(struct file_set *set, const char *name, GString *content)
{
    size_t at = 0;
    while (at < set->count && strcmp(set->files[at].name, name) != 0)
        at++;
    if (at == set->count) {
        set->files = g_renew(struct named_file, set->files, ++set->count);
        set->files[at].name = g_strdup(name);
    } else {
        g_string_free(set->files[at].content, true);
    }
    set->files[at].content = content;
}

void file_set_put(struct file_set *set, const char *name, const GString *content)
{
    file_set_take(set, name, g_string_new_len(content->str, (gssize)content->len));
}

void file_set_truncate(struct file_set *set, size_t count)
{
    for (; set->count > count; set->count--) {
        g_free(set->files[set->count - 1].name);
        g_string_free(set->files[set->count - 1].content, true);
    }
    set->files = g_renew(struct named_file, set->files, set->count);
}

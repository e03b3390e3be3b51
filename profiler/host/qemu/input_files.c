/* Reads input as bytes, within one limit for all of it. */
#include "profiler/host/qemu/input_files.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "profiler/base/input_pack.h"
#include "profiler/host/system/process.h"

enum {
    MAX_INPUT_MIB = 256,
    CHUNK_SIZE = 1 << 16,
    POLL_MS = 100,
    SECONDS_BEFORE_NOTE = 3
};

static bool is_standard_input(const char *path)
{
    return strcmp(path, PROF_STANDARD_INPUT_PATH) == 0;
}

static const char *name_of(const char *path)
{
    return is_standard_input(path) ? "standard input" : path;
}

static bool has_room(const struct input_files *inputs, size_t size)
{
    return inputs->size + size <= (size_t)MAX_INPUT_MIB << 20;
}

static void require_room(const struct input_files *inputs, const char *path, size_t size)
{
    if (!has_room(inputs, size))
        fail(STATUS_FAILURE, "%s is too large.\nA module's input is limited to %d MiB in all",
             name_of(path), MAX_INPUT_MIB);
}

/* A pipe may stay silent for ever, so signals and the time limit still count. */
static void await_bytes(int descriptor, const char *path, GTimer *timer, double timeout_seconds)
{
    static bool has_noted;
    struct pollfd wait = {descriptor, POLLIN, 0};
    do {
        double elapsed = g_timer_elapsed(timer, NULL);
        int caught = signals_take();
        if (caught)
            exit(STATUS_SIGNAL + caught);
        if (timeout_seconds > 0 && elapsed > timeout_seconds)
            fail(STATUS_TIMEOUT, "%s did not end within --timeout", name_of(path));
        if (elapsed > SECONDS_BEFORE_NOTE && !has_noted) {
            print_note("Waiting for the end of %s.", name_of(path));
            has_noted = true;
        }
    } while (poll(&wait, 1, POLL_MS) == 0);
}

void input_files_load(struct input_files *inputs, size_t index, double timeout_seconds)
{
    const char *path = inputs->files[index].path;
    int descriptor =
        is_standard_input(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_NONBLOCK);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        fail(STATUS_FAILURE, "cannot read %s: %s", name_of(path), strerror(errno));
    require_room(inputs, path, (size_t)status.st_size);
    off_t start = lseek(descriptor, 0, SEEK_CUR);
    GString *content = g_string_sized_new((size_t)status.st_size);
    g_autoptr(GTimer) timer = g_timer_new();
    for (ssize_t count = 1; count != 0;) {
        char chunk[CHUNK_SIZE];
        await_bytes(descriptor, path, timer, timeout_seconds);
        count = read(descriptor, chunk, sizeof chunk);
        if (count < 0 && errno != EAGAIN)
            fail(STATUS_FAILURE, "cannot read %s: %s", name_of(path), strerror(errno));
        g_string_append_len(content, chunk, MAX(count, 0));
        require_room(inputs, path, content->len);
    }
    lseek(descriptor, start, SEEK_SET); /* a shell's loop may be reading the same file */
    close(descriptor);
    inputs->files[index].content = content;
    inputs->size += content->len;
}

/* A path that is there already keeps its place. */
static size_t place_of(struct input_files *inputs, const char *path)
{
    for (size_t i = 0; i < inputs->count; i++)
        if (strcmp(inputs->files[i].path, path) == 0)
            return i;
    inputs->files = g_renew(struct input_file, inputs->files, inputs->count + 1);
    inputs->files[inputs->count] = (struct input_file){.path = path};
    return inputs->count++;
}

const GString *input_files_add(struct input_files *inputs, const char *path)
{
    size_t index = place_of(inputs, path);
    if (!inputs->files[index].content)
        input_files_load(inputs, index, 0);
    return inputs->files[index].content;
}

void input_files_offer(struct input_files *inputs, const char *path)
{
    struct stat status;
    bool is_stream = is_standard_input(path);
    if ((is_stream ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0)
        return;
    bool is_readable = is_stream ? (fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) != O_WRONLY
                                 : access(path, R_OK) == 0;
    if (S_ISREG(status.st_mode) && is_readable && has_room(inputs, (size_t)status.st_size))
        input_files_add(inputs, path);
    else if (S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
        place_of(inputs, path);
}

GString *input_files_pack(const struct input_files *inputs)
{
    static const char zeros[PROF_INPUT_ALIGNMENT];
    size_t table_size = sizeof(struct prof_input_pack) + inputs->count * sizeof(struct prof_input);
    struct prof_input_pack *table = g_malloc0(table_size);
    GString *pack = g_string_set_size(g_string_sized_new(inputs->size), table_size);
    table->count = (uint32_t)inputs->count;
    for (size_t i = 0; i < inputs->count; i++) {
        table->files[i].path_offset = (uint32_t)pack->len;
        g_string_append_c(g_string_append(pack, inputs->files[i].path), '\0');
    }
    for (size_t i = 0; i < inputs->count; i++) {
        const GString *content = inputs->files[i].content;
        if (!content)
            continue;
        g_string_append_len(pack, zeros, (gssize)(-pack->len % sizeof zeros));
        table->files[i].offset = (uint32_t)pack->len;
        table->files[i].size = (uint32_t)content->len;
        g_string_append_len(pack, content->str, (gssize)content->len);
    }
    memcpy(pack->str, table, table_size);
    g_free(table);
    return pack;
}

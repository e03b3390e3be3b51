/* Whole files, on disk and in memory. A file that cannot be read ends the program. */
#ifndef HOST_FILE_H
#define HOST_FILE_H

#include "profiler/host/system/message.h"

void file_require(const char *path);
GString *file_read(const char *path);

/* The same, but a file that gzip compressed is expanded, as far as it is whole. */
GString *file_read_gzip(const char *path);

/* Returns a descriptor to read from; "-" is standard input. */
int file_open_input(const char *path);

/* On failure errno tells why. */
bool write_all(int descriptor, const char *bytes, size_t count);

struct named_file {
    char *name;
    GString *content;
};

/* Start it zeroed. The files stay in the order in which they were added. */
struct file_set {
    struct named_file *files;
    size_t count;
};

/* Copies the name and the content, and replaces a file of that name. */
void file_set_put(struct file_set *set, const char *name, const GString *content);
/* The same, but the set gets the content itself. */
void file_set_take(struct file_set *set, const char *name, GString *content);
GString *file_set_find(const struct file_set *set, const char *name);

/* Frees all but the first `count` files. */
void file_set_truncate(struct file_set *set, size_t count);

#endif

/* Writes files into a result folder, all or none.
 *
 * Files are first written under hidden names and only then renamed, so a full disk or a crash
 * leaves the earlier ones whole, and a symbolic link in the folder is replaced, never followed. */
#ifndef HOST_FOLDER_H
#define HOST_FOLDER_H

#include "profiler/host/buffer.h"

#define DEFAULT_FOLDER "tickprof-out"

struct named_file {
    char *name;
    struct buffer content;
};

struct file_set {
    struct named_file *files;
    size_t count;
};

/* Both are copied. A file of that name already in the set is replaced. */
void file_set_put(struct file_set *set, const char *name, const struct buffer *content);
const struct buffer *file_set_find(const struct file_set *set, const char *name);

/* These make the folder if need be, and print the cause of a failure. */
bool folder_write(const char *folder, const struct file_set *set);
bool folder_write_one(const char *folder, const char *name, const struct buffer *content);

/* Ends the program now, rather than after a long run, if the folder could not be written. */
void folder_require_writable(const char *folder);

bool folder_has(const char *folder, const char *name);
void folder_remove(const char *folder, const char *name);
bool folder_read(const char *folder, const char *name, struct buffer *content);

bool write_all(int descriptor, const char *bytes, size_t count);

#endif

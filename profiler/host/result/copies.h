/* The copies of images and sources that let a result folder be moved.
 *
 * They lie in images/ and sources/, which a user may have files in too. So copies.txt lists those
 * that the launcher wrote, and only they are ever replaced or removed. */
#ifndef HOST_COPIES_H
#define HOST_COPIES_H

#include "profiler/host/result/folder.h"

enum {
    MAX_SOURCE_MIB = 16
};

/* A copy's place in the folder, to be freed. Whatever the text, it lies in that one subfolder. */
char *copies_image_name(const char *image, bool is_object);
char *copies_source_name(const char *path);

/* folder_write of both sets, after which the earlier copies are gone. */
bool copies_write(const char *folder, const struct file_set *files, const struct file_set *copies);

void copies_remove(const char *folder);

#endif

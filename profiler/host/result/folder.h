/* Writes files into a result folder, all or none.
 *
 * Files are first written under hidden names and only then renamed, so a full disk or a crash
 * leaves the earlier ones whole, and a symbolic link in the folder is replaced, never followed. */
#ifndef HOST_FOLDER_H
#define HOST_FOLDER_H

#include "profiler/host/system/file.h"

#define DEFAULT_FOLDER "tickprof-out"

/* Makes the folder if need be, and prints the cause of a failure. */
bool folder_write(const char *folder, const struct file_set *set);

/* Its steps, for a file that is written in pieces. After -1 or false, errno tells why. */
int folder_open_hidden(const char *folder, const char *name);
GString *folder_read_hidden(const char *folder, const char *name);
bool folder_rename_hidden(const char *folder, const char *name);
void folder_discard_hidden(const char *folder, const char *name);

/* Ends the program now, rather than after a long run, if the folder could not be written. */
void folder_require_writable(const char *folder);

bool folder_has(const char *folder, const char *name);
void folder_remove(const char *folder, const char *name);

/* A file that cannot be read ends the program. */
GString *folder_read(const char *folder, const char *name);
GString *folder_read_text(const char *folder, const char *name); /* as text_from_bytes */

/* Whoever changes a folder, or reads several of its files, first waits for its lock:
 *
 *     g_auto(folder_lock) lock = folder_lock_to_write(folder);
 *
 * That makes the folder. A process must not lock one folder twice. */
typedef int folder_lock;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(folder_lock, close, -1)
folder_lock folder_lock_to_write(const char *folder);
folder_lock folder_lock_to_read(const char *folder);

#endif

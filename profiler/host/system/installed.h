/* The files that come with the launcher. They are found from where the program itself is, so an
 * installed tree can be moved, and build/bin/tickprof works without being installed. */
#ifndef HOST_INSTALLED_H
#define HOST_INSTALLED_H

/* A file of share/tickprof, or of build/. The program ends if it is missing. Free the result. */
char *installed_file(const char *name);

/* The same, or NULL if it is missing. */
char *installed_file_if_any(const char *name);

/* A path below the folder that holds bin/. Free the result. */
char *installed_path(const char *path);

#endif

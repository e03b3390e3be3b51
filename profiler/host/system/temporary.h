/* One temporary folder at a time. It is removed when the launcher exits, if not before. */
#ifndef HOST_TEMPORARY_H
#define HOST_TEMPORARY_H

/* The path stays valid until the folder is removed. A failure ends the program. */
const char *temporary_folder_make(void);

/* With all that it holds. Harmless if there is none. */
void temporary_folder_remove(void);

#endif

/* Where ProfExport's files go on the host. */
#ifndef HOST_EXPORTS_H
#define HOST_EXPORTS_H

#include "profiler/host/report/capture.h"

/* Each is written as it is made, and takes its name only once it is whole. One that would make a
 * result in that folder untrue to its profile is refused. */
void exports_to_folder(const char *folder, struct capture *capture);

void exports_to_memory(struct file_set *files);

/* Several are stated in profile.pb, so that `diff` never takes their sum for one run. */
void exports_note_repeats(uint32_t count);

/* True once a file could not be written. */
bool exports_have_failed(void);

#endif

/* The launcher's side of a recording: it prepares the tape, watches it, and makes a capture of it.
 */
#ifndef HOST_RECORDER_H
#define HOST_RECORDER_H

#include "profiler/host/plugin/tape.h"
#include "profiler/host/report/capture.h"
#include "profiler/host/report/given_files.h"

struct recorder_request {
    enum prof_event event;
    uint32_t period; /* 0 for one that suits the event */
    uint32_t depth;
    const char *from, *until; /* functions, or NULL */
    bool repeats;             /* as in struct tape */
};

struct recorder {
    struct recorder_request request;
    GArray *images; /* struct given_file; the kernel comes first */
    bool uses_icount;
    int file;
    struct tape *tape; /* as far as the launcher wrote it, until recorder_finish */
};

/* It takes the images. A function that they lack ends the program. */
struct recorder *recorder_new(struct recorder_request request, GArray *images);

/* For the plugin to open, to be freed. */
char *recorder_path(const struct recorder *recorder);

/* True once the plugin has stopped for good, so that QEMU should be ended. */
bool recorder_has_ended(const struct recorder *recorder);

/* The process that has loaded the plugin, or 0 if none does so now. */
GPid recorder_qemu(const struct recorder *recorder);

/* `in_title` is for a terminal whose lines are the guest's. */
void recorder_show_progress(const struct recorder *recorder, double seconds, bool in_title);

/* ---- outcome.c. QEMU must have ended. ---- */

/* The capture, with its images named. NULL after an error that says why there is none. */
struct capture *recorder_finish(struct recorder *recorder);

PROF_INLINE struct image_file *recorder_file(const struct recorder *recorder, uint32_t image)
{
    return g_array_index(recorder->images, struct given_file, image).file;
}

#endif

/* A result: a folder with a capture, its exports, and result.txt, which says how `run` made them.
 *
 * result.txt holds the checksum of its profile.csv, so that it is never applied to a profile that
 * was saved over that one later. */
#ifndef HOST_RESULT_H
#define HOST_RESULT_H

#include "profiler/host/result/facts.h"
#include "profiler/host/result/folder.h"

#define RESULT_FACTS "result.txt"
#define RESULT_CSV "profile.csv"
#define RESULT_PPROF "profile.pb"
#define RESULT_FOLDED "profile.folded"
#define RESULT_SVG "profile.svg"
#define SECTIONS_CSV "sections.csv"
#define PARTIAL_FOLDER "partial"
#define CAPTURE_FOLDER "capture"
#define RESULT_IS_OLDER "The last run into %s failed; this is the result before it."

/* True if the folder holds a profile, and not that of a failed run. */
bool result_is_good(const char *folder);

/* True if the folder's result.txt was written for this profile.csv. */
bool result_describes(const char *folder, const GString *csv);

/* Replaces the folder's result with `exports` and `copies`. Returns false after a message. */
bool result_save(const char *folder, struct file_set *exports, const struct file_set *copies,
                 const struct run_facts *facts);

/* Where a capture from the shell goes, to be freed: the folder, unless it holds a run's result. */
char *result_folder_for_capture(const char *folder);

/* Says what a reader of the folder's capture could not tell from it, and returns the repeats. */
uint32_t result_print_notes(const char *folder);

#endif

/* Names the user code in a capture, which holds only its addresses. */
#ifndef HOST_PROGRAMS_H
#define HOST_PROGRAMS_H

#include "profiler/host/report/capture.h"
#include "profiler/host/report/given_files.h"

/* Whether a file that is none of the profile's images is meant as a user program. */
bool program_has_run(const struct prof_profile *profile, const struct given_file *given);

/* Adds it as an image, and gives it the user code of its tasks. If it has none, or the capture
 * shows that they ran something else, the program ends. */
void program_add(struct capture *capture, const struct given_file *given);

#endif

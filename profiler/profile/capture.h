/* The capture, profile.tick: a whole profile as bytes. docs/captures.md describes the format. */
#ifndef PROF_PROFILE_CAPTURE_H
#define PROF_PROFILE_CAPTURE_H

#include "profiler/profile/coder.h"
#include "profiler/profile/profile.h"

#define PROF_CAPTURE_NAME "profile.tick"
#define PROF_CAPTURE_MAGIC "TICKPROF"
#define PROF_RECORDING_VERSION 3 /* version 2, and then a recording's part */
#define PROF_CAPTURE_VERSION 4   /* of any other profile */

/* What a capture may hold. */
#define PROF_CAPTURE_MAX_SAMPLE_BYTES ((uint64_t)2 << 30) /* once they are read */
#define PROF_CAPTURE_MAX_IMAGES 4096                      /* and as many mappings */
#define PROF_CAPTURE_MAX_KINDS 64

/* PROF_ERROR_MEMORY comes before anything is written. PROF_ERROR_FORMAT means that the profile is
 * past the limits, and what was written is no capture. */
enum prof_status prof_write_capture(const struct prof_profile *profile, struct prof_arena *arena,
                                    struct prof_sink *out);

/* Trusts nothing in the bytes. The profile lives in the arena's scratch memory, and its images have
 * no tables yet. Returns NULL, or what is wrong, as in "is cut short". */
const char *prof_read_capture(const void *bytes, size_t size, struct prof_arena *arena,
                              struct prof_profile *profile);

/* ---- The parts of the format, for capture.c. ---- */

/* What the samples so far let both sides predict. */
struct prof_sample_model;

/* NULL if scratch memory has run out. */
struct prof_sample_model *prof_new_sample_model(struct prof_arena *arena,
                                                const struct prof_profile *profile);

/* One CPU's samples of one kind, which have their memory already. */
void prof_code_samples(struct prof_coder *coder, struct prof_sample_model *model,
                       const struct prof_kind *kind, uint32_t cpu);

void prof_code_weights(struct prof_coder *coder, struct prof_profile *profile);
void prof_code_sections(struct prof_coder *coder, struct prof_section_profile *all);

#endif

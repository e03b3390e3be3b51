/* As much of Protocol Buffers' encoding as profile.proto needs. */
#ifndef PROF_EXPORT_PROTOBUF_H
#define PROF_EXPORT_PROTOBUF_H

#include "profiler/base/sink.h"
#include "profiler/image/tables.h"

/* The longest is a location: 12 bytes for each of its frames, and a few fields. */
#define PROF_MAX_MESSAGE ((PROF_MAX_INLINE_DEPTH + 1) * 12 + 96)

/* Fields of the outermost message, collected until their length is known. */
struct prof_message {
    struct prof_sink *out;
    uint32_t length;
    uint8_t bytes[PROF_MAX_MESSAGE];
};

void prof_message_varint(struct prof_message *message, uint64_t value);

/* A field of 0 is left out, which means the same. */
void prof_message_number(struct prof_message *message, uint32_t field, uint64_t value);

/* Between these two goes a nested message or a packed list. The first returns the second's mark. */
uint32_t prof_message_begin(struct prof_message *message, uint32_t field);
void prof_message_end(struct prof_message *message, uint32_t mark);

/* Writes what has been collected, and starts afresh. */
void prof_message_send(struct prof_message *message);

/* Writes a string field of any length. The message must be empty. */
void prof_message_send_string(struct prof_message *message, uint32_t field, const char *string);

/* The numbers of the fields of pprof's profile.proto that we write. */
enum prof_pprof_field {
    PROF_PB_SAMPLE_TYPE = 1,
    PROF_PB_SAMPLE = 2,
    PROF_PB_MAPPING = 3,
    PROF_PB_LOCATION = 4,
    PROF_PB_FUNCTION = 5,
    PROF_PB_STRING = 6,
    PROF_PB_DURATION = 10,
    PROF_PB_PERIOD_TYPE = 11,
    PROF_PB_PERIOD = 12,
    PROF_PB_COMMENT = 13,

    PROF_PB_TYPE_NAME = 1,
    PROF_PB_TYPE_UNIT = 2,

    PROF_PB_SAMPLE_LOCATIONS = 1,
    PROF_PB_SAMPLE_VALUES = 2,
    PROF_PB_SAMPLE_LABEL = 3,

    PROF_PB_LABEL_KEY = 1,
    PROF_PB_LABEL_STRING = 2,
    PROF_PB_LABEL_NUMBER = 3,
    PROF_PB_LABEL_UNIT = 4,

    PROF_PB_ID = 1, /* of a mapping, a location or a function */

    PROF_PB_MAPPING_START = 2,
    PROF_PB_MAPPING_LIMIT = 3,
    PROF_PB_MAPPING_FILE = 5,
    PROF_PB_MAPPING_HAS_FUNCTIONS = 7,
    PROF_PB_MAPPING_HAS_FILES = 8,
    PROF_PB_MAPPING_HAS_LINES = 9,
    PROF_PB_MAPPING_HAS_INLINED = 10,

    PROF_PB_LOCATION_MAPPING = 2,
    PROF_PB_LOCATION_ADDRESS = 3,
    PROF_PB_LOCATION_LINE = 4,

    PROF_PB_LINE_FUNCTION = 1,
    PROF_PB_LINE_NUMBER = 2,

    PROF_PB_FUNCTION_NAME = 2,
    PROF_PB_FUNCTION_SYSTEM_NAME = 3,
    PROF_PB_FUNCTION_FILE = 4,
    PROF_PB_FUNCTION_START_LINE = 5
};

#endif

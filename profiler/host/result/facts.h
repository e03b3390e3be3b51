/* How a profile was taken: the lines of result.txt, and the comments of profile.pb.
 *
 * Both are lines of key=value. A reader skips lines that it does not know, so one can be added
 * within a version. */
#ifndef HOST_FACTS_H
#define HOST_FACTS_H

#include "profiler/host/system/message.h"

/* The two comments that are sentences. */
#define FACT_WARNING "warning: "
#define FACT_PROFILER_TIME "profiler time: "

struct run_facts {
    char mode[16]; /* empty if unknown */
    uint32_t rate, depth, repeats;
    int status;                  /* the launcher's */
    bool is_complete;            /* every repeat ran to its end */
    bool has_loader;             /* loading the module is in the profile, as in release 1.0 */
    uint64_t cycles;             /* simulated, of all repeats; 0 if they were not counted */
    uint32_t period, plugin_api; /* of a recording, and of its QEMU; 0 for ticks */
    char *kinds; /* the weighted ones, as in files' names, each after a space; or NULL. Only written
                  */
    char caches[80]; /* the shapes that were simulated */
};

/* -1 unless the key has one value, and that is a whole number. */
int64_t facts_number(const GString *lines, const char *key);

/* Adds what follows `prefix` on each line that starts with it, unless `found` has that already. */
void facts_collect(const GString *lines, const char *prefix, GPtrArray *found);

/* The text of result.txt. It repeats the sentences among `comments`, so that it needs no pprof. */
GString *facts_format(const struct run_facts *facts, const GString *comments, uint32_t checksum);

/* False if result.txt is damaged, or of another version. */
bool facts_parse(const GString *lines, struct run_facts *facts);

/* Sets only the mode and the rate. */
void facts_parse_clock(const GString *lines, struct run_facts *facts);

/* Of profile.csv. Line ends are left out, since a checkout on Windows may change them. */
uint32_t facts_checksum(const GString *csv);

#endif

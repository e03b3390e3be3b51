/* The branch predictor. Zero it to start. Each function learns the outcome that it is given, and
 * returns true if it had foreseen it. */
#ifndef PLUGIN_PREDICTOR_H
#define PLUGIN_PREDICTOR_H

#include <stdbool.h>
#include <stdint.h>

enum {
    PREDICTOR_COUNTERS = 16384,
    PREDICTOR_HISTORY_BITS = 12,
    PREDICTOR_TARGETS = 512
};

struct predictor {
    uint32_t history; /* the last conditional branches, a bit each */
    uint8_t counters[PREDICTOR_COUNTERS];
    uint64_t targets[PREDICTOR_TARGETS];
};

/* Gshare: a two-bit counter, chosen by the address and the history. */
bool predict_direction(struct predictor *predictor, uint64_t address, bool is_taken);

/* An indirect jump or call is expected to go where it went last. */
bool predict_target(struct predictor *predictor, uint64_t address, uint64_t target);

#endif

#include "profiler/host/plugin/predictor.h"

enum {
    NEVER_TAKEN = 0,
    MOSTLY_TAKEN = 2,
    ALWAYS_TAKEN = 3
};

bool predict_direction(struct predictor *predictor, uint64_t address, bool is_taken)
{
    uint8_t *counter = &predictor->counters[(address ^ predictor->history) % PREDICTOR_COUNTERS];
    bool was_foreseen = (*counter >= MOSTLY_TAKEN) == is_taken;
    if (is_taken && *counter < ALWAYS_TAKEN)
        ++*counter;
    if (!is_taken && *counter > NEVER_TAKEN)
        --*counter;
    predictor->history = (predictor->history << 1 | is_taken) % (1U << PREDICTOR_HISTORY_BITS);
    return was_foreseen;
}

bool predict_target(struct predictor *predictor, uint64_t address, uint64_t target)
{
    uint64_t *last = &predictor->targets[address % PREDICTOR_TARGETS];
    bool was_foreseen = *last == target;
    *last = target;
    return was_foreseen;
}

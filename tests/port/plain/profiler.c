#include "../kernel.h"

void profiler_setup(void)
{
}

void profiler_tick(const struct trap_frame *frame)
{
    (void)frame;
}

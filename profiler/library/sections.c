#include "profiler/library/sections.h"

#include "profiler/library/library.h"

enum prof_status prof_require_sections(void)
{
    if (prof_has_sections())
        return PROF_OK;
    if (prof_port.cpu_count > 1 && !prof_port.current_cpu)
        return prof_fail(PROF_ERROR_UNSUPPORTED, "sections on several CPUs need `current_cpu`");
    return prof_fail(PROF_ERROR_MEMORY,
                     "the profiler's block has no room for sections; 128 KiB a CPU would do");
}

enum prof_status prof_lock_sections(void)
{
    enum prof_status status = prof_lock();
    if (status == PROF_OK && (status = prof_require_sections()) != PROF_OK)
        prof_unlock();
    return status;
}

#include "profiler/library/sections.h"

#include "profiler/library/library.h"

enum prof_status prof_require_sections(const char *command)
{
    if (prof_has_sections())
        return PROF_OK;
    if (prof_port.cpu_count > 1 && !prof_port.current_cpu)
        return prof_fail(PROF_ERROR_UNSUPPORTED, "%s: sections on several CPUs need `current_cpu`",
                         command);
    return prof_fail(PROF_ERROR_MEMORY, "%s: sections need a larger block; 128 KiB a CPU would do",
                     command);
}

enum prof_status prof_lock_sections(const char *command)
{
    enum prof_status status = prof_lock();
    if (status == PROF_OK && (status = prof_require_sections(command)) != PROF_OK)
        prof_unlock();
    return status;
}

/* Attaching and detaching the library, and its lock. */
#include "profiler/core/library.h"

#include "profiler/core/clock.h"
#include "profiler/core/memory.h"
#include "profiler/image/map.h"
#include "profiler/sample/session.h"
#include "profiler/section/table.h"

struct prof_port prof_host;
uint32_t prof_attachments;

/* Stands in for the port's lock where it has none. */
static bool library_in_use;

enum prof_status prof_lock(void)
{
    if (!prof_host.memory)
        return PROF_ERROR_NOT_READY;
    if (prof_host.lock)
        prof_host.lock();
    else if (__atomic_exchange_n(&library_in_use, true, __ATOMIC_ACQUIRE))
        return PROF_ERROR_BUSY;
    return PROF_OK;
}

void prof_unlock(void)
{
    prof_scratch_reset();
    if (prof_host.unlock)
        prof_host.unlock();
    else
        __atomic_store_n(&library_in_use, false, __ATOMIC_RELEASE);
}

bool prof_cancelled(void)
{
    return prof_host.cancelled && prof_host.cancelled();
}

static void forget_port(void)
{
#if PROF_WITH_SECTIONS
    prof_sections_exit();
#endif
    prof_session_exit();
    prof_map_reset();
    prof_memory_init(NULL, 0);
    __builtin_memset(&prof_host, 0, sizeof prof_host);
}

enum prof_status prof_init(const struct prof_port *port)
{
    if (prof_host.memory)
        return PROF_ERROR_BUSY;
    if (!port || !port->write || !port->lock != !port->unlock)
        return PROF_ERROR_ARGUMENT;
    if (!port->memory)
        return PROF_ERROR_MEMORY;
    if (port->cpu_count > PROF_MAX_CPUS)
        return PROF_ERROR_CPU;

    prof_host = *port;
    prof_attachments++;
    if (!prof_host.cpu_count)
        prof_host.cpu_count = 1;
    prof_memory_init(port->memory, port->memory_size);
    prof_clock_detect();

    enum prof_status status = prof_session_init();
    if (status != PROF_OK)
        forget_port();
#if PROF_WITH_SECTIONS
    else
        prof_sections_init();
#endif
    return status;
}

enum prof_status prof_exit(void)
{
    enum prof_status status = prof_stop();
    if (status == PROF_OK)
        forget_port();
    return status;
}

/* Attaching and detaching the library, its lock, and starting and stopping. */
#include "profiler/library/library.h"

#include "profiler/library/report.h"
#include "profiler/library/sections.h"
#include "profiler/record/session.h"
#include "profiler/record/weights.h"
#include "profiler/section/table.h"

enum {
    LIBRARY_DETACHED,
    LIBRARY_CHANGING, /* in prof_init or prof_exit */
    LIBRARY_ATTACHED  /* plus the number of calls that are inside */
};

static uint32_t library_state;

/* Stands in for the port's lock where it has none. */
static bool library_in_use;

static bool change_state(uint32_t *from, uint32_t to)
{
    return __atomic_compare_exchange_n(&library_state, from, to, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

bool prof_enter(void)
{
    for (uint32_t state = LIBRARY_ATTACHED; state >= LIBRARY_ATTACHED;) {
        if (change_state(&state, state + 1))
            return true;
    }
    return false;
}

void prof_leave(void)
{
    __atomic_fetch_sub(&library_state, 1, __ATOMIC_RELEASE);
}

enum prof_status prof_lock(void)
{
    if (!prof_enter())
        return PROF_ERROR_NOT_READY;
    if (prof_port.lock) {
        prof_port.lock();
    } else if (__atomic_exchange_n(&library_in_use, true, __ATOMIC_ACQUIRE)) {
        prof_leave();
        return PROF_ERROR_BUSY;
    }
    return PROF_OK;
}

void prof_unlock(void)
{
    prof_arena_release(&prof_block, 0);
    if (prof_port.unlock)
        prof_port.unlock();
    else
        PROF_STORE(library_in_use, false);
    prof_leave();
}

enum prof_status prof_pause_sampling(void)
{
    enum prof_status status = prof_lock();
    if (status == PROF_OK)
        prof_session_pause();
    return status;
}

void prof_resume_sampling(void)
{
    prof_session_resume();
    prof_unlock();
}

static enum prof_status attach_port(const struct prof_port *port)
{
    if (!port || !port->write || !port->lock != !port->unlock)
        return PROF_ERROR_ARGUMENT;
    if (!port->memory)
        return PROF_ERROR_MEMORY;
    if (port->cpu_count > PROF_MAX_CPUS)
        return PROF_ERROR_CPU;

    prof_set_port(port);
    prof_live_clock = (struct prof_clock){prof_clock_detect(), port->tsc_hz};
    prof_view_state = (struct prof_view_state){0};
    enum prof_status status = prof_session_init();
    if (PROF_WITH_SECTIONS && status == PROF_OK)
        prof_sections_init();
    return status;
}

enum prof_status prof_init(const struct prof_port *port)
{
    if (!change_state(&(uint32_t){LIBRARY_DETACHED}, LIBRARY_CHANGING))
        return PROF_ERROR_BUSY;
    enum prof_status status = attach_port(port);
    PROF_STORE(library_state, status == PROF_OK ? LIBRARY_ATTACHED : LIBRARY_DETACHED);
    return status;
}

enum prof_status prof_exit(void)
{
    if (PROF_WITH_SECTIONS)
        prof_overlay_stop(); /* its task would keep coming back */
    uint32_t state = LIBRARY_ATTACHED;
    if (!change_state(&state, LIBRARY_CHANGING))
        return state == LIBRARY_DETACHED ? PROF_ERROR_NOT_READY : PROF_ERROR_BUSY;
    if (PROF_WITH_SECTIONS)
        prof_sections_exit(); /* first, since counting markers read the recorders */
    prof_session_exit();
    PROF_STORE(library_state, LIBRARY_DETACHED);
    return PROF_OK;
}

const char *prof_machine_clock(void)
{
    return prof_clock_name(&prof_live_clock);
}

bool prof_is_sampling(void)
{
    return __atomic_load_n(&prof_live.is_running, __ATOMIC_RELAXED);
}

enum prof_status prof_start_numbered(const char *command, const uint32_t *depth, uint32_t cpu,
                                     uint32_t rate_hz, const struct prof_text *with,
                                     uint64_t *number)
{
    enum prof_status status = prof_lock();
    if (status != PROF_OK)
        return status;
    uint32_t chosen = depth ? *depth : prof_advised_depth();
    if (PROF_WITH_WEIGHTS && with && !depth)
        chosen = prof_depth_for_weights(chosen);
    status = prof_session_start(command, chosen, cpu, rate_hz, with);
    if (status == PROF_OK) {
        *number = prof_live.number;
        prof_images_forget_samples();
        prof_session_resume();
    }
    prof_unlock();
    return status;
}

enum prof_status prof_start(uint32_t depth, uint32_t cpu, uint32_t rate_hz)
{
    return prof_start_numbered("prof_start", &depth, cpu, rate_hz, NULL, &(uint64_t){0});
}

enum prof_status prof_stop(void)
{
    enum prof_status status = prof_lock();
    if (status == PROF_OK) {
        prof_session_stop();
        prof_unlock();
    }
    return status;
}

bool prof_stop_numbered(uint64_t number)
{
    if (prof_lock() != PROF_OK)
        return false;
    bool is_current = prof_live.number == number;
    if (is_current)
        prof_session_stop();
    prof_unlock();
    return is_current;
}

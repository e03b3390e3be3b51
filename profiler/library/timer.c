/* Gives the port its timer after prof_init, or arms it again. */
#include "profiler/library/library.h"
#include "profiler/record/session.h"

enum prof_status prof_set_timer(const struct prof_timer *timer)
{
    if (!timer)
        return PROF_ERROR_ARGUMENT;
    enum prof_status status = prof_pause_sampling();
    if (status != PROF_OK)
        return status;
    if (prof_live.is_running && timer != prof_port.timer)
        status = prof_fail(PROF_ERROR_BUSY, "prof_set_timer: another tick's profile is running");
    else
        prof_port.timer = timer;
    if (!prof_live.number)
        prof_session_note_timer();
    prof_resume_sampling();
    return status;
}

/* In a build without sections, marked code and its port still link, and the calls do nothing. */
#include "profiler/library/library.h"

#if !PROF_WITH_SECTIONS

void prof_section_begin(struct prof_marker *marker)
{
    (void)marker;
}

void prof_section_end(struct prof_marker *marker)
{
    (void)marker;
}

void prof_section_note(struct prof_marker *marker, const char *unit, uint64_t value)
{
    (void)marker;
    (void)unit;
    (void)value;
}

uint32_t prof_program_begin(void)
{
    return 0;
}

void prof_program_end(uint32_t token)
{
    (void)token;
}

void prof_task_end(void)
{
}

#endif

/* Sections in a capture, with the checks that profile/sections.h asks for. */
#include "profiler/profile/capture.h"
#include "profiler/profile/sections.h"

#define PROF_CAPTURE_MAX_LISTED 4096 /* problems, and labels */
#define PROF_CAPTURE_MAX_SPANS (1U << 24)

static void code_numbers(struct prof_coder *coder, uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        PROF_CODE(coder, numbers[i]);
}

static void code_frame_times(struct prof_coder *coder, struct prof_frame_times *times)
{
    PROF_CODE(coder, times->total);
    PROF_CODE(coder, times->last);
    PROF_CODE(coder, times->worst);
}

static void code_section(struct prof_coder *coder, struct prof_section_totals *section)
{
    PROF_CODE_STRING(coder, section->name);
    for (uint32_t unit = 0; unit < PROF_MAX_UNITS; unit++)
        PROF_CODE_STRING(coder, section->units[unit]);
    PROF_CODE(coder, section->parent);
    PROF_CODE(coder, section->flags);
    struct prof_event_counts *counts = &section->counts;
    uint64_t *const figures[] = {&section->calls,        &section->recursive_calls,
                                 &section->overruns,     &section->total,
                                 &section->self,         &section->elapsed,
                                 &section->in_parent,    &section->shortest,
                                 &section->longest,      &section->expected,
                                 &counts->calls,         &counts->recursive_calls,
                                 &counts->spoiled_calls, &counts->sampled_calls};
    for (size_t i = 0; i < PROF_COUNT_OF(figures); i++)
        PROF_CODE(coder, *figures[i]);
    code_numbers(coder, section->work, PROF_MAX_UNITS);
    code_frame_times(coder, &section->frames);
    code_numbers(coder, counts->events, PROF_COUNTERS);
    code_numbers(coder, counts->work, PROF_MAX_UNITS);
}

static void code_section_summary(struct prof_coder *coder, struct prof_section_profile *all)
{
    PROF_CODE(coder, all->limits.sections);
    PROF_CODE(coder, all->limits.depth);
    PROF_CODE(coder, all->limits.stacks);
    PROF_CODE(coder, all->limits.spans);
    PROF_CODE(coder, all->limits.problems);
    PROF_CODE_AT_MOST(coder, all->counters.preset, PROF_PRESET_OFF);
    PROF_CODE(coder, all->counters.counted);
    PROF_CODE(coder, all->counters.cycles_are_clock);
    PROF_CODE(coder, all->counters.is_simulated);
    PROF_CODE_STRING(coder, all->counters.source);
    PROF_CODE(coder, all->reset_at);
    PROF_CODE(coder, all->total);
    PROF_CODE(coder, all->unlisted_problems);
    PROF_CODE(coder, all->spans_lost_before);
    PROF_CODE(coder, all->frame_count);
    code_frame_times(coder, &all->frames);
    PROF_CODE(coder, all->several_tasks_mark_frames);
    PROF_CODE_AT_MOST(coder, all->section_count, PROF_MAX_SECTIONS);
    PROF_CODE_AT_MOST(coder, all->problem_count, PROF_CAPTURE_MAX_LISTED);
    PROF_CODE_AT_MOST(coder, all->exclusion_count, PROF_MAX_EXCLUSIONS);
    PROF_CODE_AT_MOST(coder, all->span_count, PROF_CAPTURE_MAX_SPANS);
    PROF_CODE_AT_MOST(coder, all->label_count, PROF_CAPTURE_MAX_LISTED);
}

static void code_spans(struct prof_coder *coder, struct prof_section_profile *all)
{
    struct prof_section_span *spans = PROF_CODE_ARRAY(coder, all->spans, all->span_count);
    for (uint32_t i = 0; spans && i < all->span_count; i++) {
        uint64_t end = prof_code_near(coder, spans[i].ended_at, i ? spans[i - 1].ended_at : 0);
        uint64_t start = end - prof_code_number(coder, end - spans[i].began_at, end);
        if (!coder->out)
            spans[i] = (struct prof_section_span){.began_at = start, .ended_at = end};
        PROF_CODE(coder, spans[i].task_id);
        PROF_CODE(coder, spans[i].section);
        PROF_CODE_AT_MOST(coder, spans[i].cpu, all->cpu_count - 1);
        prof_code_check(coder, spans[i].section < all->section_count);
    }
}

void prof_code_sections(struct prof_coder *coder, struct prof_section_profile *all)
{
    code_section_summary(coder, all);
    uint32_t count = all->section_count;
    struct prof_section_totals *sections = PROF_CODE_ARRAY(coder, all->sections, count);
    for (uint32_t i = 0; sections && i < count; i++) {
        code_section(coder, &sections[i]);
        prof_code_check(coder, sections[i].parent < count || sections[i].parent == PROF_NO_SECTION);
    }
    struct prof_problem *problems = PROF_CODE_ARRAY(coder, all->problems, all->problem_count);
    for (uint32_t i = 0; problems && i < all->problem_count; i++) {
        PROF_CODE(coder, problems[i].count);
        PROF_CODE_AT_MOST(coder, problems[i].kind, PROF_PROBLEM_KINDS - 1);
        PROF_CODE_STRING(coder, problems[i].name);
        PROF_CODE_STRING(coder, problems[i].other);
    }
    struct prof_exclusion *exclusions =
        PROF_CODE_ARRAY(coder, all->exclusions, all->exclusion_count);
    for (uint32_t i = 0; exclusions && i < all->exclusion_count; i++) {
        PROF_CODE(coder, exclusions[i].inner);
        PROF_CODE(coder, exclusions[i].outer);
        prof_code_check(coder, exclusions[i].inner < count && exclusions[i].outer < count);
    }
    struct prof_task_label *labels = PROF_CODE_ARRAY(coder, all->labels, all->label_count);
    for (uint32_t i = 0; labels && i < all->label_count; i++) {
        PROF_CODE(coder, labels[i].id);
        PROF_CODE_STRING(coder, labels[i].name);
    }
    code_spans(coder, all);
}

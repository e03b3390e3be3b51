#include "profiler/section/table.h"

/* A name in the library's own memory, which can be read under the lock. */
struct copied_name {
    uint64_t hash;
    char text[PROF_SECTION_NAME_SIZE];
};

uint64_t prof_sections_lock(void)
{
    uint64_t flags = prof_interrupts_off();
    while (__atomic_exchange_n(&prof_sections.lock, true, __ATOMIC_ACQUIRE))
        prof_spin_hint();
    return flags;
}

void prof_sections_unlock(uint64_t flags)
{
    PROF_STORE(prof_sections.lock, false);
    prof_interrupts_restore(flags);
}

const char *prof_section_name(uint32_t section)
{
    return prof_sections.sections[section].name;
}

void prof_sections_changed(void)
{
    prof_sections.epoch += PROF_EPOCH_STEP;
    for (uint32_t cpu = 0; cpu < prof_port.cpu_count; cpu++)
        prof_section_cpus[cpu].fast_epoch = PROF_NO_EPOCH;
}

void prof_section_clear(struct prof_section *section)
{
    section->version++;
    section->cleared_at = prof_cycles();
    section->total_at_frame = 0;
    section->frames = (struct prof_frame_times){0};
    section->parent = PROF_PARENT_UNKNOWN;
    section->used = false;
    for (uint32_t unit = 0; unit < PROF_MAX_UNITS; unit++)
        section->units[unit][0] = '\0';
}

bool prof_section_is_excluded(uint32_t inner, uint32_t outer)
{
    for (uint32_t i = 0; i < prof_sections.exclusion_count; i++) {
        struct prof_exclusion pair = prof_sections.exclusions[i];
        if ((inner == PROF_NO_SECTION || pair.inner == inner) &&
            (outer == PROF_NO_SECTION || pair.outer == outer))
            return true;
    }
    return false;
}

bool prof_section_is_open(uint32_t index)
{
    for (uint32_t i = 0; i < prof_sections.limits.stacks; i++)
        if (PROF_LOAD(prof_sections.stacks[i]->is_open[index]))
            return true;
    return false;
}

bool prof_section_is_needed(uint32_t index)
{
    const struct prof_section *section = &prof_sections.sections[index];
    return section->used || section->breaks || section->probed ||
           index == prof_sections.interrupt_section ||
           prof_section_is_excluded(index, PROF_NO_SECTION) ||
           prof_section_is_excluded(PROF_NO_SECTION, index) || prof_section_is_open(index);
}

static uint32_t free_section_entry(void)
{
    if (prof_sections.count < prof_sections.limits.sections)
        return prof_sections.count++;
    for (uint32_t index = 0; index < prof_sections.count; index++) {
        if (!prof_section_is_needed(index)) {
            prof_sections_changed(); /* or the fast path would add to the old name's statistics */
            return index;
        }
    }
    return PROF_NO_SECTION;
}

static void copy_section_name(struct copied_name *copy, const char *name)
{
    if (!name || !*name)
        name = "(no name)";
    copy->hash = prof_string_hash(name);
    prof_string_copy(copy->text, sizeof copy->text, name);
}

static uint32_t find_section_named(const struct copied_name *name)
{
    for (uint32_t index = 0; index < prof_sections.count; index++) {
        const struct prof_section *section = &prof_sections.sections[index];
        if (section->hash == name->hash && prof_string_equal(section->name, name->text))
            return index;
    }
    return PROF_NO_SECTION;
}

static uint32_t add_section_named(const struct copied_name *name)
{
    uint32_t index = free_section_entry();
    if (index == PROF_NO_SECTION)
        return index;
    struct prof_section *section = &prof_sections.sections[index];
    prof_section_clear(section);
    section->hash = name->hash;
    section->expected = 0;
    section->closes_frames = prof_string_equal(name->text, "frame");
    prof_string_copy(section->name, sizeof section->name, name->text);
    return index;
}

static uint64_t key_of_section(uint32_t index)
{
    const struct prof_section *section = &prof_sections.sections[index];
    bool slow = section->closes_frames || section->breaks ||
                prof_section_is_excluded(index, PROF_NO_SECTION);
    return prof_sections.epoch + index + (slow ? PROF_KEY_SLOW : 0);
}

uint32_t prof_section_of_marker(struct prof_marker *marker)
{
    uint64_t key = PROF_LOAD(marker->key), offset = key - prof_sections.epoch;
    if (offset < PROF_EPOCH_STEP && offset % PROF_KEY_SLOW < prof_sections.count)
        return offset % PROF_KEY_SLOW;

    struct copied_name copy;
    copy_section_name(&copy, marker->name);
    uint64_t flags = prof_sections_lock();
    uint32_t index = find_section_named(&copy);
    if (index == PROF_NO_SECTION)
        index = add_section_named(&copy);
    if (index != PROF_NO_SECTION) {
        prof_sections.sections[index].used = true;
        key = key_of_section(index);
    }
    bool is_first_use = !prof_sections.in_use;
    prof_sections.in_use = true;
    prof_sections_unlock(flags);
    PROF_STORE(marker->key, key);
    if (is_first_use && prof_port.sections && prof_port.sections->first_use)
        prof_port.sections->first_use();
    return index;
}

static struct prof_problem *entry_for_problem(enum prof_problem_kind kind, const char *name,
                                              const char *other)
{
    uint32_t of_this_kind = 0;
    struct prof_problem *problem = prof_sections.problems;
    for (; problem < prof_sections.problems + prof_sections.problem_count; problem++) {
        if (problem->kind != kind)
            continue;
        if (prof_string_equal(problem->name, name) && prof_string_equal(problem->other, other))
            return problem;
        of_this_kind++;
    }
    /* A flood of one kind must leave room for the others. */
    uint32_t most = prof_sections.limits.problems;
    if (prof_sections.problem_count == most || of_this_kind > most / 4)
        return NULL;
    prof_sections.problem_count++;
    problem->kind = kind;
    problem->count = 0;
    prof_string_copy(problem->name, sizeof problem->name, name);
    prof_string_copy(problem->other, sizeof problem->other, other);
    return problem;
}

void prof_section_problem(enum prof_problem_kind kind, const char *name, const char *other)
{
    struct copied_name copy;
    char other_copy[PROF_SECTION_NAME_SIZE];
    copy_section_name(&copy, name);
    prof_string_copy(other_copy, sizeof other_copy, other);

    uint64_t flags = prof_sections_lock();
    struct prof_problem *problem = entry_for_problem(kind, copy.text, other_copy);
    if (problem)
        problem->count++;
    else
        prof_sections.unlisted_problems++;
    prof_sections_unlock(flags);
}

#include "profiler/section/table.h"

#include "profiler/core/text.h"

/* A name in the library's own memory, which can be read under the lock. */
struct prof_section_name {
    uint64_t hash;
    char text[PROF_SECTION_NAME_SIZE];
};

struct prof_section_cpu *prof_section_cpu(void)
{
    return &prof_sections.cpus[prof_host.cpu_count > 1 ? prof_host.current_cpu() : 0];
}

uint64_t prof_sections_lock(void)
{
    uint64_t flags = prof_interrupts_off();
    while (__atomic_exchange_n(&prof_sections.lock, true, __ATOMIC_ACQUIRE))
        prof_spin_hint();
    return flags;
}

void prof_sections_unlock(uint64_t flags)
{
    __atomic_store_n(&prof_sections.lock, false, __ATOMIC_RELEASE);
    prof_interrupts_restore(flags);
}

void prof_sections_changed(void)
{
    __atomic_add_fetch(&prof_sections.epoch, PROF_EPOCH_STEP, __ATOMIC_SEQ_CST);
    for (uint32_t cpu = 0; cpu < prof_host.cpu_count; cpu++)
        __atomic_store_n(&prof_sections.cpus[cpu].fast_keys, 0, __ATOMIC_SEQ_CST);
}

void prof_section_clear(struct prof_section *section)
{
    section->incarnation++;
    section->cleared_at = prof_cycles();
    section->total_at_frame = section->last_frame = section->worst_frame = section->in_frames = 0;
    section->parent = PROF_PARENT_UNKNOWN;
    section->used = false;
    for (uint32_t unit = 0; unit < PROF_MAX_UNITS; unit++)
        section->units[unit][0] = '\0';
    /* Or a call that another CPU has open would end by the fast path, into the old figures. */
    ptrdiff_t index = section - prof_sections.sections;
    for (uint32_t cpu = 0; cpu < prof_host.cpu_count; cpu++)
        __atomic_store_n(&prof_sections.cpus[cpu].figures[index].usual_range, 0, __ATOMIC_RELAXED);
}

bool prof_section_is_excluded(uint32_t inner, uint32_t outer)
{
    for (uint32_t i = 0; i < prof_sections.exclusion_count; i++) {
        const struct prof_exclusion *pair = &prof_sections.exclusions[i];
        if ((inner == PROF_NO_SECTION || pair->inner == inner) &&
            (outer == PROF_NO_SECTION || pair->outer == outer))
            return true;
    }
    return false;
}

bool prof_section_is_needed(uint32_t index)
{
    const struct prof_section *section = &prof_sections.sections[index];
    if (section->used || section->breaks || section->probed ||
        index == prof_sections.interrupt_section ||
        prof_section_is_excluded(index, PROF_NO_SECTION) ||
        prof_section_is_excluded(PROF_NO_SECTION, index))
        return true;
    for (uint32_t i = 0; i < prof_sections.limits.stacks; i++)
        if (prof_sections.stacks[i]->is_open[index])
            return true;
    return false;
}

static uint32_t free_section_entry(void)
{
    if (prof_sections.count < prof_sections.limits.sections)
        return prof_sections.count++;
    for (uint32_t index = 0; index < prof_sections.count; index++)
        if (!prof_section_is_needed(index))
            return index;
    return PROF_NO_SECTION;
}

static void copy_section_name(struct prof_section_name *copy, const char *name)
{
    if (!name || !*name)
        name = "(no name)";
    copy->hash = prof_string_hash(name);
    prof_string_copy(copy->text, sizeof copy->text, name);
}

static uint32_t find_section_named(const struct prof_section_name *name)
{
    for (uint32_t index = 0; index < prof_sections.count; index++) {
        const struct prof_section *section = &prof_sections.sections[index];
        if (section->hash == name->hash && prof_string_equal(section->name, name->text))
            return index;
    }
    return PROF_NO_SECTION;
}

static uint32_t add_section_named(const struct prof_section_name *name)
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

uint32_t prof_section_find(const char *name)
{
    struct prof_section_name copy;
    copy_section_name(&copy, name);
    uint64_t flags = prof_sections_lock();
    uint32_t index = find_section_named(&copy);
    prof_sections_unlock(flags);
    return index;
}

static uint64_t key_of_section(uint32_t index)
{
    const struct prof_section *section = &prof_sections.sections[index];
    bool general = section->closes_frames || section->breaks ||
                   prof_section_is_excluded(index, PROF_NO_SECTION);
    return prof_sections.epoch + index + (general ? PROF_KEY_GENERAL : 0);
}

static uint32_t make_section(const char *name, uint64_t *key)
{
    struct prof_section_name copy;
    copy_section_name(&copy, name);
    uint64_t flags = prof_sections_lock();
    uint32_t index = find_section_named(&copy);
    if (index == PROF_NO_SECTION)
        index = add_section_named(&copy);
    if (index != PROF_NO_SECTION) {
        prof_sections.sections[index].used = true;
        *key = key_of_section(index);
    }
    bool is_first_use = !prof_sections.in_use;
    prof_sections.in_use = true;
    prof_sections_unlock(flags);
    if (is_first_use && prof_host.sections && prof_host.sections->first_use)
        prof_host.sections->first_use();
    return index;
}

uint32_t prof_section_make(const char *name)
{
    uint64_t key;
    return make_section(name, &key);
}

uint32_t prof_section_of_site(struct prof_marker *site)
{
    uint64_t key = __atomic_load_n(&site->key, __ATOMIC_RELAXED);
    uint64_t offset = key - __atomic_load_n(&prof_sections.epoch, __ATOMIC_RELAXED);
    if (offset < PROF_EPOCH_STEP && offset % PROF_KEY_GENERAL < prof_sections.count)
        return offset % PROF_KEY_GENERAL;
    uint32_t index = make_section(site->name, &key);
    __atomic_store_n(&site->key, key, __ATOMIC_RELAXED);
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
    struct prof_section_name copy;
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

/* Section, and the commands that change how sections are timed. */
#include "shell/commands/sections.h"

#include "profiler/section/settings.h"
#include "profiler/section/stacks.h"
#include "profiler/section/summary.h"
#include "profiler/section/table.h"
#include "shell/table.h"

static const char *typed_section_name(uint32_t section)
{
    return prof_sections.sections[section].name;
}

void prof_section_names(prof_name_visitor *visit, void *context)
{
    for (uint32_t section = 0; section < prof_sections.count; section++)
        if (prof_section_is_needed(section))
            visit(context, typed_section_name(section));
}

enum prof_status prof_find_typed_section(const struct prof_typed_name *name, uint32_t *section)
{
    struct prof_nearest nearest = {.wanted = prof_text_of(name->text)};
    for (*section = 0; *section < prof_sections.count; ++*section) {
        if (!prof_section_is_needed(*section))
            continue;
        if (prof_string_equal(typed_section_name(*section), name->text))
            return PROF_OK;
        prof_nearest_offer(&nearest, typed_section_name(*section));
    }
    prof_print_error_prefix();
    prof_print("No section is named \"%s\".", name->text);
    prof_nearest_print(&nearest);
    prof_print(nearest.count ? "\n" : " Sections lists them.\n");
    return PROF_ERROR_NOT_FOUND;
}

static enum prof_status make_named_section(const struct prof_typed_name *name, uint32_t *section)
{
    enum prof_status status = prof_require_sections();
    *section = PROF_NO_SECTION;
    if (status != PROF_OK)
        return status;
    size_t length = prof_text_of(name->text).length;
    if (length == 0 || length >= PROF_SECTION_NAME_SIZE)
        return prof_fail(PROF_ERROR_ARGUMENT, "a section's name must have 1 to %u bytes",
                         PROF_SECTION_NAME_SIZE - 1);
    *section = prof_section_make(name->text);
    if (*section != PROF_NO_SECTION)
        return PROF_OK;
    return prof_fail(PROF_ERROR_MEMORY,
                     "no room for %s: the limit is %u sections; see SectionReset", name->text,
                     prof_sections.limits.sections);
}

enum prof_status prof_make_typed_section(const struct prof_arguments *arguments, uint32_t index,
                                         uint32_t *section)
{
    struct prof_typed_name name;
    prof_argument_copy(arguments, index, name.text, sizeof name.text);
    return make_named_section(&name, section);
}

enum {
    TIMED_NAME,
    TIMED_COMMAND
};
static const struct prof_parameter timed_parameters[] = {
    [TIMED_NAME] = PROF_SECTION_PARAMETER("name", "The section"),
    [TIMED_COMMAND] = {.name = "command",
                       .kind = PROF_PARAMETER_COMMAND,
                       .required = true,
                       .help = "What to time"},
};

static enum prof_status run_timed(const struct prof_arguments *arguments)
{
    uint32_t section;
    enum prof_status status = prof_make_typed_section(arguments, TIMED_NAME, &section);
    if (status != PROF_OK)
        return status;

    /* The shell's time around the command is nobody's `Other`. */
    struct prof_marker site = {typed_section_name(section), 0};
    prof_unmark_task();
    prof_section_begin(&site);
    uint32_t token = prof_program_begin();
    status = prof_run_nested(arguments);
    prof_program_end(token);
    prof_section_end(&site);
    prof_unmark_task();
    return status;
}

static const struct prof_command timed_command = {
    .name = "Section",
    .summary = "Times a command as a section, for Sections to show",
    .example = "Section packing Run zlib",
    .run = run_timed,
    PROF_PARAMETERS(timed_parameters)};

static enum prof_status run_section_reset(const struct prof_arguments *arguments)
{
    (void)arguments;
    enum prof_status status = prof_require_sections();
    if (status == PROF_OK)
        prof_sections_reset();
    return status;
}

static const struct prof_command section_reset_command = {
    .name = "SectionReset",
    .summary = "Clears the figures; probes and other settings stay",
    .example = "SectionReset",
    .run = run_section_reset};

enum {
    EXCLUDE_INNER,
    EXCLUDE_OUTER
};
static const struct prof_parameter exclude_parameters[] = {
    [EXCLUDE_INNER] = PROF_SECTION_PARAMETER("inner", "The section to leave out, such as a wait"),
    [EXCLUDE_OUTER] = PROF_SECTION_PARAMETER("outer", "The section that it runs in"),
};

static enum prof_status run_section_exclude(const struct prof_arguments *arguments)
{
    uint32_t inner, outer;
    enum prof_status status = prof_make_typed_section(arguments, EXCLUDE_INNER, &inner);
    if (status == PROF_OK)
        status = prof_make_typed_section(arguments, EXCLUDE_OUTER, &outer);
    if (status != PROF_OK)
        return status;
    if (inner == outer)
        return prof_fail(PROF_ERROR_ARGUMENT, "inner and outer are both %s; they must differ",
                         typed_section_name(inner));
    if (!prof_section_exclude(inner, outer))
        return prof_fail(PROF_ERROR_MEMORY, "the limit is %u exclusions; see SectionRemove",
                         PROF_MAX_EXCLUSIONS);
    return PROF_OK;
}

static const struct prof_command section_exclude_command = {
    .name = "SectionExclude",
    .summary = "From now on, time in inner does not count in outer",
    .example = "SectionExclude vsync frame",
    .run = run_section_exclude,
    PROF_PARAMETERS(exclude_parameters)};

static const struct prof_parameter one_section_parameter[] = {
    PROF_SECTION_PARAMETER("name", "The section")};

static enum prof_status run_section_irq(const struct prof_arguments *arguments)
{
    uint32_t section;
    enum prof_status status = prof_make_typed_section(arguments, 0, &section);
    uint32_t before = prof_sections.interrupt_section;
    if (status != PROF_OK)
        return status;
    if (before != PROF_NO_SECTION && before != section)
        prof_note("interrupts no longer count in %s", typed_section_name(before));
    prof_section_set_interrupts(section);
    return PROF_OK;
}

static const struct prof_command section_irq_command = {.name = "SectionIrq",
                                                        .summary =
                                                            "Times interrupt handlers as a section",
                                                        .example = "SectionIrq irq",
                                                        .run = run_section_irq,
                                                        PROF_PARAMETERS(one_section_parameter)};

static const struct prof_parameter break_parameters[] = {
    {.name = "names",
     .kind = PROF_PARAMETER_WORDS,
     .required = true,
     .names = prof_section_names,
     .help = "The sections to pause at; SectionRemove undoes it"}};

static enum prof_status run_section_break(const struct prof_arguments *arguments)
{
    if (!prof_host.sections || !prof_host.sections->pause)
        return prof_fail(PROF_ERROR_UNSUPPORTED, "this kernel's port cannot pause a task");
    struct prof_text word;
    for (size_t position = 0; prof_argument_next_word(arguments, 0, &position, &word);) {
        struct prof_typed_name name;
        uint32_t section = PROF_NO_SECTION;
        prof_word_decode(word, name.text, sizeof name.text);
        enum prof_status status = make_named_section(&name, &section);
        if (status != PROF_OK)
            return status;
        prof_section_set_break(section, true);
    }
    return PROF_OK;
}

static const struct prof_command section_break_command = {
    .name = "SectionBreak",
    .summary = "Pauses a task at a section, with its stack and registers",
    .example = "SectionBreak draw",
    .run = run_section_break,
    PROF_PARAMETERS(break_parameters)};

static enum prof_status run_section_remove(const struct prof_arguments *arguments)
{
    struct prof_typed_name name;
    uint32_t section;
    prof_argument_copy(arguments, 0, name.text, sizeof name.text);
    enum prof_status status = prof_require_sections();
    if (status != PROF_OK || (status = prof_find_typed_section(&name, &section)) != PROF_OK)
        return status;
    if (prof_host.sections && prof_host.sections->remove_probes)
        prof_host.sections->remove_probes(name.text);
    prof_section_remove(section);
    return PROF_OK;
}

static const struct prof_command section_remove_command = {
    .name = "SectionRemove",
    .summary = "Forgets a section: figures, probes, exclusions and break",
    .example = "SectionRemove draw",
    .run = run_section_remove,
    PROF_PARAMETERS(one_section_parameter)};

static const struct prof_command *const section_command_list[] = {
    &prof_sections_command, &timed_command,           &section_reset_command,
    &prof_overlay_command,  &section_exclude_command, &section_irq_command,
    &section_break_command, &section_remove_command,  NULL};

const struct prof_command_group prof_section_commands = {"Sections", section_command_list};

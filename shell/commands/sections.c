/* Section, and the commands that change how sections are timed. */
#include "shell/commands/sections.h"

#include "profiler/library/library.h"
#include "profiler/library/sections.h"
#include "profiler/section/stacks.h"
#include "profiler/section/table.h"
#include "shell/table.h"

static enum prof_status unlock_with(enum prof_status status)
{
    prof_unlock();
    return status;
}

static enum prof_status make_named_section(const struct prof_arguments *arguments,
                                           const struct prof_typed_name *name, uint32_t *section)
{
    *section = PROF_NO_SECTION;
    size_t length = prof_text_of(name->text).length;
    if (length == 0 || length >= PROF_SECTION_NAME_SIZE)
        return prof_fail(PROF_ERROR_ARGUMENT, "%s: a section's name must have 1 to %u bytes",
                         arguments->command->name, PROF_SECTION_NAME_SIZE - 1);
    *section = prof_section_of_marker(&(struct prof_marker){name->text, 0});
    if (*section != PROF_NO_SECTION)
        return PROF_OK;
    return prof_fail(PROF_ERROR_MEMORY,
                     "%s: no room for %s:\nthe limit is %u sections; see SectionReset",
                     arguments->command->name, name->text, prof_sections.limits.sections);
}

static enum prof_status make_argument_section(const struct prof_arguments *arguments,
                                              uint32_t index, uint32_t *section)
{
    struct prof_typed_name name;
    prof_argument_copy(arguments, index, name.text, sizeof name.text);
    return make_named_section(arguments, &name, section);
}

enum prof_status prof_argument_section(const struct prof_arguments *arguments, uint32_t index,
                                       uint32_t *section)
{
    enum prof_status status = prof_lock_sections(arguments->command->name);
    return status == PROF_OK ? unlock_with(make_argument_section(arguments, index, section))
                             : status;
}

enum {
    TIMED_NAME,
    TIMED_COMMAND
};
static const struct prof_parameter timed_parameters[] = {
    [TIMED_NAME] = PROF_SECTION_PARAMETER("name", "The section"),
    [TIMED_COMMAND] = PROF_PARAMETER(COMMAND, "command", "What to time", .required = true),
};

static enum prof_status run_timed(const struct prof_arguments *arguments)
{
    uint32_t section;
    enum prof_status status = prof_argument_section(arguments, TIMED_NAME, &section);
    if (status != PROF_OK)
        return status;

    struct prof_typed_name name;
    prof_argument_copy(arguments, TIMED_NAME, name.text, sizeof name.text);

    /* Unmarking keeps the shell's own time around the command out of `Other`. */
    struct prof_marker marker = {name.text, 0};
    prof_unmark_task();
    prof_section_begin(&marker);
    uint32_t token = prof_program_begin();
    status = prof_run_nested(arguments);
    prof_program_end(token);
    prof_section_end(&marker);
    prof_unmark_task();
    return status;
}

static const struct prof_command timed_command =
    PROF_COMMAND("Section", "Times a command as a section, for Sections to show",
                 "Section packing Run zlib", run_timed, PROF_PARAMETERS(timed_parameters));

static enum prof_status run_section_reset(const struct prof_arguments *arguments)
{
    enum prof_status status = prof_lock_sections(arguments->command->name);
    if (status != PROF_OK)
        return status;
    prof_sections_reset();
    return unlock_with(PROF_OK);
}

static const struct prof_command section_reset_command =
    PROF_COMMAND("SectionReset", "Clears the figures; probes and other settings stay",
                 "SectionReset", run_section_reset);

enum {
    EXCLUDE_INNER,
    EXCLUDE_OUTER
};
static const struct prof_parameter exclude_parameters[] = {
    [EXCLUDE_INNER] = PROF_SECTION_PARAMETER("inner", "The section to leave out, such as a wait"),
    [EXCLUDE_OUTER] = PROF_SECTION_PARAMETER("outer", "The section that it runs in"),
};

static enum prof_status exclude_section(const struct prof_arguments *arguments)
{
    uint32_t inner, outer;
    enum prof_status status = make_argument_section(arguments, EXCLUDE_INNER, &inner);
    if (status == PROF_OK)
        status = make_argument_section(arguments, EXCLUDE_OUTER, &outer);
    if (status != PROF_OK)
        return status;
    if (inner == outer)
        return prof_fail(PROF_ERROR_ARGUMENT,
                         "SectionExclude: inner and outer are both %s; they must differ",
                         prof_section_name(inner));
    if (!prof_section_exclude(inner, outer))
        return prof_fail(PROF_ERROR_MEMORY,
                         "SectionExclude: the limit is %u exclusions; see SectionRemove",
                         PROF_MAX_EXCLUSIONS);
    return PROF_OK;
}

static enum prof_status run_section_exclude(const struct prof_arguments *arguments)
{
    enum prof_status status = prof_lock_sections(arguments->command->name);
    return status == PROF_OK ? unlock_with(exclude_section(arguments)) : status;
}

static const struct prof_command section_exclude_command = PROF_COMMAND(
    "SectionExclude", "From now on, time in inner does not count in outer",
    "SectionExclude vsync frame", run_section_exclude, PROF_PARAMETERS(exclude_parameters));

static const struct prof_parameter one_section_parameter[] = {
    PROF_SECTION_PARAMETER("name", "The section")};

static enum prof_status run_section_irq(const struct prof_arguments *arguments)
{
    uint32_t section;
    enum prof_status status = prof_lock_sections(arguments->command->name);
    if (status != PROF_OK)
        return status;
    if ((status = make_argument_section(arguments, 0, &section)) != PROF_OK)
        return unlock_with(status);
    uint32_t before = prof_sections.interrupt_section;
    if (before != PROF_NO_SECTION && before != section)
        prof_note("interrupts no longer count in %s", prof_section_name(before));
    prof_section_set_interrupts(section);
    return unlock_with(PROF_OK);
}

static const struct prof_command section_irq_command =
    PROF_COMMAND("SectionIrq", "Times interrupt handlers as a section", "SectionIrq irq",
                 run_section_irq, PROF_PARAMETERS(one_section_parameter));

static const struct prof_parameter break_parameters[] = {
    PROF_PARAMETER(WORDS, "names", "The sections to pause at; SectionRemove undoes it",
                   .required = true, .names = prof_section_names)};

static enum prof_status set_section_breaks(const struct prof_arguments *arguments)
{
    if (!prof_port.sections || !prof_port.sections->pause)
        return prof_fail(PROF_ERROR_UNSUPPORTED,
                         "SectionBreak: this kernel's port cannot pause a task");
    struct prof_text word;
    for (size_t position = 0; prof_argument_next_word(arguments, 0, &position, &word);) {
        struct prof_typed_name name;
        uint32_t section = PROF_NO_SECTION;
        prof_word_decode(word, name.text, sizeof name.text);
        enum prof_status status = make_named_section(arguments, &name, &section);
        if (status != PROF_OK)
            return status;
        prof_section_set_break(section, true);
    }
    return PROF_OK;
}

static enum prof_status run_section_break(const struct prof_arguments *arguments)
{
    enum prof_status status = prof_lock_sections(arguments->command->name);
    return status == PROF_OK ? unlock_with(set_section_breaks(arguments)) : status;
}

static const struct prof_command section_break_command =
    PROF_COMMAND("SectionBreak", "Pauses a task at a section, with its stack and registers",
                 "SectionBreak draw", run_section_break, PROF_PARAMETERS(break_parameters));

static enum prof_status run_section_remove(const struct prof_arguments *arguments)
{
    struct prof_typed_name name;
    uint32_t section = PROF_NO_SECTION;
    prof_argument_copy(arguments, 0, name.text, sizeof name.text);
    enum prof_status status = prof_lock_sections(arguments->command->name);
    if (status != PROF_OK)
        return status;
    const struct prof_section_profile *profile = prof_sections_snapshot(&prof_block, false);
    status = profile ? prof_find_typed_section("SectionRemove", profile, &name, &section)
                     : prof_fail(PROF_ERROR_MEMORY,
                                 "SectionRemove: the profiler's block is too small for this");
    if (status != PROF_OK)
        return unlock_with(status);
    if (prof_port.sections && prof_port.sections->remove_probes)
        prof_port.sections->remove_probes(name.text);
    prof_section_remove(section);
    return unlock_with(PROF_OK);
}

static const struct prof_command section_remove_command =
    PROF_COMMAND("SectionRemove", "Forgets a section: figures, probes, exclusions and break",
                 "SectionRemove draw", run_section_remove, PROF_PARAMETERS(one_section_parameter));

enum {
    OVERLAY_STATE,
    OVERLAY_UNIT
};
static const struct prof_parameter overlay_parameters[] = {
    [OVERLAY_STATE] = PROF_PARAMETER(SWITCH, "state", "Whether to show the bars", .preset = true),
    [OVERLAY_UNIT] = PROF_UNIT_PARAMETER(false),
};

static enum prof_status run_overlay(const struct prof_arguments *arguments)
{
    if (!prof_argument_number(arguments, OVERLAY_STATE)) {
        prof_overlay_stop();
        return PROF_OK;
    }
    enum prof_time_unit unit;
    enum prof_status status = prof_lock_sections(arguments->command->name);
    if (status != PROF_OK)
        return status;
    status = prof_argument_time_unit(arguments, OVERLAY_UNIT, prof_port.tsc_hz, &unit);
    return unlock_with(status == PROF_OK ? prof_overlay_start(unit) : status);
}

static const struct prof_command overlay_command =
    PROF_COMMAND("SectionOsd", "Keeps live bars of each frame's sections over the console",
                 "SectionOsd ON us", run_overlay, PROF_PARAMETERS(overlay_parameters));

static const struct prof_command *const section_command_list[] = {
    &prof_sections_command, &timed_command,           &section_reset_command,
    &overlay_command,       &section_exclude_command, &section_irq_command,
    &section_break_command, &section_remove_command,  NULL};

const struct prof_command_group prof_section_commands = {"Sections", section_command_list};

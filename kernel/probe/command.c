/* SectionProbe. */
#include "kernel/probe/place.h"
#include "kernel/probe/probe.h"
#include "profiler/base/declare.h"
#include "profiler/base/port.h"

static void image_names(prof_name_visitor *visit, void *context)
{
    visit(context, "kernel");
    for (const struct file *file = files(); file; file = file->next)
        visit(context, file->name);
}

enum {
    PROBE_NAME,
    PROBE_FUNCTION,
    PROBE_IF,
    PROBE_BEGIN,
    PROBE_END,
    PROBE_IN
};
static const struct prof_parameter probe_parameters[] = {
    [PROBE_NAME] =
        PROF_PARAMETER(TEXT, "name", "The section", .required = true, .names = prof_section_names),
    [PROBE_FUNCTION] = PROF_PARAMETER(TEXT, "function",
                                      "The function to time; else the one called as the section is",
                                      .names = place_function_names),
    [PROBE_IF] = PROF_PARAMETER(TEXT, "if", "Only when this holds, as rdi>100, esi==-1 or arg2&4"),
    [PROBE_BEGIN] =
        PROF_PARAMETER(TEXT, "begin", "From here: function+offset, file.c:line or an address",
                       .named_only = true, .names = place_function_names),
    [PROBE_END] = PROF_PARAMETER(TEXT, "end", "Up to here", .named_only = true,
                                 .names = place_function_names),
    [PROBE_IN] = PROF_PARAMETER(TEXT, "in", "Only in this module, or in the kernel",
                                .named_only = true, .names = image_names),
};

static enum prof_status read_request(const struct prof_arguments *arguments,
                                     struct place_request *request)
{
    *request = (struct place_request){prof_argument_text(arguments, PROBE_BEGIN),
                                      prof_argument_text(arguments, PROBE_END),
                                      prof_argument_text(arguments, PROBE_IN)};
    bool has_function = prof_argument_given(arguments, PROBE_FUNCTION);
    bool is_range =
        prof_argument_given(arguments, PROBE_BEGIN) || prof_argument_given(arguments, PROBE_END);
    if (is_range && (has_function || !request->begin.length || !request->end.length))
        return prof_fail(PROF_ERROR_ARGUMENT,
                         "SectionProbe: give either a function, or both begin= and end=");
    if (request->image.length && !prof_text_is(request->image, "kernel") &&
        !file_named(request->image))
        return prof_fail(PROF_ERROR_NOT_FOUND,
                         "SectionProbe: in=%.*s must be kernel, or a name that Modules lists",
                         PROF_TEXT_ARGS(request->image));
    if (!is_range)
        request->begin = prof_argument_text(arguments, has_function ? PROBE_FUNCTION : PROBE_NAME);
    return PROF_OK;
}

static enum prof_status run_probe(const struct prof_arguments *arguments)
{
    struct place_request request;
    struct condition condition = {0};
    enum prof_status status = read_request(arguments, &request);
    if (status != PROF_OK)
        return status;
    if (prof_argument_given(arguments, PROBE_IF) &&
        !condition_parse(&condition, prof_argument_text(arguments, PROBE_IF)))
        return PROF_ERROR_ARGUMENT;

    struct probe_place places[MAX_PLACES];
    uint32_t count = places_find(&request, places);
    uint32_t section;
    if (!count)
        return PROF_ERROR_ARGUMENT;
    status = prof_argument_section(arguments, PROBE_NAME, &section);
    if (status != PROF_OK)
        return status;
    return probes_add(section, places, count, condition) ? PROF_OK : PROF_ERROR_FAILED;
}

static const struct prof_command section_probe_command = PROF_COMMAND(
    "SectionProbe", "Times a function, or a range of code, with no rebuild",
    "SectionProbe pack deflate if=esi==4", run_probe, PROF_PARAMETERS(probe_parameters));

static const struct prof_command *const commands[] = {&section_probe_command, &section_go_command,
                                                      NULL};

const struct prof_command_group probe_commands = {"Probes", commands};

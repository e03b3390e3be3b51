/* ProfExport. */
#include "profiler/core/print.h"
#include "profiler/export/export.h"
#include "profiler/export/sections.h"
#include "profiler/report/footer.h"
#include "shell/commands/sampling.h"
#include "shell/table.h"

static const char *const export_formats[] = {"folded",   "pprof", "svg", "csv", "trace",
#if PROF_WITH_SECTIONS
                                             "sections",
#endif
                                             NULL};
static prof_view *const export_views[] = {prof_export_folded, prof_export_pprof, prof_export_svg,
                                          prof_export_csv, prof_export_trace};

enum {
    EXPORT_FORMAT,
    EXPORT_FILTER
};
static const struct prof_parameter export_parameters[] = {
    [EXPORT_FORMAT] = {.name = "format",
                       .kind = PROF_PARAMETER_CHOICE,
                       .choices = export_formats,
                       .required = true,
                       .help = "The kind of file"},
    [EXPORT_FILTER] = PROF_FILTER_PARAMETERS,
};

static enum prof_status export_with_footer(struct prof_tally *tally, const void *format)
{
    enum prof_status status = export_views[*(const uint32_t *)format](tally, NULL);
    if (status == PROF_OK)
        prof_print_footer(tally, true);
    return status;
}

static enum prof_status export_format(uint32_t format, const struct prof_filter *filter)
{
#if PROF_WITH_SECTIONS
    if (format == PROF_COUNT_OF(export_views))
        return prof_export_sections();
    if (export_views[format] == prof_export_trace && !prof_session.number)
        return prof_export_section_trace();
#endif
    return prof_show(filter, export_with_footer, &format);
}

static enum prof_status run_export(const struct prof_arguments *arguments)
{
    uint32_t format = prof_argument_number(arguments, EXPORT_FORMAT);
    struct prof_filter filter = prof_argument_filter(arguments, EXPORT_FILTER);
    enum prof_status status = export_format(format, &filter);
    /* An empty view is an answer, but a script must not go on as if it had its file. */
    if (status == PROF_ERROR_NO_SAMPLES)
        return prof_fail(PROF_ERROR_FAILED,
                         "ProfExport %s: there are no samples; take some with Profile or Prof",
                         export_formats[format]);
    return status;
}

static const struct prof_command export_command = {
    .name = "ProfExport",
    .summary = "Sends a file for other tools down the serial port",
    .example = "ProfExport svg",
    .run = run_export,
    PROF_PARAMETERS(export_parameters)};

static const struct prof_command *const export_command_list[] = {&export_command, NULL};

const struct prof_command_group prof_export_commands = {"Exports", export_command_list};

/* ProfExport. */
#include "profiler/base/port.h"
#include "profiler/export/export.h"
#include "profiler/library/block.h"
#include "profiler/profile/capture.h"
#include "profiler/view/page.h"
#include "shell/commands/sampling.h"
#include "shell/commands/sections.h"
#include "shell/table.h"

enum export_format {
    EXPORT_FOLDED,
    EXPORT_PPROF,
    EXPORT_SVG,
    EXPORT_CSV,
    EXPORT_TRACE,
    EXPORT_RAW,
    EXPORT_SECTIONS
};

static const char *const export_formats[] = {"folded",   "pprof", "svg", "csv", "trace", "raw",
#if PROF_WITH_SECTIONS
                                             "sections",
#endif
                                             NULL};

static const struct sample_export {
    const char *stem, *extension;
    prof_view *write;
} sample_exports[] = {[EXPORT_FOLDED] = {"profile", "folded", prof_export_folded},
                      [EXPORT_PPROF] = {"profile", "pb", prof_export_pprof},
                      [EXPORT_SVG] = {"profile", "svg", prof_export_svg},
                      [EXPORT_CSV] = {"profile", "csv", prof_export_csv},
                      [EXPORT_TRACE] = {"trace", "json", prof_export_trace}};

enum {
    EXPORT_FORMAT,
    EXPORT_FILTER,
    EXPORT_INLINE = EXPORT_FILTER + PROF_FRAME_PARAMETER_COUNT - 1
};
static const struct prof_parameter export_parameters[] = {
    [EXPORT_FORMAT] = PROF_PARAMETER(
        CHOICE, "format", "The kind of file; raw is the whole profile, for tickprof report",
        .choices = export_formats, .required = true),
    [EXPORT_FILTER] = PROF_FRAME_PARAMETERS,
};

/* As profile.svg, or profile-waits.svg. It lasts until the next export. */
static PROF_NOINLINE const char *name_of_file(const struct prof_tally *tally,
                                              const struct sample_export *export)
{
    static char name[sizeof "profile-.folded" + sizeof(struct prof_plain_name)];
    if (prof_is_of_all_time(tally))
        return prof_format_string(name, sizeof name, "%s.%s", export->stem, export->extension);
    return prof_format_string(name, sizeof name, "%s-%s.%s", export->stem,
                              prof_kind_in_file_name(prof_kind_name(tally)).text,
                              export->extension);
}

static enum prof_status send_tally(struct prof_tally *tally, struct prof_sink *out,
                                   const void *options)
{
    const struct sample_export *export = options;
    struct prof_sink *file = prof_block_open(name_of_file(tally, export));
    enum prof_status status = export->write(tally, file, NULL);
    if (status != PROF_OK || (status = prof_block_close(file)) != PROF_OK)
        return status;
    if (export == &sample_exports[EXPORT_TRACE])
        prof_put_trace_notes(out, tally);
    prof_put_footer(out, tally, true);
    return PROF_OK;
}

static enum prof_status send_capture(const struct prof_report *report)
{
    const struct prof_profile *profile = report->profile;
    if (!profile->number && !(profile->sections && profile->sections->section_count))
        return PROF_ERROR_NO_SAMPLES;
    struct prof_sink *file = prof_block_open(PROF_CAPTURE_NAME);
    enum prof_status status = prof_report_add_code_sums()
                                  ? prof_write_capture(profile, report->arena, file)
                                  : PROF_ERROR_MEMORY;
    if (status == PROF_OK)
        return prof_block_close(file);
    return prof_fail(status, status == PROF_ERROR_MEMORY
                                 ? "ProfExport: the profiler's block is too small for this export"
                                 : "ProfExport raw: the profile is past the limits of a capture");
}

static enum prof_status send_export(const struct prof_report *report, enum export_format format,
                                    struct prof_filter *filter)
{
    if (format >= EXPORT_TRACE && !prof_report_add_sections(format != EXPORT_SECTIONS))
        return prof_fail(PROF_ERROR_MEMORY,
                         "ProfExport: the profiler's block is too small for this export");
    if (format == EXPORT_RAW)
        return send_capture(report);
#if PROF_WITH_SECTIONS
    if (format == EXPORT_SECTIONS)
        return prof_send_sections_csv(report);
    if (format == EXPORT_TRACE && !report->profile->number)
        return prof_send_section_trace(report);
#endif
    filter->by_symbol |= format == EXPORT_CSV;
    filter->may_choose_no_sample = format == EXPORT_CSV && prof_recording_of(report->profile);
    return prof_run_view(report, filter, send_tally, &sample_exports[format]);
}

static enum prof_status run_export(const struct prof_arguments *arguments)
{
    enum export_format format = prof_argument_number(arguments, EXPORT_FORMAT);
    struct prof_filter filter = prof_argument_frame_filter(arguments, EXPORT_FILTER);
    if (format == EXPORT_RAW && (filter.cpu != PROF_ALL_CPUS || filter.task.length))
        return prof_fail(PROF_ERROR_ARGUMENT,
                         "ProfExport raw: it is the whole profile; leave out cpu= and task=");
    if (format >= EXPORT_RAW && filter.of.length)
        return prof_fail(PROF_ERROR_ARGUMENT, "ProfExport %s: it is of no one kind; leave out of=",
                         export_formats[format]);
    if (format == EXPORT_CSV && prof_argument_given(arguments, EXPORT_INLINE) && !filter.by_symbol)
        return prof_fail(PROF_ERROR_ARGUMENT,
                         "ProfExport csv: it is always by symbol; leave out inline=");

    struct prof_report report;
    enum prof_status status = prof_report_begin(&report);
    if (status != PROF_OK)
        return status;
    status = send_export(&report, format, &filter);
    prof_report_end();
    /* An empty view is an answer, but a script must not go on as if it had its file. */
    if (status == PROF_ERROR_NO_SAMPLES)
        return prof_fail(PROF_ERROR_FAILED, "ProfExport %s: there are no samples%s",
                         export_formats[format],
                         filter.of.length ? " of that kind" : "; take some with Profile or Prof");
    return status;
}

static const struct prof_command export_command =
    PROF_COMMAND("ProfExport",
                 PROF_REPORTS_ONLY ? "Saves a file for other tools"
                                   : "Sends a file for other tools down the serial port",
                 "ProfExport svg", run_export, PROF_PARAMETERS(export_parameters));

const struct prof_command_group prof_export_commands = {
    "Exports", (const struct prof_command *const[]){&export_command, NULL}};

/* The console, and the calls of profiler/library/ for a profile that is stored. */
#include "profiler/host/report/report.h"

#include "profiler/host/system/terminal.h"
#include "profiler/library/library.h"
#include "profiler/library/sections.h"

enum {
    MIN_COLUMNS = 20,
    MAX_COLUMNS = 1000
};

static struct capture *opened;
static struct prof_profile reported; /* the capture's, with what this report has asked for */
static size_t scratch_mark;
static GString *diverted;
static volatile sig_atomic_t caught_signal;

static void write_console(const char *bytes, size_t count)
{
    if (diverted)
        g_string_append_len(diverted, bytes, (gssize)count);
    else if (!ferror(stdout))
        fwrite(bytes, 1, count, stdout);
}

static void console_size(uint32_t *columns, uint32_t *rows)
{
    guint64 wanted;
    if (!terminal_size(columns, rows) && is_set("COLUMNS") &&
        g_ascii_string_to_unsigned(getenv("COLUMNS"), 10, 1, UINT32_MAX, &wanted, NULL))
        *columns = (uint32_t)wanted;
    *columns = CLAMP(*columns, MIN_COLUMNS, MAX_COLUMNS);
}

static bool is_cancelled(void)
{
    return caught_signal || (!diverted && ferror(stdout));
}

void report_open(struct capture *capture)
{
    opened = capture;
    prof_view_state = (struct prof_view_state){0};
    prof_set_port(&(struct prof_port){.write = write_console,
                                      .cpu_count = capture->profile.cpu_count,
                                      .color = wants_color(STDOUT_FILENO),
                                      .console_size = console_size,
                                      .cancelled = is_cancelled});
    prof_console.keeps_names_whole = !isatty(STDOUT_FILENO) && !is_set("COLUMNS");
}

void report_divert(GString *text)
{
    diverted = text;
}

static void note_signal(int number)
{
    caught_signal = number;
}

void report_catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    /* With no SA_RESTART, so that a signal also ends the wait for a line. */
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (signal(numbers[i], SIG_IGN) != SIG_IGN)
            sigaction(numbers[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
}

int report_take_signal(void)
{
    int number = caught_signal;
    if (number) {
        caught_signal = 0;
        clearerr(stdout); /* it may have cut a write short */
    }
    return number;
}

/* ---- What the commands call. There is one thread, so nothing needs a lock. ---- */

bool prof_enter(void)
{
    return opened != NULL;
}

void prof_leave(void)
{
}

enum prof_status prof_report_begin(struct prof_report *report)
{
    reported = opened->profile;
    reported.sections = NULL;
    scratch_mark = prof_arena_mark(&opened->arena);
    *report = (struct prof_report){&reported, &opened->arena, &prof_console};
    return PROF_OK;
}

void prof_report_end(void)
{
    prof_arena_release(&opened->arena, scratch_mark);
}

void prof_report_stop(void)
{
    reported.is_running = opened->profile.is_running = false;
}

bool prof_report_add_sections(bool with_spans)
{
    (void)with_spans;
    reported.sections = opened->profile.sections;
    return true;
}

/* For ProfExport raw, which must not vouch for files that were found since the capture was made. */
bool prof_report_add_code_sums(void)
{
    bool is_running = reported.is_running;
    bool is_read =
        !prof_read_capture(opened->bytes->str, opened->bytes->len, &opened->arena, &reported);
    reported.is_running = is_running;
    return is_read;
}

enum prof_status prof_require_sections(const char *command)
{
    if (opened->profile.sections)
        return PROF_OK;
    return prof_fail(PROF_ERROR_UNSUPPORTED,
                     "%s: this capture has no sections; its kernel had none, or no room", command);
}

enum prof_status prof_show_top(const struct prof_filter *filter,
                               const struct prof_top_command *command)
{
    if (command)
        return prof_fail(PROF_ERROR_UNSUPPORTED,
                         "ProfTop: only a running kernel can watch a command; leave it out");
    struct prof_top_options options = {&prof_view_state.pinned, PROF_PANEL_IN_LINE, 0};
    enum prof_status status = prof_show(filter, prof_view_top, &options);
    if (opened->profile.number && !opened->profile.is_running && !opened->profile.recording)
        prof_note(PROF_NOT_LIVE_NOTE);
    return status;
}

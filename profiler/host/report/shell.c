/* Feeds the library's shell: from -c, from a pipe, or through its line editor. */
#include "profiler/host/report/shell.h"

#include <poll.h>

#include "profiler/host/report/report.h"
#include "profiler/host/system/terminal.h"
#include "profiler/host/system/text.h"
#include "profiler/include/tickprof_command.h"

#define PROMPT "report> "

enum {
    GOES_ON = -1 /* in place of an exit status */
};

static bool has_exited;

static enum prof_status run_exit(const struct prof_arguments *arguments)
{
    (void)arguments;
    has_exited = true;
    return PROF_ERROR_CANCELLED; /* which skips the rest of the line */
}

static void add_exit_command(void)
{
    static const struct prof_command command = {
        .name = "Exit", .summary = "Leaves, as Ctrl-D does", .example = "Exit", .run = run_exit};
    static const struct prof_command *const commands[] = {&command, NULL};
    static const struct prof_command_group group = {"The launcher", commands};
    prof_add_commands(&group);
}

static int run_line(const char *line)
{
    enum prof_status status = prof_command(line);
    fflush(stdout);
    int caught = report_take_signal();
    if (caught)
        return STATUS_SIGNAL + caught;
    if (has_exited)
        return STATUS_OK;
    return status == PROF_OK ? GOES_ON : STATUS_SCRIPT_ERROR;
}

/* Runs the lines that are whole, and takes them out of `text`. */
static int run_whole_lines(GString *text)
{
    int status = GOES_ON;
    for (char *end; status == GOES_ON && (end = memchr(text->str, '\n', text->len));) {
        *end = '\0';
        if (text->str + strlen(text->str) != end)
            fail(STATUS_SCRIPT_ERROR, "a line of the input holds a zero byte; give UTF-8 text");
        status = run_line(text->str);
        g_string_erase(text, 0, end + 1 - text->str);
    }
    return status;
}

int shell_run_lines(const GPtrArray *texts)
{
    add_exit_command();
    g_autoptr(GString) bytes = g_string_new("");
    for (guint i = 0; i < texts->len; i++)
        g_string_append_printf(bytes, "%s\n", (char *)texts->pdata[i]);
    g_autoptr(GString) text = text_from_bytes(bytes);
    if (!text)
        fail(STATUS_USAGE, "cannot read -c: " TEXT_DAMAGED);
    int status = run_whole_lines(text);
    return status == GOES_ON ? STATUS_OK : status;
}

static int read_piped_lines(void)
{
    struct text_decoder decoder = {0};
    g_autoptr(GString) text = g_string_new("");
    int status = GOES_ON;
    for (bool has_more = true; has_more && status == GOES_ON;) {
        poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1);
        int caught = report_take_signal();
        if (caught)
            return STATUS_SIGNAL + caught;
        has_more = text_read(&decoder, STDIN_FILENO, "the input", text);
        if (!has_more)
            g_string_append_c(text, '\n');
        status = run_whole_lines(text);
    }
    return status == GOES_ON ? STATUS_OK : status;
}

static enum prof_editor_event edit_line(struct prof_editor *editor)
{
    enum prof_editor_event event = PROF_EDITOR_MORE;
    terminal_set_raw(true);
    prof_editor_prompt(editor, PROMPT);
    for (uint8_t key; event == PROF_EDITOR_MORE;) {
        fflush(stdout);
        event = read(STDIN_FILENO, &key, 1) == 1 ? prof_editor_feed(editor, key, false)
                                                 : PROF_EDITOR_END;
    }
    fflush(stdout);
    terminal_set_raw(false); /* so that Ctrl-C reaches the command, as a signal */
    return event;
}

static int read_typed_lines(void)
{
    static struct prof_editor editor;
    print_note("Help lists the commands, and Tab completes. Ctrl-D or Exit leaves.");
    terminal_enter_raw_mode();
    for (enum prof_editor_event event; (event = edit_line(&editor)) != PROF_EDITOR_END;) {
        int status = event == PROF_EDITOR_LINE ? run_line(editor.line) : GOES_ON;
        if (status == STATUS_INTERRUPTED)
            putchar('\n');
        else if (status != GOES_ON && status != STATUS_SCRIPT_ERROR)
            return status;
    }
    int caught = report_take_signal();
    return caught ? STATUS_SIGNAL + caught : STATUS_OK;
}

int shell_read_lines(void)
{
    add_exit_command();
    return isatty(STDIN_FILENO) ? read_typed_lines() : read_piped_lines();
}

/* Any bytes as one line, as a script, and as keys for the editor and Tab. */
#include "tests/unit/support/echo_commands.h"
#include "tests/unit/support/host.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* A failure is never silent. */
static void check_outcome(enum prof_status status)
{
    if (!*host_output() && status != PROF_OK)
        abort();
}

static void run_as_line(const uint8_t *bytes, size_t size)
{
    char *line = calloc(size + 1, 1);
    memcpy(line, bytes, size);
    check_outcome(prof_command(line));
    free(line);
}

static void type_as_keys(const uint8_t *bytes, size_t size)
{
    struct prof_editor *editor = calloc(1, sizeof *editor);
    prof_editor_prompt(editor, "> ");
    for (size_t at = 0; at < size; at++) {
        enum prof_editor_event event = prof_editor_feed(editor, bytes[at], false);
        if (editor->cursor > editor->length || editor->length != strlen(editor->line))
            abort();
        host_output();
        if (event != PROF_EDITOR_MORE)
            prof_editor_prompt(editor, "> ");
    }
    free(editor);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (host_attach(host_port(2, 64 * 1024)) || prof_add_commands(&echo_commands))
        abort();
    run_as_line(bytes, size);
    check_outcome(prof_script("script", bytes, size));
    type_as_keys(bytes, size);
    return 0;
}

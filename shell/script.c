/* Runs a script in place, a line at a time, up to its first error. */
#include "profiler/base/port.h"
#include "profiler/library/library.h"
#include "shell/command.h"
#include "shell/words.h"

static struct prof_text take_script_line(struct prof_text *rest)
{
    size_t length = 0;
    while (length < rest->length && !prof_is_one_of(rest->bytes[length], "\r\n"))
        length++;
    struct prof_text line = prof_slice(*rest, 0, length);
    if (length < rest->length && rest->bytes[length] == '\r')
        length++;
    if (length < rest->length && rest->bytes[length] == '\n')
        length++;
    *rest = prof_slice(*rest, length, rest->length);
    return line;
}

static enum prof_status check_script_encoding(const char *name, struct prof_text script)
{
    struct prof_text mark = prof_slice(script, 0, script.length < 2 ? 0 : 2);
    if (prof_text_is(mark, "\xFF\xFE") || prof_text_is(mark, "\xFE\xFF"))
        return prof_fail(PROF_ERROR_FORMAT, "%s is UTF-16 text; save it as UTF-8.", name);
    for (size_t at = 0; at < script.length; at++) {
        if (!script.bytes[at])
            return prof_fail(PROF_ERROR_FORMAT,
                             "%s is not a script: it has zero bytes. A script is UTF-8 text.",
                             name);
    }
    return PROF_OK;
}

enum prof_status prof_run_script(const struct prof_arguments *caller, const char *name,
                                 struct prof_text script)
{
    if (!script.length)
        return PROF_OK;
    enum prof_status status = check_script_encoding(name, script);
    script = prof_without_byte_order_mark(script);
    for (size_t number = 1; status == PROF_OK && script.length; number++) {
        status = prof_run_line(take_script_line(&script), caller ? caller->nesting + 1U : 0);
        if (status != PROF_OK)
            prof_print("%s stopped at line %zu.\n", name, number);
    }
    return status;
}

enum prof_status prof_script(const char *name, const void *bytes, size_t size)
{
    if (!prof_enter())
        return PROF_ERROR_NOT_READY;
    enum prof_status status = PROF_ERROR_ARGUMENT;
    if (name && (bytes || !size))
        status = prof_run_script(NULL, name, (struct prof_text){bytes, size});
    prof_leave();
    return status;
}

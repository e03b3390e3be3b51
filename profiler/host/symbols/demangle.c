#include "profiler/host/symbols/demangle.h"

#include <glib.h>
#include <setjmp.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares another */
#include <libiberty/demangle.h>

enum {
    MAX_MANGLED = 4096, /* libiberty's stack grows with it */
    MAX_DEMANGLED = 32768
};

struct output {
    GString *text;
    jmp_buf too_long;
};

/* Back-references let a short name stand for gigabytes. The demangler allocates nothing. */
static void collect(const char *bytes, size_t count, void *context)
{
    struct output *output = context;
    if (output->text->len + count > MAX_DEMANGLED)
        longjmp(output->too_long, 1);
    g_string_append_len(output->text, bytes, (gssize)count);
}

static bool run_demangler(const char *name, bool with_parameters, GString *text)
{
    struct output output = {.text = text};
    if (setjmp(output.too_long))
        return false;
    if (rust_demangle_callback(name, DMGL_NO_OPTS, collect, &output))
        return true;
    g_string_truncate(text, 0);
    int options = DMGL_NO_RECURSE_LIMIT | DMGL_RET_DROP | (with_parameters ? DMGL_PARAMS : 0);
    return name[1] == 'Z' && cplus_demangle_v3_callback(name, options, collect, &output);
}

static char *remove_matches(GRegex **regex, const char *pattern, const char *text)
{
    if (!*regex)
        *regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    return g_regex_replace_literal(*regex, text, -1, 0, "", 0, NULL);
}

char *demangle(const char *name, bool with_parameters)
{
    static GRegex *zig_number, *literal_suffix;
    if (strnlen(name, MAX_MANGLED + 1) > MAX_MANGLED)
        return NULL;
    /* Zig numbers instances and unnamed types, and any other code changes the numbers. */
    if (!g_str_has_prefix(name, "_Z") && !g_str_has_prefix(name, "_R"))
        return strchr(name, '.') && strstr(name, "__")
                   ? remove_matches(&zig_number, "__(anon|struct|union|enum|opaque)_\\d+", name)
                   : NULL;

    g_autoptr(GString) text = g_string_new("");
    if (!run_demangler(name, with_parameters, text) || !text->len)
        return NULL;
    /* Bitmap<16ul> was written as Bitmap<16>. */
    return remove_matches(&literal_suffix, "\\b\\d+\\K(ull|ul|ll|u|l)(?=[,>])", text->str);
}

bool is_legacy_rust_name(const char *name)
{
    size_t length = strlen(name), hash = strlen("17h0123456789abcdefE");
    return g_str_has_prefix(name, "_ZN") && length > hash &&
           g_str_has_prefix(name + length - hash, "17h");
}

#include "profiler/host/symbols/demangle.h"

#include <glib.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares another */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* where Fedora has it */
#endif

enum {
    MAX_MANGLED = 4096, /* libiberty's stack grows with it */
    MAX_DEMANGLED = 32768,
    MAX_MICROSECONDS = 100000 /* of CPU time; a real name takes a few */
};

/* Back-references let a short name stand for gigabytes, or for hours of work. The demanglers hold
 * no lock and next to no memory, so they can be left at any point. */
static sigjmp_buf give_up;
static char output[MAX_DEMANGLED + 1];
static size_t output_length;

static void collect(const char *bytes, size_t count, void *context)
{
    (void)context;
    if (output_length + count > MAX_DEMANGLED)
        siglongjmp(give_up, 1);
    memcpy(output + output_length, bytes, count);
    output[output_length += count] = '\0';
}

static void time_is_up(int number)
{
    (void)number;
    siglongjmp(give_up, 1);
}

static void limit_time(suseconds_t microseconds)
{
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = microseconds}, NULL);
}

static bool try_demanglers(const char *name, bool with_parameters)
{
    output_length = 0;
    if (rust_demangle_callback(name, DMGL_NO_OPTS, collect, NULL))
        return true;
    output_length = 0;
    int options = DMGL_NO_RECURSE_LIMIT | DMGL_RET_DROP | (with_parameters ? DMGL_PARAMS : 0);
    return name[1] == 'Z' && cplus_demangle_v3_callback(name, options, collect, NULL);
}

/* If it returns true, `output` has the name. */
static bool run_demanglers(const char *name, bool with_parameters)
{
    volatile bool is_done = false;
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = time_is_up, .sa_flags = SA_NODEFER},
              NULL);
    if (!sigsetjmp(give_up, false)) {
        limit_time(MAX_MICROSECONDS);
        is_done = try_demanglers(name, with_parameters);
    }
    limit_time(0);
    return is_done && output_length;
}

static char *remove_matches(GRegex **regex, const char *pattern, const char *text)
{
    if (!*regex)
        *regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    return g_regex_replace_literal(*regex, text, -1, 0, "", 0, NULL);
}

static char *demangle_without_hash(const char *name, bool with_parameters)
{
    static GRegex *zig_number, *literal_suffix;
    if (strnlen(name, MAX_MANGLED + 1) > MAX_MANGLED)
        return NULL;
    /* Bitmap<16ul> was written as Bitmap<16>. */
    if (g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R"))
        return run_demanglers(name, with_parameters)
                   ? remove_matches(&literal_suffix, "\\b\\d+\\K(ull|ul|ll|u|l)(?=[,>])", output)
                   : NULL;
    /* Zig numbers instances and unnamed types, and any other code changes the numbers. */
    return strchr(name, '.') && strstr(name, "__")
               ? remove_matches(&zig_number, "__(anon|struct|union|enum|opaque)_\\d+", name)
               : NULL;
}

char *demangle(const char *name, enum name_detail detail)
{
    g_autofree char *readable = demangle_without_hash(name, detail != NAME_ALONE);
    if (!readable || detail != NAME_WITH_HASH || is_cplusplus_name(name))
        return g_steal_pointer(&readable);
    return g_strdup_printf("%s (%08x)", readable, g_str_hash(name));
}

bool is_legacy_rust_name(const char *name)
{
    size_t length = strlen(name), hash = strlen("17h0123456789abcdefE");
    return g_str_has_prefix(name, "_ZN") && length > hash &&
           g_str_has_prefix(name + length - hash, "17h");
}

bool is_rust_name(const char *name)
{
    return g_str_has_prefix(name, "_R") || is_legacy_rust_name(name);
}

bool is_cplusplus_name(const char *name)
{
    return g_str_has_prefix(name, "_Z") && !is_legacy_rust_name(name);
}

/* Runs the compiler, the assembler and the linker, in a temporary folder. */
#include "profiler/host/cli/compile.h"

#include "profiler/host/system/installed.h"
#include "profiler/host/system/process.h"
#include "profiler/host/system/temporary.h"

enum input_kind {
    INPUT_OTHER,
    INPUT_SOURCE,
    INPUT_CPLUSPLUS,
    INPUT_NASM,
    INPUT_OBJECT,
    INPUT_ARCHIVE
};

/* The dot and what follows it, or the empty end of `path`. */
static const char *extension(const char *path)
{
    const char *name = basename(path), *dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

static enum input_kind kind_of(const char *path)
{
    static const char *const extensions[][5] = {[INPUT_SOURCE] = {".c", ".i", ".s", ".S"},
                                                [INPUT_CPLUSPLUS] = {".cc", ".cpp", ".cxx"},
                                                [INPUT_NASM] = {".asm", ".nasm"},
                                                [INPUT_OBJECT] = {".o"},
                                                [INPUT_ARCHIVE] = {".a"}};
    for (enum input_kind kind = INPUT_SOURCE; kind <= INPUT_ARCHIVE; kind++)
        if (g_strv_contains(extensions[kind], extension(path)))
            return kind;
    return INPUT_OTHER;
}

bool is_module_input(const char *path)
{
    return kind_of(path) != INPUT_OTHER;
}

char *guest_name(const char *path)
{
    const char *name = basename(path);
    int length = (int)(extension(path) - name);
    if (length > QEMU_MAX_FILE_NAME) {
        length = QEMU_MAX_FILE_NAME;
        while (length > 1 && (name[length] & 0xC0) == 0x80) /* inside a UTF-8 character */
            length--;
        print_note("The name of %s is too long for QEMU; it becomes %.*s", path, length, name);
    }
    return g_strdup_printf("%.*s", length, name);
}

static const char *compiler_setting(void)
{
    const char *setting = getenv("CC");
    return setting && *setting ? setting : "cc";
}

/* CC may be several words, as in "ccache gcc", or one path with spaces. */
static GStrvBuilder *compiler_command(void)
{
    const char *setting = compiler_setting();
    GStrvBuilder *command = g_strv_builder_new();
    g_auto(GStrv) words = NULL;
    bool is_path = strchr(setting, '/') && access(setting, X_OK) == 0;
    if (!is_path && g_shell_parse_argv(setting, NULL, &words, NULL))
        g_strv_builder_addv(command, (const char **)words);
    else
        command_add(command, setting);
    return command;
}

/* Adds the flags that start with one of `prefixes`, as in "-I|-D". True if there were any. */
static bool add_flags(GStrvBuilder *command, const GPtrArray *flags, const char *prefixes)
{
    g_autofree char *pattern = g_strdup_printf("^(%s)", prefixes);
    bool has_any = false;
    for (guint i = 0; i < flags->len; i++) {
        if (g_regex_match_simple(pattern, flags->pdata[i], G_REGEX_RAW, 0)) {
            command_add(command, flags->pdata[i]);
            has_any = true;
        }
    }
    return has_any;
}

/* To the tools, a leading - is an option and a leading @ a file of options. */
static void add_path(GStrvBuilder *command, const char *path)
{
    command_printf(command, "%s%s", *path == '-' || *path == '@' ? "./" : "", path);
}

/* Frees the command. */
static void run_tool(GStrvBuilder *command, const char *output, const char *job, const char *path)
{
    command_add(command, "-o", output);
    progress_show("%s %s...", job, basename(path));
    g_autoptr(GString) printed = g_string_new("");
    GError *error = NULL;
    int status = process_run(command, printed, &error);
    if (status < 0)
        fail(STATUS_FAILURE, "%s.\n%s needs it. Install it, or check PATH and CC", error->message,
             path);
    progress_clear();
    fputs(printed->str, stderr);
    if (status != 0)
        fail(STATUS_FAILURE, "%s %s failed", job, path);
    g_strv_builder_unref(command);
}

static bool links_cplusplus_library(const struct options *options)
{
    for (guint i = 0; i < options->library_flags->len; i++) {
        if (g_str_has_prefix(options->library_flags->pdata[i], "-l") &&
            strstr(options->library_flags->pdata[i], "c++"))
            return true;
    }
    return false;
}

static void compile_source(const struct options *options, const char *path, const char *object)
{
    GStrvBuilder *command = compiler_command();
    command_add(command, "-c", "-O2", "-g");
    if (wants_color(STDERR_FILENO))
        command_add(command, "-fdiagnostics-color=always");
    /* The kernel has no run-time support for these, and -std= is for one language of the two. */
    bool is_cplusplus = kind_of(path) == INPUT_CPLUSPLUS;
    if (is_cplusplus && !links_cplusplus_library(options))
        command_add(command, "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics");
    add_flags(command, options->compiler_flags,
              is_cplusplus ? "-(?!std=[^+]*$)" : "-(?!std=.*\\+\\+)");
    g_autofree char *headers = installed_path("include");
    command_printf(command, "-I%s", headers);
    add_path(command, path);
    run_tool(command, object, "compiling", path);
}

static void assemble_nasm(const struct options *options, const char *path, const char *object)
{
    GStrvBuilder *command = g_strv_builder_new();
    command_add(command, "nasm", "-felf64", "-g", "-Fdwarf");
    add_flags(command, options->compiler_flags, "-I|-D|-U");
    add_path(command, path);
    run_tool(command, object, "assembling", path);
}

/* `ld -r` goes through the compiler, which knows where libraries and its own helpers are. */
static GStrvBuilder *link_command(const struct options *options)
{
    GStrvBuilder *command = compiler_command();
    bool is_clang = strstr(compiler_setting(), "clang");
    add_flags(command, options->compiler_flags, "-Wl,");
    /* With -flto the code is made at the link, and gcc must be told to make it even under -r. */
    if (add_flags(command, options->compiler_flags, "-flto") && !is_clang)
        command_add(command, "-flinker-output=nolto-rel");
    command_add(command, "-r", "-nostdlib", "-static", "-Wl,-u,main,-z,noexecstack,--start-group");
    return command;
}

/* Returns the file to link: `path` itself, or `object` once it has been compiled into that. */
static const char *compile_input(const struct options *options, const char *path,
                                 const char *object)
{
    enum input_kind kind = kind_of(path);
    if (kind == INPUT_OTHER)
        fail(STATUS_USAGE,
             "%s is not source (.c .cpp .s .S .asm), an object (.o) or an archive (.a).\n"
             "%s",
             path,
             !strcmp(extension(path), ".rs") || !strcmp(extension(path), ".zig")
                 ? "Build it first, as a static library or an object with debug data"
                 : "Arguments for the module go after --, as do files for it to read");
    file_require(path);
    if (kind == INPUT_OBJECT || kind == INPUT_ARCHIVE)
        return path;
    (kind == INPUT_NASM ? assemble_nasm : compile_source)(options, path, object);
    return object;
}

GString *compile_module(const struct options *options, char *const *files, size_t count)
{
    /* With nothing to link, no compiler is needed; the loader checks the file. */
    if (count == 1 && kind_of(files[0]) == INPUT_OBJECT && !options->library_flags->len)
        return file_read(files[0]);
    const char *folder = temporary_folder_make();
    GStrvBuilder *link = link_command(options);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *object = g_strdup_printf("%s/%zu-%s.o", folder, i, basename(files[i]));
        add_path(link, compile_input(options, files[i], object));
    }
    add_flags(link, options->library_flags, "-");
    command_add(link, "-lgcc", "-Wl,--end-group");
    g_autofree char *linked = g_build_filename(folder, "module.o", NULL);
    run_tool(link, linked, "linking", files[0]);
    GString *module = file_read(linked);
    temporary_folder_remove();
    return module;
}

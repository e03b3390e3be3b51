/* Runs the compiler, the assembler and the linker, in a temporary folder. */
#include "profiler/host/compile.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/host/installed.h"
#include "profiler/host/process.h"
#include "profiler/host/qemu.h"
#include "profiler/host/status.h"
#include "profiler/host/temporary.h"

enum input_kind {
    INPUT_OTHER,
    INPUT_SOURCE,
    INPUT_NASM,
    INPUT_OBJECT,
    INPUT_ARCHIVE
};

static const struct {
    const char *extension;
    enum input_kind kind;
} kinds[] = {
    {".c", INPUT_SOURCE},  {".i", INPUT_SOURCE},   {".s", INPUT_SOURCE}, {".S", INPUT_SOURCE},
    {".cc", INPUT_SOURCE}, {".cpp", INPUT_SOURCE}, {".asm", INPUT_NASM}, {".nasm", INPUT_NASM},
    {".o", INPUT_OBJECT},  {".a", INPUT_ARCHIVE},
};

/* The dot and what follows it, or the empty end of `path`. */
static const char *extension(const char *path)
{
    const char *name = basename(path), *dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

static enum input_kind kind_of(const char *path)
{
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(extension(path), kinds[i].extension) == 0)
            return kinds[i].kind;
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
    return format_text("%.*s", length, name);
}

void require_file(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0 || access(path, R_OK) != 0)
        fail(STATUS_FAILURE, "cannot read %s: %s", path, strerror(errno));
    if (S_ISDIR(facts.st_mode))
        fail(STATUS_FAILURE, "%s is a folder, not a file", path);
}

/* CC may be several words, as in "ccache gcc", or one path with spaces. */
static void add_compiler(struct words *command)
{
    const char *setting = getenv("CC");
    if (setting && strchr(setting, '/') && access(setting, X_OK) == 0) {
        words_add(command, setting);
        return;
    }
    char *copy = format_text("%s", setting ? setting : ""), *rest = copy;
    for (char *word; (word = strtok_r(rest, " \t", &rest));)
        words_add(command, word);
    free(copy);
    if (!command->count)
        words_add(command, "cc");
}

/* To the tools, a leading - is an option and a leading @ a file of options. */
static void add_path(struct words *command, const char *path)
{
    words_format(command, "%s%s", *path == '-' || *path == '@' ? "./" : "", path);
}

static void run_tool(struct words *command, const char *output, const char *job, const char *path)
{
    words_add(command, "-o");
    words_add(command, output);
    progress_show("%s %s...", job, basename(path));
    struct buffer printed = {0};
    int status = process_run(command, &printed);
    if (status < 0)
        fail(STATUS_FAILURE, "cannot run %s, which %s needs: %s. Install it, or check PATH and CC",
             command->items[0], path, strerror(errno));
    progress_clear();
    fputs(printed.bytes, stderr);
    if (status != 0)
        fail(STATUS_FAILURE, "%s %s failed", job, path);
    buffer_free(&printed);
    words_free(command);
}

static void compile_source(const struct options *options, const char *path, const char *object)
{
    struct words command = {0};
    add_compiler(&command);
    WORDS_ADD(&command, "-c", "-O2", "-g");
    if (wants_color(STDERR_FILENO))
        words_add(&command, "-fdiagnostics-color=always");
    words_add_all(&command, &options->compiler_flags);
    char *headers = installed_include_folder();
    words_format(&command, "-I%s", headers);
    free(headers);
    add_path(&command, path);
    run_tool(&command, object, "compiling", path);
}

static void assemble_nasm(const struct options *options, const char *path, const char *object)
{
    struct words command = {0};
    WORDS_ADD(&command, "nasm", "-felf64", "-g", "-Fdwarf");
    for (size_t i = 0; i < options->compiler_flags.count; i++)
        if (strchr("IDU", options->compiler_flags.items[i][1]))
            words_add(&command, options->compiler_flags.items[i]);
    add_path(&command, path);
    run_tool(&command, object, "assembling", path);
}

/* With -flto the code is made at the link, and gcc must be told to make it even under -r. */
static void add_link_flags(struct words *command, const struct words *flags)
{
    bool is_clang = strstr(command->items[command->count - 1], "clang");
    for (size_t i = 0; i < flags->count; i++) {
        if (starts_with(flags->items[i], "-Wl,") || starts_with(flags->items[i], "-flto"))
            words_add(command, flags->items[i]);
        if (starts_with(flags->items[i], "-flto") && !is_clang)
            words_add(command, "-flinker-output=nolto-rel");
    }
}

/* `ld -r` goes through the compiler, which knows where libraries and its own helpers are. */
static void link_module(const struct options *options, const struct words *inputs,
                        const char *first_file, const char *module)
{
    struct words command = {0};
    add_compiler(&command);
    add_link_flags(&command, &options->compiler_flags);
    WORDS_ADD(&command, "-r", "-nostdlib", "-static", "-Wl,-u,main,-z,noexecstack,--start-group");
    for (size_t i = 0; i < inputs->count; i++)
        add_path(&command, inputs->items[i]);
    words_add_all(&command, &options->library_flags);
    WORDS_ADD(&command, "-lgcc", "-Wl,--end-group");
    run_tool(&command, module, "linking", first_file);
}

static void add_input(const struct options *options, const char *path, const char *work_folder,
                      struct words *inputs)
{
    enum input_kind kind = kind_of(path);
    if (kind == INPUT_OTHER)
        fail(STATUS_USAGE,
             "%s is not source (.c .s .S .asm), an object (.o) or an archive (.a).\n"
             "Arguments for the module go after --",
             path);
    require_file(path);
    if (kind == INPUT_OBJECT || kind == INPUT_ARCHIVE) {
        words_add(inputs, path);
        return;
    }
    words_format(inputs, "%s/%zu-%s.o", work_folder, inputs->count, basename(path));
    const char *object = inputs->items[inputs->count - 1];
    (kind == INPUT_NASM ? assemble_nasm : compile_source)(options, path, object);
}

void compile_module(const struct options *options, const struct words *files, struct buffer *module)
{
    const char *first = files->items[0];
    if (files->count == 1 && kind_of(first) == INPUT_OBJECT && !options->library_flags.count) {
        /* Nothing to link, so no compiler is needed; the loader judges the file. */
        if (!buffer_read_file(module, first))
            fail(STATUS_FAILURE, "cannot read %s: %s", first, strerror(errno));
        return;
    }
    const char *work_folder = temporary_folder_make();
    struct words inputs = {0};
    for (size_t i = 0; i < files->count; i++)
        add_input(options, files->items[i], work_folder, &inputs);
    char *linked = format_text("%s/module.o", work_folder);
    link_module(options, &inputs, first, linked);
    if (!buffer_read_file(module, linked))
        fail(STATUS_FAILURE, "cannot read the linked module: %s", strerror(errno));
    free(linked);
    words_free(&inputs);
    temporary_folder_remove();
}

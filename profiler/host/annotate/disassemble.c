/* objdump reads a linked copy of the file, in which each section of an object has an address of its
 * own. The tables then name the targets of jumps, so that they read as in every report. */
#include "profiler/host/annotate/disassemble.h"

#include "profiler/host/symbols/demangle.h"
#include "profiler/host/system/process.h"
#include "profiler/host/system/temporary.h"

/* The address, the instruction, any target that objdump worked out, and any relocation's symbol. */
#define LINE_PATTERN                                                                               \
    "^ *([0-9a-f]+):\\t(.*?)(?:( +# | +)([0-9a-f]+) <(.*)>)? *"                                    \
    "(?:\\t[0-9a-f]+: R_\\w+\\t(\\S+?)(?:[-+]0x[0-9a-f]+)?(?:\\t.*)?)?$"

enum line_field {
    FIELD_ADDRESS = 1,
    FIELD_TEXT,
    FIELD_BEFORE_TARGET,
    FIELD_TARGET,
    FIELD_TARGET_NAME,
    FIELD_RELOCATION,
    FIELD_COUNT
};

static char *write_linked_copy(const struct image_file *file)
{
    struct linked_file linked;
    linked_file_make(&linked, file->content, NULL, ANY_MODULE_ADDRESS);
    char *path = g_build_filename(temporary_folder_make(), "image", NULL);
    GError *error = NULL;
    if (!g_file_set_contents_full(path, linked.bytes->str, (gssize)linked.bytes->len,
                                  G_FILE_SET_CONTENTS_NONE, 0600, &error))
        fail(STATUS_FAILURE, "%s", error->message);
    g_string_free(linked.bytes, true);
    return path;
}

/* What an instruction refers to, to be freed; or NULL. Within `own`, an offset is enough. */
static char *name_target(const struct prof_tables *tables, struct prof_symbol own, char **fields)
{
    uint64_t offset = g_ascii_strtoull(fields[FIELD_TARGET], NULL, 16) -
                      prof_tables_summarize(tables).code_address;
    bool is_relocated = *fields[FIELD_RELOCATION];
    bool is_jump = !strchr(fields[FIELD_BEFORE_TARGET], '#');
    struct prof_symbol symbol;
    if (*fields[FIELD_TARGET] && (is_jump || !is_relocated) && offset <= UINT32_MAX &&
        prof_tables_find_symbol(tables, (uint32_t)offset, &symbol)) {
        if (offset == symbol.start)
            return g_strdup(symbol.name);
        return g_strdup_printf("%s+0x%04lX", symbol.start == own.start ? "" : symbol.name,
                               offset - symbol.start);
    }
    const char *name = fields[is_relocated ? FIELD_RELOCATION : FIELD_TARGET_NAME];
    char *readable = demangle(name, NAME_ALONE);
    return readable ? readable : *name ? g_strdup(name) : NULL;
}

static char *instruction_text(const struct prof_tables *tables, struct prof_symbol own,
                              char **fields)
{
    g_autofree char *target = name_target(tables, own, fields);
    const char *text = fields[FIELD_TEXT];
    if (!target)
        return g_strdup(text);
    if (*fields[FIELD_TARGET] && !strchr(fields[FIELD_BEFORE_TARGET], '#'))
        return g_strconcat(text, fields[FIELD_BEFORE_TARGET], target, NULL);
    /* The distance to a symbol means nothing before the module is loaded. */
    const char *distance = strstr(text, "[rip+");
    if (distance && strchr(distance, ']'))
        return g_strdup_printf("%.*s[rip+%s%s", (int)(distance - text), text, target,
                               strchr(distance, ']'));
    return g_strdup_printf("%s  # %s", text, target);
}

static void read_listing(const struct prof_tables *tables, struct prof_symbol symbol,
                         const GString *listing, GArray *instructions)
{
    g_autoptr(GRegex) regex = g_regex_new(LINE_PATTERN, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, listing->str, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        char *fields[FIELD_COUNT + 1] = {0};
        for (int i = 0; i < FIELD_COUNT; i++) {
            char *field = g_match_info_fetch(match, i);
            fields[i] = field ? field : g_strdup("");
        }
        uint64_t start = g_ascii_strtoull(fields[FIELD_ADDRESS], NULL, 16) -
                         prof_tables_summarize(tables).code_address;
        struct instruction instruction = {(uint32_t)start,
                                          instruction_text(tables, symbol, fields)};
        g_array_append_val(instructions, instruction);
        for (int i = 0; i < FIELD_COUNT; i++)
            g_free(fields[i]);
    }
}

bool disassemble(struct disassembler *disassembler, struct prof_symbol symbol, GArray *instructions)
{
    const struct image_file *file = disassembler->file;
    if (disassembler->problem)
        return false;
    if (!disassembler->path)
        disassembler->path = write_linked_copy(file);
    uint64_t start = prof_tables_summarize(file->tables).code_address + symbol.start;
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    command_add(command, "objdump", "-dzw", "--no-show-raw-insn", "-Mintel", disassembler->path);
    if (file->is_object)
        command_add(command, "-r");
    command_printf(command, "--start-address=0x%lx", start);
    command_printf(command, "--stop-address=0x%lx", start + symbol.size);

    g_autoptr(GString) listing = g_string_new("");
    GError *error = NULL;
    int status = process_run(command, listing, &error);
    guint before = instructions->len;
    if (status == 0)
        read_listing(file->tables, symbol, listing, instructions);
    if (status < 0)
        disassembler->problem = g_strdup("objdump cannot be run; install binutils");
    else if (status > 0)
        disassembler->problem = g_strdup_printf("objdump cannot read %s", file->path);
    else if (instructions->len == before)
        disassembler->problem = g_strdup_printf(
            "%s holds no code; give the program, and this with --debug", file->path);
    g_clear_error(&error);
    return !disassembler->problem;
}

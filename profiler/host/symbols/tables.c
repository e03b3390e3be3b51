#include "profiler/host/symbols/tables.h"

#include "profiler/host/symbols/parts.h"
#include "profiler/host/system/message.h"
#include "profiler/image/format.h"
#include "profiler/include/tickprof_port.h"

/* The first pass measures the tables. */
static const char *run_builder(struct prof_build *build)
{
    build->scratch_size = prof_build_scratch_needed(&build->elf);
    build->scratch = g_try_malloc(build->scratch_size);
    enum prof_status status = prof_build_tables(build);
    if (status == PROF_ERROR_MEMORY && (build->output = g_try_malloc(build->size))) {
        build->output_size = build->size;
        status = prof_build_tables(build);
    }
    g_clear_pointer(&build->scratch, g_free);
    if (status == PROF_OK)
        return NULL;
    g_clear_pointer(&build->output, g_free);
    return build->problem ? build->problem : "needs more memory for its tables than there is";
}

const char *tables_read(struct tables_source *source, const GString *file,
                        struct tables_request request)
{
    *source = (struct tables_source){
        .request = request, .debug = debug_file_find(request.path, file, request.debug_paths)};
    const char *problem =
        linked_file_make(&source->linked, file, source->debug.content, ANY_MODULE_ADDRESS);
    if (problem)
        return problem;
    source->build = (struct prof_build){.elf = source->linked.elf,
                                        .without_lines = request.without_lines,
                                        .with_checksums = !source->linked.elf.relocatable};
    problem = run_builder(&source->build);
    if (!problem)
        debug_info_read(&source->info, &source->linked, source->build.output);
    return problem;
}

void tables_source_clear(struct tables_source *source)
{
    if (source->build.output)
        debug_info_clear(&source->info);
    g_free(source->build.output);
    g_string_free(source->linked.bytes, true);
    g_free(source->debug.path);
    if (source->debug.content)
        g_string_free(source->debug.content, true);
}

struct prof_tables *tables_make(const struct tables_source *source, enum tables_detail detail)
{
    const struct prof_build *build = &source->build;
    struct prof_tables *tables =
        detail == TABLES_PLAIN
            ? NULL
            : parts_add(build->output, &build->elf, &source->info, detail == TABLES_WITH_CALLS);
    return tables ? tables : g_memdup2(build->output, build->size);
}

bool holds_code(const struct prof_elf *elf)
{
    for (uint32_t i = 0; i < elf->section_count; i++) {
        if (prof_elf_is_code(&elf->sections[i]) && elf->sections[i].type != PROF_ELF_NOBITS)
            return true;
    }
    return false;
}

static void print_missing_debug_data(const struct tables_source *source)
{
    const char *path = source->request.path;
    bool has_lines = prof_elf_find_section(&source->build.elf, ".debug_line", NULL);
    const char *lost = has_lines ? "inlined functions" : "source lines or inlined functions";
    if (source->debug.path)
        print_note("%s is the debug file of another build, so %s has no %s", source->debug.path,
                   path, lost);
    else
        print_note(
            "%s has no %s, so it has no %s.\nBuild it with -g%s", path,
            has_lines ? ".debug_info" : "debug data", lost,
            source->build.elf.relocatable ? "" : ", or give its separate debug file with --debug");
}

void tables_print_notes(const struct tables_source *source, bool expects_debug_data)
{
    const char *path = source->request.path;
    enum debug_state state = source->info.state;
    struct prof_build build = source->build;
    build.unwind_damaged &= holds_code(&build.elf); /* a debug file has no .eh_frame either */
    prof_build_notes(&build, path, print_note);
    if (source->debug.content && !source->debug.is_sure)
        print_note("Lines and inlined functions come from %s, which may be stale:\n"
                   "%s has no build ID or .gnu_debuglink to check it by.",
                   source->debug.path, path);
    if (source->request.without_lines || !source->build.has_symbols)
        return;
    if (state == DEBUG_MISSING && expects_debug_data)
        print_missing_debug_data(source);
    else if (state == DEBUG_DAMAGED)
        print_note("%s: .debug_info cannot be read, so there are no inlined functions", path);
    else if (state == DEBUG_COMPRESSED && !source->build.lines_compressed)
        print_note("%s: .debug_info is compressed; build with -gz=zlib for inlined functions",
                   path);
    else if (state == DEBUG_SPLIT)
        print_note("%s: build it without -gsplit-dwarf to see all its inlined functions", path);
}

void tables_append(GString *object, const struct prof_tables *tables)
{
    struct prof_appended end;
    if (prof_appended_tables(object->str, object->len, &(size_t){0})) {
        memcpy(&end, object->str + object->len - sizeof end, sizeof end);
        g_string_truncate(object, end.object_size);
    }
    end = (struct prof_appended){object->len, PROF_APPENDED_MAGIC};
    while (object->len % PROF_WORD)
        g_string_append_c(object, '\0');
    g_string_append_len(object, (const char *)tables, tables->size);
    g_string_append_len(object, (const char *)&end, sizeof end);
}

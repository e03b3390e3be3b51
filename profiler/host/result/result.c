/* Saves results, and tells what a folder holds. */
#include "profiler/host/result/result.h"

#include "profiler/host/result/copies.h"
#include "profiler/host/result/pprof_comments.h"
#include "profiler/host/system/text.h"
#include "profiler/profile/capture.h"

#define EXPORTS_OF_A_KIND 5 /* the first of these, as profile-waits.svg */
static const char *const result_files[] = {RESULT_FOLDED, RESULT_PPROF,     RESULT_SVG,
                                           RESULT_CSV,    "trace.json",     SECTIONS_CSV,
                                           RESULT_FACTS,  PROF_CAPTURE_NAME};

static void add_facts(struct file_set *exports, const struct run_facts *facts)
{
    g_autoptr(GString) comments = g_string_new("");
    GString *pprof = file_set_find(exports, RESULT_PPROF);
    if (pprof)
        pprof_read_comments(pprof, comments);
    file_set_take(
        exports, RESULT_FACTS,
        facts_format(facts, comments, facts_checksum(file_set_find(exports, RESULT_CSV))));
}

bool result_is_good(const char *folder)
{
    g_autoptr(GString) bytes =
        folder_has(folder, RESULT_FACTS) ? folder_read(folder, RESULT_FACTS) : NULL;
    g_autoptr(GString) lines = bytes ? text_from_bytes(bytes) : NULL;
    return !(lines && facts_number(lines, "status") > 0) &&
           (folder_has(folder, RESULT_CSV) || folder_has(folder, RESULT_SVG));
}

bool result_describes(const char *folder, const GString *csv)
{
    g_autoptr(GString) bytes = folder_read(folder, RESULT_FACTS);
    g_autoptr(GString) lines = text_from_bytes(bytes);
    return lines && facts_number(lines, "csv-checksum") == facts_checksum(csv);
}

/* The files that the folder's result may have. Its result.txt names its kinds, since a file such as
 * profile-old.svg may be the user's. */
static GPtrArray *list_result_files(const char *folder)
{
    g_autoptr(GString) bytes =
        folder_has(folder, RESULT_FACTS) ? folder_read(folder, RESULT_FACTS) : NULL;
    g_autoptr(GString) lines = bytes ? text_from_bytes(bytes) : NULL;
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    if (lines)
        facts_collect(lines, "kinds=(?=[-\\w ]*$)", found);
    g_autofree char *all = g_strconcat("irqoff ", found->len ? found->pdata[0] : NULL, NULL);
    g_auto(GStrv) kinds = g_strsplit(all, " ", -1);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(result_files); i++)
        g_ptr_array_add(names, g_strdup(result_files[i]));
    for (char **kind = kinds; lines && *kind; kind++) {
        for (size_t i = 0; **kind && i < EXPORTS_OF_A_KIND; i++) {
            const char *name = result_files[i], *extension = strchr(name, '.');
            g_ptr_array_add(names, g_strdup_printf("%.*s-%s%s", (int)(extension - name), name,
                                                   *kind, extension));
        }
    }
    return names;
}

static void remove_listed_but(const char *folder, const GPtrArray *names,
                              const struct file_set *kept)
{
    for (guint i = 0; i < names->len; i++)
        if (!file_set_find(kept, names->pdata[i]))
            folder_remove(folder, names->pdata[i]);
}

bool result_save(const char *folder, struct file_set *exports, const struct file_set *copies,
                 const struct run_facts *facts)
{
    add_facts(exports, facts);
    g_autoptr(GPtrArray) earlier = list_result_files(folder);
    if (!copies_write(folder, exports, copies))
        return false;
    remove_listed_but(folder, earlier, exports);
    g_autofree char *partial = g_build_filename(folder, PARTIAL_FOLDER, NULL);
    if (folder_has(partial, RESULT_FACTS)) {
        g_autoptr(GPtrArray) failed = list_result_files(partial);
        remove_listed_but(partial, failed, &(struct file_set){0});
        copies_remove(partial);
        remove(partial);
    }
    return true;
}

char *result_folder_for_capture(const char *folder)
{
    if (!folder_has(folder, RESULT_FACTS))
        return g_strdup(folder);
    char *subfolder = g_build_filename(folder, CAPTURE_FOLDER, NULL);
    print_note("%s keeps the result of a run. For this profile: tickprof report %s", folder,
               subfolder);
    return subfolder;
}

uint32_t result_print_notes(const char *folder)
{
    if (!folder_has(folder, RESULT_FACTS))
        return 1;
    g_autoptr(GString) lines = folder_read_text(folder, RESULT_FACTS);
    int64_t repeats = facts_number(lines, "repeats");
    if (folder_has(folder, PARTIAL_FOLDER "/" RESULT_CSV))
        print_note(RESULT_IS_OLDER, folder);
    /* Most recordings are ended from outside. */
    if (facts_number(lines, "complete") == 0 && facts_number(lines, "period") < 0)
        print_note("%s is from a run that did not finish (status %ld).", folder,
                   facts_number(lines, "status"));
    else if (repeats > 1)
        print_note("%s holds %ld repeats, and its %s are their sum.", folder, repeats,
                   facts_number(lines, "period") < 0 ? "times" : "counts");
    return (uint32_t)CLAMP(repeats, 1, UINT32_MAX);
}

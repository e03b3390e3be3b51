/* Finds the file of each image.
 *
 * A capture holds hashes of each image's symbols, code and lines, which tables made from a file
 * must match. An image's name only says where to look, and is escaped before it is part of a path.
 */
#include "profiler/host/report/images.h"

#include "profiler/host/report/programs.h"
#include "profiler/host/report/unlisted.h"
#include "profiler/host/result/copies.h"
#include "profiler/host/system/installed.h"

static bool is_named(const struct prof_image *image)
{
    return image->tables != &prof_no_tables;
}

/* NULL if the file is the image's build, and else what differs. */
static const char *difference_of(const struct prof_image *image, const struct image_file *file)
{
    const char *difference = prof_image_id_difference(image->id, file->id);
    bool has_same_size = image->code_size == prof_tables_summarize(file->tables).code_size;
    return difference || has_same_size ? difference : "sizes";
}

/* The same, and an image that has no tables yet gets those of a file that fits. */
static const char *offer_file(struct prof_image *image, const struct image_file *file)
{
    const char *difference = difference_of(image, file);
    if (!difference && !is_named(image))
        image->tables = file->tables;
    return difference;
}

/* ---- The files of --symbols ---- */

static bool overlaps(uint64_t start, uint64_t size, uint64_t other_start, uint64_t other_size)
{
    return start - other_start < other_size || other_start - start < size;
}

/* The image that a file which matches none was most likely meant for, or NULL. */
static const struct prof_image *intended_image(const struct prof_image_map *map,
                                               const struct given_file *given, uint64_t bias)
{
    struct prof_tables_summary code = prof_tables_summarize(given->file->tables);
    for (const struct prof_mapping *at = map->mappings; at && !given->file->is_object;
         at = at->next)
        if (overlaps(code.code_address + bias, code.code_size, at->start, at->size))
            return at->image;
    for (const struct prof_image *at = map->images; at && !given->has_address; at = at->next)
        if (strcmp(at->name, given->file->name) == 0 ||
            (!given->file->is_object && at->code_address == code.code_address))
            return at;
    return NULL;
}

static void use_given_file(struct capture *capture, const struct given_file *given)
{
    const struct image_file *file = given->file;
    if (given->task) {
        program_add(capture, given);
        return;
    }
    bool is_listed = false;
    for (struct prof_image *image = capture->profile.map.images; image; image = image->next)
        is_listed |= !offer_file(image, file);
    if (is_listed)
        return;
    if (!file->is_object && program_has_run(&capture->profile, given)) {
        program_add(capture, given);
        return;
    }

    uint64_t bias = given_file_bias(given);
    const struct prof_image *image = intended_image(&capture->profile.map, given, bias);
    if (image)
        fail(STATUS_FAILURE,
             "%s is not the build of \"%s\" that was profiled: its %s differ.\n"
             "Give the file that ran, or take the profile again",
             file->path, image->name, difference_of(image, file));
    if (capture->profile.recording)
        fail(STATUS_FAILURE,
             "%s is none of the files that ran in this recording, which keeps no addresses\n"
             "of other code. Record again, and give it to tickprof record",
             file->path);
    if (file->is_object)
        fail(STATUS_FAILURE,
             "%s is none of the modules that were profiled, or is another build of one.\n"
             "Without --symbols, -c ProfStatus lists them",
             file->path);
    unlisted_image_add(capture, file, bias);
}

/* Two modules may differ only in what is not hashed, so each first gets the file of its name. */
static void use_given_files(struct capture *capture, const GArray *files)
{
    const struct given_file *given = (const void *)files->data;
    for (guint i = 0; i < files->len; i++) {
        g_ptr_array_add(capture->files, given[i].file);
        for (struct prof_image *image = capture->profile.map.images; image; image = image->next)
            if (strcmp(image->name, given[i].file->name) == 0)
                offer_file(image, given[i].file);
    }
    for (guint i = 0; i < files->len; i++)
        use_given_file(capture, &given[i]);
}

/* ---- The files that are found by an image's name ---- */

/* Returns why the file is not the image's, to be freed; or NULL if it is. */
static char *try_content(struct capture *capture, struct prof_image *image, const char *path,
                         const GString *content, enum image_notes notes)
{
    const char *problem;
    struct image_file *file =
        image_file_new(content, (struct tables_request){.path = path}, notes, &problem);
    if (!file)
        return g_strdup_printf("%s %s", path, problem);
    const char *difference = offer_file(image, file);
    if (!difference) {
        g_ptr_array_add(capture->files, file);
        return NULL;
    }
    image_file_free(file);
    return g_strdup_printf("%s is another build: its %s differ", path, difference);
}

static char *try_path(struct capture *capture, struct prof_image *image, const char *path,
                      enum image_notes notes)
{
    if (is_named(image) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    g_autoptr(GString) content = file_read(path);
    return try_content(capture, image, path, content, notes);
}

static void find_image(struct capture *capture, struct prof_image *image,
                       const struct image_search *search)
{
    const GString *content =
        search->guest_files ? file_set_find(search->guest_files, image->name) : NULL;
    if (content)
        g_free(try_content(capture, image, image->name, content, NOTE_NOTHING));

    g_autoptr(GString) refusals = g_string_new("");
    for (int is_object = 0; is_object <= 1; is_object++) {
        g_autofree char *name = copies_image_name(image->name, is_object);
        g_autofree char *copy =
            search->folder ? g_build_filename(search->folder, name, NULL) : NULL;
        g_autofree char *refusal =
            copy ? try_path(capture, image, copy, search->is_quiet ? NOTE_NOTHING : NOTE_DAMAGE)
                 : NULL;
        if (refusal)
            g_string_append_printf(refusals, "\n%s.", refusal);
        g_autofree char *installed = installed_file_if_any(name);
        if (installed)
            g_free(try_path(capture, image, installed, NOTE_NOTHING));
    }
    if (!is_named(image) && !search->is_quiet)
        print_note("The image \"%s\" was not found, so it shows as addresses.%s\n"
                   "Give the ELF file that ran: tickprof report --symbols FILE",
                   image->name, refusals->str);
}

void images_name(struct capture *capture, const struct image_search *search)
{
    g_ptr_array_set_free_func(capture->files, image_file_free);
    if (search->given)
        use_given_files(capture, search->given);
    for (struct prof_image *image = capture->profile.map.images; image; image = image->next)
        if (!is_named(image))
            find_image(capture, image, search);
    if (!capture->profile.map.images && !search->is_quiet)
        print_note("This kernel has no symbols of its own, so its code shows as addresses.\n"
                   "Give the ELF file that ran: tickprof report --symbols FILE");
}

const struct image_file *images_file_of(const struct capture *capture,
                                        const struct prof_image *image)
{
    for (guint i = 0; i < capture->files->len; i++) {
        const struct image_file *file = capture->files->pdata[i];
        if (file->tables == image->tables)
            return file;
    }
    return NULL;
}

void images_add_copies(const struct capture *capture, struct file_set *copies)
{
    for (const struct prof_image *image = capture->profile.map.images; image; image = image->next) {
        const struct image_file *file = images_file_of(capture, image);
        if (!file)
            continue;
        g_autofree char *name = copies_image_name(image->name, file->is_object);
        file_set_put(copies, name, file->content);
    }
}

#include "profiler/host/recorder/recorder.h"

#include <elf.h>
#include <sys/mman.h>

#include "profiler/host/recorder/code.h"
#include "profiler/host/report/string_sink.h"
#include "profiler/image/format.h"
#include "profiler/image/lookup.h"
#include "profiler/image/name.h"

enum {
    MAX_IMAGES = 1000,
    /* Events a sample. A walk takes as long as emulating some thousand instructions does. */
    LONG_PERIOD = 100000,
    SHORT_PERIOD = 10000,
    PERIOD_OF_MISSES = 100
};

/* ---- The images ---- */

static bool has_namesake(const GArray *images, guint index)
{
    const struct given_file *given = (const void *)images->data;
    for (guint i = 0; i < index; i++)
        if (strcmp(given[i].file->name, given[index].file->name) == 0)
            return true;
    return false;
}

/* Two copies of one program could not be told apart, and one name must not stand for two. */
static void make_distinct(GArray *images)
{
    const struct given_file *given = (const void *)images->data;
    for (guint i = 0; i < images->len; i++) {
        struct image_file *file = given[i].file;
        if (given[i].task)
            fail(STATUS_USAGE, "record knows a program by its code, so leave out \"%s=\"",
                 given[i].task);
        guint first = 0;
        while (!g_string_equal(given[first].file->content, file->content) ||
               given[first].address != given[i].address)
            first++;
        if (first < i) {
            image_file_free(file);
            g_array_remove_index(images, i--);
            continue;
        }
        g_autofree char *stem =
            g_strndup(file->name, sizeof((struct tape_image *)0)->name - sizeof "-1000");
        g_free(file->name);
        file->name = g_strdup(*stem ? stem : "image");
        for (unsigned number = 2; has_namesake(images, i); number++) {
            g_free(file->name);
            file->name = g_strdup_printf("%s-%u", stem, number);
        }
    }
}

static uint64_t reserve(uint64_t *used, uint64_t size)
{
    uint64_t offset = *used;
    *used += (size + PROF_CODE_PAGE_SIZE - 1) / PROF_CODE_PAGE_SIZE * PROF_CODE_PAGE_SIZE;
    return offset;
}

static struct tape_image plan_image(struct tape *header, const struct given_file *given)
{
    const struct image_file *file = given->file;
    struct prof_tables_summary summary = prof_tables_summarize(file->tables);
    struct tape_image image = {.start = summary.code_address + given_file_bias(given),
                               .floats =
                                   !given->has_address &&
                                   ((const Elf64_Ehdr *)file->content->str)->e_type != ET_EXEC,
                               .is_object = file->is_object,
                               .size = summary.code_size,
                               .first_slot = header->slot_count};
    g_strlcpy(image.name, file->name, sizeof image.name);
    image.tables = reserve(&header->cpus_offset, file->tables->size);
    image.code = reserve(&header->cpus_offset, image.size);
    image.marks = reserve(&header->cpus_offset, image.size);
    header->slot_count += summary.symbol_count;
    return image;
}

/* ---- --from and --until ---- */

static bool is_only_inlined(const struct prof_tables *tables, const char *name)
{
    for (uint32_t i = 0; i < prof_tables_function_count(tables); i++)
        if (prof_match_name(prof_tables_function(tables, i).name, prof_text_of(name)))
            return true;
    return false;
}

static _Noreturn void refuse_unknown(const struct recorder *recorder, const char *option,
                                     const char *name)
{
    struct prof_nearest nearest = {.wanted = prof_text_of(name)};
    for (uint32_t i = 0; i < recorder->images->len; i++) {
        const struct prof_tables *tables = recorder_file(recorder, i)->tables;
        if (is_only_inlined(tables, name))
            fail(STATUS_USAGE,
                 "%s: %s is inlined wherever it is used, so it is never called.\n"
                 "Give its caller, or mark it __attribute__((noinline))",
                 option, name);
        prof_tables_visit_names(tables, prof_nearest_offer, &nearest);
    }
    struct string_sink advice = string_sink_new();
    prof_put_nearest(&advice.sink, &nearest);
    fail(STATUS_USAGE, "%s: none of the files has a function \"%s\".\n%s", option, name,
         advice.text->len ? advice.text->str + 1 : "Give one that nm lists, or add its file");
}

/* Of "module:name", the name if that is the image's module, and else NULL. */
static const char *name_in_image(const char *wanted, const struct image_file *file)
{
    const char *colon = strchr(wanted, ':');
    if (!colon || colon[1] == ':' || memchr(wanted, '(', (size_t)(colon - wanted)))
        return wanted;
    size_t length = strlen(file->name);
    return wanted + length == colon && strncmp(wanted, file->name, length) == 0 ? colon + 1 : NULL;
}

static struct tape_function find_function(const struct recorder *recorder, const char *option,
                                          const char *wanted)
{
    struct tape_function found = {0};
    for (uint32_t i = 0; wanted && i < recorder->images->len; i++) {
        const struct image_file *file = recorder_file(recorder, i);
        const char *name = name_in_image(wanted, file);
        struct prof_symbol symbol;
        uint32_t count =
            name ? prof_tables_find_name(file->tables, prof_text_of(name), &symbol) : 0;
        for (uint32_t at = 0; name && !count && at < file->tables->symbols.count; at++) {
            symbol = prof_tables_symbol(file->tables, at); /* it may be only f.isra.0 */
            count = prof_match_name(symbol.function_name, prof_text_of(name)) != PROF_MATCH_NONE;
        }
        if (count > 1)
            fail(STATUS_USAGE, "%s: %u functions of %s fit \"%s\". Give a whole name, as in \"%s\"",
                 option, count, file->name, name, symbol.name);
        if (count && found.is_set)
            fail(STATUS_USAGE, "%s: both %s and %s have \"%s\". Say which, as in %s:%s", option,
                 recorder_file(recorder, found.image)->name, file->name, name, file->name, name);
        if (count)
            found = (struct tape_function){true, i, symbol.function};
    }
    if (wanted && !found.is_set)
        refuse_unknown(recorder, option, wanted);
    return found;
}

/* ---- The tape ---- */

/* What begins at a function is mostly brief, and beside the models a walk costs little. */
static uint32_t default_period(const struct recorder_request *request)
{
    if (request->event == PROF_EVENT_INSTRUCTIONS)
        return request->from ? SHORT_PERIOD : LONG_PERIOD;
    return request->event == PROF_EVENT_CYCLES ? SHORT_PERIOD : PERIOD_OF_MISSES;
}

static struct tape header_for(const struct recorder *recorder)
{
    const struct recorder_request *request = &recorder->request;
    const struct given_file *kernel = (const void *)recorder->images->data;
    return (struct tape){.magic = TAPE_MAGIC,
                         .event = request->event,
                         .period = request->period ? request->period : default_period(request),
                         .depth = request->depth,
                         .from = find_function(recorder, "--from", request->from),
                         .until = find_function(recorder, "--until", request->until),
                         .repeats = request->repeats,
                         .entry = ((const Elf64_Ehdr *)kernel->file->content->str)->e_entry +
                                  given_file_bias(kernel),
                         .slot_count = GROUP_SLOTS,
                         .image_count = recorder->images->len};
}

struct recorder *recorder_new(struct recorder_request request, GArray *images)
{
    make_distinct(images);
    if (images->len > MAX_IMAGES)
        fail(STATUS_USAGE, "%u files of --symbols are too many; the limit is %d", images->len,
             MAX_IMAGES);
    struct recorder *recorder = g_new(struct recorder, 1);
    *recorder =
        (struct recorder){request, images, .file = memfd_create("tickprof-tape", MFD_CLOEXEC)};
    const struct given_file *given = (const void *)images->data;
    struct tape header = header_for(recorder);
    g_autoptr(GArray) planned = g_array_new(false, false, sizeof(struct tape_image));
    reserve(&header.cpus_offset, sizeof header + images->len * sizeof(struct tape_image));
    for (guint i = 0; i < images->len; i++) {
        struct tape_image image = plan_image(&header, &given[i]);
        g_array_append_val(planned, image);
    }

    struct tape *tape = MAP_FAILED;
    if (recorder->file >= 0 && ftruncate(recorder->file, (off_t)header.cpus_offset) == 0)
        tape =
            mmap(NULL, header.cpus_offset, PROT_READ | PROT_WRITE, MAP_SHARED, recorder->file, 0);
    if (tape == MAP_FAILED)
        fail(STATUS_FAILURE, "cannot make the memory for the recording: %s", strerror(errno));
    memcpy(recorder->tape = tape, &header, sizeof header);
    for (guint i = 0; i < images->len; i++) {
        const struct image_file *file = given[i].file;
        const struct tape_image *image = &tape->images[i];
        tape->images[i] = g_array_index(planned, struct tape_image, i);
        memcpy(tape_at(tape, image->tables), file->tables, file->tables->size);
        code_copy(file, image->floats || given_file_bias(&given[i]), tape_at(tape, image->code),
                  tape_at(tape, image->marks));
    }
    return recorder;
}

/* Through our own process, since a wrapper around QEMU may close what it inherits. */
char *recorder_path(const struct recorder *recorder)
{
    return g_strdup_printf("/proc/%d/fd/%d", getpid(), recorder->file);
}

bool recorder_has_ended(const struct recorder *recorder)
{
    return recorder->tape->state > TAPE_RUNNING;
}

/* A process that has ended but was not waited for has no program. */
GPid recorder_qemu(const struct recorder *recorder)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", recorder->tape->qemu);
    g_autofree char *program = g_file_read_link(link, NULL);
    return program ? recorder->tape->qemu : 0;
}

static uint64_t samples_so_far(const struct recorder *recorder)
{
    const struct tape *tape = recorder->tape;
    uint64_t all = 0;
    for (uint32_t cpu = 0; cpu < tape->cpu_count; cpu++) {
        uint64_t seen = 0;
        size_t at = tape->cpus_offset + cpu * tape_cpu_size(tape) + offsetof(struct tape_cpu, seen);
        all += pread(recorder->file, &seen, sizeof seen, (off_t)at) > 0 ? seen : 0;
    }
    return all;
}

void recorder_show_progress(const struct recorder *recorder, double seconds, bool in_title)
{
    const struct tape *tape = recorder->tape;
    void (*show)(const char *format, ...) = in_title ? progress_show_in_title : progress_show;
    if (!tape_has_named_code(tape))
        show("no code of %s has run yet, %.0f s", tape->images[0].name, seconds);
    else if (!tape->has_started)
        show("waiting for %s, %.0f s", recorder->request.from, seconds);
    else
        show("recording, %lu samples, %.0f s", samples_so_far(recorder), seconds);
}

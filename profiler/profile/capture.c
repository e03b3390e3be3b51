/* The capture's frame, and all that it holds but samples and sections.
 *
 * Each code_ function both writes and reads its part, and checks what views rely on. */
#include "profiler/profile/capture.h"

#include "profiler/base/config.h"
#include "profiler/base/hash.h"
#include "profiler/profile/recording.h"
#include "profiler/profile/sections.h"
#include "profiler/profile/weights.h"

#define PROF_CAPTURE_END 0x444E4554U /* "TEND" */
#define PROF_CAPTURE_MAX_CPUS 255
#define PROF_CAPTURE_MAX_CODE_PAGES 4096
#define PROF_CAPTURE_MAX_IMAGE_INDEX (1U << 24)
#define PROF_CAPTURE_MAX_SEEN ((uint64_t)1 << 48)

struct __attribute__((packed)) capture_header {
    char magic[8];
    uint32_t version;
};

struct __attribute__((packed)) capture_trailer {
    uint32_t crc; /* of all that comes before */
    uint32_t end;
};

static void code_settings(struct prof_coder *coder, struct prof_profile *profile)
{
    PROF_CODE(coder, profile->number);
    PROF_CODE_AT_MOST(coder, profile->is_running, true);
    PROF_CODE_AT_MOST(coder, profile->depth, PROF_MAX_DEPTH);
    PROF_CODE(coder, profile->sampled_cpu);
    PROF_CODE(coder, profile->rate_hz);
    PROF_CODE_AT_MOST(coder, profile->advised_depth, PROF_MAX_DEPTH);
    PROF_CODE_AT_MOST(coder, profile->has_own_timer, true);
    PROF_CODE_AT_MOST(coder, profile->ticks_by_nmi, true);
    if (coder->version >= 2)
        PROF_CODE_AT_MOST(coder, profile->never_waited_for_host, true);
    if (coder->version >= 4)
        PROF_CODE_AT_MOST(coder, profile->timer_was_rerouted, true);
    PROF_CODE_AT_MOST(coder, profile->clock.kind, PROF_CLOCK_KINDS - 1);
    PROF_CODE(coder, profile->clock.hz);
    PROF_CODE(coder, profile->started_at);
    PROF_CODE(coder, profile->cycles);
    PROF_CODE_AT_MOST(coder, profile->ticks_expected, PROF_CAPTURE_MAX_SEEN);
    PROF_CODE_AT_MOST(coder, profile->cpu_count, PROF_CAPTURE_MAX_CPUS);
    PROF_CODE_AT_MOST(coder, profile->kind_count, PROF_CAPTURE_MAX_KINDS);
    PROF_CODE_AT_MOST(coder, profile->code_page_count, PROF_CAPTURE_MAX_CODE_PAGES);
    prof_code_check(coder, profile->cpu_count && profile->kind_count &&
                               (profile->sampled_cpu < profile->cpu_count ||
                                profile->sampled_cpu == PROF_ALL_CPUS));
}

static void code_tasks(struct prof_coder *coder, struct prof_cpu_profile *cpu)
{
    PROF_CODE_AT_MOST(coder, cpu->task_capacity, PROF_MAX_TASKS);
    prof_code_check(coder, cpu->task_capacity >= PROF_FIXED_TASKS);
    struct prof_task_entry *tasks = PROF_CODE_ARRAY(coder, cpu->tasks, cpu->task_capacity);
    for (uint32_t i = 0; tasks && i < cpu->task_capacity; i++) {
        PROF_CODE_STRING(coder, tasks[i].name);
        if (tasks[i].name[0]) {
            PROF_CODE(coder, tasks[i].id);
            PROF_CODE(coder, tasks[i].cycles);
        }
        prof_code_check(coder, tasks[i].name[0] || i >= PROF_FIXED_TASKS);
    }
}

static void code_idle_spans(struct prof_coder *coder, struct prof_idle_spans *idle)
{
    PROF_CODE_AT_MOST(coder, idle->capacity, PROF_MAX_IDLE_SPANS);
    PROF_CODE_AT_MOST(coder, idle->count, idle->capacity ? PROF_CAPTURE_MAX_SEEN : 0);
    uint64_t kept = prof_min(idle->count, idle->capacity);
    struct prof_idle_span *spans = kept ? PROF_CODE_ARRAY(coder, idle->spans, kept) : NULL;
    for (uint64_t i = 0; spans && i < kept; i++) {
        struct prof_idle_span span;
        span.first = prof_code_near(coder, spans[i].first, i ? spans[i - 1].last : 0);
        span.last = prof_code_near(coder, spans[i].last, span.first);
        span.ticks = prof_code_number(coder, spans[i].ticks, PROF_CAPTURE_MAX_SEEN);
        if (!coder->out)
            spans[i] = span;
    }
}

static void code_cpus(struct prof_coder *coder, struct prof_profile *profile)
{
    struct prof_cpu_profile *cpus = PROF_CODE_ARRAY(coder, profile->cpus, profile->cpu_count);
    for (uint32_t cpu = 0; cpus && cpu < profile->cpu_count; cpu++) {
        PROF_CODE_AT_MOST(coder, cpus[cpu].knows_tasks, true);
        PROF_CODE_AT_MOST(coder, cpus[cpu].reports_switches, true);
        PROF_CODE_AT_MOST(coder, cpus[cpu].lacked_stack_bounds, true);
        PROF_CODE_AT_MOST(coder, cpus[cpu].has_ticked, true);
        if (!prof_cpu_is_sampled(profile, cpu))
            continue;
        code_tasks(coder, &cpus[cpu]);
        if (coder->version >= 2) {
            PROF_CODE(coder, cpus[cpu].own_cycles);
            PROF_CODE_AT_MOST(coder, cpus[cpu].own_ticks, PROF_CAPTURE_MAX_SEEN);
            code_idle_spans(coder, &cpus[cpu].idle);
        }
        if (coder->version >= 4)
            PROF_CODE_AT_MOST(coder, cpus[cpu].knows_flags, true);
    }
}

static void code_image(struct prof_coder *coder, struct prof_image *image)
{
    if (!coder->out)
        image->tables = &prof_no_tables;
    struct prof_image_id id =
        image->tables == &prof_no_tables ? image->id : prof_tables_id(image->tables);
    PROF_CODE_STRING(coder, image->name);
    PROF_CODE_AT_MOST(coder, image->index, PROF_CAPTURE_MAX_IMAGE_INDEX);
    PROF_CODE(coder, image->code_address);
    PROF_CODE(coder, image->code_size);
    PROF_CODE(coder, id.symbols);
    PROF_CODE(coder, id.code);
    PROF_CODE(coder, id.lines);
    if (!coder->out)
        image->id = id;
}

static void code_mapping(struct prof_coder *coder, const struct prof_image *image,
                         struct prof_mapping *mapping)
{
    uint64_t index = prof_code_number(coder, coder->out ? mapping->image->index : 0, UINT32_MAX);
    PROF_CODE(coder, mapping->start);
    while (image && image->index != index)
        image = image->next;
    if (prof_code_check(coder, image != NULL) && image && !coder->out) {
        mapping->image = image;
        mapping->size = image->code_size;
    }
}

/* In a list, a bit before each item says that there is one. */
static void code_map(struct prof_coder *coder, struct prof_image_map *map)
{
    uint32_t count = 0;
    uint32_t least_index = 0;
    for (struct prof_image **link = &map->images; prof_code_bits(coder, *link != NULL, 1);) {
        struct prof_image *image = PROF_CODE_ARRAY(coder, *link, 1);
        if (!image || !prof_code_check(coder, ++count <= PROF_CAPTURE_MAX_IMAGES))
            return;
        code_image(coder, image);
        prof_code_check(coder, image->index >= least_index);
        least_index = image->index + 1;
        link = &image->next;
    }
    count = 0;
    for (struct prof_mapping **link = &map->mappings; prof_code_bits(coder, *link != NULL, 1);) {
        struct prof_mapping *mapping = PROF_CODE_ARRAY(coder, *link, 1);
        if (!mapping || !prof_code_check(coder, ++count <= PROF_CAPTURE_MAX_IMAGES))
            return;
        code_mapping(coder, map->images, mapping);
        link = &mapping->next;
    }
}

static void code_checksums(struct prof_coder *coder, struct prof_profile *profile)
{
    struct prof_code_page *pages =
        PROF_CODE_ARRAY(coder, profile->code_pages, profile->code_page_count);
    for (uint32_t i = 0; pages && i < profile->code_page_count; i++) {
        PROF_CODE(coder, pages[i].address);
        for (uint32_t block = 0; block < PROF_CODE_BLOCKS; block++)
            PROF_CODE(coder, pages[i].sums[block]);
    }
}

/* Every size comes before the first sample, so that too much is refused at once. */
static void code_kinds(struct prof_coder *coder, struct prof_profile *profile)
{
    uint64_t bytes = 0;
    struct prof_kind *kinds = PROF_CODE_ARRAY(coder, profile->kinds, profile->kind_count);
    for (struct prof_kind *kind = kinds; kinds && kind < kinds + profile->kind_count; kind++) {
        PROF_CODE_STRING(coder, kind->name);
        PROF_CODE_STRING(coder, kind->unit);
        PROF_CODE_AT_MOST(coder, kind->is_weighted, true);
        prof_code_check(coder, kind->is_weighted == (kind != &kinds[PROF_KIND_TIME]));
        if (kind->is_weighted)
            PROF_CODE_AT_MOST(coder, kind->error, PROF_MOST_WEIGHT);
        PROF_CODE_AT_MOST(coder, kind->capacity, UINT32_MAX);
        struct prof_sample_array *arrays = PROF_CODE_ARRAY(coder, kind->arrays, profile->cpu_count);
        for (uint32_t cpu = 0; arrays && cpu < profile->cpu_count; cpu++) {
            uint64_t most = prof_cpu_is_sampled(profile, cpu) ? PROF_CAPTURE_MAX_SEEN : 0;
            PROF_CODE_AT_MOST(coder, arrays[cpu].seen,
                              kind->is_weighted ? prof_min(most, kind->capacity) : most);
            /* Version 1 has its idle ticks among the samples. */
            if (coder->version >= 2 && kind == &kinds[PROF_KIND_TIME])
                PROF_CODE_AT_MOST(coder, arrays[cpu].idle, most);
            bytes +=
                prof_samples_kept(kind, cpu) * prof_sample_size(profile->depth, kind->is_weighted);
        }
        if (coder->status == PROF_OK && bytes > PROF_CAPTURE_MAX_SAMPLE_BYTES)
            coder->status = PROF_ERROR_MEMORY;
    }
}

static void code_arrays(struct prof_coder *coder, struct prof_profile *profile,
                        struct prof_sample_model *model)
{
    for (uint32_t index = 0; index < profile->kind_count; index++) {
        const struct prof_kind *kind = &profile->kinds[index];
        for (uint32_t cpu = 0; cpu < profile->cpu_count && coder->status == PROF_OK; cpu++) {
            if (prof_code_items(coder, &kind->arrays[cpu].samples, prof_samples_kept(kind, cpu),
                                prof_sample_size(profile->depth, kind->is_weighted)))
                prof_code_samples(coder, model, kind, cpu);
        }
    }
}

/* The writer brings its model, since it must have all its memory before it starts. */
static void code_profile(struct prof_coder *coder, struct prof_profile *profile,
                         struct prof_sample_model *model)
{
    code_settings(coder, profile);
    code_cpus(coder, profile);
    code_map(coder, &profile->map);
    code_checksums(coder, profile);
    code_kinds(coder, profile);
    if (profile->kind_count > 1 && prof_code_check(coder, coder->version >= 4))
        prof_code_weights(coder, profile);
    if (coder->status != PROF_OK)
        return;
    if (!model && (model = prof_new_sample_model(coder->arena, profile)) == NULL)
        coder->status = PROF_ERROR_MEMORY;
    code_arrays(coder, profile, model);

    bool has_sections = prof_code_bits(coder, profile->sections != NULL, 1);
    prof_code_check(coder, !has_sections || PROF_WITH_SECTIONS);
#if PROF_WITH_SECTIONS
    struct prof_section_profile *sections = NULL;
    if (has_sections)
        sections = PROF_CODE_ARRAY(coder, profile->sections, 1);
    if (sections && !coder->out)
        *sections =
            (struct prof_section_profile){.clock = profile->clock, .cpu_count = profile->cpu_count};
    if (sections)
        prof_code_sections(coder, sections);
#endif
    if (PROF_WITH_RECORDINGS && coder->version == PROF_RECORDING_VERSION)
        prof_code_recording(coder, profile);
    prof_code_end(coder);
}

struct checksum_sink {
    struct prof_sink sink;
    struct prof_sink *out;
    uint32_t crc;
};

static void write_with_checksum(struct prof_sink *sink, const char *bytes, size_t count)
{
    struct checksum_sink *summed = (struct checksum_sink *)sink;
    summed->crc = prof_crc32(summed->crc, bytes, count);
    prof_put_bytes(summed->out, bytes, count);
}

static bool checksum_sink_cancelled(const struct prof_sink *sink)
{
    return prof_cancelled(((const struct checksum_sink *)sink)->out);
}

enum prof_status prof_write_capture(const struct prof_profile *profile, struct prof_arena *arena,
                                    struct prof_sink *out)
{
    struct capture_header header = {{'T', 'I', 'C', 'K', 'P', 'R', 'O', 'F'},
                                    prof_recording_of(profile) ? PROF_RECORDING_VERSION
                                                               : PROF_CAPTURE_VERSION};
    struct prof_sample_model *model = prof_new_sample_model(arena, profile);
    if (!model)
        return PROF_ERROR_MEMORY;

    struct checksum_sink summed = {
        {.write = write_with_checksum, .cancelled = checksum_sink_cancelled}, out, 0};
    struct prof_coder coder = {.arena = arena, .out = &summed.sink, .version = header.version};
    prof_put_bytes(coder.out, &header, sizeof header);
    code_profile(&coder, (struct prof_profile *)profile, model);
    if (coder.status != PROF_OK)
        return PROF_ERROR_FORMAT;
    prof_put_bytes(out, &(struct capture_trailer){summed.crc, PROF_CAPTURE_END},
                   sizeof(struct capture_trailer));
    return PROF_OK;
}

const char *prof_read_capture(const void *bytes, size_t size, struct prof_arena *arena,
                              struct prof_profile *profile)
{
    const struct capture_header *header = bytes;
    if (size == 0)
        return "is empty";
    if (__builtin_memcmp(bytes, PROF_CAPTURE_MAGIC, prof_min(size, sizeof header->magic)) != 0)
        return "is not a capture";
    if (size >= sizeof *header && header->version > PROF_CAPTURE_VERSION)
        return "is from a newer version of Tickprof";

    const uint8_t *start = bytes;
    size_t summed = prof_sub_saturating(size, sizeof(struct capture_trailer));
    const struct capture_trailer *trailer = (const void *)(start + summed);
    if (summed < sizeof *header || trailer->end != PROF_CAPTURE_END)
        return "is cut short, or has bytes after its end";
    if (trailer->crc != prof_crc32(0, bytes, summed))
        return "is damaged: its checksum is wrong";

    struct prof_coder coder = {.arena = arena,
                               .next = start + sizeof *header,
                               .end = start + summed,
                               .version = header->version};
    *profile = (struct prof_profile){0};
    prof_code_check(&coder, header->version > 0);
    code_profile(&coder, profile, NULL);
    if (coder.status == PROF_ERROR_MEMORY)
        return "is too large: the limit is 2 GiB of samples";
    return coder.status == PROF_OK ? NULL : "is damaged: it holds what no profile can";
}

#include "profiler/image/map.h"

#include "profiler/core/memory.h"
#include "profiler/core/print.h"
#include "profiler/sample/frame.h"
#include "profiler/sample/session.h"

/* Changed only while the profile is paused, and by single stores, since a backtrace may read. */
static struct prof_image *attached_images;
static struct prof_mapping *live_mappings;
static struct prof_mapping *spare_mappings;

const struct prof_image *prof_images(void)
{
    return attached_images;
}

const struct prof_mapping *prof_mappings(void)
{
    return live_mappings;
}

const struct prof_mapping *prof_mapping_at(uint64_t address)
{
    const struct prof_mapping *mapping = live_mappings;
    while (mapping && address - mapping->start >= mapping->size)
        mapping = mapping->next;
    return mapping;
}

void prof_map_reset(void)
{
    attached_images = NULL;
    live_mappings = spare_mappings = NULL;
}

static const struct prof_image *image_for(const char *name, const struct prof_tables *tables)
{
    struct prof_image **link = &attached_images;
    uint32_t index = 0;
    for (; *link; link = &(*link)->next, index++) {
        if ((*link)->tables == tables)
            return *link;
    }
    struct prof_image *image = prof_keep(sizeof *image);
    if (!image)
        return NULL;
    struct prof_tables_summary summary = prof_tables_summarize(tables);
    image->tables = tables;
    image->index = index;
    image->code_size = summary.code_size;
    image->code_address = summary.code_address;
    prof_string_copy(image->name, sizeof image->name, name);
    __atomic_store_n(link, image, __ATOMIC_RELEASE);
    return image;
}

/* Rewrites the samples in `mapping` as image and offset, so that its addresses can be reused. */
static void rename_frames_in(const struct prof_mapping *mapping, struct prof_recorder *recorder)
{
    uint64_t lasting_start = prof_lasting_address(mapping->image->index, 0);
    for (uint64_t *slot = recorder->slots; slot != recorder->next_slot;
         slot += recorder->slot_words) {
        uint64_t *end = slot + 2 + (slot[0] & PROF_HEADER_CALLERS_MASK);
        for (uint64_t *frame = slot + 1; frame < end; frame++) {
            if (prof_frame_instruction(*frame) - mapping->start >= mapping->size)
                continue;
            uint64_t address = prof_frame_address(*frame) - mapping->start + lasting_start;
            *frame = address ^ (prof_frame_was_interrupted(*frame) ? PROF_FRAME_INTERRUPTED : 0);
        }
    }
}

static void retire_overlapping(const struct prof_mapping *newcomer)
{
    struct prof_mapping **link = &live_mappings;
    while (*link) {
        struct prof_mapping *old = *link;
        if (old->start - newcomer->start >= newcomer->size &&
            newcomer->start - old->start >= old->size) {
            link = &old->next;
            continue;
        }
        for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++)
            rename_frames_in(old, &prof_recorders[cpu]);
        *link = old->next;
        old->next = spare_mappings;
        spare_mappings = old;
    }
}

static struct prof_mapping *new_mapping(void)
{
    struct prof_mapping *mapping = spare_mappings;
    if (!mapping)
        return prof_keep(sizeof *mapping);
    spare_mappings = mapping->next;
    return mapping;
}

enum prof_status prof_map_attach(const char *name, const void *tables, uint64_t bias)
{
    if (!name || !tables)
        return PROF_ERROR_ARGUMENT;
    const struct prof_tables *checked = prof_tables_open(tables);
    if (!checked)
        return PROF_ERROR_FORMAT;
    const struct prof_image *image = image_for(name, checked);
    struct prof_mapping *mapping = image ? new_mapping() : NULL;
    if (!mapping)
        return PROF_ERROR_MEMORY;
    mapping->image = image;
    mapping->start = image->code_address + bias;
    mapping->size = image->code_size;

    prof_session_pause();
    retire_overlapping(mapping);
    mapping->next = live_mappings;
    __atomic_store_n(&live_mappings, mapping, __ATOMIC_RELEASE);
    /* The caches remember old rules, and that addresses had none. */
    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++) {
        const struct prof_unwind_cache *cache = &prof_recorders[cpu].unwind_cache;
        __builtin_memset(cache->entries, 0, cache->size);
    }
    prof_session_resume();
    return PROF_OK;
}

enum prof_status prof_attach_tables(const char *name, const void *tables, uint64_t bias)
{
    enum prof_status status = prof_lock();
    if (status == PROF_OK) {
        status = prof_map_attach(name, tables, bias);
        prof_unlock();
    }
    return status;
}

/* Attaches and detaches images.
 *
 * A sample holds run-time addresses. When a mapping goes, because it is detached or other code is
 * attached over it, the samples in it are rewritten as image and offset. Its image then stays for
 * as long as those samples do. The map changes only while the profile is paused. Additions
 * are single stores, since a backtrace may read it without the lock. */

#include "profiler/library/library.h"
#include "profiler/record/session.h"
#include "profiler/record/weights.h"

struct live_image {
    struct prof_image image;
    size_t owned_size; /* of tables that are ours to free; else 0 */
    uint32_t mapping_count;
    bool is_detached;
    bool has_samples; /* from mappings that are gone */
};

static struct live_image *live_image_of(const struct prof_image *image)
{
    return (struct live_image *)image;
}

/* An image whose tables are the kernel's stays until it is detached: it may be mapped again. */
static void free_unused_images(void)
{
    for (struct prof_image **link = &prof_live.map.images; *link;) {
        struct live_image *live = live_image_of(*link);
        if (live->mapping_count || live->has_samples || !(live->owned_size || live->is_detached)) {
            link = &live->image.next;
            continue;
        }
        *link = live->image.next;
        prof_free_persistent(&prof_block, live->owned_size ? live->image.tables : NULL);
        prof_free_persistent(&prof_block, live);
    }
}

void prof_images_forget_samples(void)
{
    for (const struct prof_image *image = prof_live.map.images; image; image = image->next)
        live_image_of(image)->has_samples = false;
    free_unused_images();
}

static void rewrite_sample(struct prof_sample *sample, const struct prof_mapping *mapping)
{
    for (uint64_t *pc = sample->pcs; pc < sample->pcs + prof_sample_pc_count(sample); pc++) {
        if (prof_pc_instruction(*pc) - mapping->start >= mapping->size)
            continue;
        uint64_t address =
            prof_image_address(mapping->image->index, prof_pc_address(*pc) - mapping->start);
        *pc = address ^ (prof_pc_was_interrupted(*pc) ? PROF_PC_INTERRUPTED : 0);
        live_image_of(mapping->image)->has_samples = true;
    }
}

static void remove_mapping(struct prof_mapping **link)
{
    struct prof_mapping *mapping = *link;
    for (uint32_t index = 0; index < prof_live.kind_count; index++) {
        const struct prof_kind *kind = &prof_live.kinds[index];
        for (uint32_t cpu = 0; cpu < prof_live.cpu_count; cpu++) {
            for (uint64_t i = 0; i < prof_samples_kept(kind, cpu); i++)
                rewrite_sample(prof_sample_at(&prof_live, kind, cpu, i), mapping);
        }
    }
    if (PROF_WITH_WEIGHTS)
        prof_weights_forget_addresses();
    live_image_of(mapping->image)->mapping_count--;
    *link = mapping->next;
    prof_free_persistent(&prof_block, mapping);
}

static void finish_map_change(void)
{
    free_unused_images();
    /* The caches remember old rules, and that addresses had none. */
    for (uint32_t cpu = 0; cpu < prof_live.cpu_count; cpu++)
        prof_unwind_cache_clear(&prof_recorders[cpu].unwind_cache);
    if (PROF_WITH_WEIGHTS)
        prof_weights_clear_caches();
    prof_session_resume();
}

/* An image keeps only the start of a long name. */
static bool has_name(const struct prof_image *image, const char *name)
{
    char start[sizeof image->name];
    prof_string_copy(start, sizeof start, name);
    return prof_string_equal(image->name, start);
}

static bool is_same_image(const struct live_image *live, const char *name, const void *tables,
                          size_t owned_size)
{
    return live->owned_size == owned_size && has_name(&live->image, name) &&
           (owned_size ? __builtin_memcmp(live->image.tables, tables, owned_size) == 0
                       : live->image.tables == tables);
}

static struct live_image *image_for(const char *name, const struct prof_tables *tables,
                                    size_t owned_size)
{
    struct prof_image **link = &prof_live.map.images;
    uint32_t index = 0;
    for (; *link; link = &(*link)->next) {
        if (is_same_image(live_image_of(*link), name, tables, owned_size))
            return live_image_of(*link);
        index = (*link)->index + 1;
    }
    struct live_image *live = prof_alloc_persistent(&prof_block, sizeof *live);
    if (!live)
        return NULL;
    struct prof_tables_summary summary = prof_tables_summarize(tables);
    live->owned_size = owned_size;
    live->image.tables = tables;
    live->image.index = index;
    live->image.code_size = summary.code_size;
    live->image.code_address = summary.code_address;
    prof_string_copy(live->image.name, sizeof live->image.name, name);
    __atomic_store_n(link, &live->image, __ATOMIC_RELEASE);
    return live;
}

static void add_mapping(struct prof_mapping *mapping)
{
    for (struct prof_mapping **link = &prof_live.map.mappings; *link;) {
        if ((*link)->start - mapping->start < mapping->size ||
            mapping->start - (*link)->start < (*link)->size)
            remove_mapping(link);
        else
            link = &(*link)->next;
    }
    mapping->next = prof_live.map.mappings;
    PROF_STORE(prof_live.map.mappings, mapping);
}

enum prof_status prof_images_attach(const char *name, const void *tables, size_t owned_size,
                                    uint64_t bias)
{
    prof_session_pause();
    const struct prof_tables *checked = prof_tables_open(tables);
    struct live_image *live = checked ? image_for(name, checked, owned_size) : NULL;
    if (owned_size && (!live || live->image.tables != tables))
        prof_free_persistent(&prof_block, tables);
    struct prof_mapping *mapping =
        live ? prof_alloc_persistent(&prof_block, sizeof *mapping) : NULL;
    if (mapping) {
        *mapping = (struct prof_mapping){NULL, &live->image, live->image.code_address + bias,
                                         live->image.code_size};
        live->mapping_count++;
        add_mapping(mapping);
    } else if (live && !live->mapping_count && !live->has_samples) {
        live->is_detached = true; /* the caller may now free its tables */
    }
    finish_map_change();
    return mapping ? PROF_OK : checked ? PROF_ERROR_MEMORY : PROF_ERROR_FORMAT;
}

enum prof_status prof_attach_tables(const char *name, const void *tables, uint64_t bias)
{
    enum prof_status status = prof_lock();
    if (status == PROF_OK) {
        status = name && tables ? prof_images_attach(name, tables, 0, bias) : PROF_ERROR_ARGUMENT;
        prof_unlock();
    }
    return status;
}

/* False if it was detached already. */
static bool detach_image(struct live_image *live)
{
    if (live->is_detached && !live->mapping_count)
        return false;
    for (struct prof_mapping **link = &prof_live.map.mappings; *link;) {
        if ((*link)->image == &live->image)
            remove_mapping(link);
        else
            link = &(*link)->next;
    }
    live->is_detached = true;
    if (!live->owned_size) {
        if (PROF_WITH_EXPORTS)
            live->image.id = prof_tables_id(live->image.tables); /* for a capture */
        live->image.tables = &prof_no_tables;
    }
    return true;
}

enum prof_status prof_detach_image(const char *name)
{
    enum prof_status status = name ? prof_pause_sampling() : PROF_ERROR_ARGUMENT;
    if (status != PROF_OK)
        return status;
    status = PROF_ERROR_NOT_FOUND;
    for (const struct prof_image *image = prof_live.map.images; image; image = image->next) {
        if (has_name(image, name) && detach_image(live_image_of(image)))
            status = PROF_OK;
    }
    finish_map_change();
    prof_unlock();
    return status;
}

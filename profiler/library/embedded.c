/* Attaches the tables that `tickprof embed` put into a kernel, if they are this build's. */
#include "profiler/image/format.h"
#include "profiler/library/library.h"

static enum prof_status refuse_embedded(enum prof_status status, const char *reason)
{
    return prof_fail(status, "The embedded tables %s; run `tickprof embed` after each link",
                     reason);
}

static enum prof_status attach_embedded(const void *array)
{
    if (!array || (uintptr_t)array % sizeof(uint64_t))
        return PROF_ERROR_ARGUMENT;
    /* A link-time optimiser must not conclude that the array still holds its initial value. */
    __asm__("" : "+r"(array));
    const struct prof_embedded *embedded = array;
    if (embedded->magic != PROF_EMBEDDED_MAGIC)
        return refuse_embedded(PROF_ERROR_NOT_FOUND, "are empty");
    const struct prof_tables *tables = prof_tables_open(embedded + 1);
    if (!tables)
        return refuse_embedded(PROF_ERROR_FORMAT, "are of another version");

    /* The anchor comes first: if it has moved, the tables may point at unmapped memory. */
    uint64_t bias = (uintptr_t)array - embedded->array_address;
    uint64_t anchor = embedded->anchor_address;
    if ((anchor && anchor + bias != (uintptr_t)prof_tables_match_code) ||
        !prof_tables_match_code(tables, bias))
        return refuse_embedded(PROF_ERROR_STALE, "are from another build");
    return prof_images_attach("kernel", tables, 0, bias);
}

enum prof_status prof_load_embedded(const void *array)
{
    enum prof_status status = prof_lock();
    if (status == PROF_OK) {
        status = attach_embedded(array);
        prof_unlock();
    }
    return status;
}

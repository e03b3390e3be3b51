/* Where each section and symbol of an object lies in a run's memory. It is worked out once a
 * file, as offsets, and serves every run at any address. */
#ifndef KERNEL_MODULE_LAYOUT_H
#define KERNEL_MODULE_LAYOUT_H

#include "kernel/module/object.h"

#define LAYOUT_PAGE_SIZE 4096U
#define LAYOUT_MAX_SIZE (512U << 20)
#define LAYOUT_MAX_ALIGNMENT (2U << 20)

/* The parts of a run's memory, in order. */
enum layout_part {
    PART_CODE,
    PART_CONSTANTS, /* from a new page */
    PART_GOT,
    PART_CONSTRUCTORS,
    PART_DESTRUCTORS,
    PART_DATA,          /* from a new page; all from here on is writable */
    PART_THREAD_LOCALS, /* a run has one thread, whose %fs points to the end of this part */
    PART_THREAD_BLOCK,  /* what %fs points to */
    PART_COUNT
};

struct layout_span {
    uint32_t start, end;
};

enum symbol_place {
    PLACE_MISSING,
    PLACE_ABSOLUTE, /* `value` is an address: an export, or 0 for a weak symbol that is absent */
    PLACE_IMAGE,    /* `value` is an offset in the run's memory */
    PLACE_UNLOADED  /* `value` is an offset in a section that is not loaded */
};

struct layout_symbol {
    uint64_t value;
    uint32_t got_index;
    uint8_t place;
    bool is_used, has_got_entry;
};

/* One shape serves addresses, __tls_get_addr's argument and TLS descriptors. */
struct got_entry {
    uint64_t descriptor_function;
    uint64_t value; /* an address, or a thread-local's offset from %fs */
};

/* What the kernel offers to a module. */
struct layout_host {
    bool (*find_export)(const char *name, uint64_t *address);
    /* Gives an offset in the thread block. It may be NULL. */
    bool (*find_run_variable)(const char *name, uint64_t *offset);
    uint64_t descriptor_function; /* returns the `value` of the GOT entry that rax points to */
    uint32_t thread_block_size;
};

struct layout {
    const struct object *object;
    const struct layout_host *host;
    struct layout_symbol *symbols;
    uint32_t *section_offsets;
    struct layout_span parts[PART_COUNT];
    uint32_t got_count;
    uint32_t size, alignment; /* whole pages */
};

size_t layout_workspace_size(const struct object *object);

/* `workspace` is zeroed and aligned to 8. It, the object and the host outlive the layout. */
bool layout_plan(struct layout *layout, const struct object *object, const struct layout_host *host,
                 void *workspace);

#endif

/* Finds a name of export_list.asm, by a hash table that is filled at boot. */
#include "kernel/libc/libc.h"

#include "kernel/cpu/panic.h"
#include "profiler/core/machine.h"
#include "profiler/core/text.h"

#define SLOT_COUNT 2048

struct export_entry {
    const char *name;
    uint64_t address;
};

extern const struct export_entry libc_exports[], libc_exports_end[];

static const struct export_entry *slots[SLOT_COUNT];

/* The slot that holds the name, or else the empty one where it belongs. */
static const struct export_entry **slot_for(const char *name)
{
    uint64_t index = prof_string_hash(name) % SLOT_COUNT;
    while (slots[index] && !prof_string_equal(slots[index]->name, name))
        index = (index + 1) % SLOT_COUNT;
    return &slots[index];
}

void libc_init_exports(void)
{
    if (libc_exports_end - libc_exports > SLOT_COUNT / 2)
        panic("the exports have outgrown their hash table");
    for (const struct export_entry *entry = libc_exports; entry < libc_exports_end; entry++)
        *slot_for(entry->name) = entry;
}

bool libc_find_export(const char *name, uint64_t *address)
{
    const struct export_entry *entry = *slot_for(name);
    if (entry)
        *address = entry->address;
    return entry != NULL;
}

bool libc_find_run_variable(const char *name, uint64_t *offset)
{
    static const struct export_entry variables[] = {
        {"optarg", offsetof(struct thread_block, options.argument)},
        {"optind", offsetof(struct thread_block, options.index)},
        {"opterr", offsetof(struct thread_block, options.prints_errors)},
        {"optopt", offsetof(struct thread_block, options.bad_option)},
    };
    for (size_t index = 0; index < PROF_COUNT_OF(variables); index++) {
        if (prof_string_equal(variables[index].name, name)) {
            *offset = variables[index].address;
            return true;
        }
    }
    return false;
}

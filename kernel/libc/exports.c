/* Finds the names that a module may use. A file is linked once, so a plain scan will do. */
#include "kernel/libc/libc.h"

#include "profiler/base/compiler.h"
#include "profiler/base/text.h"

struct export_entry {
    const char *name;
    uint64_t value;
};

extern const struct export_entry libc_exports[], libc_exports_end[]; /* export_list.asm */

static bool find(const struct export_entry *entry, const struct export_entry *end, const char *name,
                 uint64_t *value)
{
    for (; entry < end; entry++) {
        if (*entry->name == *name && prof_string_equal(entry->name, name)) {
            *value = entry->value;
            return true;
        }
    }
    return false;
}

bool libc_find_export(const char *name, uint64_t *address)
{
    return find(libc_exports, libc_exports_end, name, address);
}

bool libc_find_run_variable(const char *name, uint64_t *offset)
{
    static const struct export_entry variables[] = {
        {"optarg", offsetof(struct thread_block, options.argument)},
        {"optind", offsetof(struct thread_block, options.index)},
        {"opterr", offsetof(struct thread_block, options.prints_errors)},
        {"optopt", offsetof(struct thread_block, options.bad_option)},
        {"stdin", offsetof(struct thread_block, standard_input)},
    };
    return find(variables, variables + PROF_COUNT_OF(variables), name, offset);
}

/* Modules: object files that are linked against the kernel's C library and run as tasks.
 *
 * What a file's runs share is made once and kept: its layout, its tables and its slots. A slot is
 * a range of addresses that is bound to the file permanently, and named to the profiler once, so a
 * sample's address never comes to mean another file. A run maps fresh pages into a free slot. */
#ifndef KERNEL_MODULE_MODULE_H
#define KERNEL_MODULE_MODULE_H

#include "kernel/drivers/files.h"
#include "kernel/module/layout.h"
#include "profiler/include/tickprof_command.h"

struct module_slot {
    struct module_slot *next;
    uint64_t base;
    _Atomic bool in_use; /* set by module_take_slot, and cleared by the run when it is over */
};

struct module {
    /* Fixed once module_prepare has returned it. */
    struct module *next;
    const struct file *file;
    struct object object;
    struct layout layout;
    uint32_t malloc_symbol, realloc_symbol; /* its own, or STN_UNDEF */
    void *tables;                           /* the profiler's */
    uint64_t link_base; /* the tables' addresses are those of a run at this base */

    /* Guarded by the loader's lock. */
    struct module_slot *slots;
};

/* A module in memory, for one run. */
struct module_run {
    const struct module *module;
    uint64_t base; /* its code starts here, and is patched through paging_alias */
};

/* Checks and lays out a file, and names its code to the profiler, unless that has been done.
 * Prints why if it returns NULL. It takes the library's lock, so do not hold that. */
struct module *module_prepare(const struct file *file);

/* Prints why if it returns NULL. */
struct module_slot *module_take_slot(struct module *module);

/* Prints the error for a step of loading that found no memory. */
void module_print_no_memory(const char *name, size_t bytes);

/* Visits the function symbols of a file, which need not have run. Silent if it is no module. */
void module_function_names(const struct file *file, prof_name_visitor *visit, void *context);

#endif

/* From the names that compilers give to symbols to those that people wrote. */
#ifndef HOST_DEMANGLE_H
#define HOST_DEMANGLE_H

#include <stdbool.h>

enum name_detail {
    NAME_ALONE,
    NAME_WITH_PARAMETERS,
    NAME_WITH_HASH /* as well, as its origin: two functions then never have the same */
};

/* Takes C++, both of Rust's schemes, and Zig. The result is to be freed, or
 * NULL if the name is to be shown as it is. */
char *demangle(const char *name, enum name_detail detail);

bool is_cplusplus_name(const char *name);
bool is_rust_name(const char *name);

/* Such a name leaves out generic arguments, so several functions may share it. */
bool is_legacy_rust_name(const char *name);

#endif

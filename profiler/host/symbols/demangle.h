/* From the names that compilers give to symbols to those that people wrote. */
#ifndef HOST_DEMANGLE_H
#define HOST_DEMANGLE_H

#include <stdbool.h>

/* Takes C++, both of Rust's schemes, and Zig, and leaves out hashes. The result is to be freed, or
 * NULL if the name is to be shown as it is. */
char *demangle(const char *name, bool with_parameters);

/* Such a name leaves out generic arguments, so several functions may share it. */
bool is_legacy_rust_name(const char *name);

#endif

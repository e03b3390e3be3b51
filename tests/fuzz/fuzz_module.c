/* A module's file, through checking, layout, relocation and the building of its tables.
 * A file is refused exactly when an error is printed. */
#include "tests/unit/support/host.h"
#include "tests/unit/support/linker.h"

#include <stdlib.h>
#include <string.h>

#define EXPORT_ADDRESS 0x123450
#define BLOCK_SIZE (1 << 20)

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static bool attached;
    if (!attached)
        attached = host_attach(host_port(1, BLOCK_SIZE)) == PROF_OK;
    bool loaded = link_on_host(bytes, size, size % 16 == 1 ? 0 : EXPORT_ADDRESS).loaded;
    if (loaded == (strncmp(host_output(), "ERROR: ", strlen("ERROR: ")) == 0))
        abort();
    return 0;
}

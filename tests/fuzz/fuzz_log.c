/* The log extractor. Whatever a log holds, a good block has a plain name, and one that follows on
 * lines of its own is still found. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "profiler/host/log.h"

static const char last_block[] = "\n" BLOCK_BEGIN "1 last==\n"
                                 "|MTIzNDU2Nzg5\n"
                                 "==TICKPROF-END last 9 cbf43926==\n";

static void check_block(void *was_last_block, const struct block *block)
{
    if (!block->damage && (strchr(block->name, '/') || strchr(".-", block->name[0])))
        abort();
    *(bool *)was_last_block = !block->damage && strcmp(block->name, "last") == 0 &&
                              strcmp(block->content.bytes, "123456789") == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer bytes = {0};
    buffer_add(&bytes, data, size);
    buffer_add(&bytes, last_block, strlen(last_block));
    bool is_utf16 = starts_with(bytes.bytes, "\xFF\xFE") || starts_with(bytes.bytes, "\xFE\xFF");
    bool was_last_block = false;
    struct block_reader reader = {.found = check_block, .context = &was_last_block};
    FILE *log = fmemopen(bytes.bytes, bytes.length, "rb");
    if (!log || !log_read(log, &reader) || !(was_last_block || is_utf16))
        abort();
    fclose(log);
    buffer_free(&bytes);
    return 0;
}

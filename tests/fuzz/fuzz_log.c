/* The log extractor. Whatever a log holds, a good block has a plain name, and one that follows on
 * lines of its own is still found. */
#include "profiler/host/result/block.h"
#include "profiler/host/system/text.h"

static const char last_block[] = "\n" BLOCK_BEGIN "1 last==\n"
                                 "|MTIzNDU2Nzg5\n"
                                 "==TICKPROF-END last 9 cbf43926==\n";

static void check_block(void *was_last_block, const struct block *block)
{
    if (!block->damage && (strchr(block->name, '/') || strchr(".-", block->name[0])))
        abort();
    *(bool *)was_last_block = !block->damage && strcmp(block->name, "last") == 0 &&
                              strcmp(block->content->str, "123456789") == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) bytes = g_string_new_len((const char *)data, (gssize)size);
    g_string_append(bytes, last_block);
    g_autoptr(GString) whole = text_from_bytes(bytes), text = g_string_new("");
    if (!whole)
        return 0;

    /* A pipe may cut the text anywhere. */
    struct text_decoder decoder = {0};
    for (size_t i = 0; i <= bytes->len; i++)
        text_decode(&decoder, bytes->str + i, i < bytes->len, text);
    if (!g_string_equal(text, whole))
        abort();

    bool was_last_block = false;
    struct block_reader reader = block_reader_new(check_block, &was_last_block);
    for (size_t i = 0; i < text->len; i++)
        block_reader_step(&reader, text->str[i]);
    block_reader_finish(&reader);
    if (!was_last_block && !decoder.encoding)
        abort();
    return 0;
}

/* Compresses text with the system's unmodified libz.a, expands it again and compares. */
#include "demo.h"

#include <string.h>
#include <zlib.h>

#define DEFAULT_ROUNDS 2
#define TEXT_SIZE (128 * 1024UL)
#define WORD_COUNT 1024
#define WORD_SIZE 10

const char module_summary[] = "Real code: a round trip through the unmodified libz.a";

static Bytef text[TEXT_SIZE], packed[TEXT_SIZE], unpacked[TEXT_SIZE];

/* Made-up words, of which a few are common, as in prose. */
static __attribute__((noinline)) void make_text(void)
{
    static const char letters[] = "eeeetttaaooiinnsshrdlucmfwypvbgk";
    static char words[WORD_COUNT][WORD_SIZE];
    uint64_t state = 1;
    for (size_t word = 0; word < WORD_COUNT; word++)
        for (size_t length = 2 + demo_random(&state) % (WORD_SIZE - 2); length; length--)
            words[word][length - 1] = letters[demo_random(&state) % (sizeof(letters) - 1)];

    for (size_t at = 0; at < TEXT_SIZE; at++) {
        uint32_t choices = 1 + demo_random(&state) % WORD_COUNT;
        const char *word = words[demo_random(&state) % choices];
        while (*word && at < TEXT_SIZE - 1)
            text[at++] = (Bytef)*word++;
        text[at] = ' ';
    }
}

int main(int argc, char **argv)
{
    long rounds = demo_rounds(argc, argv, DEFAULT_ROUNDS);
    make_text();
    uLongf packed_size = 0;
    for (long round = 0; round < rounds; round++) {
        uLongf unpacked_size = sizeof(unpacked);
        packed_size = sizeof(packed);
        if (compress(packed, &packed_size, text, TEXT_SIZE) != Z_OK ||
            uncompress(unpacked, &unpacked_size, packed, packed_size) != Z_OK)
            return demo_fail("zlib", "the library reported an error");
        if (unpacked_size != TEXT_SIZE || memcmp(text, unpacked, TEXT_SIZE) != 0)
            return demo_fail("zlib", "the text came back changed");
    }
    printf("zlib %s: %lu bytes to %lu and back, %ld time%s; checked\n", zlibVersion(), TEXT_SIZE,
           packed_size, rounds, rounds == 1 ? "" : "s");
    return 0;
}

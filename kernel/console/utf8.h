/* UTF-8, a byte at a time, since a write may end inside a character. */
#ifndef KERNEL_CONSOLE_UTF8_H
#define KERNEL_CONSOLE_UTF8_H

#include <stdbool.h>
#include <stdint.h>

#define REPLACEMENT_CHARACTER 0xFFFD

struct utf8_decoder {
    uint32_t character;
    uint32_t bytes_left;
};

/* True when `character` is whole. A character that is cut short is dropped. */
static inline bool utf8_decode(struct utf8_decoder *decoder, uint8_t byte)
{
    if (byte < 0x80) {
        *decoder = (struct utf8_decoder){byte, 0};
    } else if (byte >= 0xC0) {
        decoder->bytes_left = 1U + (byte >= 0xE0) + (byte >= 0xF0);
        decoder->character = byte & 0x3FU >> decoder->bytes_left;
    } else if (decoder->bytes_left) {
        decoder->bytes_left--;
        decoder->character = decoder->character << 6 | (byte & 0x3FU);
    } else {
        decoder->character = REPLACEMENT_CHARACTER;
    }
    return decoder->bytes_left == 0;
}

#endif

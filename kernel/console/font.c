/* Unpacks a PSF2 file, and draws the eighth blocks, which it lacks. */
#include "kernel/console/font.h"

#include "kernel/console/utf8.h"
#include "profiler/base/compiler.h"

#include <stddef.h>

#define PSF2_MAGIC 0x864AB572U
#define END_OF_GLYPH 0xFF
#define MAX_FILE_GLYPHS 512
#define CHARACTER_LIMIT 0x2600
#define LOWER_EIGHTH 0x2581 /* then taller ones, up to FULL_BLOCK */
#define FULL_BLOCK 0x2588   /* then narrower ones, down to LEFT_EIGHTH */
#define LEFT_EIGHTH 0x258F
#define FULL_ROW ((1U << FONT_WIDTH) - 1)

struct psf2_header {
    uint32_t magic, version, header_size, flags, glyph_count, glyph_size, height, width;
};

extern const uint8_t font_file[], font_file_end[];

static uint16_t glyphs[1 + MAX_FILE_GLYPHS + LEFT_EIGHTH - LOWER_EIGHTH + 1][FONT_HEIGHT];
static uint16_t glyph_count = 1; /* GLYPH_BLANK */
static uint16_t glyph_of[CHARACTER_LIMIT];

/* Notes the characters that the newest glyph stands for. Returns the next glyph's list. */
static const uint8_t *read_characters(const uint8_t *list)
{
    struct utf8_decoder decoder = {0};

    for (; list < font_file_end && *list != END_OF_GLYPH; list++)
        if (utf8_decode(&decoder, *list) && decoder.character < CHARACTER_LIMIT)
            glyph_of[decoder.character] = glyph_count;
    return list + 1;
}

static void add_blocks(void)
{
    for (uint32_t character = LOWER_EIGHTH; character <= LEFT_EIGHTH; character++) {
        uint32_t eighths_high = character < FULL_BLOCK ? character - LOWER_EIGHTH + 1 : 8;
        uint32_t eighths_wide = character > FULL_BLOCK ? LEFT_EIGHTH - character + 1 : 8;
        for (uint32_t y = FONT_HEIGHT * (8 - eighths_high) / 8; y < FONT_HEIGHT; y++)
            glyphs[glyph_count][y] = FULL_ROW & ~(FULL_ROW >> FONT_WIDTH * eighths_wide / 8);
        glyph_of[character] = glyph_count++;
    }
}

static void add_substitutes(void)
{
    static const uint16_t pairs[][2] = {{u'▲', '^'}, {u'▼', 'v'}, {u'←', '<'},  {u'→', '>'},
                                        {u'–', '-'}, {u'—', '-'}, {u'•', u'·'}, {u'■', u'█'}};

    for (size_t pair = 0; pair < PROF_COUNT_OF(pairs); pair++)
        if (!glyph_of[pairs[pair][0]])
            glyph_of[pairs[pair][0]] = glyph_of[pairs[pair][1]];
}

bool font_init(void)
{
    const struct psf2_header *header = (const struct psf2_header *)font_file;

    if (header->magic != PSF2_MAGIC || header->width != FONT_WIDTH ||
        header->height != FONT_HEIGHT || header->glyph_count > MAX_FILE_GLYPHS)
        return false;
    const uint8_t *bytes = font_file + header->header_size;
    const uint8_t *characters = bytes + (size_t)header->glyph_count * header->glyph_size;
    for (; glyph_count <= header->glyph_count; glyph_count++) {
        for (size_t y = 0; y < FONT_HEIGHT; y++, bytes += 2)
            glyphs[glyph_count][y] = (uint16_t)((bytes[0] << 8 | bytes[1]) >> (16 - FONT_WIDTH));
        characters = read_characters(characters);
    }
    add_blocks();
    add_substitutes();
    return true;
}

uint16_t font_glyph(uint32_t character)
{
    if (character == ' ')
        return GLYPH_BLANK;
    return character < CHARACTER_LIMIT && glyph_of[character] ? glyph_of[character] : glyph_of['?'];
}

const uint16_t *font_rows(uint16_t glyph)
{
    return glyphs[glyph];
}

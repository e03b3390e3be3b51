#include "profiler/host/plugin/cache.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MIN_LINE_SIZE = 16,
    MAX_LINE_SIZE = 256,
    MAX_WAYS = 64,
    MAX_SIZE = 16 << 20
};

/* A line is its number, above these flags. */
enum {
    LINE_VALID = 1,
    LINE_DIRTY = 2,
    LINE_FLAG_BITS = 2
};

static bool is_power_of_two(uint32_t value)
{
    return value && !(value & (value - 1));
}

/* A number that is too large becomes one that every check refuses. */
static bool take_number(const char **text, uint32_t *number)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    unsigned long value = strtoul(*text, &end, 10);
    unsigned shift = tolower((unsigned char)*end) == 'k'   ? 10
                     : tolower((unsigned char)*end) == 'm' ? 20
                                                           : 0;
    *number = value > (unsigned)MAX_SIZE >> shift ? UINT32_MAX : (uint32_t)value << shift;
    *text = shift ? end + 1 : end;
    return true;
}

static const char *check_shape(struct prof_cache_shape shape)
{
    if (shape.size > MAX_SIZE)
        return "the size must be at most 16M";
    if (!shape.ways || shape.ways > MAX_WAYS)
        return "the ways must be 1 to 64";
    if (!is_power_of_two(shape.line_size) || shape.line_size < MIN_LINE_SIZE ||
        shape.line_size > MAX_LINE_SIZE)
        return "a line must be 16, 32, 64, 128 or 256 bytes";
    uint32_t set_size = shape.ways * shape.line_size;
    if (shape.size % set_size || !is_power_of_two(shape.size / set_size))
        return "the size must be ways x line x a power of two, as in 48K,12,64";
    return NULL;
}

const char *cache_parse_shape(const char *text, struct prof_cache_shape *shape)
{
    uint32_t *const fields[] = {&shape->size, &shape->ways, &shape->line_size};
    for (size_t i = 0; i < sizeof fields / sizeof *fields && take_number(&text, fields[i]); i++) {
        if (!*text)
            return check_shape(*shape);
        if (!strchr(",:", *text++))
            break;
    }
    return "it must be SIZE[,WAYS[,LINE]], as in 32K,8,64";
}

bool cache_create(struct cache *cache, struct prof_cache_shape shape)
{
    uint32_t line_count = shape.size / shape.line_size;
    *cache = (struct cache){.lines = calloc(line_count, sizeof *cache->lines),
                            .ways = shape.ways,
                            .set_mask = line_count / shape.ways - 1,
                            .line_shift = (uint32_t)__builtin_ctz(shape.line_size)};
    return cache->lines;
}

void cache_destroy(struct cache *cache)
{
    free(cache->lines);
}

void cache_clear(struct cache *cache)
{
    memset(cache->lines, 0, (size_t)(cache->set_mask + 1) * cache->ways * sizeof *cache->lines);
}

/* Each line moves down one way until the wanted one, or the last, falls out. */
static void touch_line(struct cache *cache, uint64_t number, uint64_t dirty,
                       struct cache_result *result)
{
    uint64_t *set = cache->lines + (number & cache->set_mask) * cache->ways;
    uint64_t wanted = number << LINE_FLAG_BITS | LINE_VALID, moving = wanted | dirty;
    for (uint32_t way = 0; way < cache->ways; way++) {
        uint64_t line = set[way];
        set[way] = moving;
        if ((line & ~(uint64_t)LINE_DIRTY) == wanted) {
            set[0] |= line;
            return;
        }
        moving = line;
    }
    result->misses++;
    result->write_backs += (moving & LINE_DIRTY) != 0;
}

struct cache_result cache_access(struct cache *cache, uint64_t address, uint32_t size,
                                 bool is_store)
{
    struct cache_result result = {0};
    uint64_t last = (address + size - 1) >> cache->line_shift;
    for (uint64_t number = address >> cache->line_shift; number <= last; number++)
        touch_line(cache, number, is_store ? LINE_DIRTY : 0, &result);
    return result;
}

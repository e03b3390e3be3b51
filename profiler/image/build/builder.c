/* The tools that the parts of a build share: output, scratch space and sorting. */
#include "profiler/image/build/builder.h"

size_t prof_builder_room(size_t count, size_t item_size)
{
    return (count * item_size + PROF_WORD - 1) / PROF_WORD * PROF_WORD;
}

void *prof_builder_take(struct prof_builder *builder, size_t count, size_t item_size)
{
    void *memory = (char *)builder->build->scratch + builder->scratch_used;
    builder->scratch_used += prof_builder_room(count, item_size);
    return memory;
}

void prof_builder_put(struct prof_builder *builder, const void *bytes, size_t size)
{
    if (size && builder->size + size <= builder->build->output_size)
        __builtin_memcpy((char *)builder->build->output + builder->size, bytes, size);
    builder->size += size;
}

void prof_builder_put_text(struct prof_builder *builder, struct prof_text text)
{
    prof_builder_put(builder, text.bytes, text.length);
}

struct prof_array prof_builder_begin_array(struct prof_builder *builder)
{
    uint32_t zero = 0;
    prof_builder_put(builder, &zero, -builder->size % sizeof zero);
    return (struct prof_array){(uint32_t)builder->size, 0};
}

bool prof_builder_covers(const struct prof_builder *builder, uint64_t address, uint64_t size)
{
    uint64_t offset = address - builder->header.code_address;
    return offset < builder->header.code_size && size <= builder->header.code_size - offset;
}

bool prof_builder_is_code(const struct prof_builder *builder, uint64_t address)
{
    for (uint32_t i = 0; i < builder->elf->section_count; i++) {
        const struct prof_elf_section *section = prof_elf_section_at(builder->elf, i);
        if (prof_elf_is_code(section) && address - section->address < section->size)
            return true;
    }
    return false;
}

struct prof_bytes prof_builder_code(const struct prof_builder *builder,
                                    const struct prof_code_symbol *symbol)
{
    const struct prof_elf_section *section =
        prof_elf_section_at(builder->elf, symbol->source->section);
    struct prof_bytes code = prof_elf_contents(builder->elf, section);
    if (code.size) {
        code.start += builder->header.code_address + symbol->stored.start - section->address;
        code.size = symbol->stored.size;
    }
    return code;
}

PROF_INLINE bool item_precedes(const struct prof_sort_item *left,
                               const struct prof_sort_item *right)
{
    return left->key != right->key ? left->key < right->key : left->index < right->index;
}

/* Puts `item` into the heap of `count` items, at `hole` or below it. */
static void sift_down(struct prof_sort_item *items, size_t count, size_t hole,
                      struct prof_sort_item item)
{
    for (size_t child = 2 * hole + 1; child < count; child = 2 * hole + 1) {
        if (child + 1 < count && item_precedes(&items[child], &items[child + 1]))
            child++;
        if (!item_precedes(&item, &items[child]))
            break;
        items[hole] = items[child];
        hole = child;
    }
    items[hole] = item;
}

void prof_sort_items(struct prof_sort_item *items, size_t count)
{
    for (size_t i = count / 2; i > 0; i--)
        sift_down(items, count, i - 1, items[i - 1]);
    for (; count > 1; count--) {
        struct prof_sort_item last = items[count - 1];
        items[count - 1] = items[0];
        sift_down(items, count - 1, 0, last);
    }
}

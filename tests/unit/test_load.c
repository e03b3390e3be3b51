/* Loading tables at run time. The "kernel" is this program, and its file is the ELF file. */
#include <stdlib.h>
#include <string.h>

#include "profiler/image/lookup.h"
#include "profiler/image/map.h"
#include "tests/image/files.h"
#include "tests/unit/support/host.h"

enum {
    AMPLE = 16 << 20,
    TAG_ELF_SECTIONS = 9
};

extern const char __ehdr_start[]; /* linked at 0, so its address is the bias */
#define BIAS ((uintptr_t)__ehdr_start)

static struct prof_elf self;
static const uint32_t marked_line = __LINE__ + 2;
static __attribute__((noinline)) int marked(int value)
{
    return value * 3;
}

static enum prof_status load_self(size_t memory_size)
{
    assert_int_equal(host_attach(host_port(1, memory_size)), PROF_OK);
    return prof_load_elf("self", self.file, self.file_size, BIAS);
}

/* Returns its line, or 0. */
static uint32_t expect_marked_is_named(void)
{
    const struct prof_mapping *mapping = prof_mapping_at((uintptr_t)marked);
    assert_non_null(mapping);
    const struct prof_tables *tables = mapping->image->tables;
    uint32_t offset = (uint32_t)((uintptr_t)marked - mapping->start);
    struct prof_symbol symbol;
    struct prof_line line = {0};
    assert_true(prof_tables_find_symbol(tables, offset, &symbol));
    assert_string_equal(symbol.name, "marked");
    assert_int_equal(prof_tables_find_rule(tables, offset).kind, PROF_RULE_RSP);
    prof_tables_find_line(tables, offset, &line);
    return line.line;
}

static void a_file_names_the_running_code(void **state)
{
    (void)state;
    assert_int_equal(load_self(AMPLE), PROF_OK);
    assert_string_equal(host_output(), "");
    assert_in_range(expect_marked_is_named(), marked_line, marked_line + 1);

    const struct prof_mapping *mapping = prof_mapping_at((uintptr_t)marked);
    uint32_t line = expect_marked_is_named();
    uint32_t offset;
    assert_true(prof_tables_find_source(mapping->image->tables, prof_text_of("unit/test_load.c"),
                                        line, &offset));
    assert_int_equal(mapping->start + offset, (uintptr_t)marked);
    assert_false(
        prof_tables_find_source(mapping->image->tables, prof_text_of("est_load.c"), line, &offset));
}

static void another_build_is_an_error(void **state)
{
    (void)state;
    const struct prof_elf_section *text = prof_elf_find_section(&self, ".text", NULL);
    uint8_t *byte =
        (uint8_t *)self.file + text->offset + ((uintptr_t)marked - BIAS - text->address);
    *byte ^= 1;
    assert_int_equal(load_self(AMPLE), PROF_ERROR_STALE);
    *byte ^= 1;
    assert_contains(host_output(), "ERROR: self's ELF file is not the running code");
    assert_null(prof_images());
}

static void a_small_block_costs_the_lines_first(void **state)
{
    (void)state;
    size_t size = 1 << 16;
    assert_int_equal(load_self(size), PROF_ERROR_MEMORY);
    assert_contains(host_output(), "enlarge the block");
    while (load_self(size) != PROF_OK)
        size += size / 16;
    assert_contains(host_output(), "no room for");
    assert_int_equal(expect_marked_is_named(), 0);
}

static void bad_calls_get_a_code(void **state)
{
    (void)state;
    host_detach();
    assert_int_equal(prof_load_elf("self", self.file, self.file_size, BIAS), PROF_ERROR_NOT_READY);
    assert_int_equal(prof_load_multiboot2(&self, 0), PROF_ERROR_NOT_READY);
    assert_int_equal(prof_load_embedded(&self), PROF_ERROR_NOT_READY);
    host_attach(host_port(1, AMPLE));
    assert_int_equal(prof_load_elf("it", "#!/bin/sh", 9, 0), PROF_ERROR_FORMAT);
    assert_string_equal(host_output(), "ERROR: it is not an ELF file\n");
    assert_int_equal(prof_load_elf("it", self.file, self.file_size - 1, 0), PROF_ERROR_FORMAT);
    assert_string_equal(host_output(), "ERROR: it is cut short\n");
    uint32_t no_sections[] = {16, 0, 0, 8};
    assert_int_equal(prof_load_multiboot2(no_sections, 0), PROF_ERROR_NOT_FOUND);
    assert_contains(host_output(), "tickprof embed");
}

/* As GRUB leaves it: the sections that were not allocated have physical addresses. */
static void multiboot2_sections_may_lie_behind_an_offset(void **state)
{
    (void)state;
    uint32_t table_size = self.section_count * sizeof(struct prof_elf_section);
    uint32_t head[] = {28 + table_size,    0,
                       TAG_ELF_SECTIONS,   20 + table_size,
                       self.section_count, sizeof(struct prof_elf_section),
                       self.names_index};
    char *info = memcpy(malloc(sizeof head + table_size), head, sizeof head);
    struct prof_elf_section *sections = memcpy(info + sizeof head, self.sections, table_size);
    for (uint32_t i = 0; i < self.section_count; i++)
        sections[i].address =
            sections[i].flags & PROF_ELF_ALLOC ? sections[i].address + BIAS : sections[i].offset;
    /* This program was moved, which a Multiboot2 kernel is not, so move its symbols too. */
    struct prof_bytes symbols = prof_elf_contents(&self, prof_elf_symbol_section(&self));
    for (size_t at = 0; at < symbols.size; at += sizeof(struct prof_elf_symbol))
        ((struct prof_elf_symbol *)(symbols.start + at))->value += BIAS;

    host_attach(host_port(1, AMPLE));
    assert_int_equal(prof_load_multiboot2(info, (uintptr_t)self.file), PROF_OK);
    expect_marked_is_named();
    free(info);
}

static int read_self(void **state)
{
    (void)state;
    free((void *)self.file);
    self = read_elf("/proc/self/exe");
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_file_names_the_running_code, read_self),
        cmocka_unit_test_setup(another_build_is_an_error, read_self),
        cmocka_unit_test_setup(a_small_block_costs_the_lines_first, read_self),
        cmocka_unit_test_setup(bad_calls_get_a_code, read_self),
        cmocka_unit_test_setup(multiboot2_sections_may_lie_behind_an_offset, read_self),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

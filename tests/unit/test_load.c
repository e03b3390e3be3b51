/* Loading tables at run time. The "kernel" is this program, and its file is the ELF file. */
#include <stdlib.h>
#include <string.h>

#include "profiler/base/port.h"
#include "profiler/image/format.h"
#include "profiler/image/lookup.h"
#include "profiler/record/session.h"
#include "tests/image/files.h"
#include "tests/unit/support/samples.h"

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
    const struct prof_mapping *mapping = prof_mapping_at(&prof_live.map, (uintptr_t)marked);
    assert_non_null(mapping);
    const struct prof_tables *tables = mapping->image->tables;
    uint32_t offset = (uint32_t)((uintptr_t)marked - mapping->start);
    struct prof_symbol symbol;
    assert_true(prof_tables_find_symbol(tables, offset, &symbol));
    assert_string_equal(symbol.name, "marked");
    assert_int_equal(prof_tables_find_rule(tables, offset).kind, PROF_RULE_RSP);
    return prof_tables_find_line(tables, offset).line;
}

static void a_file_names_the_running_code(void **state)
{
    (void)state;
    assert_int_equal(load_self(AMPLE), PROF_OK);
    assert_string_equal(host_output(), "");
    assert_in_range(expect_marked_is_named(), marked_line, marked_line + 1);

    const struct prof_mapping *mapping = prof_mapping_at(&prof_live.map, (uintptr_t)marked);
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
    assert_null(prof_live.map.images);
}

static void loading_again_and_again_leaks_nothing(void **state)
{
    (void)state;
    assert_int_equal(host_attach(host_port(1, 8 << 20)), PROF_OK);
    size_t empty = prof_arena_room(&prof_block);
    assert_int_equal(prof_load_elf("self", self.file, self.file_size, BIAS), PROF_OK);
    size_t loaded = prof_arena_room(&prof_block);
    assert_int_equal(prof_start(0, 0, 0), PROF_OK);
    for (int i = 0; i < 40; i++) {
        FAKE_TICKS(1, .frames = {(uintptr_t)marked});
        assert_int_equal(prof_load_elf("self", self.file, self.file_size, BIAS + 1),
                         PROF_ERROR_STALE);
        assert_int_equal(prof_load_elf("self", self.file, self.file_size, BIAS), PROF_OK);
        assert_in_range(prof_arena_room(&prof_block), loaded - 64, loaded); /* a second mapping */
    }

    /* The samples keep their names, and the tables go with the samples. */
    assert_int_equal(prof_detach_image("self"), PROF_OK);
    assert_int_equal(prof_detach_image("self"), PROF_ERROR_NOT_FOUND);
    assert_contains(output_of("ProfRep"), "100.00 00000028:&marked+0x0000");
    assert_int_equal(prof_start(0, 0, 0), PROF_OK);
    assert_int_equal(prof_arena_room(&prof_block), empty);
}

static void tables_that_failed_to_attach_may_be_freed(void **state)
{
    (void)state;
    const struct prof_tables *made = fake_tables(0x1000, (const char *[]){"gone", NULL});
    enum prof_status status = PROF_ERROR_MEMORY;
    for (size_t left = 16; status == PROF_ERROR_MEMORY; left += 16) {
        assert_int_equal(host_attach(host_port(1, 64 << 10)), PROF_OK);
        size_t surplus = prof_arena_left(&prof_block) - left;
        assert_non_null(prof_alloc_persistent(&prof_block, surplus - 16));
        status = prof_attach_tables("module", made, 0);
        assert_int_equal(prof_live.map.images != NULL, status == PROF_OK);
        assert_true(status == PROF_OK || prof_arena_left(&prof_block) == left);
    }
    assert_int_equal(status, PROF_OK);
}

static void the_same_tables_are_detached_under_each_of_their_names(void **state)
{
    (void)state;
    assert_int_equal(host_attach(host_port(1, AMPLE)), PROF_OK);
    const void *tables = fake_tables(0x1000, (const char *[]){"shared", NULL});
    assert_int_equal(prof_attach_tables("first", tables, 0), PROF_OK);
    assert_int_equal(prof_attach_tables("second", tables, 0x5000), PROF_OK);
    assert_int_equal(prof_detach_image("second"), PROF_OK);
    assert_null(prof_mapping_at(&prof_live.map, 0x6000));
    assert_string_equal(prof_mapping_at(&prof_live.map, 0x1000)->image->name, "first");
}

static void detached_tables_may_be_freed(void **state)
{
    (void)state;
    struct prof_port port = host_port(1, AMPLE);
    assert_int_equal(host_attach(port), PROF_OK);
    const struct prof_tables *made = fake_tables(0x1000, (const char *[]){"gone", NULL});
    void *tables = memcpy(malloc(made->size), made, made->size);
    assert_int_equal(prof_attach_tables("module", tables, 0x5000), PROF_OK);
    assert_int_equal(prof_start(0, 0, 0), PROF_OK);
    FAKE_TICKS(300, .frames = {0x6010});
    output_of("ProfKeep; ProfSlots");
    assert_int_equal(prof_detach_image("module"), PROF_OK);
    free(tables);

    fake_image("next", 0x6000, (const char *[]){"newcomer", NULL});
    FAKE_TICKS(100, .frames = {0x6010});
    const char *report = output_of("ProfFuncs");
    assert_contains(report, "300  0x0000000000001010  module");
    assert_contains(report, "100  newcomer            next");
    assert_contains(output_of("ProfWho 0; ProfExport raw; Prof"), "profile.tick");
    FAKE_TICKS(100, .frames = {0x6010});
    assert_contains(output_of("ProfZoomOut; ProfDiff"), "faster  gone");
    assert_null(prof_live.map.images->next);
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
        cmocka_unit_test_setup(loading_again_and_again_leaks_nothing, read_self),
        cmocka_unit_test(detached_tables_may_be_freed),
        cmocka_unit_test(the_same_tables_are_detached_under_each_of_their_names),
        cmocka_unit_test(tables_that_failed_to_attach_may_be_freed),
        cmocka_unit_test_setup(a_small_block_costs_the_lines_first, read_self),
        cmocka_unit_test_setup(bad_calls_get_a_code, read_self),
        cmocka_unit_test_setup(multiboot2_sections_may_lie_behind_an_offset, read_self),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

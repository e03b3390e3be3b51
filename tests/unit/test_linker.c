/* The module linker on a real object, whole and damaged. What the linked code does is tested in
 * QEMU; here the sanitizers watch every access. */
#include "tests/unit/support/host.h"

#include "kernel/module/object.h"
#include "tests/unit/support/linker.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT_ADDRESS 0x123450
#define MAX_FILE_SIZE 65536

static _Alignas(8) uint8_t original[MAX_FILE_SIZE], file[MAX_FILE_SIZE];
static size_t file_size;
static uint64_t export_address;
static struct linking last;
static struct object intact;

static bool load(size_t size)
{
    last = link_on_host(file, size, export_address);
    return last.loaded;
}

static void refused_with(const char *message)
{
    assert_false(load(file_size));
    assert_contains(host_output(), message);
}

static Elf64_Shdr *section(const char *name)
{
    for (uint32_t index = 0; index < intact.section_count; index++)
        if (strcmp(object_section_name(&intact, &intact.sections[index]), name) == 0)
            return (Elf64_Shdr *)(file + ((const Elf64_Ehdr *)original)->e_shoff) + index;
    fail_msg("no section %s", name);
    return NULL;
}

static Elf64_Rela *first_relocation(const char *table)
{
    return (Elf64_Rela *)(file + section(table)->sh_offset);
}

static int restore(void **state)
{
    (void)state;
    memcpy(file, original, file_size);
    export_address = EXPORT_ADDRESS;
    return host_attach(host_port(1, 1 << 20));
}

static void an_intact_object_loads_in_silence(void **state)
{
    (void)state;
    assert_true(load(file_size));
    assert_false(last.unwind_damaged || last.lines_damaged);
    assert_string_equal(host_output(), "");
}

static void every_cut_is_refused_as_one(void **state)
{
    (void)state;
    for (size_t size = SELFMAG; size < file_size; size++) {
        assert_false(load(size));
        assert_contains(host_output(), "ERROR: demo is cut short");
    }
}

static void any_damaged_byte_loads_or_gets_one_error(void **state)
{
    (void)state;
    for (size_t at = 0; at < file_size; at++) {
        file[at] ^= at % 3 ? 0xFF : 0x04;
        bool loaded = load(file_size);
        const char *error = strstr(host_output(), "ERROR: demo ");
        assert_int_equal(loaded, error == NULL);
        assert_true(loaded || !strstr(error + 1, "ERROR: "));
        file[at] = original[at];
    }
}

static void all_missing_symbols_are_listed(void **state)
{
    (void)state;
    export_address = 0;
    assert_false(load(file_size));
    const char *output = host_output();
    assert_contains(output, " printf");
    assert_contains(output, " stderr");
    assert_contains(output, " exit");
}

static void a_target_out_of_reach_is_named(void **state)
{
    (void)state;
    export_address = (uint64_t)1 << 40;
    refused_with("does not fit in 32 bits");
}

static void an_unknown_relocation_is_named(void **state)
{
    (void)state;
    first_relocation(".rela.text.startup")->r_info = R_X86_64_IRELATIVE;
    refused_with("unsupported relocation type 37 in .rela.text.startup");
}

static void a_relocation_may_not_cross_its_sections_end(void **state)
{
    (void)state;
    first_relocation(".rela.text.startup")->r_offset = section(".text.startup")->sh_size - 3;
    refused_with("a relocation lies outside");
}

static void code_may_not_overlap_the_header_which_its_relocations_would_change(void **state)
{
    (void)state;
    section(".text.startup")->sh_offset = sizeof(Elf64_Ehdr) - 1;
    refused_with("a section overlaps the file's header");
}

static void sizes_and_alignments_have_limits(void **state)
{
    (void)state;
    section(".bss")->sh_size = UINT64_MAX;
    refused_with("over 512 MiB");
    section(".bss")->sh_addralign = 48;
    refused_with("alignment of 48");
}

static void damaged_debug_relocations_cost_only_their_section(void **state)
{
    (void)state;
    first_relocation(".rela.debug_line")->r_offset = UINT64_MAX;
    assert_true(load(file_size));
    assert_true(last.lines_damaged && !last.unwind_damaged);
    section(".rela.eh_frame")->sh_offset = UINT32_MAX;
    assert_true(load(file_size));
    assert_true(last.unwind_damaged);
}

int main(void)
{
    FILE *input = fopen(LINKER_TEST_OBJECT, "rb");
    file_size = input ? fread(original, 1, sizeof(original), input) : 0;
    if (!input || fclose(input) || !object_open(&intact, NULL, original, file_size))
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(an_intact_object_loads_in_silence, restore),
        cmocka_unit_test_setup(every_cut_is_refused_as_one, restore),
        cmocka_unit_test_setup(any_damaged_byte_loads_or_gets_one_error, restore),
        cmocka_unit_test_setup(all_missing_symbols_are_listed, restore),
        cmocka_unit_test_setup(a_target_out_of_reach_is_named, restore),
        cmocka_unit_test_setup(an_unknown_relocation_is_named, restore),
        cmocka_unit_test_setup(a_relocation_may_not_cross_its_sections_end, restore),
        cmocka_unit_test_setup(code_may_not_overlap_the_header_which_its_relocations_would_change,
                               restore),
        cmocka_unit_test_setup(sizes_and_alignments_have_limits, restore),
        cmocka_unit_test_setup(damaged_debug_relocations_cost_only_their_section, restore),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    host_detach();
    return failures;
}

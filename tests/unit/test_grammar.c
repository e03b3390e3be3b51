/* The grammar, its errors, scripts and Help, through commands that echo their arguments. */
#include "tests/unit/support/echo_commands.h"
#include "tests/unit/support/host.h"

#include "profiler/base/numbers.h"
#include "profiler/library/library.h"
#include "shell/parse.h"
#include "shell/table.h"

#include <stdio.h>
#include <string.h>

struct example {
    const char *line, *output;
};

static int attach(void **state)
{
    (void)state;
    return host_attach(host_port(2, 1 << 20)) || prof_add_commands(&echo_commands);
}

static void check_examples(const struct example *examples, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        enum prof_status status = prof_command(examples[index].line);
        const char *output = host_output();
        if (strcmp(output, examples[index].output) != 0)
            fail_msg("%s\nprinted\n%sand not\n%s", examples[index].line, output,
                     examples[index].output);
        assert_int_equal(status != PROF_OK, strstr(output, "ERROR: ") != NULL);
    }
}

static void check_same(const char *output, const char *const *lines)
{
    for (; *lines; lines++)
        check_examples(&(struct example){*lines, output}, 1);
}

#define SAME(output, ...) check_same(output, (const char *const[]){__VA_ARGS__, NULL})

static void spellings_mean_the_same(void **state)
{
    (void)state;
    SAME("Tune 0 0 0 100\n", "Tune", "tune", "Tune;", "Tune();", "  TUNE ( ) ;; ", "Tune\r\n",
         "\xEF\xBB\xBFTune", "Tune # 3; Fail", "Tune// 3; Fail", "Tune(,,)", "Tune # it's \"");
    SAME("Tune 3 1 0 100\n", "Tune 3 1", "Tune(3, 1);", "tune depth=3 cpu=1", "Tune\t3\t1",
         "Tune(cpu_num=1, depth=0x3)", "Tune DEPTH = 3 1", "Tune cpu=1 3", "Tune 3,1",
         "Tune \"3\" 01");
    SAME("Tune 0 0 1 100\n", "Tune(,,ON);", "tune 0 0 on", "Tune leave=true", "Tune leave_it=1");
    SAME("Tune 0 -1 0 50\n", "Tune cpu=ALL share=0.5", "Tune 0 all False .50");
    SAME("", "", "   ", ";", "# Tune", "// Tune");
}

static void words_reach_the_handler(void **state)
{
    (void)state;
    SAME("Launch [zlib] <3> <x>\n", "Launch zlib 3 x", "Launch(zlib, 3, x)", "Launch name=zlib 3 x",
         "Launch(\"zlib\", 3 'x');");
    SAME("Launch [a] <name=b> <1,2> <--x=c d> <> <it's> <f(x)> <a/b> <;#//>\n",
         "Launch a name=b 1,2 --x=\"c d\" \"\" it's f(x) a/b ';#//'");
    SAME("Launch [a] <\"'\\A\\q\\x4>\n", "Launch a \"\\\"\\'\\\\\\x41\\q\\x4\"");
    SAME("List <a> <b c> 1\n", "List a \"b c\" unit=us", "List unit=US a 'b c'",
         "List(a, unit=us, \"b c\")", "List names=a \"b c\" unit = us");
    SAME("List 0 [rdi>100]\n", "List if=rdi>100", "List(if=\"rdi>100\")");
    SAME("List 0 [rdi==5]\n", "List if=rdi==5");
}

static void quoting_carries_any_bytes(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        char bytes[17] = "";
        char line[128] = "Launch x \"";
        for (size_t at = prof_random_below(&seed, sizeof bytes); at--;) {
            bytes[at] = (char)(1 + prof_random_below(&seed, 255));
        }
        for (const char *at = bytes; *at; at++) {
            bool is_plain = *at >= ' ' && *at <= '~' && !strchr("\"\\", *at);
            sprintf(line + strlen(line), is_plain ? "%c" : "\\x%02X", (uint8_t)*at);
        }
        sprintf(line + strlen(line), "\"; Fail");

        struct prof_text rest = prof_text_of(line);
        struct prof_text text;
        struct prof_arguments arguments;
        size_t position = 0;
        char decoded[sizeof bytes];
        assert_true(prof_take_command(&rest, &text));
        assert_int_equal(prof_parse(text, 0, &arguments), PROF_OK);
        assert_true(prof_argument_next_word(&arguments, 1, &position, &text));
        assert_int_equal(prof_word_decode(text, decoded, sizeof decoded), strlen(bytes));
        assert_string_equal(decoded, bytes);
        assert_false(prof_argument_next_word(&arguments, 1, &position, &text));
    }
}

static void commands_nest(void **state)
{
    (void)state;
    SAME("Wrap 5000\nLaunch [z] <rate=3>\n", "Wrap rate=5000 Launch z rate=3",
         "Wrap 5000 Launch z rate=3", "Wrap(5000, Launch(z, rate=3))",
         "Wrap(\"Launch z rate=3\", rate=5000)", "Wrap 5000 command=Launch z rate=3");
    SAME("Wrap 0\nTune 1 0 0 100\nTune 2 0 0 100\n", "Wrap \"Tune 1; Tune 2\"",
         "Wrap Tune 1; Tune 2", "Wrap 'Tune 1;Tune 2;'");
    SAME("Wrap 0\nWrap 0\nLaunch [a b]\nList 0\n", "Wrap \"Wrap Launch 'a b'; List\"");

    struct prof_arguments outer;
    struct prof_arguments inner;
    assert_int_equal(prof_parse(prof_text_of("Wrap 'launch(zlib); Tune'"), 0, &outer), PROF_OK);
    assert_true(prof_peek_nested(&outer, &inner));
    assert_true(prof_text_is(prof_argument_text(&inner, 0), "zlib"));
    assert_false(prof_peek_nested(&inner, &outer));
}

static void errors_say_what_is_allowed(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"Tnue", "ERROR: Unknown command \"Tnue\". Did you mean Tune?\n"},
        {"xyzzyxyzzy", "ERROR: Unknown command \"xyzzyxyzzy\". Help lists the commands.\n"},
        {"Tune 128", "ERROR: Tune: depth \"128\" is out of range; use 0 to 127.\n"},
        {"Tune -1", "ERROR: Tune: depth \"-1\" is out of range; use 0 to 127.\n"},
        {"Tune 4294967297", "ERROR: Tune: depth \"4294967297\" is out of range; use 0 to 127.\n"},
        {"Tune 0x100000001", "ERROR: Tune: depth \"0x100000001\" is out of range; use 0 to 127.\n"},
        {"Tune 1000000000000000000000000000000000000",
         "ERROR: Tune: depth \"10000000000000000000000000000000...\" is out of range; use 0 to "
         "127.\n"},
        {"Tune 1.5", "ERROR: Tune: depth \"1.5\" is not a whole number; use 0 to 127.\n"},
        {"Tune 3\x1B", "ERROR: Tune: depth \"3\\x1b\" is not a whole number; use 0 to 127.\n"},
        {"Tune share=100.01", "ERROR: Tune: share \"100.01\" is out of range;\nuse 0 to 100.\n"},
        {"Tune leave=maybe", "ERROR: Tune: leave_it \"maybe\" is unknown; use ON or OFF.\n"},
        {"List unit=s", "ERROR: List: unit \"s\" is unknown;\nuse ms, us or cycles.\n"},
        {"List x=1", "ERROR: List: unknown argument \"x\";\nit takes names, unit, if=.\n"},
        {"Fail 1", "ERROR: Fail: extra argument \"1\"; it takes none.\n"},
        {"Tune 1 depth=2", "ERROR: Tune: depth is given twice.\n"},
        {"Tune depth=", "ERROR: Tune: depth is missing; use 0 to 127.\n"},
        {"Launch", "ERROR: Launch: name is missing;\nfor example: Launch zlib\n"},
        {"Wrap ' ; '", "ERROR: Wrap: command is missing;\nfor example: Wrap Tune\n"},
        {"Tune(1", "ERROR: Tune: \"(\" needs a \")\" at the end of the command.\n"},
        {"Launch \"a; Tune", "ERROR: Launch: a quote is not closed.\n"},
        {"Launch a \"\\x00\"", "ERROR: Launch: text cannot hold a zero byte.\n"},
        {"Wrap \"Launch \\\"a b\\\"\"",
         "ERROR: Launch: within a quoted sequence, quote with '...'.\n"},
        {"List; Fail; Tune", "List 0\nERROR: Fail\n"},
    };
    check_examples(examples, PROF_COUNT_OF(examples));
    SAME("ERROR: Invalid CPU for Tune: the last is 1\n", "Tune 0 2", "Tune cpu=-1", "Tune cpu=x",
         "Tune cpu=0xFFFFFFFF");
}

static void a_nested_error_is_found_before_anything_runs(void **state)
{
    (void)state;
    SAME("ERROR: Invalid CPU for Tune: the last is 1\n", "Wrap Tune 0 9",
         "Wrap \"List; Wrap 'List; Tune 0 9'\"", "Wrap \"Wrap List; Tune 0 9\"");
}

static void limits_are_exact(void **state)
{
    (void)state;
    assert_int_equal(prof_command("Wrap Wrap Wrap Wrap Wrap Wrap Wrap List"), PROF_OK);
    host_output();
    SAME("ERROR: List: commands and scripts nest at most 8 deep.\n",
         "Wrap Wrap Wrap Wrap Wrap Wrap Wrap Wrap List");

    char line[PROF_MAX_LINE + 2];
    sprintf(line, "List;%*s", PROF_MAX_LINE - 5, "Tune 7");
    SAME("List 0\nTune 7 0 0 100\n", line);
    sprintf(line, "List;%*s", PROF_MAX_LINE - 4, "Tune 7");
    SAME("ERROR: The line is too long: the limit is 4096 bytes. None of it was run.\n", line);
}

static bool always_cancelled(void)
{
    return true;
}

static void cancelling_skips_the_rest(void **state)
{
    (void)state;
    prof_port.cancelled = always_cancelled;
    assert_int_equal(prof_command("List; Tune"), PROF_ERROR_CANCELLED);
    assert_string_equal(host_output(), "List 0\n");
}

static void scripts_take_any_line_ending(void **state)
{
    (void)state;
    static const char *const scripts[] = {"List\n\nTune\t1\nFail\nList\n", "List\r\rTune 1\rFail",
                                          "\xEF\xBB\xBFList\r\n# x\r\nTune 1\r\nFail\r\nList"};
    for (size_t index = 0; index < PROF_COUNT_OF(scripts); index++) {
        assert_int_equal(prof_script("s", scripts[index], strlen(scripts[index])),
                         PROF_ERROR_FAILED);
        assert_string_equal(host_output(),
                            "List 0\nTune 1 0 0 100\nERROR: Fail\ns stopped at line 4.\n");
    }
    assert_int_equal(prof_script("s", NULL, 0), PROF_OK);
}

static void other_files_are_no_scripts(void **state)
{
    (void)state;
    assert_int_equal(prof_script("s", "\xFF\xFEL\0i\0s\0t\0", 10), PROF_ERROR_FORMAT);
    assert_string_equal(host_output(), "ERROR: s is UTF-16 text; save it as UTF-8.\n");
    assert_int_equal(prof_script("s", "List\n\0", 6), PROF_ERROR_FORMAT);
    assert_contains(host_output(), "ERROR: s is not a script");
}

static void a_script_that_runs_itself_is_stopped(void **state)
{
    (void)state;
    echo_script = "Replay";
    assert_int_equal(prof_command("Replay"), PROF_ERROR_ARGUMENT);
    assert_contains(host_output(), "nest at most 8 deep");
}

static void help_comes_from_the_declaration(void **state)
{
    (void)state;
    prof_command("help tune");
    const char *help = host_output();
    assert_contains(help, "Tune depth=0 cpu_num=0 leave_it=OFF share=1\nTunes.\n\n  depth  ");
    assert_contains(help, "ON or OFF; default OFF; also called leave\n");
    assert_contains(help, "Example: Tune 3\n");
    prof_command("Help Wrap");
    assert_contains(host_output(), "Wrap [rate=] [task=] command\n");
    prof_command("Color ON; Help");
    assert_contains(host_output(), "\033[");
    prof_command("Color OFF; Help");
    assert_null(strchr(host_output(), '\033'));
}

static void assert_fits_80_columns(const char *text)
{
    for (size_t length = 0; *text; text += length + 1) {
        length = strcspn(text, "\n");
        if (length > 80)
            fail_msg("too wide: %.*s", (int)length, text);
    }
}

static void check_declaration(void *unused, const char *name)
{
    (void)unused;
    const struct prof_command *command = prof_find_command(prof_text_of(name));
    assert_ptr_equal(command->name, name);
    assert_in_range(command->parameter_count, 0, PROF_MAX_PARAMETERS);
    for (uint32_t index = 0; index + 1 < command->parameter_count; index++)
        assert_true(command->parameters[index].kind < PROF_PARAMETER_REST);

    char line[64];
    snprintf(line, sizeof line, "Help %s", name);
    assert_int_equal(prof_command(line), PROF_OK);
    assert_fits_80_columns(host_output());

    struct prof_text example = prof_text_of(command->example);
    struct prof_text text;
    struct prof_arguments arguments;
    assert_contains(command->example, name);
    while (prof_take_command(&example, &text)) {
        if (!strncmp(text.bytes, name, strlen(name)) && prof_parse(text, 0, &arguments) != PROF_OK)
            fail_msg("%s: %s", command->example, host_output());
    }
}

static void every_declaration_is_sound(void **state)
{
    (void)state;
    prof_command_names(check_declaration, NULL);
    prof_command("Help");
    assert_fits_80_columns(host_output());
}

static void a_call_before_set_up_is_an_error(void **state)
{
    (void)state;
    host_detach();
    assert_int_equal(prof_command("Help"), PROF_ERROR_NOT_READY);
    assert_int_equal(prof_script("s", "Help", 4), PROF_ERROR_NOT_READY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(spellings_mean_the_same, attach),
        cmocka_unit_test_setup(words_reach_the_handler, attach),
        cmocka_unit_test_setup(quoting_carries_any_bytes, attach),
        cmocka_unit_test_setup(commands_nest, attach),
        cmocka_unit_test_setup(errors_say_what_is_allowed, attach),
        cmocka_unit_test_setup(a_nested_error_is_found_before_anything_runs, attach),
        cmocka_unit_test_setup(limits_are_exact, attach),
        cmocka_unit_test_setup(cancelling_skips_the_rest, attach),
        cmocka_unit_test_setup(scripts_take_any_line_ending, attach),
        cmocka_unit_test_setup(other_files_are_no_scripts, attach),
        cmocka_unit_test_setup(a_script_that_runs_itself_is_stopped, attach),
        cmocka_unit_test_setup(help_comes_from_the_declaration, attach),
        cmocka_unit_test_setup(every_declaration_is_sound, attach),
        cmocka_unit_test_setup(a_call_before_set_up_is_an_error, attach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

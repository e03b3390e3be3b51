/* tickprof run: from source files to a report and a folder of exports. */
#include "profiler/base/input_pack.h"
#include "profiler/host/cli/compile.h"
#include "profiler/host/cli/save.h"
#include "profiler/host/qemu/dialogue.h"
#include "profiler/host/report/images.h"
#include "profiler/host/system/installed.h"

enum {
    MAX_RUN_LINE = 4000, /* the shell's limit, less the words of Profile */
    MODULE_FAULTED = 134
};

struct run {
    const struct options *options;
    char *name; /* the module's */
    struct machine machine;
    struct dialogue dialogue;
    struct capture *capture;
    struct run_facts facts;
    bool has_restarted;
};

/* Quoted so that the shell gives the module exactly these bytes. */
static void add_word(GString *line, const char *word)
{
    g_string_append(line, " \"");
    for (; *word; word++) {
        if (*word < ' ' || *word > '~' || strchr("\"'\\", *word))
            g_string_append_printf(line, "\\x%02X", (unsigned char)*word);
        else
            g_string_append_c(line, *word);
    }
    g_string_append_c(line, '"');
}

static void add_image(GArray *images, const char *path, const GString *content)
{
    const char *problem;
    struct given_file given = {
        .file =
            image_file_new(content, (struct tables_request){.path = path}, NOTE_NOTHING, &problem)};
    if (!given.file)
        fail(STATUS_FAILURE, "%s %s", path, problem);
    g_array_append_val(images, given);
}

/* Unless the user names other functions, it records what the tick would: the program alone. */
static void prepare_recorder(struct run *run)
{
    GArray *images = g_array_new(false, false, sizeof(struct given_file));
    g_autofree char *kernel_path = installed_file("images/kernel.elf");
    g_autofree char *module_path = g_strconcat(run->name, ".o", NULL);
    g_autoptr(GString) kernel = file_read(kernel_path);
    add_image(images, kernel_path, kernel);
    add_image(images, module_path, file_set_find(&run->machine.files, run->name));
    struct recorder_request request = run->options->recording;
    request.repeats = true;
    request.from = request.from ? request.from : "kernel:libc_start_main";
    request.until = request.until ? request.until : "kernel:prof_program_end";
    run->machine.recorder = recorder_new(request, images);
}

/* An argument gives the file that it names, also after a = as in --config=FILE. */
static void gather_inputs(const struct options *options, struct input_files *inputs)
{
    for (guint i = 0; i < options->inputs->len; i++)
        input_files_add(inputs, options->inputs->pdata[i]);
    for (guint i = 0; i < options->module_arguments->len; i++) {
        const char *word = options->module_arguments->pdata[i], *equals = strchr(word, '=');
        input_files_offer(inputs, word);
        if (equals)
            input_files_offer(inputs, equals + 1);
    }
    input_files_offer(inputs, PROF_STANDARD_INPUT_PATH);
}

/* Builds the guest's files, and returns the line that profiles them. */
static char *prepare(struct run *run)
{
    const struct options *options = run->options;
    run->name = guest_name(options->files->pdata[0]);
    g_autoptr(GString) run_line = g_string_new("");
    add_word(run_line, run->name);
    size_t name_length = run_line->len;
    for (size_t i = 0; i < options->module_arguments->len; i++)
        add_word(run_line, options->module_arguments->pdata[i]);
    if (run_line->len > MAX_RUN_LINE)
        fail(STATUS_USAGE, "the module's arguments take %zu bytes when quoted; the limit is %d",
             run_line->len, MAX_RUN_LINE);
    g_autofree char *runs = g_strdup_printf(" %u", options->repeat);
    g_string_insert(run_line, (gssize)name_length, runs);
    g_autoptr(GString) module =
        compile_module(options, (char **)options->files->pdata, options->files->len);
    file_set_put(&run->machine.files, run->name, module);
    if (options->records)
        return g_strconcat("Bench", run_line->str, NULL);
    g_autoptr(GString) with = g_string_new("");
    if (options->with) {
        add_word(with, options->with);
        g_string_prepend(g_string_erase(with, 0, 1), " with=");
    }
    return g_strdup_printf("Profile report=OFF rate=%u depth=%u%s %s%s Bench%s", options->rate,
                           options->depth, with->str, options->events ? "Counters " : "",
                           options->events ? options->events : "", run_line->str);
}

/* Its tables are built before sampling starts: that work is neither the module's nor repeated. */
static bool boot_and_load(struct run *run)
{
    struct dialogue *dialogue = &run->dialogue;
    struct relay *relay = &dialogue->guest.relay;
    relay->is_muted = relay->hides_prompt = relay->outlives_reader = true;
    if (run->options->records)
        prepare_recorder(run);
    dialogue_start(dialogue, &run->machine);
    if (!dialogue_await_prompt(dialogue))
        return false;
    g_autoptr(GString) line = g_string_new("Modules");
    add_word(line, run->name);
    if (run->options->events)
        g_string_append_printf(line, "; Counters %s", run->options->events);
    bool is_loaded = dialogue_type_quietly(dialogue, line->str, "loading");
    if (!is_loaded || (dialogue->guest.has_notes && !run->has_restarted))
        relay_show_hidden(relay);
    return is_loaded && !dialogue->stop_status;
}

/* Returns false if the module never ran. */
static bool profile(struct run *run, const char *line)
{
    struct dialogue *dialogue = &run->dialogue;
    struct guest *guest = &dialogue->guest;
    dialogue->runs_planned = run->options->repeat;
    if (!dialogue_type(dialogue, line, "profiling") && !run->machine.recorder)
        return false;
    run->facts.status = status_for_module(guest->module_status);
    run->facts.repeats = (uint32_t)guest->modules_ended;
    run->facts.is_complete = guest->modules_ended == run->options->repeat &&
                             guest->module_status != MODULE_FAULTED && !dialogue->stop_status;
    if (!guest->modules_ended && dialogue->stop_status)
        run->facts.repeats = 1;
    /* A CPU's own counters are left out: there, the time shows what its caches cost. */
    run->facts.cycles = run->machine.counters ? guest->cycles : 0;
    return run->facts.repeats > 0;
}

/* Only the module can tell whether a pipe is meant for it, or was merely inherited and may never
 * end. So it stops at its first read, and runs again in a new machine once the pipe has been read.
 * The profile is then the same as from a file. */
static bool profile_with_input(struct run *run, const char *line)
{
    for (;; run->has_restarted = true) {
        bool has_run = boot_and_load(run) && profile(run, line);
        struct guest *guest = &run->dialogue.guest;
        if (!guest->lacks_input || run->dialogue.stop_status)
            return has_run;
        guest_abandon(guest);
        input_files_load(&run->machine.inputs, (size_t)guest->input_index,
                         run->machine.timeout_seconds);
        run->dialogue = (struct dialogue){.guest.relay.resumes_at = guest->relay.place};
    }
}

static void keep_capture(void *context, const struct block *block)
{
    struct run *run = context;
    const char *problem = NULL;
    if (block->damage)
        block_print_damage(block);
    else if (!run->capture && !(run->capture = capture_new(block->content, &problem)))
        print_error("the guest's capture %s", problem);
}

static void fetch_capture(struct run *run)
{
    struct dialogue *dialogue = &run->dialogue;
    dialogue->guest.relay.blocks = block_reader_new(keep_capture, run);
    dialogue->guest.exports = block_reader_new(keep_capture, run);
    if (!dialogue_type_quietly(dialogue, "ProfExport raw", "exporting") &&
        !dialogue_is_over(dialogue))
        relay_show_hidden(&dialogue->guest.relay);
}

int run_command(const struct options *options)
{
    if (!options->files->len)
        fail(STATUS_USAGE, "run needs a file: tickprof run FILE... [-- ARGS...]");
    static struct run run;
    run.options = options;
    run.machine = options->machine;
    run.machine.lacks_screen = run.machine.has_export_ring = true;
    const char *folder = options->out ? options->out : DEFAULT_FOLDER;
    folder_require_writable(folder);
    gather_inputs(options, &run.machine.inputs);
    g_autofree char *line = prepare(&run);
    bool has_run = profile_with_input(&run, line);
    if (has_run && !options->records)
        fetch_capture(&run);

    int early_status = dialogue_finish(&run.dialogue);
    if (early_status)
        run.facts.status = early_status;
    if (run.capture)
        images_name(run.capture, &(struct image_search){.guest_files = &run.machine.files});
    else if (has_run && options->records)
        run.capture = recorder_finish(run.machine.recorder);
    if (run.capture)
        return save_and_report(
            &(struct outcome){run.capture, &run.machine, run.facts, run.facts.status != STATUS_OK},
            folder);
    if (!early_status && !(has_run && options->records))
        print_error("%s",
                    has_run ? "the profile could not be fetched" : "the module could not be run");
    print_note("Nothing was written to %s.", folder);
    return early_status ? early_status : STATUS_FAILURE;
}

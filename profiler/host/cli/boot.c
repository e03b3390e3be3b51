/* tickprof boot: a kernel's shell on this terminal, or fed from a script. */
#include <elf.h>

#include "profiler/host/cli/compile.h"
#include "profiler/host/qemu/keys.h"
#include "profiler/host/qemu/script.h"
#include "profiler/host/report/images.h"
#include "profiler/host/report/sources.h"
#include "profiler/host/result/copies.h"
#include "profiler/host/result/result.h"
#include "profiler/host/system/terminal.h"
#include "profiler/host/system/text.h"

#define USE_INPUT ".\nA file that modules only read can follow --input"

enum {
    MAX_FILES = 200
};

struct session {
    struct dialogue dialogue;
    const char *folder;
    bool has_lost_export;
};

/* A capture is saved with the images and sources that are known, for `report`. */
static bool write_block(const struct session *session, const char *folder,
                        const struct block *block)
{
    struct file_set files = {&(struct named_file){(char *)block->name, block->content}, 1};
    const char *problem;
    struct capture *capture =
        strcmp(block->name, PROF_CAPTURE_NAME) == 0 ? capture_new(block->content, &problem) : NULL;
    if (!capture)
        return folder_write(folder, &files);

    const struct file_set *given = &session->dialogue.guest.machine->files;
    struct file_set copies = {0};
    images_name(capture, &(struct image_search){.guest_files = given, .is_quiet = true});
    images_add_copies(capture, &copies);
    sources_add_copies(capture, given, &copies);
    bool is_written = copies_write(folder, &files, &copies);
    file_set_truncate(&copies, 0);
    capture_free(capture);
    return is_written;
}

static void save_block(void *context, const struct block *block)
{
    struct session *session = context;
    if (block->is_cancelled)
        return;
    relay_end_line(&session->dialogue.guest.relay);
    if (block->damage)
        block_print_damage(block);
    folder_lock lock = block->damage ? -1 : folder_lock_to_write(session->folder);
    g_autofree char *folder = !block->damage && strcmp(block->name, PROF_CAPTURE_NAME) == 0
                                  ? result_folder_for_capture(session->folder)
                                  : g_strdup(session->folder);
    bool is_saved = !block->damage && write_block(session, folder, block);
    close(lock);
    if (!is_saved) {
        session->has_lost_export = true;
        return;
    }
    progress_clear();
    printf("Saved %s/%s (%zu bytes)\n", folder, block->name, block->content->len);
    fflush(stdout);
}

/* A file that is not code may be a script or a module's input, and so becomes both. */
static void add_guest_file(const struct options *options, char *path, struct machine *machine)
{
    file_require(path);
    g_autofree char *name = guest_name(path);
    bool is_code = is_module_input(path);
    if (file_set_find(&machine->files, name))
        fail(STATUS_USAGE, "two files would both be named \"%s\"; rename %s" USE_INPUT, name, path);
    g_autoptr(GString) module = is_code ? compile_module(options, &path, 1) : NULL;
    const GString *content = is_code ? module : input_files_add(&machine->inputs, path);
    bool is_script = !is_code && !g_str_has_prefix(content->str, ELFMAG);
    g_autoptr(GString) script = is_script ? text_from_bytes(content) : NULL;
    if (is_script && !script)
        fail(STATUS_FAILURE, "cannot read %s: " TEXT_DAMAGED USE_INPUT, path);
    file_set_put(&machine->files, name, is_script ? script : content);
}

/* `Profile` has printed its report by now, but a plain `Prof` is still sampling. */
static void report_profile_so_far(struct dialogue *dialogue)
{
    if (dialogue_await_prompt(dialogue) && dialogue->guest.is_sampling &&
        dialogue_type_quietly(dialogue, "ProfStop", "reporting") &&
        dialogue_type_quietly(dialogue, "ProfFuncs", "reporting"))
        relay_show_hidden(&dialogue->guest.relay);
}

static int finish(struct session *session, int script_status)
{
    struct guest *guest = &session->dialogue.guest;
    int status = dialogue_finish(&session->dialogue);
    terminal_restore();
    if (status || script_status)
        return status ? status : script_status;
    if (dialogue_exit_status(&session->dialogue))
        return dialogue_exit_status(&session->dialogue);
    if (guest->background_status && !guest->machine->is_interactive) {
        print_note("A background task failed, as shown above.");
        return status_for_module(guest->background_status);
    }
    return session->has_lost_export ? STATUS_FAILURE : STATUS_OK;
}

int boot_command(const struct options *options)
{
    static struct session session;
    static struct machine machine;
    struct dialogue *dialogue = &session.dialogue;
    if (options->files->len > MAX_FILES)
        fail(STATUS_USAGE, "%u files are too many; the limit is %d", options->files->len,
             MAX_FILES);
    int input = file_open_input(options->script ? options->script : "-");
    machine = options->machine;
    machine_check_display(&machine);
    machine.lacks_screen =
        !machine.has_window && !is_other_kernel(&machine) && !machine.qemu_arguments->len;
    machine.is_interactive = !options->script && isatty(input);
    for (size_t i = 0; i < options->files->len; i++)
        add_guest_file(options, options->files->pdata[i], &machine);
    for (guint i = 0; i < options->inputs->len; i++)
        input_files_add(&machine.inputs, options->inputs->pdata[i]);

    session.folder = options->out ? options->out : DEFAULT_FOLDER;
    if (options->out)
        folder_require_writable(options->out);
    if (options->out || isatty(STDOUT_FILENO))
        dialogue->guest.relay.blocks = block_reader_new(save_block, &session);

    if (machine.is_interactive) {
        print_note("Ctrl-C goes to the guest. Ctrl-] ends QEMU at once.");
        terminal_enter_raw_mode();
    }
    dialogue_start(dialogue, &machine);
    int status = STATUS_OK;
    if (machine.is_interactive)
        keys_type(dialogue);
    else
        status =
            script_type(dialogue, input, input == STDIN_FILENO ? "the input" : options->script);
    if (dialogue->stop_status && !dialogue->guest.relay.awaits_banner)
        report_profile_so_far(dialogue);
    return finish(&session, status);
}

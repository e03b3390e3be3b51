/* tickprof boot: a kernel's shell on this terminal, or fed from a script. */
#include <elf.h>

#include "profiler/host/cli/compile.h"
#include "profiler/host/qemu/script.h"
#include "profiler/host/report/images.h"
#include "profiler/host/report/sources.h"
#include "profiler/host/result/copies.h"
#include "profiler/host/result/result.h"
#include "profiler/host/system/terminal.h"
#include "profiler/host/system/text.h"

enum {
    KEY_CTRL_C = 0x03,
    KEY_LEAVE = 0x1D, /* Ctrl-] */
    MAX_FILES = 200
};

struct session {
    struct dialogue dialogue;
    const char *folder;
    bool has_lost_export, has_left;
    GString *keys; /* typed before the kernel could read them */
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

static void add_guest_file(const struct options *options, char *path, struct file_set *files)
{
    file_require(path);
    g_autofree char *name = guest_name(path);
    if (file_set_find(files, name))
        fail(STATUS_USAGE, "two files would both be named \"%s\"; rename %s", name, path);
    g_autoptr(GString) content =
        is_module_input(path) ? compile_module(options, &path, 1) : file_read(path);
    bool is_script = !is_module_input(path) && !g_str_has_prefix(content->str, ELFMAG);
    g_autoptr(GString) script = is_script ? text_from_bytes(content) : NULL;
    if (is_script && !script)
        fail(STATUS_FAILURE, "cannot read %s: " TEXT_DAMAGED, path);
    file_set_put(files, name, is_script ? script : content);
}

static void read_keys(struct session *session)
{
    struct dialogue *dialogue = &session->dialogue;
    struct relay *relay = &dialogue->guest.relay;
    char keys[BUFSIZ];
    ssize_t count = read(STDIN_FILENO, keys, sizeof keys);
    if (count < 0 && errno == EAGAIN)
        return;
    if (count <= 0 || memchr(keys, KEY_LEAVE, (size_t)count))
        session->has_left = true;
    else if (relay->awaits_banner && memchr(keys, KEY_CTRL_C, (size_t)count))
        dialogue->stop_status = STATUS_INTERRUPTED; /* no guest could take it yet */
    else
        g_string_append_len(session->keys, keys, count);
}

static void type_keys(struct session *session)
{
    struct dialogue *dialogue = &session->dialogue;
    struct guest *guest = &dialogue->guest;
    while (!session->has_left && !dialogue->stop_status && !dialogue_is_over(dialogue)) {
        if (dialogue_poll(dialogue, STDIN_FILENO))
            read_keys(session);
        if (!session->keys->len || guest->relay.awaits_banner)
            continue;
        guest->relay.protects_screen = false;
        guest->is_at_prompt = false;
        guest_send(guest, session->keys->str, session->keys->len);
        g_string_truncate(session->keys, 0);
    }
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
    /* Through a device such as isa-debug-exit, another kernel chooses QEMU's status. */
    if (is_other_kernel(guest->machine) && guest->has_ended && guest->has_printed &&
        guest->qemu_status > 0 && guest->qemu_status < STATUS_SIGNAL && !guest->has_exited) {
        guest->has_exited = true;
        guest->exit_status = guest->qemu_status;
    }
    int status = dialogue_finish(&session->dialogue);
    terminal_restore();
    if (status || script_status)
        return status ? status : script_status;
    if (guest->has_exited && guest->exit_status)
        return (uint8_t)guest->exit_status ? (uint8_t)guest->exit_status : STATUS_MODULE_FAILED;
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
    session.keys = g_string_new("");
    machine = options->machine;
    machine.has_window &= is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
    machine.lacks_screen =
        !machine.has_window && !is_other_kernel(&machine) && !machine.qemu_arguments->len;
    machine.is_interactive = !options->script && isatty(input);
    for (size_t i = 0; i < options->files->len; i++)
        add_guest_file(options, options->files->pdata[i], &machine.files);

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
        type_keys(&session);
    else
        status =
            script_type(dialogue, input, input == STDIN_FILENO ? "the input" : options->script);
    if (dialogue->stop_status && !dialogue->guest.relay.awaits_banner)
        report_profile_so_far(dialogue);
    return finish(&session, status);
}

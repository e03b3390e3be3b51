/* tickprof boot: a kernel's shell on this terminal, or fed from a script. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "profiler/host/compile.h"
#include "profiler/host/script.h"
#include "profiler/host/status.h"
#include "profiler/host/terminal.h"
#include "profiler/include/tickprof.h"

enum {
    KEY_CTRL_C = 0x03,
    KEY_LEAVE = 0x1D, /* Ctrl-] */
    MAX_FILES = 200
};

struct session {
    struct dialogue dialogue;
    const char *folder;
    bool has_lost_export, has_left;
    struct buffer keys; /* typed before the kernel could read them */
};

static void save_block(void *context, const struct block *block)
{
    struct session *session = context;
    if (block->is_cancelled)
        return;
    relay_end_line(&session->dialogue.guest.relay);
    if (block->damage)
        block_print_damage(block);
    if (block->damage || !folder_write_one(session->folder, block->name, &block->content)) {
        session->has_lost_export = true;
        return;
    }
    progress_clear();
    printf("Saved %s/%s (%zu bytes)\n", session->folder, block->name, block->content.length);
    fflush(stdout);
}

static void add_guest_file(const struct options *options, char *path, struct file_set *files)
{
    require_file(path);
    char *name = guest_name(path);
    if (file_set_find(files, name))
        fail(STATUS_USAGE, "two files would both be named \"%s\"; rename %s", name, path);
    struct buffer content = {0};
    if (is_module_input(path))
        compile_module(options, &(struct words){&path, 1}, &content);
    else if (!buffer_read_file(&content, path))
        fail(STATUS_FAILURE, "cannot read %s: %s", path, strerror(errno));
    struct buffer decoded = {0}; /* only a script with a byte-order mark is changed */
    decode_whole(&content, &decoded);
    file_set_put(files, name, &decoded);
    buffer_free(&decoded);
    buffer_free(&content);
    free(name);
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
        buffer_add(&session->keys, keys, (size_t)count);
}

static void type_keys(struct session *session)
{
    struct dialogue *dialogue = &session->dialogue;
    struct guest *guest = &dialogue->guest;
    while (!session->has_left && !dialogue->stop_status && !dialogue_is_over(dialogue)) {
        if (dialogue_poll(dialogue, STDIN_FILENO))
            read_keys(session);
        if (!session->keys.length || guest->relay.awaits_banner)
            continue;
        guest->relay.guards_screen = false;
        guest->is_at_prompt = false;
        guest_send(guest, session->keys.bytes, session->keys.length);
        buffer_clear(&session->keys);
    }
}

/* `Profile` has printed its report by now, but a plain `Prof` is still sampling. */
static void give_profile_so_far(struct dialogue *dialogue)
{
    struct relay *relay = &dialogue->guest.relay;
    if (!dialogue_await_prompt(dialogue) ||
        !dialogue_type_quietly(dialogue, "ProfRep 0xFFFFFFFF", "reporting") ||
        strstr(relay->hidden.bytes, "Profiler Not Active"))
        return;
    if (dialogue_type_quietly(dialogue, "ProfFuncs", "reporting"))
        relay_reveal(relay);
}

static int open_input(const char *script)
{
    if (!script || strcmp(script, "-") == 0)
        return STDIN_FILENO;
    require_file(script);
    int input = open(script, O_RDONLY | O_CLOEXEC);
    if (input < 0)
        fail(STATUS_FAILURE, "cannot read %s: %s", script, strerror(errno));
    return input;
}

static int finish(struct session *session, int script_status)
{
    struct guest *guest = &session->dialogue.guest;
    /* Through a device such as isa-debug-exit, another kernel chooses QEMU's status. */
    if (is_other_kernel(session->dialogue.options) && guest->has_ended && guest->has_spoken &&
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
    return session->has_lost_export ? STATUS_FAILURE : STATUS_OK;
}

int boot_command(const struct options *options)
{
    static struct session session;
    static struct machine machine;
    struct dialogue *dialogue = &session.dialogue;
    if (options->files.count > MAX_FILES)
        fail(STATUS_USAGE, "%zu files are too many; the limit is %d", options->files.count,
             MAX_FILES);
    int input = open_input(options->script);
    machine.options = options;
    machine.has_window = options->window && has_display();
    machine.lacks_screen =
        !machine.has_window && !is_other_kernel(options) && !options->qemu_arguments.count;
    machine.is_interactive = !options->script && isatty(input);
    for (size_t i = 0; i < options->files.count; i++)
        add_guest_file(options, options->files.items[i], &machine.files);

    session.folder = options->out ? options->out : DEFAULT_FOLDER;
    if (options->out)
        folder_require_writable(options->out);
    if (options->out || isatty(STDOUT_FILENO))
        dialogue->guest.relay.blocks =
            (struct block_reader){.found = save_block, .context = &session};

    if (machine.is_interactive) {
        print_note("Ctrl-C goes to the guest. Ctrl-] ends QEMU at once.");
        terminal_take_keys();
    }
    dialogue_start(dialogue, &machine);
    int status = STATUS_OK;
    if (machine.is_interactive)
        type_keys(&session);
    else
        status =
            script_type(dialogue, input, input == STDIN_FILENO ? "the input" : options->script);
    if (dialogue->stop_status && !dialogue->guest.relay.awaits_banner)
        give_profile_so_far(dialogue);
    return finish(&session, status);
}

#include "profiler/host/qemu/keys.h"

#include "profiler/host/system/terminal.h"

enum {
    KEY_CTRL_C = 0x03,
    KEY_LEAVE = 0x1D /* Ctrl-] */
};

/* Returns false if the user leaves. */
static bool read_keys(struct dialogue *dialogue, GString *typed)
{
    const struct guest *guest = &dialogue->guest;
    char keys[BUFSIZ];
    ssize_t count = read(STDIN_FILENO, keys, sizeof keys);
    if (count < 0 && errno == EAGAIN)
        return true;
    if (count <= 0 || memchr(keys, KEY_LEAVE, (size_t)count))
        return false;
    /* Ctrl-C is the launcher's while no guest could take it yet, and ends a recording. */
    if ((guest->relay.awaits_banner || guest->machine->recorder) &&
        memchr(keys, KEY_CTRL_C, (size_t)count))
        dialogue->stop_status = STATUS_INTERRUPTED;
    else
        g_string_append_len(typed, keys, count);
    return true;
}

/* Our kernel takes new settings from among the keys; docs/kernel.md has the form. */
static void send_size_if_new(struct guest *guest, uint32_t *columns, uint32_t *rows)
{
    uint32_t old_columns = *columns, old_rows = *rows;
    if (is_other_kernel(guest->machine) || guest->relay.awaits_banner ||
        !terminal_size(columns, rows) || (*columns == old_columns && *rows == old_rows))
        return;
    g_autofree char *settings = g_strdup_printf("\xFF\xFA"
                                                "columns=%u\nrows=%u",
                                                *columns, *rows);
    guest_send(guest, settings, strlen(settings) + 1);
}

bool keys_type(struct dialogue *dialogue)
{
    struct guest *guest = &dialogue->guest;
    g_autoptr(GString) typed = g_string_new(""); /* they wait until the kernel can read them */
    uint32_t columns = 0, rows = 0;              /* as last sent */
    while (!dialogue->stop_status && !dialogue_is_over(dialogue)) {
        if (dialogue_poll(dialogue, STDIN_FILENO) && !read_keys(dialogue, typed))
            return true;
        send_size_if_new(guest, &columns, &rows);
        if (!typed->len || guest->relay.awaits_banner)
            continue;
        guest->relay.protects_screen = false;
        guest->is_at_prompt = false;
        guest_send(guest, typed->str, typed->len);
        g_string_truncate(typed, 0);
    }
    return false;
}

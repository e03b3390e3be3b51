/* A ring between the input devices and the shell. When it is full, bytes stay in the UART, and
 * QEMU holds back the rest, so nothing is lost. */
#include "kernel/console/input.h"

#include "kernel/console/console.h"
#include "kernel/cpu/clock.h"
#include "kernel/drivers/apic.h"
#include "kernel/drivers/keyboard.h"
#include "kernel/drivers/launcher.h"
#include "kernel/drivers/serial.h"
#include "kernel/task/lock.h"
#include "kernel/task/thread.h"
#include "profiler/base/numbers.h"

#include <stdatomic.h>

#define RING_SIZE 0x10000
#define CONTROL_C 3

static uint8_t ring[RING_SIZE];
static _Atomic uint64_t written, consumed;
static _Atomic uint64_t after_control_c; /* `written`, just after the latest one */
static _Atomic uint32_t poll_requests;   /* whoever raises it from 0 does the polling */
static _Atomic bool in_command, was_full;
static _Atomic bool any_key_cancels, cancelled_by_key;
static struct thread *_Atomic reader;
static _Atomic uint64_t last_wait;

static void cancel_module_blocking(const struct cpu *cpu)
{
    struct thread *thread = cpu->current;

    if (thread->guard && prof_sub_saturating(read_tsc(), cpu->last_tick) > clock_hz() / 2)
        thread_cancel(thread);
}

/* A background module that keeps interrupts off shuts the shell out, and Kill with it, if it is
 * on the shell's CPU or on that of a thread whose lock the shell needs. */
static void unblock_shell(void)
{
    cancel_module_blocking(&cpus[0]);
    if (reader)
        cancel_module_blocking(&cpus[mutex_last_owner(reader)->cpu]);
}

static void put(uint8_t byte)
{
    bool ends_crlf = byte == '\n' && ring[(written - 1) % RING_SIZE] == '\r';

    ring[written % RING_SIZE] = byte;
    written++;
    if (any_key_cancels && !ends_crlf) {
        cancelled_by_key = true;
        thread_cancel(reader);
    }
    if (byte != CONTROL_C)
        return;
    after_control_c = written;
    if (in_command)
        thread_cancel(reader);
    unblock_shell();
}

static bool has_room(void)
{
    bool room = RING_SIZE - (written - consumed) >= sizeof(struct key);

    if (!room)
        was_full = true;
    return room;
}

static void drain_devices(void)
{
    struct key key;
    uint8_t byte, keys[2];

    while (has_room() && keyboard_read(&key)) {
        for (const char *text = key.text; *text; text++)
            put((uint8_t)*text);
        if (key.pages || key.text[0])
            console_scroll(key.pages);
    }
    while (has_room() && serial_read(&byte))
        for (uint32_t at = 0, count = launcher_filter_input(byte, keys); at < count; at++)
            put(keys[at]);
}

void input_poll(void)
{
    /* A poller that was preempted would hold up Ctrl-C. */
    uint64_t flags = interrupts_off();
    uint64_t before = written;

    if (poll_requests++ == 0) {
        uint32_t served;
        do {
            served = poll_requests;
            drain_devices();
        } while (atomic_fetch_sub(&poll_requests, served) != served);
    }
    if (written != before && reader)
        thread_wake(reader);
    interrupts_restore(flags);
}

void input_init(void)
{
    keyboard_init();
    ioapic_route_as_nmi(KEYBOARD_IRQ);
    ioapic_route_as_nmi(SERIAL_IRQ);
    input_poll();
}

void input_claim(void)
{
    reader = thread_current();
}

bool input_is_ours(void)
{
    return reader == thread_current();
}

static bool input_peek(uint8_t *byte)
{
    if (written == consumed)
        return false;
    *byte = ring[consumed % RING_SIZE];
    return true;
}

bool input_read(uint8_t *byte)
{
    if (!input_peek(byte))
        return false;
    consumed++;
    if (was_full && atomic_exchange(&was_full, false))
        input_poll();
    return true;
}

void input_wait(void)
{
    last_wait = UINT64_MAX;
    thread_block_until(NEVER, "input");
    last_wait = read_tsc();
}

uint64_t input_last_wait(void)
{
    return last_wait;
}

bool input_has_typed_ahead(void)
{
    uint8_t byte;

    return input_peek(&byte) && (byte != '\n' || written - consumed > 1);
}

void input_begin_command(void)
{
    reader->cancelled = false;
    in_command = true;
    if (after_control_c > consumed)
        reader->cancelled = true;
}

bool input_end_command(void)
{
    in_command = false;
    if (!atomic_exchange(&reader->cancelled, false))
        return false;
    consumed = prof_max(consumed, after_control_c);
    return true;
}

/* Pasted text stays; a key is one printable byte, or starts with a byte that is not printable. */
static void forget_key(void)
{
    uint8_t byte;

    if (input_peek(&byte) && byte == '\n')
        consumed++;
    if (input_peek(&byte) && (written - consumed == 1 || byte < ' ' || byte > '~'))
        consumed = written;
}

bool input_cancel_by_any_key(bool on)
{
    any_key_cancels = on;
    if (on && input_has_typed_ahead())
        any_key_cancels = false;
    if (!on && atomic_exchange(&cancelled_by_key, false) && after_control_c <= consumed) {
        reader->cancelled = false;
        forget_key();
    }
    return any_key_cancels == on;
}

"""Input by COM1 and by the keyboard, scripts, and the screen."""

import re

import pytest

from chance import doubling
from machine import PROMPT, Machine, clean
from screen_reader import ROWS, wait_for_screen

SCRIPTS = {"startup": b"Help Sleep\r\n", "faulty": b"Sleep 1\nSleep x\nTasks\n",
           "again": b"Source again\n", "empty": b""}


@pytest.fixture(scope="module")
def console():
    with Machine(mode="fast", files=SCRIPTS) as machine:
        yield machine


def numbered_lines(size):
    """Comments, each unlike the others, that together have at least `size` bytes."""
    return [f"# {number:06} " + f"{number * 2654435761:x}" * 40 for number in range(size // 400)]


def echoed_lines(machine, start, count):
    for _ in range(count):
        machine.wait_for_prompt()
    return re.findall(r"# \d{6} \w+", clean(machine.log[start:].decode()))


def test_a_paste_larger_than_the_ring_loses_nothing_during_a_command(console):
    lines = numbered_lines(68 * 1024)
    start = len(console.log)
    console.send("\r".join(["Sleep 1500", *lines, ""]))
    assert echoed_lines(console, start, len(lines) + 1) == lines


def test_input_piped_from_power_on_loses_nothing():
    lines = numbered_lines(8 * 1024)
    with Machine(mode="fast", piped="\n".join([*lines, "Exit\t5\n"]).encode()) as machine:
        assert echoed_lines(machine, 0, len(lines)) == lines
        assert machine.wait_for_exit() == 5


def test_input_arrives_whole_among_20000_ticks_a_second(console):
    lines = numbered_lines(8 * 1024)
    console.command("Prof rate=20000")
    start = len(console.log)
    console.send("\r".join([*lines, ""]))
    assert echoed_lines(console, start, len(lines)) == lines
    console.command("ProfStop")


@pytest.mark.parametrize("command", ["Sleep 1000000", "Busy 1000000", "Busy 1000000 10"])
def test_ctrl_c_ends_the_line_and_leaves_the_profile_running(console, command):
    console.send(f"Prof; Tasks; {command}; Help\r")
    console.expect("Free memory")
    console.send("Exit\r")
    output = console.interrupt()
    assert output.endswith("^C\n") and "Sampling" not in output
    assert console.status != 0
    assert "Not Active" not in console.command("Sleep 20; ProfRep")


def test_ctrl_c_that_comes_with_its_line_still_ends_it(console):
    console.send("Sleep 1000000\r\x03")
    assert "^C" in console.wait_for_prompt()


def test_startup_runs_before_the_first_prompt(console):
    assert "milliseconds" in console.banner


def test_source_stops_at_an_error_and_explains_a_wrong_name(console):
    output = console.command("Source faulty")
    assert "ERROR" in output and "Free memory" not in output
    assert "Did you mean faulty?" in console.command("Source fauly")
    assert "ERROR" in console.command("Source again")
    assert (console.command("Source empty"), console.status) == ("", 0)


def test_settings_turn_colour_off_and_narrow_the_screen():
    with Machine(settings=dict(color="off", columns=40, interactive="off")) as machine:
        assert b"\x1b[" not in machine.log and "Three things" not in machine.banner
        machine.command("# " + "x" * 28 + "wrapped")
        wait_for_screen(machine, lambda screen: "wrapped" in screen.lines, columns=40)


def test_the_keyboard_types_every_ascii_character(console):
    text = "# " + "".join(map(chr, range(33, 127)))
    console.type(text + "\n")
    assert console.wait_for_prompt() == text + "\n"


def test_caps_lock_and_the_editing_keys(console):
    console.command("Clear")
    console.type("bx1")
    console.press("left", "left", "delete", "home", "shift-3", "caps_lock", "a", "shift-a", "end",
                  "2", "z", "backspace", "z", "caps_lock", "ret", "up")
    console.wait_for_prompt()
    wait_for_screen(console, lambda screen: screen.lines[:3] == [
        PROMPT + "#Aab12Z", PROMPT + "#Aab12Z█", ""])
    console.press("ctrl-c")
    console.wait_until(lambda: console.events[-1] == "prompt -11")
    console.wait_for_prompt()
    console.command("")


def test_the_screen_shows_the_dialogue_that_serial_does(console):
    for ms in doubling(200, "a tick in busy_work"):
        console.command("Clear")
        console.type(f"Prof; Busy {ms} 50; ProfFuncs 5\n")
        expected = (PROMPT + console.wait_for_prompt() + PROMPT + "█").splitlines()
        if any("busy_work" in line for line in expected):
            break
    wait_for_screen(console, lambda screen: screen.text.rstrip().replace("\n", "").replace(" ", "")
                    == "".join(expected).replace(" ", ""))
    console.command("ProfStop")


def test_ctrl_c_on_the_keyboard_ends_a_command(console):
    console.type("Tasks; Busy 1000000\n")
    console.expect("Free memory")
    console.press("ctrl-c")
    assert "^C" in console.wait_for_prompt()


def test_errors_are_red(console):
    console.command("Clear")
    console.command("Nonsense")
    screen = wait_for_screen(console, lambda screen: screen.lines[1].startswith("ERROR: "))
    (red, green, blue), = set(screen.colors(0, 1)) - {screen.paper}
    assert red > 1.5 * max(green, blue)


def test_scroll_back_shows_older_lines_until_a_key_is_typed(console):
    for number in range(100):
        console.command(f"# line {number}")

    def starts_with(number):
        return lambda screen: screen.lines[0] == f"{PROMPT}# line {number}"

    newest, step = 100 - (ROWS - 1), ROWS // 2
    wait_for_screen(console, starts_with(newest))
    console.press("shift-pgup", "shift-pgup", "shift-pgup", "shift-pgdn")
    wait_for_screen(console, starts_with(newest - 2 * step))
    console.press("spc")
    wait_for_screen(console, starts_with(newest))
    console.command("")

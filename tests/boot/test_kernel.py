"""What the kernel promises the code that it runs: its registers, its ending, and its output."""

import re

import pytest

from chance import attempts
from machine import BUILD, Machine, clean
from objects import compile_object, run
from profiles import sampled
from screen_reader import HEIGHT, WIDTH, wait_for_screen


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    return {"awkward": compile_object(folder / "a.o", "awkward.c"),
            "gs": compile_object(folder / "gs.o", "foreign_gs.c"),
            "text": b"no object"}


@pytest.fixture(scope="module")
def one(files):
    with Machine(files=files, arguments=["-cpu", "max"]) as machine:
        machine.command('Run awkward say ""')
        yield machine


@pytest.fixture(scope="module")
def three(files):
    with Machine(cpus=3, files=files) as machine:
        yield machine


def test_registers_and_the_red_zone_outlive_ticks_and_task_switches(one, three):
    for machine, avx in (one, "avx"), (three, ""):
        runs = "".join(f"Spawn cpu=0 Run awkward registers {n} {avx}; " for n in (11, 22, 33))
        output = machine.command(f"Prof 8 rate=20000; {runs} Wait; ProfStop")
        assert output.count("kept") == 3, output


@pytest.mark.parametrize("sampling", ["ProfStop", "Prof rate=20000"])
@pytest.mark.parametrize("case", ["library", "print", "halt"])
def test_ctrl_c_ends_code_that_keeps_interrupts_off(one, case, sampling):
    free = one.free_memory()
    one.send(f"{sampling}; Run awkward {case}\r")
    one.expect("begun")
    assert "awkward was ended" in one.interrupt()
    one.command("ProfStop")
    assert one.free_memory() == free


@pytest.mark.parametrize("case", ["library", "print", "halt"])
def test_kill_ends_code_that_keeps_interrupts_off_on_another_cpu(three, case):
    three.send(f"Spawn cpu=2 Run awkward {case}\r")
    three.expect("begun")
    task = re.search(r"Task (\d+)", three.wait_for_prompt())[1]
    assert "awkward was ended" in three.command(f"Kill {task}")


def test_ctrl_c_is_not_taken_for_a_stopped_profiles_last_tick(one):
    for _ in range(100):  # about one stop in ten comes just as a tick is due
        one.send("Prof rate=20000; Sleep 1; ProfStop; Run awkward halt\r")
        one.expect("begun")
        assert "awkward was ended" in one.interrupt()


def press_ctrl_c_until_a_module_ends(machine):
    def has_ended():
        machine.press("ctrl-c")
        return b"was ended" in machine.log[start:]

    start = len(machine.log)
    machine.wait_until(has_ended)


def is_halted_with_interrupts_off(machine, cpu):
    state = machine.monitor("human-monitor-command",
                            **{"command-line": "info registers", "cpu-index": cpu})
    return "HLT=1" in state and not int(re.search(r"RFL=(\w+)", state)[1], 16) & 0x200


def ctrl_c_has_to_end_a_module(machine):
    """False if the shell could print all along, and so answered with a prompt."""
    def answer():
        machine.press("ctrl-c")
        return machine.events.count("prompt -11") > 1 or b"was ended" in machine.log

    machine.wait_until(answer)
    return b"was ended" in machine.log


def test_ctrl_c_frees_the_shell_from_a_task_that_starves_the_consoles_owner(files):
    for _ in attempts("a halt while another task holds the console", most=30):
        with Machine(cpus=2, files=files, screen=False) as machine:
            machine.send('Spawn cpu=1 "Sleep 300; Run awkward halt-in-silence"; '
                         'Spawn cpu=1 Run awkward hog-console; Sleep 1000000\r')
            machine.wait_until(lambda: is_halted_with_interrupts_off(machine, 1))
            was_starved = ctrl_c_has_to_end_a_module(machine)
            machine.send("Kill 2; Exit 7\rExit 7\r")
            assert machine.wait_for_exit() == 7
        if was_starved:
            break


def test_ctrl_c_frees_the_shell_from_a_background_task_that_holds_its_cpu(one):
    one.send("Spawn Run awkward library; Wait\r")
    one.expect("begun")
    press_ctrl_c_until_a_module_ends(one)
    one.send("Tasks\r")
    while "Free memory" not in (output := one.wait_for_prompt()):
        pass
    assert "awkward" not in output.partition("Name")[2]


@pytest.mark.parametrize("case, message", [
    ("deep-print", "stack overflow"),
    ("no-room", "stack overflow"),
    ("no-stack", "page fault"),
    ("vector", "unexpected interrupt 0x55"),
    ("kernel-write", "(protected)"),
])
def test_an_awkward_fault_ends_the_module_alone(one, case, message):
    free = one.free_memory()
    output = one.command(f"Run awkward {case}")
    assert "awkward crashed" in output and message in output
    assert re.search(r"main|print_ever_deeper", output)
    assert (one.command("Sleep 5"), one.free_memory()) == ("", free)


def test_256_kib_of_stack_are_the_modules_and_beyond_them_it_ends_alone(one):
    ran = [kib for kib in range(254, 290, 2)
           if "stack overflow" not in one.command(f"Run awkward below {kib * 1024}")]
    assert ran[:2] == [254, 256] and ran[-1] < 280


@pytest.mark.parametrize("flag", [0x400, 0x4000], ids=["direction", "nested-task"])
def test_a_flag_that_a_module_leaves_set_reaches_no_other_code(one, flag):
    output = one.command(f"Spawn Busy 20; Run awkward flag {flag}; Run zlib 1; Wait")
    assert "a line that is copied by words\n" in output and output.endswith("checked\n")


def test_code_that_swaps_gs_is_sampled_and_keeps_its_gs(one):
    hits, _ = sampled(one, "Prof rate=20000; Run gs alternate")
    both = hits["swapped"] + hits["plain"]
    assert both > 4000 and abs(hits["swapped"] - both / 2) < 5 * both ** 0.5 / 2


@pytest.mark.parametrize("sampling", ["ProfStop", "Prof rate=20000"])
def test_ctrl_c_ends_code_that_has_swapped_gs(one, sampling):
    one.send(f"{sampling}; Run gs halt\r")
    one.expect("begun")
    one.wait_until(lambda: is_halted_with_interrupts_off(one, 0))
    assert "gs was ended" in one.interrupt()
    assert one.command("Sleep 5") == ""
    one.command("ProfStop")


def test_kill_ends_code_that_has_swapped_gs_on_another_cpu(three):
    task = re.search(r"Task (\d+)", three.command("Spawn cpu=2 Run gs halt"))[1]
    three.wait_until(lambda: is_halted_with_interrupts_off(three, 2))
    assert "gs was ended" in three.command(f"Kill {task}")


@pytest.mark.parametrize("case, message", [("fault", "invalid instruction"),
                                           ("interrupt", "GS was changed"),
                                           ("return", "GS was changed")])
def test_a_fault_with_gs_swapped_ends_the_module_alone(one, case, message):
    assert f"gs crashed: {message}" in one.command(f"Run gs {case}")
    assert one.command("Sleep 5") == ""


def test_qemu_keeps_no_translation_of_a_module_that_has_ended(tmp_path):
    """Stores to a page that has one are slow, and the page may next be another module's stack."""
    blocks = 5000
    source = f'int main(void) {{ __asm__(".rept {blocks}; jmp 1f; .balign 64; 1:; .endr"); }}'

    def dropped():
        return int(re.search(r"TB invalidate count +(\d+)", machine.ask("info jit"))[1])

    with Machine(mode="fast", files={"big": compile_object(tmp_path / "big.o", source)}) as machine:
        machine.command("Modules big")
        before = dropped()
        machine.command("Run big")
        assert machine.status == 0 and dropped() - before >= blocks


def test_lines_of_different_cpus_do_not_mix(three):
    lines = [letter * 60 for letter in "abc"]
    output = three.command("".join(f"Spawn cpu={cpu} Run awkward lines {line}; "
                                   for cpu, line in enumerate(lines)) + "Wait")
    assert [output.splitlines().count(line) for line in lines] == [100] * 3


def test_no_line_of_another_cpu_lands_inside_a_report_or_a_backtrace(three):
    three.command("Profile Run zlib 1")
    line = "z" * 60
    output = three.command(f'Spawn cpu=1 "{f"Run awkward lines {line}; " * 20}"; ' +
                           "ProfRep; " * 3 + "Spawn cpu=2 Run awkward vector; " * 5 + "Wait")
    assert output.splitlines().count(line) == 2000


@pytest.mark.parametrize("command", ["Run zlibb", "Source nothing", "Source zlib", "Run text",
                                     '"Sleep 1; Run zlibb"'])
def test_profile_keeps_the_old_samples_when_its_command_cannot_run(one, command):
    before = one.command("Prof; Busy 20; ProfStop; ProfRep")
    output = one.command(f"Profile {command}")
    assert output.startswith("ERROR: ") and output.count("ERROR") == 1 and one.status != 0
    assert one.command("ProfRep") == before


def test_a_fault_under_a_kernel_lock_is_a_panic_with_a_backtrace(files):
    address = re.search(r"(\w+) T thread_hold\n", run("nm", BUILD / "kernel.elf"))[1]
    with Machine(cpus=2, files=files) as machine:
        with pytest.raises(AssertionError, match="the kernel panicked"):
            machine.command(f"Spawn cpu=1 Run awkward panic {address}; Wait")
        text = clean(machine.log.decode())
    assert "KERNEL PANIC on CPU 1 in task awkward: invalid instruction" in text
    assert re.search(r"main\+0x.*guard_main\+0x.*has stopped", text, re.S)


def show(machine, text, expected):
    """Writes text on a cleared screen, and waits for its first lines to be those expected."""
    escaped = "".join(f"\\x{byte:02x}" for byte in f"\033[H\033[2J{text}\033[r\033[20H".encode())
    machine.command(f'Run awkward say "{escaped}"')
    return wait_for_screen(machine, lambda screen: screen.lines[:len(expected)] == expected)


@pytest.mark.parametrize("text, expected", [
    ("ab\033[3;5Hc\033[2A\033[2Dd\0337\033[2He\0338f", ["ab df", "e", "    c"]),
    ("abcdef\033[3D\033[K\nabcdef\033[3D\033[1K\nabc\033[2K", ["abc", "    ef", ""]),
    ("a\nbb\nc\033[2;2H\033[J", ["a", "b", ""]),
    ("top\n1\n2\n3\nend\033[2;4r\033[4H\n4\n5", ["top", "3", "4", "5", "end"]),
    ("top\n1\n2\n3\nend\033[2;4r\033[2H\033M0", ["top", "0", "1", "2", "end"]),
    ("x" * 80 + "\n" + "y" * 81 + "\tz\b\bw", ["x" * 80, "y" * 80, "y      wz"]),
    ("old\033[?1049h\033[Hlive\nview\033[?1049l text", ["old text", ""]),
    ("é ┌─┐ 漢 \033[99999999999;0;;;;;;;;;;;;;;;;;;;;;;1z.", ["é ┌─┐ ? ."]),
], ids=["cursor", "erase-line", "erase-screen", "region", "reverse", "wrap", "spare-page", "utf-8"])
def test_the_screen_obeys_as_an_xterm_does(one, text, expected):
    show(one, text, expected)


def test_256_colours_and_eighth_blocks(one):
    show(one, "done\n\033[38;5;196;48;5;21m▎▌▂█\033[0m", ["done"])
    red, blue, area = (255, 0, 0), (0, 0, 255), WIDTH * HEIGHT
    wait_for_screen(one, lambda screen: [screen.colors(column, 1) for column in range(4)] == [
        {red: area // 4, blue: area * 3 // 4}, {red: area // 2, blue: area // 2},
        {red: area // 4, blue: area * 3 // 4}, {red: area}])

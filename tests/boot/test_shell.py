"""The grammar, Help and Tab with the real commands, at the real prompt."""

import re

import pytest
from machine import ROOT


def settings_after(machine, line):
    machine.command("Prof 9 2 100")
    assert machine.command(line) == ""
    return re.search(r"Settings: (.*)", machine.command("ProfStatus; ProfStop"))[1]


@pytest.mark.parametrize("settings, lines", [
    ("depth=0 cpu=0 rate=1000", ["Prof", "prof", "Prof;", "Prof();", "\ufeff  Prof  // 3"]),
    ("depth=3 cpu=1 rate=1000", ["Prof 3 1", "Prof(3, 1);", "prof depth=3 cpu=1",
                                 "Prof(cpu_num=1, depth=0x3)"]),
])
def test_spellings_of_prof_mean_the_same(smp, settings, lines):
    assert [settings_after(smp, line) for line in lines] == [settings] * len(lines)


@pytest.mark.parametrize("line", ["ProfRep(,ON);", "profrep 1 on", "ProfRep leave=true"])
def test_spellings_of_profrep_leave_it_running(exact, line):
    assert "SYS_IDLE_PT" in exact.command(f"Prof; Sleep 20; {line}")
    assert "running" in exact.command("ProfStatus; ProfStop")


def test_a_choice_before_a_command_may_be_left_out(exact):
    assert "Example: " in exact.command("Counters Help(Prof)")
    assert 'preset "dcahe"' in exact.command("Counters dcahe Help")
    exact.command("Counters off")


def test_bad_lines_cost_no_samples(exact):
    report = exact.command("Prof; Busy 50; ProfStop; ProfRep")
    for line in ["Porf", "Prof 128", "Prof x", "Prof 0 9", "Prof dpth=1", "Prof rate=49", "Prof(1",
                 'Profile "Busy 1; Slep 1"', "Profile", "Prof;" + " " * 5000]:
        assert exact.command(line).startswith("ERROR: "), line
        assert exact.status < 0
    assert exact.command("ProfRep") == report


def test_a_line_of_the_longest_length_runs(exact):
    assert "Example: " in exact.command("Help" + "Sleep".rjust(4092))


def test_tab_completes_commands_arguments_and_functions(exact):
    assert exact.command("hel\tprofsta\t").startswith("ProfStatus\n")
    for keys, line in [("ProfCallers prof_unw\t", "ProfCallers prof_unwind"),
                       ("Profile dep\t3 Run zl\t", "Profile depth=3 Run zlib ")]:
        exact.send(keys + "#")
        assert exact.expect("(.*)#")[1].startswith(line)
        exact.interrupt()


def test_each_error_names_its_command_and_fits_80_columns(exact):
    names = set(re.findall(r"^  (\w+) ", exact.command("Help"), re.M))
    exact.command("Profile report=OFF Section timed Run split 1")
    errors = 0
    for name in sorted(names - {"Exit", "Clear", "Prof", "Help"}):
        for words in ("zlibb", "zz=1", "task=zz", "of=zz", '""', "a a", "a main if=zz"):
            output = exact.command(f"{name} {words}").partition("ERROR: ")[2]
            if output and not output.startswith("Unknown command"):
                errors += 1
                assert output.startswith((f"{name}: ", f"{name} ")), output
                assert max(map(len, f"ERROR: {output}".splitlines())) <= 80, output
    exact.command("SectionRemove a")
    assert errors > 150


def test_the_manual_has_every_command_as_help_gives_it(exact):
    names = re.findall(r"^  (\w+) ", exact.command("Help"), re.M)
    usages = [exact.command(f"Help {name}").partition("\n")[0] for name in names]
    reference = (ROOT / "docs/commands.md").read_text().partition("## Reference")[2]
    assert len(usages) > 30
    assert sorted(re.findall(r"^\| `([A-Z].*?)` \|", reference, re.M)) == sorted(usages)

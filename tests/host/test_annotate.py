"""tickprof annotate, against the other views and objdump."""

import re
import shutil

import pytest

from launcher import SCRIPT_ERROR, USAGE, tickprof
from workloads import function_rows, run

SOURCE = """\
#include <stdio.h>
static inline unsigned mix(unsigned h)
{
\treturn (h ^ h >> 7) * 2654435761u; /* <b>\x1b[31m %s é */
}
__attribute__((noinline)) unsigned slow(unsigned h)
{
    for (int i = 0; i < 20; i++)
        __asm__ volatile("");
    return h + 1;
}
int main(void)
{
    unsigned h = 1;
    for (int i = 0; i < 200000; i++) {
        h = mix(h);
        h = slow(h);
    }
    printf("%x\\n", h);
    __asm__ volatile(".rept 100; nop; .endr");
    return 0;
}
"""
FIGURES = r"(?m)^([ >]) (.{7}) (.{7}) "


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    """Its source is gone, so only the result's copy has it."""
    folder = tmp_path_factory.mktemp("annotate")
    (folder / "hash.c").write_text(SOURCE)
    assert tickprof("run", "hash.c", cwd=folder).returncode == 0
    (folder / "hash.c").unlink()
    return folder


def annotate(folder, *arguments, **variables):
    done = tickprof("annotate", *arguments, cwd=folder, **variables)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


def rows(text, key):
    """{line or offset: (is marked, self, total, text)}"""
    return {int(number, 0): (mark == ">", float(own.strip() or 0), float(total.strip() or 0), rest)
            for mark, own, total, number, rest in re.findall(FIGURES + key + "  (.*)$", text)}


def lines_in(text):
    return rows(text, r" +(\d+)")


def instructions_in(text):
    return rows(text, r"\+(0x\w+)")


def report(folder, command):
    return tickprof("report", "-c", command, cwd=folder).stdout


def test_lines_have_the_shares_of_proflines_and_the_hottest_is_marked(result):
    text = annotate(result, "main")
    lines = lines_in(text)
    expected = re.findall(r"(?m)^ *([\d.]+) +([\d.]+) +\d+  .*:(\d+)$",
                          report(result, "ProfLines main"))
    assert {number: row[1:3] for number, row in lines.items() if row[2]} == \
        {int(number): (float(own), float(total)) for own, total, number in expected}
    assert [row[3] for row in lines.values() if row[0]] == ["        h = slow(h);"]
    assert all(row[3] == SOURCE.split("\n")[number - 1] for number, row in lines.items())
    assert set(range(12, 23)) <= set(lines)
    assert re.search(r"h = mix\(h\);\n +[\d.]+ +-> mix \[i\]\n", text)
    assert re.search(r"h = slow\(h\);\n +[\d.]+ +-> slow\n", text)


def test_instructions_are_objdump_s_with_the_hits_of_profrep(result):
    listed = instructions_in(annotate(result, "slow"))
    dump = run("objdump", "-Mintel", "--no-show-raw-insn", "--disassemble=slow",
               result / "tickprof-out/images/hash.o")
    theirs = re.findall(r"(?m)^ +(\w+):\t(\w+)", dump)
    assert [(offset, row[3].split()[0]) for offset, row in listed.items()] == \
        [(int(address, 16) - int(theirs[0][0], 16), name) for address, name in theirs]
    hits = re.findall(r"(?m)^ *([\d.]+) \w+:&slow\+(0x\w+)", report(result, "ProfRep"))
    assert {offset: row[2] for offset, row in listed.items() if row[2]} == \
        {int(offset, 16): float(share) for share, offset in hits}


def test_a_call_has_its_callee_s_name_and_time(result):
    text = annotate(result, "main", "--all")
    calls = {row[3].split()[1]: row[2] - row[1] for row in instructions_in(text).values()
             if row[3].startswith("call")}
    total = function_rows(report(result, "ProfFuncs"))["slow"].total_share
    assert set(calls) == {"slow", "printf"} and calls["slow"] == pytest.approx(total, abs=0.3)
    assert "; line 16, hash.c:4 in mix [i]\n" in text


def test_an_inlined_function_shows_only_its_own_code_and_its_text_stays_text(result):
    text = annotate(result, "tickprof-out", "mix")
    share = function_rows(report(result, "ProfFuncs"))["mix"].share
    listed = instructions_in(text)
    assert "Inlined in main" in text and 3 <= len(listed) <= 5
    assert sum(row[1] for row in listed.values()) == pytest.approx(share, abs=0.03)
    assert lines_in(text)[4][3] == "    return (h ^ h >> 7) * 2654435761u; /* <b>\\x1b[31m %s é */"


def test_a_long_cold_stretch_is_left_out_unless_all_is_asked_for(tmp_path):
    (tmp_path / "cold.c").write_text(SOURCE.replace("    __asm__ volatile(\".rept",
                                                    "    if (h == 7) __asm__ volatile(\".rept"))
    tickprof("run", "cold.c", cwd=tmp_path)
    brief, whole = annotate(tmp_path, "main"), annotate(tmp_path, "main", "--all")
    left_out = sum(map(int, re.findall(r"\.\.\. (\d+) instructions with no samples", brief)))
    assert len(instructions_in(brief)) + left_out == len(instructions_in(whole)) and left_out > 90


def test_a_missing_source_is_named_and_can_be_given(result, tmp_path):
    shutil.copytree(result / "tickprof-out", tmp_path / "tickprof-out")
    shutil.rmtree(tmp_path / "tickprof-out/sources")
    text = annotate(tmp_path, "main")
    assert "hash.c was not found" in text and "--sources DIR" in text
    assert lines_in(text)[17][:3] == lines_in(annotate(result, "main"))[17][:3]
    assert instructions_in(text)

    (tmp_path / "src").mkdir()
    (tmp_path / "src/hash.c").write_text(SOURCE.replace("\n", "\r\n"), encoding="utf-16")
    text = annotate(tmp_path, "main", "--sources", "src")
    assert lines_in(text) == lines_in(annotate(result, "main")) and "as it is now" in text
    (tmp_path / "src/hash.c").write_text("int other;\n" * 15)
    text = annotate(tmp_path, "main", "--sources", "src")
    assert "is shorter than the file that was compiled" in text and "other" not in text


def test_without_debug_data_or_objdump_the_rest_still_shows(result, tmp_path):
    text = annotate(result, "slow", PATH=tmp_path)
    assert "install binutils" in text and lines_in(text) and not instructions_in(text)
    (tmp_path / "hash.c").write_text(SOURCE)
    tickprof("run", "hash.c", "-g0", cwd=tmp_path)
    text = annotate(tmp_path, "slow")
    assert "build it with -g" in text and instructions_in(text)


def test_it_fits_a_narrow_terminal_and_reads_the_kernel_too(result):
    assert max(map(len, annotate(result, "mix", COLUMNS=80).splitlines()[4:])) <= 80
    assert re.search(r"\+0x\w+  call   guard_exit\n", annotate(result, "guard_main"))


@pytest.mark.parametrize("arguments, status, answer", [
    ([], USAGE, "annotate takes one function"),
    (["tickprof-out"], USAGE, "annotate takes one function"),
    (["tickprof-out", "main", "slow"], USAGE, "annotate takes one function"),
    (["main", "--sources", "nowhere"], USAGE, "is no folder"),
    (["slwo"], SCRIPT_ERROR, "Did you mean slow?"),
    (["strtod"], 0, "is in kernel, but in none of these"),
])
def test_mistakes(result, arguments, status, answer):
    done = tickprof("annotate", *arguments, cwd=result)
    assert done.returncode == status and answer in done.stdout + done.stderr

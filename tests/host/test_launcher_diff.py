"""tickprof diff, on results drawn at random from known times."""

import collections
import csv
import gzip
import random
import re
import shutil
import zlib

import pytest

from launcher import FAILURE, REGRESSION, tickprof

SAMPLE_NS = 100000


def write_result(folder, samples, mode="exact", module="app", comments=()):
    """A folder as `extract` leaves it: the CSV, and a pprof file that holds only comments."""
    folder.mkdir(exist_ok=True)
    with open(folder / "profile.csv", "w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow("function module self_samples total_samples self_ns total_ns".split())
        for name, count in samples.items():
            function, owner = name if isinstance(name, tuple) else (name, module)
            rows.writerow([function, "" if name == "idle" else owner, count, count,
                           count * SAMPLE_NS, count * SAMPLE_NS])
    strings = ["", "mode=decoy", f"mode={mode}", f"kept={sum(samples.values())}", *comments]
    table = b"".join(bytes([6 << 3 | 2, len(text)]) + text.encode() for text in strings)
    (folder / "profile.pb").write_bytes(
        table + bytes([13 << 3, 2, 13 << 3 | 2, len(strings) - 3, *range(3, len(strings))]))


def diff(tmp_path, old=None, new=None, *options):
    for name, samples in (("old", old), ("new", new)):
        if samples:
            write_result(tmp_path / name, samples)
    return tickprof("diff", "old", "new", "--fail-over", 5, *options, cwd=tmp_path)


def blamed(done):
    return re.findall(r"^REGRESSION: (.*?) is ", done.stdout, re.M)


def draw(generator, times):
    return collections.Counter(generator.choices(list(times), list(times.values()),
                                                 k=sum(times.values())))


@pytest.mark.parametrize("scale", [1, 30, 300])
def test_two_draws_of_the_same_times_pass(tmp_path, scale):
    generator = random.Random(scale)
    times = {f"f{rank}": 20 * scale // rank + 1 for rank in range(1, 30)}
    for _ in range(40):
        done = diff(tmp_path, draw(generator, times), draw(generator, times))
        assert done.returncode == 0 and "  slower  " not in done.stdout, done.stdout


def test_a_function_just_over_the_limit_is_named_and_one_under_it_is_not(tmp_path):
    generator = random.Random(7)
    times = {"a": 100000, "b": 100000, "c": 100000}
    done = diff(tmp_path, draw(generator, times),
                draw(generator, {**times, "a": 107000, "b": 103000}))
    assert (done.returncode, blamed(done)) == (REGRESSION, ["a"])


def test_time_counts_and_shares_do_not(tmp_path):
    done = diff(tmp_path, {"a": 5000, "b": 5000}, {"a": 500, "b": 5000})
    assert done.returncode == 0
    assert re.search(r" 500\.000 +50\.000 +-90\.0% .* faster +a$", done.stdout, re.M)
    done = diff(tmp_path, {"a": 5000, "b": 5000}, {"a": 10000, "b": 10000})
    assert blamed(done) == ["a", "b", "the whole run"]


def test_idle_is_not_work(tmp_path):
    assert diff(tmp_path, {"a": 5000, "idle": 10}, {"a": 5000, "idle": 90000}).returncode == 0


def test_a_new_function_fails_only_if_the_whole_is_slower(tmp_path):
    assert diff(tmp_path, {"bubble": 9000, "main": 5}, {"merge": 900, "main": 60}).returncode == 0
    done = diff(tmp_path, {"main": 5000}, {"main": 5000, "extra": 1000})
    assert blamed(done) == ["extra", "the whole run"]


def test_without_a_limit_nothing_fails(tmp_path):
    diff(tmp_path, {"a": 1000}, {"a": 2000})
    done = tickprof("diff", "old", "new", cwd=tmp_path)
    assert done.returncode == 0 and "+100.0%" in done.stdout


def test_a_pass_on_too_few_samples_says_so(tmp_path):
    assert "--repeat" in diff(tmp_path, {"a": 50, "b": 50}, {"a": 56, "b": 46}).stdout


def test_a_pass_names_a_cooler_function_that_only_its_noise_saved(tmp_path):
    done = diff(tmp_path, {"a": 8000, "b": 1000}, {"a": 8000, "b": 1095}, "--fail-over", 9)
    assert done.returncode == 0 and "b reads 9.5% slower, but that may be noise" in done.stdout


def test_a_renamed_module_matches_and_namesakes_stay_apart(tmp_path):
    write_result(tmp_path / "old", {"a": 5000}, module="before")
    write_result(tmp_path / "new", {"a": 5000}, module="after")
    assert re.search(r"500\.000 +500\.000 +\+0\.0% .* a$", diff(tmp_path).stdout, re.M)
    done = diff(tmp_path, {("f", "app"): 5000, ("f", "kernel"): 7000},
                {("f", "app"): 7000, ("f", "kernel"): 5000})
    assert blamed(done) == ["f in app"]


def test_odd_names_stay_text(tmp_path):
    name = 'a,"b"\x1b[2J\n%s'
    done = diff(tmp_path, {name: 1000}, {name: 2000})
    assert blamed(done)[0] == 'a,"b"?[2J?%s'


def test_different_modes_are_never_compared_silently(tmp_path):
    write_result(tmp_path / "old", {"a": 5000})
    write_result(tmp_path / "new", {"a": 5000}, mode="fast")
    done = diff(tmp_path)
    assert (done.returncode, done.stdout) == (FAILURE, "")
    assert "old is exact and new is fast" in done.stderr
    done = diff(tmp_path, None, None, "--force")
    assert done.returncode == 0 and "modes differ" in done.stderr


def test_the_mode_of_another_profile_is_not_believed(tmp_path):
    write_result(tmp_path / "old", {"a": 5000})
    write_result(tmp_path / "new", {"a": 5001})
    (tmp_path / "new/profile.pb").write_bytes((tmp_path / "old/profile.pb").read_bytes())
    done = diff(tmp_path)
    assert done.returncode == FAILURE and "mode of new is unknown" in done.stderr


@pytest.mark.parametrize("text, cause", [
    ("", 'no column "function"'),
    ("function,module,self_samples,self_ns\na,m,1", "row 2 has 3 fields"),
    ("function,module,self_samples,self_ns\na,m,1,1e9\n", "not a whole number"),
    ("function,module,self_samples,self_ns\nidle,,9,900\n", "no samples but idle"),
    ("function,module,self_samples,self_ns\na,m,1,10\nb,m,2,20\nTotal,,3,30\n", "is a sum"),
    ("function,module,self_samples,self_ns\na,m,1,10\nidle,,2,20\n,,3,30\n", "is a sum"),
])
def test_a_damaged_result_is_refused(tmp_path, text, cause):
    diff(tmp_path, {"a": 1}, {"a": 1})
    (tmp_path / "new/profile.csv").write_text(text)
    done = diff(tmp_path)
    assert done.returncode == FAILURE and cause in done.stderr


@pytest.mark.parametrize("name", ["[user]", "0x1000"])
def test_a_row_with_no_module_is_no_sum(tmp_path, name):
    samples = {"a": 1000, (name, ""): 1000}
    assert diff(tmp_path, samples, samples).returncode == 0


def write_facts(folder, repeats=1, more=""):
    checksum = zlib.crc32((folder / "profile.csv").read_text().replace("\n", "").encode())
    (folder / "result.txt").write_text(
        f"tickprof-result=1\nmode=exact\nrate=10000\nrepeats={repeats}\nstatus=0\n"
        f"complete=1\n{more}csv-checksum={checksum}\n")


def write_runs(tmp_path):
    """Results as `run` leaves them. The old one has ten repeats, and the new is 50 % slower."""
    for name, samples, repeats in (("old", 50000, 10), ("new", 7500, 1)):
        write_result(tmp_path / name, {"a": samples})
        write_facts(tmp_path / name, repeats)


@pytest.mark.parametrize("name", ["result.txt", "profile.csv"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_result_saved_by_an_editor_keeps_its_repeats(tmp_path, name, encoding, line_end):
    write_runs(tmp_path)
    path = tmp_path / "old" / name
    path.write_text("\ufeff" + path.read_text(), encoding=encoding, newline=line_end)
    done = diff(tmp_path)
    assert (done.returncode, done.stderr) == (REGRESSION, "") and "a is 50.0% slower" in done.stdout


@pytest.mark.parametrize("name, change, cause", [
    ("result.txt", lambda text: b"", "result.txt is empty, damaged"),
    ("result.txt", lambda text: text.partition(b"status")[0], "result.txt is empty, damaged"),
    ("result.txt", lambda text: text.replace(b"s=10", b"s=1,0"), "result.txt is empty, damaged"),
    ("result.txt", lambda text: text.decode().encode("utf-16-le"), "holds a zero byte"),
    ("result.txt", lambda text: b"\xff\xfe\x00\xdc" + text, "begins as UTF-16 but is not"),
    ("profile.csv", lambda text: text + b"\0b,app,1,1,1,1\n", "holds a zero byte"),
    ("result.txt", None, "old has no result.txt"),
    ("profile.csv", lambda text: text.replace(b"50000,", b"5000,"), "has changed since result.txt"),
    ("result.txt", lambda text: b"repeats=1\n" + text, "result.txt is empty, damaged"),
    ("result.txt", lambda text: text + b"cycles=1e9\ncaches=c\n", "result.txt is empty, damaged"),
])
def test_unknown_repeats_are_never_guessed(tmp_path, name, change, cause):
    write_runs(tmp_path)
    path = tmp_path / "old" / name
    if change:
        path.write_bytes(change(path.read_bytes()))
    else:
        path.unlink()
    done = diff(tmp_path)
    assert (done.returncode, done.stdout) == (FAILURE, "") and cause in done.stderr


@pytest.mark.parametrize("dialect", [{"delimiter": ";"}, {"delimiter": "\t"},
                                     {"quoting": csv.QUOTE_ALL}, {}])
def test_a_csv_saved_by_a_spreadsheet_keeps_its_repeats(tmp_path, dialect):
    write_runs(tmp_path)
    path = tmp_path / "old/profile.csv"
    path.write_text(path.read_text() + '"f (a.c)",app,0,0,0,0\n"a,""b""",app,0,0,0,0\n')
    write_facts(tmp_path / "old", repeats=10)
    before = diff(tmp_path)
    rows = list(csv.reader(path.read_text().splitlines()))
    with open(path, "w", newline="") as file:
        csv.writer(file, **dialect).writerows([*rows, []])
    assert diff(tmp_path).stdout == before.stdout and blamed(before) == ["a", "the whole run"]


def test_a_gate_refuses_another_csv_in_the_result_of_a_single_run(tmp_path):
    write_runs(tmp_path)
    shutil.copy(tmp_path / "old/profile.csv", tmp_path / "new")
    shutil.copy(tmp_path / "old/profile.pb", tmp_path / "new")
    done = diff(tmp_path)
    assert done.returncode == FAILURE and "repeats are unknown" in done.stderr


@pytest.mark.parametrize("samples, comments", [
    ({}, ["repeats=10"]), ({("run_profile", "kernel"): 0, ("run_source", "kernel"): 0}, [])])
def test_a_gate_refuses_repeats_even_if_both_have_lost_their_facts(tmp_path, samples, comments):
    write_result(tmp_path / "old", {"a": 50000, **samples}, comments=comments)
    done = diff(tmp_path, None, {"a": 7500})
    assert done.returncode == FAILURE and "old has no result.txt" in done.stderr


def test_total_time_blames_the_caller_that_does_more(tmp_path):
    for name, saves in (("old", 1000), ("new", 3000)):
        write_result(tmp_path / name, {"copy": 1000 + saves})
        with open(tmp_path / name / "profile.csv", "a") as file:
            for caller, total in (("load", 1000), ("save", saves)):
                file.write(f"{caller},app,0,{total},0,{total * SAMPLE_NS}\n")
        (tmp_path / name / "profile.folded").write_text("t;load;copy 1000\n")
    assert blamed(diff(tmp_path)) == ["copy", "the whole run"]
    done = diff(tmp_path, None, None, "--time", "total")
    assert sorted(blamed(done)) == ["copy", "save", "the whole run"] and not done.stderr
    assert re.search(r"100\.000 +300\.000 +\+200\.0% .* slower +save$", done.stdout, re.M)

    (tmp_path / "new/profile.folded").write_text("t;[truncated];copy 1000\n")
    done = diff(tmp_path, None, None, "--time", "total")
    assert done.returncode == FAILURE and "many stacks in new are [truncated]" in done.stderr
    (tmp_path / "new/profile.folded").write_text("t;[truncated];copy 30\n")
    done = diff(tmp_path, None, None, "--time", "total")
    assert done.returncode == REGRESSION and "Stacks in new are [truncated]" in done.stderr
    (tmp_path / "new/profile.csv").write_text(
        "function,module,self_samples,total_samples,self_ns,total_ns\ncopy,app,4000,,4000,\n")
    done = diff(tmp_path, None, None, "--time", "total", "--force")
    assert done.returncode == FAILURE and "new has no total times" in done.stderr


def test_a_change_under_one_percent_can_fail_a_gate(tmp_path):
    done = diff(tmp_path, {"a": 100000}, {"a": 100600}, "--fail-over", 0.5)
    assert blamed(done) == ["a", "the whole run"]


@pytest.mark.parametrize("side", ["old", "new"])
@pytest.mark.parametrize("place", ["pprof", "gzip", "pprof beside facts", "facts"])
def test_warnings_are_printed_and_stop_a_gate(tmp_path, side, place):
    warnings = ["warning: 9% of ticks were lost", "warning: the clock\x1b[2J disagrees"]
    for folder in (tmp_path / "old", tmp_path / "new"):
        comments = warnings if folder.name == side else []
        write_result(folder, {"a": 5000}, comments=comments)
        if place == "gzip":
            (folder / "profile.pb").write_bytes(gzip.compress((folder / "profile.pb").read_bytes()))
        elif place == "pprof beside facts":
            write_facts(folder)
        elif place == "facts":
            write_facts(folder, more="".join(f"{comment}\n" for comment in comments))
            (folder / "profile.pb").unlink()
    notes = (f"Warning in {side}: 9% of ticks were lost\n"
             f"Warning in {side}: the clock?[2J disagrees\n")
    done = diff(tmp_path)
    assert (done.returncode, done.stdout) == (FAILURE, "")
    assert done.stderr.startswith(notes) and f"times of {side} are in doubt" in done.stderr
    for done in (diff(tmp_path, None, None, "--force"),
                 tickprof("diff", "old", "new", cwd=tmp_path)):
        assert (done.returncode, done.stderr) == (0, notes) and "Total" in done.stdout


@pytest.mark.parametrize("name, keep, cause", [("profile.pb", -1, "profile.pb is damaged"),
                                               ("profile.csv", -29, "hold different samples")])
def test_a_gate_refuses_cut_exports_on_both_sides(tmp_path, name, keep, cause):
    diff(tmp_path, {"a": 5000, "b": 10}, {"a": 5000, "b": 90})
    for path in (tmp_path / "old" / name, tmp_path / "new" / name):
        path.write_bytes(path.read_bytes()[:keep])
    done = diff(tmp_path)
    assert done.returncode == FAILURE and cause in done.stderr


@pytest.mark.parametrize("recent, note", [
    ([], "The rates differ (1000 and 2000 Hz), and the times include the cost of sampling"),
    (["new"], "The times of old include the cost of sampling"),
    (["old"], "The times of new include the cost of sampling"),
    (["old", "new"], ""),
])
def test_times_that_include_the_cost_of_sampling_are_named(tmp_path, recent, note):
    for name, rate in (("old", 1000), ("new", 2000)):
        write_result(tmp_path / name, {"a": 5000},
                     comments=[f"rate={rate}"] + ["profiler time: 2%"] * (name in recent))
    done = diff(tmp_path)
    assert done.returncode == 0 and note in done.stderr and bool(note) == bool(done.stderr)


def diff_cycles(tmp_path, samples, cycles, setup="depth=63\ncaches=a"):
    """Against two repeats of 5,000 and 500 samples and a million cycles each."""
    write_result(tmp_path / "old", {"a": 10000, "b": 1000})
    write_facts(tmp_path / "old", 2, "cycles=2000000\ndepth=63\ncaches=a\n")
    write_result(tmp_path / "new", dict(zip("ab", samples)))
    write_facts(tmp_path / "new", 1, f"cycles={cycles}\n{setup}\n" if cycles else "")
    return diff(tmp_path)


@pytest.mark.parametrize("samples, cycles, verdict, names", [
    ((7000, 500), 600000, "40.0% faster", []),
    ((5000, 500), 1500000, "50.0% slower", ["the whole run"]),
    ((5000, 800), 1030000, "3.0% slower", ["b"]),
    ((5000, 800), 1005000, "+0.5%, within the noise", []),
])
def test_cycles_decide_where_both_results_have_them(tmp_path, samples, cycles, verdict, names):
    done = diff_cycles(tmp_path, samples, cycles)
    assert f"Simulated cycles in one run: 1000000, then {cycles}: {verdict}\n" in done.stdout
    assert (done.returncode, blamed(done)) == (REGRESSION if names else 0, names)
    assert "  slower  " not in done.stdout


@pytest.mark.parametrize("cycles, setup, cause", [
    (0, "", "only old was run with --counters"),
    (600000, "depth=63\ncaches=b", "caches differ"),
    (600000, "depth=0\ncaches=a", "--depth differs"),
    (600000, "depth=63\ncaches=a\nprofiler time: 6.00%, left out", "cost more in one run"),
])
def test_cycles_that_mean_different_things_are_not_compared(tmp_path, cycles, setup, cause):
    done = diff_cycles(tmp_path, (7000, 500), cycles, setup)
    assert cause in done.stderr and blamed(done) == ["a", "the whole run"]
    assert "Times count instructions" in done.stdout


def test_the_loader_in_a_result_of_release_1_0_hides_no_regression(tmp_path):
    write_result(tmp_path / "old", {"a": 5000, ("memset", "kernel"): 3000})
    write_facts(tmp_path / "old")
    write_result(tmp_path / "new", {"a": 5000, ("memset", "kernel"): 1000, "extra": 1500})
    write_facts(tmp_path / "new", more="loader=0\n")
    done = diff(tmp_path)
    assert done.returncode == FAILURE and "include loading the module" in done.stderr
    (tmp_path / "old/profile.folded").write_text(
        "app;a 5000\r\napp;a;memset 1000\r\nshell;module_run;memset 2000\r\nidle 7\r\n")
    done = diff(tmp_path)
    assert blamed(done) == ["extra", "the whole run"] and "run is 25.0% slower" in done.stdout
    assert re.search(r"100\.000 +100\.000 .* memset$", done.stdout, re.M)

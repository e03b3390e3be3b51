"""tickprof diff, on results drawn at random from known times."""

import collections
import csv
import random
import re

import pytest

from launcher import FAILURE, REGRESSION, tickprof

SAMPLE_NS = 100000


def write_result(folder, samples, mode="exact", module="app"):
    """A folder as `extract` leaves it: the CSV, and a pprof file that holds only comments."""
    folder.mkdir(exist_ok=True)
    with open(folder / "profile.csv", "w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow("function module self_samples total_samples self_ns total_ns".split())
        for name, count in samples.items():
            function, owner = name if isinstance(name, tuple) else (name, module)
            rows.writerow([function, "" if name == "idle" else owner, count, count,
                           count * SAMPLE_NS, count * SAMPLE_NS])
    strings = ["", "mode=decoy", f"mode={mode}", f"kept={sum(samples.values())}"]
    table = b"".join(bytes([6 << 3 | 2, len(text)]) + text.encode() for text in strings)
    (folder / "profile.pb").write_bytes(table + bytes([13 << 3, 2, 13 << 3 | 2, 1, 3]))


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
])
def test_a_damaged_result_is_refused(tmp_path, text, cause):
    diff(tmp_path, {"a": 1}, {"a": 1})
    (tmp_path / "new/profile.csv").write_text(text)
    done = diff(tmp_path)
    assert done.returncode == FAILURE and cause in done.stderr

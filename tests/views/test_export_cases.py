"""The exports on made-up samples: odd names, framing, thinning and failures."""

import json
import subprocess

import pytest

import export_readers as exports
from blocks import files_in
from machine import BUILD
from replay import MS

BASE = 0x100000
FORMATS = {"folded": "profile.folded", "pprof": "profile.pb", "svg": "profile.svg",
           "csv": "profile.csv", "trace": "trace.json"}
# Each name, and the text that it becomes.
ODD_NAMES = {name: name for name in ["a;b", "a,b", 'say "hi"', "<b>&amp;]]>", "worker 2", "=1+1",
                                     "-x", "back\\slash", "café ☕"]}
ODD_NAMES.update({"\x1b[31m\n": r"\x1b[31m\x0a", b"cut\xe2\x82": r"cut\xe2\x82",
                  "\uffff\x9b": r"\xef\xbf\xbf\xc2\x9b"})


@pytest.fixture
def odd(replay):
    """Each odd name is both a task and the function that it runs."""
    replay.image('=m,"<&', BASE, list(ODD_NAMES))
    replay.run("Prof 3")
    for task_id, name in enumerate(ODD_NAMES, 1):
        replay.tick(10, name, task=name, task_id=task_id)
    return replay


def test_odd_names_are_one_folded_frame(odd):
    folded = odd.export("folded")
    frames = [text.replace(";", r"\x3b").replace(" 2", r"\x202") for text in ODD_NAMES.values()]
    assert exports.read_folded(folded) == {(frame, frame): 10 for frame in frames}
    boxes = exports.flamegraph_boxes(folded)
    assert (boxes["all"], boxes[r"worker\x202"]) == (10 * len(frames), 20)


def test_odd_names_are_no_formulas_in_csv(odd):
    rows = exports.read_csv(odd.export("csv"))
    assert {row["function"] for row in rows} == {"'" * (text[0] in "=-") + text
                                                 for text in ODD_NAMES.values()}
    assert {(row["module"], row["self_samples"]) for row in rows} == {("'=m,\"<&", "10")}


def test_odd_names_stay_text_in_svg_json_and_pprof(odd):
    stacks = {(text, text) for text in ODD_NAMES.values()}
    assert {path for path in exports.svg_stacks(odd.export("svg")) if len(path) == 2} == stacks
    assert {stack for _, stack in exports.trace_times(odd.export("trace"))} == stacks
    assert {(task, *stack) for _, task, stack, _, _ in exports.pprof_samples(odd.export("pprof"))
            } == stacks


@pytest.mark.parametrize("length", range(1, 58, 4))
def test_a_block_of_any_length_is_whole_and_narrow(replay, length):
    replay.image("kernel", BASE, ["f"])
    replay.run("Prof 1")
    replay.tick(1, "f", task="t" * min(length, 50))
    output = replay.run("ProfExport folded")
    assert files_in(output) == {"profile.folded": b"t" * min(length, 50) + b";f 1\n"}
    assert max(map(len, output.split("\n"))) <= 80
    assert "to the serial port" in output and "tickprof extract" in output


@pytest.mark.parametrize("name", FORMATS)
def test_no_samples_is_an_error_that_ends_the_line(replay, name):
    output = replay.fail(f"ProfExport {name}; Help")
    assert "TICKPROF" not in output and "ProfTree" not in output


@pytest.mark.parametrize("name, file", FORMATS.items())
def test_a_cancelled_export_is_not_taken_for_a_whole_one(odd, name, file, tmp_path):
    odd.send("cancel", 3)
    output = odd.fail(f"ProfExport {name}")
    assert output.count("\n|") == 2 and "Sent" not in output
    (tmp_path / "log").write_text(output)
    extract = subprocess.run([BUILD / "bin/tickprof", "extract", "log", "--out", "."], cwd=tmp_path,
                             capture_output=True, text=True)
    assert extract.returncode != 0 and file in extract.stderr and not (tmp_path / file).exists()
    assert list(files_in(odd.run(f"ProfExport {name}"))) == [file]


def test_a_thinned_trace_is_in_order_and_says_so(replay):
    replay.attach(cpus=2, addresses=1600)
    replay.image("kernel", BASE, ["main", "first", "second"])
    replay.run("Prof 3 all")
    for function in ["first"] * 2000 + ["second"] * 2000:
        replay.tick(1, "main", function)
        replay.idle(1, cpu=1)
    output = replay.run("ProfExport trace")
    assert "the trace is thinned to 800 of 8000 samples" in output

    trace = files_in(output)["trace.json"]
    events = json.loads(trace)["traceEvents"]
    assert "thinned to 800 of 8000" in events[0]["args"]["name"]
    assert [event["name"] for event in events if event["ph"] == "X"] == [
        "work", "main", "first", "second", "idle"]
    for (_, stack), microseconds in exports.trace_times(trace).items():
        assert microseconds == pytest.approx(4e6 if stack == ("idle",) else 2e6, rel=0.05)

    assert sum(int(row["self_ns"]) for row in exports.read_csv(replay.export("csv"))) == 8000 * MS
    comments = exports.pprof(replay.export("pprof"), "-comments").split()
    assert {"rate=1000", "seen=8000", "kept=800", "missed=0"} <= set(comments)


def test_a_thinned_picture_of_one_task_keeps_its_counts_apart(replay):
    replay.attach(addresses=1600)
    replay.image("kernel", BASE, ["f"])
    replay.run("Prof 3")
    replay.tick(1000, "f")
    replay.tick(3000, "f", task="other", task_id=2)
    chosen = exports.read_folded(replay.export("folded task=work"))["work", "f"]
    assert f">{chosen} samples · thinned to 400 of 4000" in replay.export("svg task=work").decode()


def busy_and_idle_by_turns(replay, turns):
    replay.image("kernel", BASE, ["f"])
    replay.run("Prof 3")
    for _ in range(turns):
        replay.tick(10, "f")
        replay.idle(90)
    replay.tick(1, "f")
    return replay.export("trace")


def test_a_trace_shows_when_a_cpu_was_idle(replay):
    events = json.loads(busy_and_idle_by_turns(replay, 50))["traceEvents"]
    idle = [(event["ts"], event["dur"]) for event in events if event["name"] == "idle"]
    assert idle == [pytest.approx((11000 + 100000 * turn, 90000), abs=2) for turn in range(50)]


def test_a_trace_says_when_idle_spans_were_forgotten(replay):
    replay.attach(memory=256 << 10)
    trace = busy_and_idle_by_turns(replay, 400)
    assert "with early idle time estimated" in trace.decode()
    assert exports.trace_times(trace)["CPU 0", ("idle",)] == pytest.approx(36e6, rel=0.05)


def test_a_trace_is_blank_where_no_tick_came(replay):
    replay.image("kernel", BASE, ["f"])
    replay.run("Prof 3")
    replay.tick(1000, "f")
    replay.send("wait", 100 * MS)
    replay.tick(1000, "f")
    assert exports.trace_times(replay.export("trace")) == {
        ("CPU 0", ("work", "f")): pytest.approx(2e6, abs=200)}


@pytest.mark.parametrize("tick_hz", [0, 1000])
def test_a_port_without_a_clock_still_exports(replay, tick_hz):
    replay.attach(tsc_hz=0, tick_hz=tick_hz)
    replay.run("Prof 3")
    replay.tick(300, BASE)
    assert exports.pprof_top(replay.export("pprof")) == {"0x0000000000100000": (300, 300)}
    (row,) = exports.read_csv(replay.export("csv"))
    assert row["self_ns"] == (str(300 * MS) if tick_hz else "")
    assert sum(exports.trace_times(replay.export("trace")).values()) == pytest.approx(3e5, abs=2)
    assert exports.svg_boxes(replay.export("svg"))[0].samples == 300

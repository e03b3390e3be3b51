"""The budgets that docs/porting.md states, with gcc -Os and the port's own functions aside."""

from call_graph import CallGraph
from two_files import build_library, code_bytes


def test_stack_budgets(tmp_path):
    graph = CallGraph(tmp_path)
    assert graph.deepest("prof_tick")[0] > graph.deepest("prof_unwind")[0] > 0
    assert "run_help" in graph.handlers(), "calls through pointers were not followed"
    assert "write_to_block" in graph.deepest("run_export")[1]
    assert {"prof_view_slots", "prof_view_who"} & set(graph.deepest("run_slots")[1])
    budgets = {"prof_tick": 256, "prof_command": 2048, "prof_editor_feed": 2048,
               "prof_build_tables": 1536, "prof_task_switch_for": 768, "prof_allocated": 768,
               "prof_lock_wait_begin": 768}
    assert [graph.describe(entry) for entry, budget in budgets.items()
            if graph.deepest(entry)[0] > budget] == []


def test_sampling_with_profrep_fits_in_28_kib(tmp_path):
    library = build_library(tmp_path, "gcc", "-Os", "-DPROF_MINIMAL=1",
                            "-fno-asynchronous-unwind-tables")
    assert b"No Profiler Statistic" in library.read_bytes()
    assert code_bytes(library) <= 28 * 1024

"""Prints what Tickprof costs, in guest instructions, and how true it is.
It fails if a cost is over its target."""

import argparse
import sys
import tempfile
from pathlib import Path

import accuracy
import costs
import debug_data
import host_reports
import launcher_run
import ports
import recording
import scaling
import targets

PARTS = {
    "targets": targets.check_targets,
    "cost": costs.print_costs,
    "ports": ports.print_ports,
    "loading": costs.print_loading,
    "scaling": scaling.print_scaling,
    "host-reports": host_reports.print_host_reports,
    "debug-data": debug_data.print_debug_data,
    "run": launcher_run.print_run_times,
    "record": recording.print_recording,
    "accuracy": accuracy.print_accuracy,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", action="store_true", help="measure Linux perf as well")
    parser.add_argument("--zlib", help="zlib's source folder, to build it with frame pointers")
    parser.add_argument("parts", nargs="*", metavar="part", help=", ".join(PARTS))
    options = parser.parse_args()
    for part in set(options.parts) - set(PARTS):
        parser.error(f"no part {part}; choose among {', '.join(PARTS)}")

    with tempfile.TemporaryDirectory(prefix="tickprof-bench-") as folder:
        options.folder = Path(folder)
        options.missed = []
        for part in options.parts or PARTS:
            PARTS[part](options)
            print(flush=True)
    if options.missed:
        sys.exit("Missed targets:\n  " + "\n  ".join(options.missed))


if __name__ == "__main__":
    main()

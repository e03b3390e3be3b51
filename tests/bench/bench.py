"""Prints what Tickprof costs, in guest instructions, and how true it is."""

import argparse
import tempfile
from pathlib import Path

import accuracy
import costs
import scaling

PARTS = {
    "cost": costs.print_costs,
    "real-code": costs.print_real_code,
    "loading": costs.print_loading,
    "scaling": scaling.print_scaling,
    "accuracy": accuracy.print_accuracy,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", action="store_true", help="measure Linux perf as well")
    parser.add_argument("parts", nargs="*", metavar="part", help=", ".join(PARTS))
    options = parser.parse_args()
    for part in set(options.parts) - set(PARTS):
        parser.error(f"no part {part}; choose among {', '.join(PARTS)}")

    with tempfile.TemporaryDirectory(prefix="tickprof-bench-") as folder:
        options.folder = Path(folder)
        for part in options.parts or PARTS:
            PARTS[part](options)
            print(flush=True)


if __name__ == "__main__":
    main()

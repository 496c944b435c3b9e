#!/usr/bin/env python3
"""Runs the benchmark's programs, interleaved and pinned, and compares each with Weft."""

import argparse
import sys
from pathlib import Path

from harness import chart, markdown, terminal
from harness.machine import BenchError, Machine
from harness.model import Row
from harness.rounds import run_row
from harness.rows import all_rows


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a positive whole number, not '{text}'")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder that bench/Makefile built into")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="Weft alone, without the largest rows")
    mode.add_argument("--check", action="store_true", help="once and briefly, for the results")
    parser.add_argument("--only", metavar="NAMES",
                        help="rows or workloads with commas between, such as yield-1k,echo")
    parser.add_argument("--rounds", type=positive, help="in place of each row's own number")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="write the tables there")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="write the SVG chart there")
    return parser.parse_args()


def select(rows: list[Row], only: str) -> list[Row]:
    def names(row: Row) -> set[str]:
        return {row.name, row.workload}

    wanted = set(only.split(","))
    if unknown := wanted.difference(*map(names, rows)):
        raise BenchError(f"no row is named '{min(unknown)}'; there are "
                         + ", ".join(row.name for row in rows))
    return [row for row in rows if wanted & names(row)]


def run(arguments: argparse.Namespace) -> None:
    machine = Machine(arguments.programs)
    rows = all_rows(machine.output("weft-io", "backend"))
    if arguments.only:
        rows = select(rows, arguments.only)
    if arguments.quick:
        rows = [row.for_weft_alone() for row in rows if arguments.only or not row.large]
    if arguments.check:
        rows = [row.in_brief() for row in rows]

    setting = machine.describe(entrant.program for row in rows for entrant in row.entrants)
    terminal.print_setting(setting)
    results = []
    for row in rows:
        results.append(run_row(machine, row, arguments.rounds or row.rounds))
        if arguments.check:
            terminal.print_checked(results[-1])
        else:
            terminal.print_result(results[-1])

    if arguments.markdown:
        arguments.markdown.write_text(markdown.render(setting, results), "utf-8")
        print(f"\nWrote {arguments.markdown}")
    if arguments.chart:
        arguments.chart.write_text(chart.render(results), "utf-8")
        print(f"Wrote {arguments.chart}")


if __name__ == "__main__":
    try:
        run(parse_arguments())
    except (BenchError, OSError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)

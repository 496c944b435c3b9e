"""The table of `weft tasks`."""

from __future__ import annotations

from collections import defaultdict
from itertools import groupby
from typing import Iterable

import gdb

from .calls import calls_of, first_of_user, state_of
from .memory import Memory
from .tasks import Loop, Task, tasks_of

# More tasks than this that look the same share a line.
MOST_UNFOLDED = 3
MOST_RANGES = 3


def _looks(memory: Memory, task: Task) -> tuple[str, str, str]:
    try:
        calls = calls_of(memory, task)
        return (first_of_user(calls[::-1]).function, state_of(memory, task),
                str(first_of_user(calls)))
    except (gdb.error, gdb.GdbError) as error:
        return ("?", "?", f"<{error}>")


def _ranges(numbers: Iterable[int]) -> str:
    """Such as `2-21`, or `3,5,7,... (500)`."""
    ordered = sorted(set(numbers))
    ranges = []
    # A run of consecutive numbers has one difference between number and position.
    for _, run in groupby(enumerate(ordered), lambda each: each[1] - each[0]):
        first, *others = (number for _, number in run)
        ranges.append(f"{first}-{others[-1]}" if others else str(first))
    rest = f",... ({len(ordered)})" if len(ranges) > MOST_RANGES else ""
    return ",".join(ranges[:MOST_RANGES]) + rest


def print_tasks(memory: Memory, loop: Loop, folds: bool) -> None:
    thread = f" on thread {loop.thread.num}" if loop.thread else ""
    gdb.write(f"Loop {loop.address:#x}{thread}\n")
    kinds = defaultdict(list)
    for task in tasks_of(memory, loop):
        kinds[_looks(memory, task), task.parent is None].append(task)
    lines = []
    for (looks, _), alike in kinds.items():
        is_folded = folds and len(alike) > MOST_UNFOLDED
        lines += [(alike, looks)] if is_folded else [([task], looks) for task in alike]
    rows = [("  Task", "Parent", "Function", "State", "Where")]
    for tasks, looks in sorted(lines, key=lambda line: min(task.number for task in line[0])):
        mark = "* " if tasks[0].is_running else "  "
        parents = _ranges(task.parent for task in tasks if task.parent)
        rows.append((mark + _ranges(task.number for task in tasks), parents or "-", *looks))
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        gdb.write("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() + "\n")

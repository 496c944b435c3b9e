"""Finds the loops and their tasks, and numbers the tasks."""

from __future__ import annotations

from contextlib import contextmanager
from dataclasses import dataclass
from typing import Iterator, NamedTuple

import gdb

from .memory import Memory, ThreadState


@dataclass(frozen=True, eq=False)
class Loop:
    """A loop at one stop of the program."""
    address: int
    # The thread that is in the loop, if any, and the task that it runs, or 0.
    thread: gdb.InferiorThread | None
    running: int


class Task(NamedTuple):
    number: int
    address: int
    loop: Loop
    # The number of the task that declared its group.
    parent: int | None

    @property
    def is_running(self) -> bool:
        return self.address == self.loop.running


# A task is known by its address alone, so one that has ended may pass its number on.
_numbers: dict[int, int] = {}
# Loops that the user has named. They may be freed as soon as the program goes on.
named_loops: list[int] = []


def number_of(address: int) -> int:
    return _numbers.setdefault(address, len(_numbers) + 1)


def forget_numbers() -> None:
    _numbers.clear()


@contextmanager
def selection_kept() -> Iterator[None]:
    thread, frame = gdb.selected_thread(), gdb.selected_frame()
    try:
        yield
    finally:
        thread.switch()
        frame.select()


def present_loop(memory: Memory) -> Loop:
    """That of the selected thread. Its address is 0 if the thread is in none."""
    state = ThreadState(memory)
    return Loop(state.loop, gdb.selected_thread(), state.task)


def _is_kernel_worker() -> bool:
    """io_uring's workers run no code of the program, but have their creator's thread-locals."""
    return bool(gdb.newest_frame().pc() == 0 and gdb.newest_frame().read_register("sp") == 0)


def find_loops(memory: Memory) -> list[Loop]:
    loops: dict[int, Loop] = {}
    with selection_kept():
        for thread in sorted(gdb.selected_inferior().threads(), key=lambda each: int(each.num)):
            if thread.is_running():
                continue
            thread.switch()
            if _is_kernel_worker():
                continue
            loop = present_loop(memory)
            if loop.address:
                loops.setdefault(loop.address, loop)
    for address in named_loops:
        loops.setdefault(address, Loop(address, None, 0))
    return list(loops.values())


def tasks_of(memory: Memory, loop: Loop) -> list[Task]:
    """The tasks of a loop, each before those of its groups."""
    layout = memory.layout
    root = loop.address + layout.loop_root
    mark_of_group = memory.byte(root + layout.scope_kind)
    found: list[Task] = []
    seen = set()
    pending: list[tuple[int, int | None]] = [(loop.address + layout.loop_owned, None), (root, None)]
    while pending:
        group, parent = pending.pop()
        inner_groups = []
        # Below a group, the scopes that are not groups form a chain for each task that has any.
        for top in [group, *memory.items(group + layout.scope_children, layout.scope_sibling)]:
            if top != group and memory.byte(top + layout.scope_kind) == mark_of_group:
                inner_groups.append((top, parent))
                continue
            owner = parent
            declared: list[int] = []
            scopes = [top]
            while scopes:
                scope = scopes.pop()
                if scope in seen:
                    continue
                seen.add(scope)
                for address in memory.items(scope + layout.scope_tasks, layout.task_member):
                    owner = number_of(address)
                    found.append(Task(owner, address, loop, parent))
                if scope == group:
                    continue
                for child in memory.items(scope + layout.scope_children, layout.scope_sibling):
                    is_group = memory.byte(child + layout.scope_kind) == mark_of_group
                    (declared if is_group else scopes).append(child)
            inner_groups += [(each, owner) for each in declared]
        pending += [each for each in reversed(inner_groups) if each[0] not in seen]
    return found


def all_tasks(memory: Memory) -> list[Task]:
    return [task for loop in find_loops(memory) for task in tasks_of(memory, loop)]

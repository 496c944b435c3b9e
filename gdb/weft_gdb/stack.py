"""Shares out a thread's C stack among tasks. It holds more than one while a generator or a child of
`weft_spawn_now` runs nested in the task that awaits it."""

from __future__ import annotations

import functools
from itertools import takewhile
from typing import NamedTuple

import gdb

from .bodies import Activation, activations, frame_argument, frames_from, name_of, stack_pointer
from .memory import Memory, ThreadState
from .tasks import Loop, selection_kept, tasks_of

# The library's functions that may run another task.
NESTERS = frozenset(
    ("weft__spawn_now", "weft__generator_next", "weft__direct_generator_next", "follow_partner"))


class Share(NamedTuple):
    # Innermost first. The last is the body that was resumed.
    calls: list[Activation]
    # The task that this one runs, or 0.
    nested: int = 0


def _above_scheduler(state: ThreadState) -> list[Activation]:
    """Outermost first, from the first body on."""
    top = state.stack_top
    frames = takewhile(lambda frame: stack_pointer(frame) < top, frames_from(gdb.newest_frame()))
    found = list(activations(frames))
    while found and found[-1].function is None:
        found.pop()
    return found[::-1]


def _interrupted_tasks(memory: Memory, loop: Loop) -> list[int]:
    """Only a task that runs another is neither running, waiting nor ready."""
    layout = memory.layout
    ready = set(memory.ready_tasks(loop.address))
    return [task.address for task in tasks_of(memory, loop)
            if not task.is_running and task.address not in ready
            and not memory.pointer(task.address + layout.task_wait_kind)]


def _owner(memory: Memory, body: Activation, candidates: list[int]) -> int:
    """Without debug information, the name must do, and then the order of the tree of tasks."""
    frame = frame_argument(body.innermost)
    return min(candidates, key=lambda task: (
        memory.pointer(task) != frame, memory.site(memory.pointer(task)).function != body.function))


def _split(memory: Memory, loop: Loop, stack: list[Activation]) -> dict[int, Share]:
    outer = _interrupted_tasks(memory, loop)
    resumed = {memory.pointer(task) for task in (*outer, loop.running)}
    parts = [stack[:1]]
    nester = None
    for each in stack[1:]:
        is_resumed = each.function and not each.has_entry and len(parts) <= len(outer)
        if is_resumed and (nester or frame_argument(each.innermost) in resumed):
            parts[-1] = parts[-1][:nester]
            parts.append([])
        if each.function:
            nester = None
        elif nester is None and name_of(each.innermost) in NESTERS:
            nester = len(parts[-1])
        parts[-1].append(each)
    if len(parts) <= len(outer) and nester:
        # The library is about to resume the running task, or has just left it.
        parts[-1:] = [parts[-1][:nester], []]
    owners = []
    for part in parts[:-1]:
        owners.append(_owner(memory, part[0], outer))
        outer.remove(owners[-1])
    owners.append(loop.running)
    return {task: Share(part[::-1], nested)
            for task, part, nested in zip(owners, parts, [*owners[1:], 0])}


@functools.lru_cache(maxsize=1)
def shares_of(memory: Memory, loop: Loop) -> dict[int, Share]:
    """By the address of the task."""
    if loop.thread is None or not loop.running:
        return {}
    with selection_kept():
        loop.thread.switch()
        stack = _above_scheduler(ThreadState(memory))
        # This spares most commands a walk over all tasks.
        if len(stack) < 2 or frame_argument(stack[0].innermost) == memory.pointer(loop.running):
            return {loop.running: Share(stack[::-1])}
        return _split(memory, loop, stack)

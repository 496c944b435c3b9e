"""Shares out a thread's C stack among tasks. It holds more than one while a generator or a child of
`weft_spawn_now` runs nested in the task that awaits it."""

from __future__ import annotations

import functools
from itertools import takewhile
from typing import NamedTuple

import gdb

from .bodies import Activation, activations, frame_argument, frames_from, stack_pointer
from .memory import Memory, ThreadState
from .tasks import Loop, selection_kept, tasks_of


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


def _mismatch(memory: Memory, body: Activation, task: int) -> tuple[bool, bool]:
    """Least for the body that the task was resumed in. Without debug information, the name of the
    function must do."""
    resumed = memory.pointer(task)
    return frame_argument(body.innermost) != resumed, body.function != memory.site(resumed).function


def _split(memory: Memory, loop: Loop, stack: list[Activation]) -> dict[int, Share]:
    outer = _interrupted_tasks(memory, loop)
    # A body with no entry was resumed as a task, or else started by a wrapper such as weft_timeout.
    starts = [index for index, each in enumerate(stack)
              if index and each.function and not each.has_entry]
    starts.sort(key=lambda index: min(
        _mismatch(memory, stack[index], task) for task in (*outer, loop.running)))
    bounds = [0, *sorted(starts[:len(outer)]), len(stack)]
    parts = [stack[start:end] for start, end in zip(bounds, bounds[1:])]
    if len(parts) <= len(outer):
        # The library is about to resume the running task, or has just left it.
        parts.append([])
    owners = []
    for part in parts[:-1]:
        # What follows its last body is the library, on its way to the next task.
        while part[-1].function is None:
            part.pop()
        # Among equals, the order of the tree of tasks decides.
        owners.append(min(outer, key=functools.partial(_mismatch, memory, part[0])))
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

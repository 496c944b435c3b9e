"""A task's backtrace: the calls that are on the C stack, then those that are suspended."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Iterator, NamedTuple

import gdb

from .memory import Memory, Site, ThreadState
from .tasks import Task, selection_kept

MACRO_BODY = "weft__body_"
# What the library's own sites give as their file.
LIBRARY_FILE = "libweft"
# The library's functions that only run a captured call, as in src/inspect/backtrace.c.
WRAPPERS = frozenset((
    "weft_generator", "weft_race_call", "weft_run", "weft_sim_spawn", "weft_spawn_into",
    "weft_timeout", "weft_with_token"))


class Call(NamedTuple):
    function: str
    file: str | None
    line: int
    # Set for a call on the C stack.
    stack_frame: gdb.Frame | None = None
    # Its Weft frame, or 0. On the stack, it is known here only for the call that was resumed.
    frame: int = 0
    # Set for a suspended call.
    site: Site | None = None
    is_in_library_source: bool = False

    def __str__(self) -> str:
        place = f" at {self.file}:{self.line}" if self.file else ""
        if self.file == LIBRARY_FILE:
            place = " in libweft"
        is_new = self.site and self.site.state == 0
        return self.function + place + (", not started" if is_new else "")

    @property
    def is_users(self) -> bool:
        """It is neither Weft's nor, for want of a file, some other library's."""
        if self.file in (None, LIBRARY_FILE) or self.function.startswith("weft_"):
            return False
        return not self.is_in_library_source


def _is_library_source(symtab: gdb.Symtab) -> bool:
    """Only the library's files know its private types."""
    for name in ("weft__task", "weft__context"):
        with suppress(KeyError):
            return symtab.static_block()[name] is not None
    return False


def stack_call(frame: gdb.Frame) -> Call:
    name = frame.name() or "??"
    place = frame.find_sal()
    function = name[len(MACRO_BODY):] if name.startswith(MACRO_BODY) else name
    if place.symtab is None:
        return Call(function, None, 0, frame)
    return Call(function, place.symtab.filename, place.line, frame,
                is_in_library_source=_is_library_source(place.symtab))


def suspended_call(memory: Memory, frame: int) -> Call:
    site = memory.site(frame)
    return Call(site.function, site.file, site.line, None, frame, site)


def suspended_calls(memory: Memory, innermost: int) -> Iterator[Call]:
    return (suspended_call(memory, frame) for frame in memory.chain(innermost))


def _frames_above_scheduler(state: ThreadState) -> list[gdb.Frame]:
    top = state.stack_top
    frames = []
    frame = gdb.newest_frame()
    while frame is not None and int(frame.read_register("sp")) < top:
        frames.append(frame)
        frame = frame.older()
    # The last is the scheduler, and what is inlined in it comes just before.
    del frames[-1:]
    while frames and frames[-1].type() == gdb.INLINE_FRAME:
        frames.pop()
    return frames


def _without_plumbing(frames: list[gdb.Frame]) -> list[Call]:
    """Leaves out the library's internals, and the function that only starts a macro body."""
    calls = []
    started = None
    for frame in frames:
        name = frame.name() or "??"
        if name.startswith("weft__start_"):
            started = started or name[len("weft__start_"):]
        elif name.startswith(MACRO_BODY) or not (name.startswith("weft__") or name == started):
            calls.append(stack_call(frame))
            started = None
        else:
            started = None
    return calls


def _resumed_frame(memory: Memory, state: ThreadState, frames: list[gdb.Frame]) -> int:
    # Once a suspension has linked its first frame, the task no longer points to the old one.
    if state.link in (0, state.task):
        return memory.pointer(state.task)
    try:
        return int(frames[-1].read_var("weft__header"))
    except (IndexError, ValueError, RuntimeError):
        return 0


def running_calls(memory: Memory, state: ThreadState) -> Iterator[Call]:
    """The calls of the task that the selected thread runs."""
    frames = _frames_above_scheduler(state)
    resumed = _resumed_frame(memory, state, frames)
    calls = _without_plumbing(frames)
    if not frames:
        yield from suspended_calls(memory, resumed)
        return
    if resumed and calls and calls[-1].function == memory.site(resumed).function:
        calls[-1] = calls[-1]._replace(frame=resumed)
    yield from calls
    if resumed:
        yield from suspended_calls(memory, memory.pointer(memory.parent_slot(resumed)))


def state_of(memory: Memory, task: Task) -> str:
    layout = memory.layout
    kind = memory.pointer(task.address + layout.task_wait_kind)
    if task.is_running:
        state = "running"
    elif kind:
        wait = memory.text(memory.pointer(kind + layout.wait_kind_name))
        # The call that the program made says more than the wait that it is built on.
        for call in suspended_calls(memory, memory.pointer(task.address)):
            if call.file != LIBRARY_FILE or call.function in WRAPPERS:
                break
            if re.match("weft_[^_]", call.function):
                wait = call.function
        state = "waits for " + wait
    else:
        state = "ready"
    scope = memory.pointer(task.address + layout.task_scope)
    return state + (", cancelled" if memory.flag(scope + layout.scope_cancelled) else "")


def first_of_user(calls: list[Call]) -> Call:
    """Failing that, the first that does something of its own."""
    if not calls:
        raise gdb.GdbError("The task is between two calls. Step on a little.")
    return min(calls, key=lambda each: (not each.is_users, each.function in WRAPPERS))


def calls_of(memory: Memory, task: Task) -> list[Call]:
    """Innermost first."""
    if not task.is_running or task.loop.thread is None:
        return list(suspended_calls(memory, memory.pointer(task.address)))
    with selection_kept():
        task.loop.thread.switch()
        return list(running_calls(memory, ThreadState(memory)))

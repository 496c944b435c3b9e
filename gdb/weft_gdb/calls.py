"""A task's backtrace: the calls that are on the C stack, then those that are suspended."""

from __future__ import annotations

import re
from contextlib import suppress
from itertools import groupby
from typing import Iterator, NamedTuple

import gdb

from .bodies import Activation, body_name, frame_argument, name_of
from .memory import Memory, Site, ThreadState
from .stack import shares_of
from .tasks import Loop, Task, number_of, present_loop, selection_kept

# What the library's own sites give as their file.
LIBRARY_FILE = "libweft"
# An add-on's sites give its name.
ADDON_FILE = re.compile(r"libweft-[^./]*")
# The library's functions that only run a captured call, as in src/inspect/backtrace.c.
WRAPPERS = frozenset((
    "weft_generator", "weft_limited_task", "weft_race_call", "weft_run", "weft_sim_spawn",
    "weft_spawn_into", "weft_timeout", "weft_unsigned", "weft_with_token"))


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
    # Set for a call on the C stack that is part of a task's backtrace.
    activation: Activation | None = None
    # Set for a call inside an add-on, such as `libweft-tls`.
    addon: str | None = None

    def __str__(self) -> str:
        place = f" at {self.file}:{self.line}" if self.file else ""
        if self.file == LIBRARY_FILE or self.addon:
            place = f" in {self.addon or LIBRARY_FILE}"
        is_new = self.site and self.site.state == 0
        return self.function + place + (", not started" if is_new else "")

    @property
    def is_users(self) -> bool:
        """It is neither Weft's nor, for want of a file, some other library's."""
        if self.file in (None, LIBRARY_FILE) or self.function.startswith("weft_"):
            return False
        return not self.is_in_library_source and not self.addon


def _is_library_source(symtab: gdb.Symtab) -> bool:
    """Only the library's files know its private types."""
    for name in ("weft__task", "weft__context"):
        with suppress(KeyError):
            return symtab.static_block()[name] is not None
    return False


def _addon_of(symtab: gdb.Symtab) -> str | None:
    """weft/detail/linkage.h puts the name in each of an add-on's files."""
    with suppress(KeyError):
        return str(symtab.static_block()["weft__addon"].value().string())
    return None


def stack_call(frame: gdb.Frame) -> Call:
    place = frame.find_sal()
    function = body_name(frame) or name_of(frame)
    if place.symtab is None:
        return Call(function, None, 0, frame)
    return Call(function, place.symtab.filename, place.line, frame,
                is_in_library_source=_is_library_source(place.symtab),
                addon=_addon_of(place.symtab))


def suspended_call(memory: Memory, frame: int) -> Call:
    site = memory.site(frame)
    addon = site.file if ADDON_FILE.fullmatch(site.file) else None
    return Call(site.function, site.file, site.line, None, frame, site, addon=addon)


def suspended_calls(memory: Memory, innermost: int) -> Iterator[Call]:
    return (suspended_call(memory, frame) for frame in memory.chain(innermost))


def _is_plumbing(frame: gdb.Frame) -> bool:
    if frame.name() is None:
        return "libweft." in (gdb.solib_name(frame.pc()) or "")
    return name_of(frame).startswith("weft__")


def _calls_in(memory: Memory, loop: Loop, task: int) -> list[Call]:
    above = memory.pointer(task)
    share = shares_of(memory, loop).get(task)
    if not loop.thread or not share or not share.calls:
        return list(suspended_calls(memory, above))
    with selection_kept():
        loop.thread.switch()
        calls = [stack_call(each.innermost)._replace(activation=each) for each in share.calls
                 if each.function or not _is_plumbing(each.innermost)]
        # Once a suspension has linked its first frame, the task no longer points to the old one.
        if task == loop.running and ThreadState(memory).last_linked:
            above = frame_argument(share.calls[-1].innermost)
    # In a stripped library, the body that was resumed has no name.
    if above and calls[-1].function == memory.site(above).function:
        calls[-1] = calls[-1]._replace(frame=above)
        above = memory.pointer(memory.parent_slot(above))
    return [*calls, *suspended_calls(memory, above)]


def running_calls(memory: Memory) -> list[Call]:
    """The calls of the task that the selected thread runs."""
    loop = present_loop(memory)
    return _calls_in(memory, loop, loop.running)


def _wait_of(memory: Memory, task: Task, kind: int) -> str:
    """The call that the program made, by the rules of src/inspect/backtrace.c."""
    wait = memory.text(memory.pointer(kind + memory.layout.wait_kind_name))
    is_wrapped = False
    for call in suspended_calls(memory, memory.pointer(task.address)):
        if call.file != LIBRARY_FILE and not call.addon:
            break
        is_wrapped |= call.function in WRAPPERS
        is_public = call.function.startswith("weft_") and "__" not in call.function
        if call.addon:
            wait = call.function if is_public else call.addon
        elif is_public and not is_wrapped:
            wait = call.function
    return wait


def state_of(memory: Memory, task: Task) -> str:
    layout = memory.layout
    kind = memory.pointer(task.address + layout.task_wait_kind)
    if task.is_running:
        state = "running"
    elif not kind and (share := shares_of(memory, task.loop).get(task.address)):
        state = f"runs task {number_of(share.nested)}"
    elif kind:
        state = "waits for " + _wait_of(memory, task, kind)
    else:
        state = "ready"
    scope = memory.pointer(task.address + layout.task_scope)
    return state + (", cancelled" if memory.flag(scope + layout.scope_cancelled) else "")


def first_of_user(calls: list[Call]) -> Call:
    """Failing that, the first that does something of its own."""
    if not calls:
        raise gdb.GdbError("The task is between two calls. Step on a little.")
    return min(calls, key=lambda each: (not each.is_users, each.function in WRAPPERS))


def without_addons(calls: list[Call]) -> list[tuple[int, Call]]:
    """The calls with their numbers, less each run of others' calls that passes through an add-on.
    The call that the program is stopped in stays, and so does all of a task with no user's call."""
    numbered = list(enumerate(calls))
    if not any(call.is_users for call in calls):
        return numbered
    shown = []
    for _, group in groupby(numbered, lambda each: each[1].is_users):
        run = list(group)
        is_folded = any(call.addon for _, call in run)
        shown += [(index, call) for index, call in run
                  if not is_folded or (index == 0 and call.stack_frame)]
    return shown


def calls_of(memory: Memory, task: Task) -> list[Call]:
    """Innermost first."""
    return _calls_in(memory, task.loop, task.address)

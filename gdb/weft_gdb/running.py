"""Runs the program in silence, up to a place that a command is waiting for."""

from __future__ import annotations

from typing import Any

import gdb

from .bodies import stack_pointer
from .memory import Memory, ThreadState

# By the start of gdb's name for the architecture.
RESULT_REGISTERS = {"i386": "eax", "aarch64": "x0", "arm": "r0", "riscv": "a0", "powerpc": "r3",
                    "s390": "r2"}

# Has an item while a command runs the program, which the hooks of `next` and `step` must ignore.
under_way: list[str] = []


class Interrupted(Exception):
    """The program stopped for a reason of its own. The argument is what to tell the user."""


class Goal(gdb.Breakpoint):
    """A breakpoint of the commands' own, which stops only where `is_met` says."""

    def __init__(self, location: str) -> None:
        super().__init__(location, internal=True)
        self.silent = True
        self.is_reached = False

    def is_met(self) -> bool:
        return True

    def stop(self) -> bool:
        is_met = self.is_met()
        self.is_reached |= is_met
        return is_met


class ReturnOf(Goal):
    """Stops as soon as a C frame, or the one that it is inlined in, has returned. `next` alone
    would run on through the callers' lines."""

    def __init__(self, frame: gdb.Frame) -> None:
        while frame.type() == gdb.INLINE_FRAME:
            frame = frame.older()
        caller = frame.older()
        while caller.type() == gdb.TAILCALL_FRAME:
            caller = caller.older()
        super().__init__(f"*{caller.pc():#x}")
        self.thread = gdb.selected_thread().global_num
        self._stack_pointer = stack_pointer(caller)

    def is_met(self) -> bool:
        return stack_pointer(gdb.newest_frame()) >= self._stack_pointer


def returned_int() -> int:
    """The result of the function that has just returned."""
    frame = gdb.newest_frame()
    architecture = frame.architecture().name()
    for start, register in RESULT_REGISTERS.items():
        if architecture.startswith(start):
            return int(frame.read_register(register)) & 0xffffffff
    raise gdb.GdbError(f"The commands cannot follow a suspension on {architecture}.")


def run(command: str) -> Any:
    """Returns the event of the program's stop."""
    stops: list[Any] = []
    note = stops.append
    gdb.events.stop.connect(note)
    under_way.append(command)
    try:
        with gdb.with_parameter("suppress-cli-notifications", True):
            gdb.execute(command, to_string=True)
    finally:
        under_way.pop()
        gdb.events.stop.disconnect(note)
    if gdb.selected_thread() is None or not stops:
        raise Interrupted("The program has ended.")
    return stops[-1]


def present_place() -> list[str]:
    """What `frame` prints, but with the heading from a backtrace, which names a body properly."""
    with gdb.with_parameter("width", None):
        source = gdb.execute("frame", to_string=True).splitlines()[1:]
        return [*gdb.execute("backtrace 1", to_string=True).splitlines()[:1], *source]


def _users_breakpoints(stop: Any) -> list[gdb.Breakpoint]:
    return [each for each in getattr(stop, "breakpoints", []) if each.is_valid() and each.visible]


def _interruption(stop: Any) -> Interrupted:
    """gdb has already named any signal."""
    reasons = [f"Watchpoint {each.number}: {each.expression}" if each.expression
               else f"Breakpoint {each.number}" for each in _users_breakpoints(stop)]
    return Interrupted("\n".join([*reasons, *present_place()]))


def step_instruction() -> None:
    stop = run("stepi")
    if isinstance(stop, gdb.SignalEvent):
        raise _interruption(stop)


def run_within(frame: gdb.Frame, command: str) -> None:
    returned = ReturnOf(frame)
    try:
        gdb.newest_frame().select()
        stop = run(command)
        if isinstance(stop, gdb.SignalEvent) or _users_breakpoints(stop):
            raise _interruption(stop)
    finally:
        returned.delete()


def finish(frame: gdb.Frame) -> None:
    """Unlike gdb's `finish`, it adds nothing to the history of values. An inlined frame may take
    several calls."""
    is_inlined = frame.type() == gdb.INLINE_FRAME
    run_within(frame, "next" if is_inlined else "continue")


class Waiter:
    """Lets other tasks run, past their breakpoints. On leaving, it says how many there were."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._ignored_hits = 0

    def __enter__(self) -> Waiter:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._ignored_hits:
            gdb.write(f"[Breakpoint hits ignored in other tasks: {self._ignored_hits}]\n")

    def reach(self, goal: Goal, task: int | None) -> None:
        """`task` is the one that is waited for, or None if it does not exist yet."""
        try:
            while not goal.is_reached:
                stop = run("continue")
                if not goal.is_reached:
                    self._ignore(stop, task)
        finally:
            goal.delete()

    def _ignore(self, stop: Any, task: int | None) -> None:
        hit = _users_breakpoints(stop)
        is_plain = all(each.type in (gdb.BP_BREAKPOINT, gdb.BP_HARDWARE_BREAKPOINT)
                       and not each.temporary for each in hit)
        if not hit or not is_plain or ThreadState(self._memory).task in (0, task):
            raise _interruption(stop)
        self._ignored_hits += 1

"""Steps one call of one task to its next line, through any suspensions."""

from __future__ import annotations

from typing import Any

import gdb

from .calls import Call, running_calls, stack_call, suspended_calls
from .description import block_of, describe
from .memory import Memory, ThreadState


class Interrupted(Exception):
    """The program stopped for a reason of its own. The argument is what to tell the user."""


def _stack_pointer(frame: gdb.Frame) -> int:
    return int(frame.read_register("sp"))


class ResumeOf(gdb.Breakpoint):
    """Stops where a frame is resumed. Its task points to it by then."""

    def __init__(self, memory: Memory, task: int, frame: int) -> None:
        super().__init__(f"*{memory.site(frame).resume:#x}", internal=True)
        self.silent = True
        self._memory = memory
        self._states: dict[int, ThreadState] = {}
        self._task = task
        self._frame = frame
        self.is_reached = False

    def stop(self) -> bool:
        thread = gdb.selected_thread().global_num
        if thread not in self._states:
            self._states[thread] = ThreadState(self._memory)
        is_own = (self._states[thread].task == self._task
                  and self._memory.pointer(self._task) == self._frame)
        self.is_reached |= is_own
        return is_own


class ReturnOf(gdb.Breakpoint):
    """Stops as soon as a C frame, or the one that it is inlined in, has returned. `next` alone
    would run on through the callers' lines."""

    def __init__(self, frame: gdb.Frame) -> None:
        while frame.type() == gdb.INLINE_FRAME:
            frame = frame.older()
        caller = frame.older()
        while caller.type() == gdb.TAILCALL_FRAME:
            caller = caller.older()
        super().__init__(f"*{caller.pc():#x}", internal=True)
        self.silent = True
        self.thread = gdb.selected_thread().global_num
        self._stack_pointer = _stack_pointer(caller)

    def stop(self) -> bool:
        return _stack_pointer(gdb.newest_frame()) >= self._stack_pointer


def _run(command: str) -> Any:
    """Runs the program in silence. Returns the event of its stop."""
    stops: list[Any] = []
    note = stops.append
    gdb.events.stop.connect(note)
    try:
        with gdb.with_parameter("suppress-cli-notifications", True):
            gdb.execute(command, to_string=True)
    finally:
        gdb.events.stop.disconnect(note)
    if gdb.selected_thread() is None or not stops:
        raise Interrupted("The program has ended.")
    return stops[-1]


def _users_breakpoints(stop: Any) -> list[gdb.Breakpoint]:
    return [each for each in getattr(stop, "breakpoints", []) if each.visible]


def _interruption(stop: Any) -> Interrupted:
    """gdb has already named any signal."""
    reasons = [f"Watchpoint {each.number}: {each.expression}" if each.expression
               else f"Breakpoint {each.number}" for each in _users_breakpoints(stop)]
    return Interrupted("\n".join([*reasons, gdb.execute("frame", to_string=True).rstrip()]))


def _run_within(frame: gdb.Frame, command: str) -> None:
    returned = ReturnOf(frame)
    try:
        gdb.newest_frame().select()
        stop = _run(command)
        if isinstance(stop, gdb.SignalEvent) or _users_breakpoints(stop):
            raise _interruption(stop)
    finally:
        returned.delete()


def _finish(frame: gdb.Frame) -> None:
    """Unlike gdb's `finish`, it adds nothing to the history of values."""
    is_inlined = frame.type() == gdb.INLINE_FRAME
    _run_within(frame, "next" if is_inlined else "continue")


def _is_in(function: str) -> bool:
    frame = gdb.newest_frame()
    while stack_call(frame).function != function:
        if frame.type() != gdb.INLINE_FRAME:
            return False
        frame = frame.older()
    return True


class Stepper:
    def __init__(self, memory: Memory, task: int, calls: list[Call]) -> None:
        """`calls` starts with the one to step, and goes on with its callers."""
        self._memory = memory
        self._task = task
        self._calls = calls
        self._passed = {calls[0].line}
        self.ignored_hits = 0

    def run(self) -> Call | None:
        """Returns the call that it has stopped in, or None if the task's function has returned."""
        while self._calls:
            call = self._calls[0]
            frame = call.stack_frame
            if frame is None:
                self._await_resume(call)
            elif not frame.is_valid():
                self._follow_exit(call)
            elif frame != gdb.newest_frame():
                _finish(frame.newer())
            elif ThreadState(self._memory).link:
                _finish(frame)
            elif not frame.find_sal().line:
                _run_within(frame, "nexti")
            elif self._is_between_lines(frame):
                _run_within(frame, "next")
            else:
                return call
        return None

    def _is_between_lines(self, frame: gdb.Frame) -> bool:
        """The function's heading stands for the code that leads to where it goes on."""
        call = stack_call(frame)
        description = describe(call.function, block_of(call))
        heading = frame.function().line if frame.function() else 0
        body = description.body_line if description else 0
        return call.line in self._passed or heading <= call.line <= max(heading, body)

    def _follow_exit(self, call: Call) -> None:
        """The call has left the C stack: it has suspended, or else returned."""
        link = ThreadState(self._memory).link
        linked = []
        if link and link != self._task:
            for each in suspended_calls(self._memory, self._memory.pointer(self._task)):
                linked.append(each)
                if self._memory.parent_slot(each.frame) == link:
                    break
        own = [each for each in linked if each.function == call.function]
        if own:
            self._calls = own[-1:]
            self._passed.add(own[-1].line)
            return
        self._calls = [each for each in self._calls[1:] if each.is_users and block_of(each)]
        self._passed = {each.line for each in self._calls[:1]}

    def _await_resume(self, call: Call) -> None:
        if describe(call.function, block_of(call)) is None:
            raise gdb.GdbError(
                f"There is no debug information for {call.function}: compile with -g.")
        resume = ResumeOf(self._memory, self._task, call.frame)
        try:
            while not resume.is_reached:
                stop = _run("continue")
                if not resume.is_reached:
                    self._ignore_other_task(stop)
        finally:
            resume.delete()
        self._enter(call)

    def _enter(self, call: Call) -> None:
        """Goes by instructions, since gdb can misjudge where an optimised prologue ends."""
        entry = _stack_pointer(gdb.newest_frame())
        while not _is_in(call.function):
            if _stack_pointer(gdb.newest_frame()) > entry:
                self._follow_exit(call)
                return
            stop = _run("stepi")
            if isinstance(stop, gdb.SignalEvent):
                raise _interruption(stop)
        calls = list(running_calls(self._memory, ThreadState(self._memory)))
        self._calls = calls[[each.function for each in calls].index(call.function):]

    def _ignore_other_task(self, stop: Any) -> None:
        hit = _users_breakpoints(stop)
        is_plain = all(each.type in (gdb.BP_BREAKPOINT, gdb.BP_HARDWARE_BREAKPOINT)
                       and not each.temporary for each in hit)
        if not hit or not is_plain or ThreadState(self._memory).task in (0, self._task):
            raise _interruption(stop)
        self.ignored_hits += 1

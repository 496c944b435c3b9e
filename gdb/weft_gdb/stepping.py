"""Steps one call of one task to its next line, through any suspensions."""

from __future__ import annotations

import gdb

from .bodies import BODY, frames_from, name_of, stack_pointer
from .calls import Call, running_calls, stack_call, suspended_call
from .description import block_of, describe
from .memory import Memory, ThreadState
from .running import Goal, Waiter, finish, returned_int, run_within, step_instruction

# What a body returns when it has ended, as in weft/convention.h.
ENDS = 0


class ResumeOf(Goal):
    """Stops where a frame is resumed. Its task points to it by then."""

    def __init__(self, memory: Memory, task: int, frame: int) -> None:
        super().__init__(f"*{memory.site(frame).body:#x}")
        self._memory = memory
        self._states: dict[int, ThreadState] = {}
        self._task = task
        self._frame = frame

    def is_met(self) -> bool:
        thread = gdb.selected_thread().global_num
        if thread not in self._states:
            self._states[thread] = ThreadState(self._memory)
        return (self._states[thread].task == self._task
                and self._memory.pointer(self._task) == self._frame)


def _is_in_body(function: str) -> bool:
    for frame in frames_from(gdb.newest_frame()):
        if name_of(frame) == BODY + function:
            return True
        if frame.type() != gdb.INLINE_FRAME:
            break
    return False


def _is_suspending_directly(frame: gdb.Frame) -> bool:
    """A primitive's direct entry leaves no mark in the thread: only the body knows."""
    try:
        return int(frame.read_var("weft__why")) > 0
    except (ValueError, RuntimeError):
        return False


class Stepper:
    def __init__(self, memory: Memory, waiter: Waiter, task: int, calls: list[Call]) -> None:
        """`calls` starts with the one to step, and goes on with its callers."""
        self._memory = memory
        self._waiter = waiter
        self._task = task
        self._calls = calls
        self._passed = {calls[0].line}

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
                finish(frame.newer())
            elif ThreadState(self._memory).link:
                finish(frame)
            elif not frame.find_sal().line:
                run_within(frame, "nexti")
            elif self._is_between_lines(frame) or _is_suspending_directly(frame):
                run_within(frame, "next")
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

    def _suspended_frame(self, call: Call) -> int:
        """Runs on until it shows whether a body that has returned has suspended. 0 if not."""
        activation = call.activation
        if activation and activation.function is None:
            return 0
        while activation and activation.outermost.is_valid():
            finish(activation.outermost)
        if not activation or not activation.has_entry:
            if returned_int() == ENDS:
                return 0
            if call.frame:
                return call.frame
            # A wrapper such as weft_timeout has started the body, and now links its frame.
            run_within(gdb.newest_frame(), "continue")
        # The frame may have moved from the C stack. After a tail await there is none.
        frame = ThreadState(self._memory).last_linked
        return frame if frame and self._memory.site(frame).function == call.function else 0

    def _follow_exit(self, call: Call) -> None:
        """The call has left the C stack: it has suspended, or else returned."""
        if frame := self._suspended_frame(call):
            self._calls = [suspended_call(self._memory, frame)]
            return
        self._calls = [each for each in self._calls[1:] if each.is_users and block_of(each)]
        self._passed = {each.line for each in self._calls[:1]}

    def _await_resume(self, call: Call) -> None:
        if describe(call.function, block_of(call)) is None:
            raise gdb.GdbError(
                f"There is no debug information for {call.function}: compile with -g.")
        self._waiter.reach(ResumeOf(self._memory, self._task, call.frame), self._task)
        self._passed.add(self._memory.site(call.frame).line)
        # It goes by instructions, since gdb can misjudge where an optimised prologue ends.
        entry = stack_pointer(gdb.newest_frame())
        while not _is_in_body(call.function):
            if stack_pointer(gdb.newest_frame()) > entry:
                self._follow_exit(call)
                return
            step_instruction()
        calls = running_calls(self._memory)
        self._calls = calls[[each.function for each in calls].index(call.function):]

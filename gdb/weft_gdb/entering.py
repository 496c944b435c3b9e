"""Takes a step from the entry of a function from weftc, where a breakpoint on its name stops, into
its body. gdb's `next` would pass over the body as over any call."""

from __future__ import annotations

import gdb

from .bodies import BODY, body_name, frame_argument, frames_from
from .calls import stack_call
from .description import block_of, describe, is_entry
from .memory import Memory, ThreadState, has_layout
from .running import Goal, Interrupted, Waiter, run_within, step_instruction, under_way


class StartOf(Goal):
    """Stops where the body first runs a frame that was captured, or put off for a deep stack."""

    def __init__(self, function: str, frame: int) -> None:
        super().__init__(BODY + function)
        self._frame = frame

    def is_met(self) -> bool:
        return frame_argument(gdb.newest_frame()) == self._frame


def stands_in_entry() -> bool:
    frame = gdb.newest_frame()
    if frame != gdb.selected_frame():
        return False
    call = stack_call(frame)
    description = describe(call.function, block_of(call))
    return description is not None and not description.is_macro_form and is_entry(call)


def _step_to_body(entry: gdb.Frame, function: str) -> bool:
    """Returns False if the entry returns first. It goes by instructions, since either function may
    be inlined."""
    while entry.is_valid():
        inner = []
        for frame in frames_from(gdb.newest_frame()):
            if frame == entry:
                break
            inner.append(frame)
        if any(body_name(frame) == function for frame in inner):
            return True
        if all(frame.type() == gdb.INLINE_FRAME for frame in inner):
            step_instruction()
        else:
            run_within(inner[0], "continue")
    return False


def _run_to_body_of_main(entry: gdb.Frame) -> None:
    """This entry reaches its body through the loop."""
    body = Goal(BODY + "main")
    try:
        run_within(entry, "continue")
    finally:
        body.delete()


def _stored_call(memory: Memory, function: str) -> int:
    """The frame in which an entry has just left its arguments, or 0."""
    state = ThreadState(memory)
    frame = state.last_linked or state.captured
    site = memory.site(frame) if frame else None
    return frame if site and (site.function, site.state) == (function, 0) else 0


def enter_body(memory: Memory, waiter: Waiter) -> None:
    """Runs from an entry to its body's heading; or to its caller, if the body has already run."""
    entry = gdb.newest_frame()
    function = stack_call(entry).function
    if function == "main":
        _run_to_body_of_main(entry)
    elif not _step_to_body(entry, function) and (frame := _stored_call(memory, function)):
        waiter.reach(StartOf(function, frame), None)


def before_step() -> None:
    if under_way or gdb.selected_thread() is None or gdb.selected_thread().is_running():
        return
    if gdb.parameter("exec-direction") != "forward" or not stands_in_entry() or not has_layout():
        return
    memory = Memory(will_run=True)
    with gdb.with_parameter("backtrace past-main", True), Waiter(memory) as waiter:
        enter_body(memory, waiter)


class Hook(gdb.Command):
    """Run from the entry of an async function to its body. "next" and "step" do this first."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        try:
            before_step()
        except (Interrupted, gdb.error) as reason:
            # An error is what keeps gdb from taking the step.
            raise gdb.GdbError(str(reason)) from None


def install_hooks() -> None:
    """A hook of the user's own stays."""
    Hook("weft enter", gdb.COMMAND_RUNNING)
    # Loading may happen in the middle of `run`, which a command that fails would cut short.
    defined = gdb.execute("complete hook-", to_string=True).split()
    for hook in ("hook-next", "hook-step"):
        if hook not in defined:
            gdb.execute(f"define {hook}\nweft enter\nend")

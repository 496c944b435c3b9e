"""Makes a breakpoint on an async function's name stop once a call, and not at each resume."""

from __future__ import annotations

import re

import gdb

from .description import block_at, describe
from .memory import Memory, ThreadState

CONDITION = "$_weft_starts()"
BY_NAME = re.compile(r"(?:.*[: ])?([^\W\d][\w$]*)")


class Starts(gdb.Function):
    """Whether the async function that has just been entered starts its body.
It does not if it is being resumed, or only stores its arguments for a spawn."""

    def __init__(self) -> None:
        super().__init__("_weft_starts")

    def invoke(self) -> bool:
        memory = Memory(will_run=True)
        state = ThreadState(memory)
        if state.resumed:
            return memory.site(state.resumed).state == 0
        starts_loop = not state.task and gdb.selected_frame().name() == "main"
        return not state.is_capturing and not starts_loop


def _is_on_async_function(breakpoint: gdb.Breakpoint) -> bool:
    named = BY_NAME.fullmatch(breakpoint.location or "")
    if not named or not breakpoint.locations:
        return False
    found = [describe(named[1], block_at(each.address)) for each in breakpoint.locations]
    return all(each and not each.is_macro_form for each in found)


# A breakpoint gets the condition once, so that the user can take it off.
_treated: set[int] = set()


def skip_resumes(breakpoint: gdb.Breakpoint) -> None:
    if not breakpoint.visible or breakpoint.number in _treated or breakpoint.pending:
        return
    _treated.add(breakpoint.number)
    own = breakpoint.condition
    if CONDITION not in (own or "") and _is_on_async_function(breakpoint):
        breakpoint.condition = f"{CONDITION} && ({own})" if own else CONDITION

"""Recognises async calls among gdb's frames. One call is a body, and the frames that lead to it."""

from __future__ import annotations

import re
from typing import Iterable, Iterator, NamedTuple

import gdb

BODY = "weft__body_"
# The macro form resumes a body through this function. Without debug information it may be all that
# shows of an inlined body.
RESUMER = "weft__resume_"


def name_of(frame: gdb.Frame) -> str:
    """The name in the source. Without debug information, gdb gives that of the compiler's copy, and
    may take `weft__spawn` for Ada's `weft.spawn`."""
    name = re.sub(r"[.\[](cold|part|isra|constprop|lto_priv|llvm)\b.*", "", frame.name() or "??")
    return name.replace(".", "__") if name.startswith("weft.") else name


def body_name(frame: gdb.Frame) -> str | None:
    """The async function whose body the frame runs, if any."""
    name = name_of(frame)
    return next((name[len(each):] for each in (BODY, RESUMER) if name.startswith(each)), None)


def frame_argument(body: gdb.Frame) -> int:
    """The Weft frame that a body runs, or 0 if the compiler has lost track of it."""
    for name in ("weft__header", "weft__self"):
        try:
            return int(body.read_var(name))
        except (ValueError, RuntimeError):
            continue
    return 0


class Activation(NamedTuple):
    """The frames of one call: a single one, unless it is an async call."""
    innermost: gdb.Frame
    outermost: gdb.Frame
    # None unless `innermost` is a body.
    function: str | None
    # The body was started by a call of the function's name, and not by the library.
    has_entry: bool = False

    def is_led_to_by(self, frame: gdb.Frame) -> bool:
        if self.function is None:
            return False
        order = [each + self.function for each in (BODY, "weft__start_", "weft__start_void_", "")]
        last, name = name_of(self.outermost), name_of(frame)
        if name == RESUMER + self.function:
            return last == order[0]
        return last in order and name in order[order.index(last) + 1:]


def activations(frames: Iterable[gdb.Frame]) -> Iterator[Activation]:
    """Both go from the innermost outwards."""
    current = None
    for frame in frames:
        if current and current.is_led_to_by(frame):
            current = current._replace(outermost=frame, has_entry=body_name(frame) is None)
            continue
        if current:
            yield current
        current = Activation(frame, frame, body_name(frame))
    if current:
        yield current


def frames_from(frame: gdb.Frame | None) -> Iterator[gdb.Frame]:
    while frame is not None:
        yield frame
        frame = frame.older()


def stack_pointer(frame: gdb.Frame) -> int:
    return int(frame.read_register("sp"))
